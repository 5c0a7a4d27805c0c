"""The changes measures."""
