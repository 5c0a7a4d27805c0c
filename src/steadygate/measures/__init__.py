"""The families of measures."""
