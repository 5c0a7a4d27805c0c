"""Confidence intervals, rank statistics and train/test splits, computed on plain arrays."""
