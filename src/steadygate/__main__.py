"""Runs the command line as `python -m steadygate`."""

from steadygate.cli import main

main()
