"""Intervals, ranks and splits. This package sees arrays and nothing else."""
