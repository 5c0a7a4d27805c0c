"""The segments measures."""
