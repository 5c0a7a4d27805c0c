"""The record of past runs, and what can be read from it."""
