"""Reads tables as people save them, and hands out their columns as arrays."""
