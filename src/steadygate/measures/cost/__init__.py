"""The cost measures."""
