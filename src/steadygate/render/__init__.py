"""Turns a `Report` into text. Nothing here measures or decides."""
