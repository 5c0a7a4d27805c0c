"""Turns a worker's replies into a model's answers."""

from dataclasses import replace

import numpy as np

from steadygate.core.predictions import ScoreKind
from steadygate.sources.isolation.channels import Reply
from steadygate.stats.arrays import Floats
from steadygate.system.errors import GateError
from steadygate.tables.answers import Answers
from steadygate.tables.columns import Column, class_name

# How far probabilities may sum from 1. Wide enough for float16.
SUM_TOLERANCE = 0.01


def join_batches(label: str, batches: list[Reply]) -> Reply:
    joined = dict(batches[0])
    for key in ("values", "labels", "scores", "unseen"):
        if key not in joined:
            continue
        shape = joined[key].shape[1:]
        if any(np.shape(batch.get(key, ())) != (batch["rows"], *shape) for batch in batches):
            raise GateError(f"{label} must give exactly one prediction for each row it is given.")
        joined[key] = np.concatenate([batch[key] for batch in batches])
    return joined


def to_answers(reply: Reply, outline: Answers) -> Answers:
    """Return `outline`, which describes the model, with the reply's predictions filled in."""
    where = f"{outline.label}, predictions"
    if "values" in reply:
        return replace(outline, column=Column.of_array(reply["values"], where), anonymous=False)
    classes, scores = tuple(map(class_name, reply["classes"])), reply.get("scores")
    if scores is not None and scores.shape[1:] != (len(classes),):
        raise GateError(f"{outline.label} must give one score for each of {len(classes)} classes.")
    kind = ScoreKind.NONE
    if scores is not None:
        # A method named predict_proba may give margins, or a score for each class by itself.
        probable = reply["kind"] != "raw" and _look_like_probabilities(scores)
        kind = ScoreKind.PROBABILITIES if probable else ScoreKind.RAW
    return replace(
        outline,
        classes=classes,
        labels=Column.of_array(reply["labels"], where).require_filled("Check the model."),
        scores=scores,
        kind=kind,
        anonymous=outline.anonymous and reply["classes"] == list(range(len(classes))),
    )


def _look_like_probabilities(scores: Floats) -> bool:
    """Whether over 90% of rows are valid probabilities. Later checks report the invalid rows."""
    rows = scores[:: len(scores) // 10_000 + 1]
    valid = (np.abs(rows.sum(axis=1) - 1) <= SUM_TOLERANCE) & (rows.min(axis=1) >= -SUM_TOLERANCE)
    return bool(valid.mean() > 0.9 or not np.isfinite(rows).all())
