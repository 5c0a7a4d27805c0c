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

  slice_recall_drop:
    measure: gain.recall
    slices: each
    classes: each
    warn_below: -0.05
    warn_evidence: significant
    warn_alpha: 0.01
    block_below: -0.10
    evidence: significant
    alpha: 0.001
    optional: true
  segment_drop: # a segment that nobody named, confirmed on rows that did not find it
    measure: relative_gain.primary
    segments: each
    warn_below: {regression: -0.25, other: -0.10}
    warn_evidence: significant
    warn_alpha: 0.01
    block_below: {regression: -1.0, other: -0.25}
    evidence: significant
    alpha: 0.001
    optional: true
  segment_shift:
    measure: gain.brier
    segments: each
    warn_below: -0.03
    warn_evidence: significant
    warn_alpha: 0.01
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

  # The same in each slice. Some slice always differs more than the table, so these need proof.
  slice_kappa:
    measure: {ordinal: consistency.kappa_linear, other: consistency.kappa}
    slices: each
    block_below: 0.60
    evidence: proven
    # In a slice that lies at the cut-off, tiny moves flip many decisions.
    block_needs: {consistency.flips: 30, consistency.flip_rate: 0.05, consistency.mad: 0.075}
    optional: true
  slice_match_rate:
    measure: consistency.match_rate
    slices: each
    warn_below: 0.90
    warn_evidence: proven
    optional: true
  slice_spearman:
    measure: consistency.spearman
    slices: each
    warn_below: 0.75
    warn_evidence: proven
    optional: true
  slice_mad:
    measure: {regression: consistency.scaled_mad, other: consistency.mad}
    slices: each
    when: {scores: [probabilities, numbers]}
    warn_above: {binary: 0.075, regression: 0.50, other: 0.15}
    warn_evidence: proven
    block_above: {binary: 0.10, regression: 0.60, other: 0.20}
    evidence: proven
    optional: true
  # Where labels are missing, the segments are those that differ most. A search finds extremes, so
  # their limits are wider still.
  segment_mad:
    measure: {regression: consistency.scaled_mad, other: consistency.mad}
    segments: each
    when: {scores: [probabilities, numbers]}
    warn_above: {binary: 0.15, regression: 0.75, other: 0.25}
    warn_evidence: proven
    block_above: {binary: 0.25, regression: 1.50, other: 0.40}
    evidence: proven
    optional: true
  segment_match_rate:
    measure: consistency.match_rate
    segments: each
    when: {scores: [raw, none]}
    warn_below: 0.60
    warn_evidence: proven
    block_below: 0.30
    evidence: proven
    optional: true
  candidate.overshoot:
    warn_above: 1
    block_above: 10
    optional: true

  # Is it better than a constant, and is its score known well enough?
  skill.primary: # long-tailed amounts leave a good model little skill in RMSE, and that unproven
    warn_below: {regression: -0.01, other: 0.05}
    block_below: {regression: -0.01, other: 0.001}
    evidence: {regression: proven, other: worst_case}
    optional: true
  skill.spearman: # so amounts must beat chance in their order
    warn_below: 0.001
    warn_evidence: worst_case
    block_below: 0.001
    optional: true
  slice_skill: # on a first release, nothing else judges slices
    measure: skill.primary
    slices: each
    when: {baseline: false}
    warn_below: {regression: 0, other: 0.05}
    warn_evidence: proven
    optional: true
  missed_class: # or classes
    measure: candidate.recall
    classes: each
    when: {baseline: false}
    warn_below: 0.05
    warn_evidence: proven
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

  data.rows: # it takes 73 rows without a flip to show a match rate of 95%
    warn_below: 73
    optional: true
  data.effective_rows:
    warn_below: 73
    optional: true
  data.groups:
    warn_below: 20
    optional: true
  data.smallest_class: # the recall of a smaller one is not judged
    warn_below: 10
    optional: true
  data.unlabelled_rate:
    warn_above: 0.25
    optional: true
  data.unchecked_rows:
    warn_above: 0
    optional: true
  candidate.lost_probabilities:
    warn_above: 0
    optional: true

  # Were these the models that production runs?
  candidate.is_copy:
    warn_above: 0
    optional: true
  inverted_baseline: # any candidate would look better
    measure: baseline.roc_auc
    warn_below: 0.45
    warn_evidence: proven
    optional: true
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
