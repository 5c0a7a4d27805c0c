"""The data measures."""
