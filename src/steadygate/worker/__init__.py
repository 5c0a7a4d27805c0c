"""Loads, runs and retrains models. It stands alone, so it runs under a model's own libraries.

Only relative imports, syntax that Python 3.9 reads, and numpy and pandas of any recent age.
"""
