"""Judges measures against a policy. Nothing else decides an outcome."""

from steadygate.judge.verdict import judge, needs_refits

__all__ = ["judge", "needs_refits"]
