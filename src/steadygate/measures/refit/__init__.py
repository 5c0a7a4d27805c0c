"""The refit measures."""
