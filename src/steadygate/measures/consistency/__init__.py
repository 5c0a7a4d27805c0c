"""The consistency measures."""
