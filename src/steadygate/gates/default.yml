# The default policy: it blocks a real regression or a large change in behaviour, and not noise.
# Its rules are optional, so that it also serves a first release and unlabelled traffic.
version: 1
extends: none
rules:
  # Is the candidate worse?
  relative_gain.primary:
    warn_below: -0.005
    # A new seed alone moves a forest's RMSE by about 1%.
    block_below: {regression: -0.015, other: -0.005}
    evidence: significant
    optional: true
  large_drop: # too large to ship on any evidence
    measure: relative_gain.primary
    block_below: {regression: -0.25, other: -0.10}
    optional: true
  slice_drop:
    measure: relative_gain.primary
    slices: each
    block_below: {regression: -0.015, other: -0.005}
    evidence: significant
    alpha: 0.01
    optional: true
  slice_collapse: # a slice of few rows or groups may be unable to prove even this
    measure: relative_gain.primary
    slices: each
    warn_below: {regression: -1.0, other: -0.30}
    optional: true
  class_recall_drop: # AUC is blind to one class losing recall
    measure: gain.recall
    classes: each
    warn_below: -0.05
    warn_evidence: significant
    warn_alpha: 0.025
    block_below: -0.10
    evidence: significant
    alpha: 0.01
    optional: true
  relative_gain.brier: # and to overconfidence; log loss is too wild on forests
    warn_below: -0.02
    warn_evidence: significant
    warn_alpha: 0.025
    block_below: -0.05
    evidence: significant
    alpha: 0.001
    optional: true
  slice_shift: # and to a slice whose scores all shift together
    measure: relative_gain.brier
    slices: each
    block_below: -0.10
    evidence: significant
    alpha: 0.001
    optional: true

  # Does it behave differently? A much better model can be blocked here, on purpose:
  # someone must accept the change.
  consistency.kappa: # with rare events a few flips sink its value, so a block needs proof
    measure: {ordinal: consistency.kappa_linear, other: consistency.kappa}
    warn_below: 0.80
    block_below: 0.60
    evidence: proven
    block_needs: {consistency.flips: 30}
    optional: true
  consistency.match_rate:
    warn_below: 0.95
    optional: true
  consistency.spearman:
    warn_below: 0.90
    optional: true
  consistency.mad: # harmless retrainings move more probability when there are more classes
    when: {scores: [probabilities, numbers]}
    warn_above: {binary: 0.05, multiclass: 0.10, ordinal: 0.10}
    block_above: {binary: 0.10, multiclass: 0.20, ordinal: 0.20}
    optional: true
  consistency.relative_mad:
    warn_above: {regression: 0.35}
    block_above: {regression: 0.60}
    optional: true

  # Is it better than a constant, and is its score known well enough?
  skill.primary:
    warn_below: 0.05
    block_below: 0.001
    evidence: worst_case
    optional: true
  skill.balanced_accuracy:
    warn_below: 0.05
    optional: true
  candidate.primary.margin:
    when: {unit_metric: true}
    warn_above: 0.025
    block_above: 0.15
    optional: true
  refit.primary.std:
    when: {unit_metric: true}
    warn_above: 0.015
    optional: true
  unstable_recipe: # without the training rows, refits are too small to block on
    measure: refit.primary.std
    when: {unit_metric: true, train_data: true}
    block_above: 0.05
    optional: true
  refit.failed_rate:
    warn_above: 0
    block_above: 0.10
    optional: true

  # Can the evidence be trusted?
  candidate.repeat_match_rate:
    warn_below: 0.999
    optional: true
  data.overlap_rate:
    warn_above: 0
    block_above: 0.05
    optional: true
  data.unseen_category_rate:
    warn_above: 0.01
    optional: true

  # Were these the models that production runs?
  baseline.score_shift: # with --history
    block_above: 0.001
    optional: true
  data.constant_features:
    warn_above: 0
    optional: true
  data.changed_features:
    warn_above: 0
    optional: true
  data.guessed_features:
    warn_above: 0
    optional: true
