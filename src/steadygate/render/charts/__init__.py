"""Plots as small SVG. A plotting library would take longer to import than most runs take."""
