"""Loads, runs and retrains models. It is self-contained, to run in a model's own environment.

Use only relative imports and Python 3.9 syntax here, and support older numpy and pandas.
"""
