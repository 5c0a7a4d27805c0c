"""Reads CSV, Parquet, JSON Lines, spreadsheets and DataFrames, and returns columns as arrays."""
