# For scores whose order matters and whose calibration does not.
version: 1
extends: default
rules:
  consistency.mad: null
  consistency.relative_mad: null
  relative_gain.brier: null
  slice_shift: null
