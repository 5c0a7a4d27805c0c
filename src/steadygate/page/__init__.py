"""The parts of a page in any format: text, numbers, tables and SVG plots."""
