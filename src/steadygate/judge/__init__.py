"""Judges measures against a policy. Nothing else decides an outcome."""

from steadygate.judge.verdict import judge, list_applicable

__all__ = ["judge", "list_applicable"]
