# For money and health: the candidate must be shown to be no worse, which takes many rows.
version: 1
extends: default
rules:
  relative_gain.primary:
    block_below: -0.005
    evidence: worst_case
  slice_drop:
    block_below: -0.005
  relative_gain.brier:
    evidence: worst_case
  class_recall_drop:
    evidence: worst_case
  slice_worst_case: # slices have fewer rows, so they get a wider allowance
    measure: relative_gain.primary
    slices: each
    block_below: -0.05
    evidence: worst_case
    optional: true
  consistency.kappa:
    warn_below: 0.95
    block_below: 0.90
    evidence: estimate
    block_needs: null

  # Rules that are not optional turn refits on.
  refit.primary.std:
    warn_above: null
    block_above: 0.012
    optional: false
  unstable_recipe: null
  refit.failed_rate:
    optional: false
