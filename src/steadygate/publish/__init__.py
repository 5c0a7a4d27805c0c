"""Delivers rendered reports."""
