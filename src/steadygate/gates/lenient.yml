# For recommenders and other models whose answers are expected to move. A drop still blocks.
version: 1
extends: default
rules:
  consistency.kappa:
    warn_below: 0.70
    block_below: 0.40
  consistency.match_rate:
    warn_below: 0.85
  consistency.spearman:
    warn_below: 0.80
  consistency.mad:
    warn_above: {binary: 0.10, multiclass: 0.20, ordinal: 0.20}
    block_above: {binary: 0.20, multiclass: 0.40, ordinal: 0.40}
  consistency.relative_mad:
    warn_above: {regression: 0.60}
    block_above: {regression: 1.00}
  slice_kappa:
    block_below: 0.40
  slice_match_rate:
    warn_below: 0.75
  slice_spearman:
    warn_below: 0.60
  slice_mad:
    warn_above: {binary: 0.15, regression: 0.85, other: 0.30}
    block_above: {binary: 0.20, regression: 1.00, other: 0.40}
