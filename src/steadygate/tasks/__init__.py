"""The tasks, and how answers line up with the truth in each."""
