"""The quality measures."""
