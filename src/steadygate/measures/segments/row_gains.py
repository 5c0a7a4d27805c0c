"""How much better the candidate is on each row, in the spirit of a metric."""

import numpy as np

from steadygate.core.predictions import ScoreKind
from steadygate.measures.rows import Role, Rows
from steadygate.metrics import Metric, Needs
from steadygate.metrics.agreement import distances
from steadygate.metrics.views import Decisions, Forecasts
from steadygate.stats.arrays import Floats


def list_row_gains(rows: Rows, metric: Metric) -> Floats:
    """Return weighted gains. Where the candidate is worse overall, they are net of that."""
    new, old = (_merit(rows, role, metric) for role in ("candidate", "baseline"))
    total, base = rows.sample.add_up(new), rows.sample.add_up(old)
    if total < base:
        # Errors grow in proportion to their size, and other merits by a step.
        old = (
            old * (total / base)
            if base and not rows.classes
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


def _merit(rows: Rows, role: Role, metric: Metric) -> Floats:
    truth, output = np.asarray(rows.predictions.truth), rows.outputs[role]
    merit: Floats = np.zeros(len(truth))
    if not rows.classes:
        merit -= np.abs(output.scores - truth)
        return merit
    view = rows.view(role, metric.needs)
    if isinstance(view, Decisions):
        merit += output.labels == truth
    elif not isinstance(view, Forecasts):
        merit -= np.abs(output.labels - truth)
    elif view.binary and metric.needs == Needs.SCORES:
        merit = (1 - view.scores.rankings[0].places) * (2 * truth - 1)
    else:
        merit = view.on_truth
    if metric.by_class:
        merit = merit * len(truth) / np.bincount(truth)[truth]
    return merit
