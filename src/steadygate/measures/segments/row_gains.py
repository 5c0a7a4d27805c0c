"""Per-row gains that approximate a metric, to guide the search for segments."""

import numpy as np

from steadygate.core.predictions import ScoreKind
from steadygate.measures.rows import Rows
from steadygate.metrics import Metric
from steadygate.metrics.agreement import distances
from steadygate.stats.arrays import Floats


def list_row_gains(rows: Rows, metric: Metric) -> Floats:
    """Return each row's weighted gain, with any overall drop of the candidate factored out."""
    task, truth = rows.predictions.problem.task, np.asarray(rows.predictions.truth)
    new, old = (
        task.list_merits(output, truth, metric, rows.view(role, metric.needs))
        for role, output in rows.outputs.items()
    )
    total, base = rows.sample.add_up(new), rows.sample.add_up(old)
    if total < base:
        old = (
            old * (total / base)
            if base and task.proportional_errors
            else old + (total - base) / rows.sample.whole.value
        )
    gains: Floats = rows.sample.weigh(new - old)
    return gains


def list_row_moves(rows: Rows) -> Floats:
    """Return how far each row's score moved or, without comparable scores, if its label did."""
    if rows.predictions.shared_scores in {ScoreKind.PROBABILITIES, ScoreKind.NUMBERS}:
        return distances(rows.scores["baseline"].values, rows.scores["candidate"].values)
    return np.asarray(rows.outputs["baseline"].labels != rows.outputs["candidate"].labels, float)


def list_row_agreement(rows: Rows) -> Floats:
    """Return how much less than usual each row moved, weighted."""
    moves = list_row_moves(rows)
    agreement: Floats = rows.sample.weigh(rows.sample.mean(moves).value - moves)
    return agreement
