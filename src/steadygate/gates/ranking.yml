# For scores whose order matters and whose calibration does not.
version: 1
extends: default
rules:
  consistency.spearman:
    block_below: 0.75
    evidence: proven
  slice_spearman:
    block_below: 0.50
    evidence: proven
  segment_spearman:
    measure: consistency.spearman
    segments: each
    warn_below: 0.30
    warn_evidence: proven
    block_below: 0
    evidence: proven
    optional: true

  # These rest on the scores' scale.
  consistency.mad: null
  consistency.relative_mad: null
  relative_gain.brier: null
  slice_shift: null
  slice_mad: null
  segment_shift: null
  segment_mad: null
  candidate.overshoot: null
  candidate.lost_probabilities: null

  # And so does any cut-off, so decisions are judged only where there are no scores.
  consistency.kappa: &without_scores
    when: {scores: [none]}
  consistency.match_rate: *without_scores
  class_recall_drop: *without_scores
  slice_recall_drop: *without_scores
  slice_kappa: *without_scores
  slice_match_rate: *without_scores
  segment_match_rate: *without_scores
  skill.balanced_accuracy: *without_scores
  missed_class: *without_scores
