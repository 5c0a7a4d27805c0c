"""Agreement between two models, with the baseline's predictions in place of the true labels."""

from collections.abc import Iterator

import numpy as np

from steadygate.metrics.labels import balanced_accuracy, constant_balanced_accuracy
from steadygate.metrics.views import Decisions, Scores, average_linearised
from steadygate.stats import ranking
from steadygate.stats.arrays import Floats
from steadygate.stats.statistic import Statistic, UndefinedError


def kappa(view: Decisions, power: int = 0) -> Statistic:
    """Return Cohen's kappa: unweighted, linear or quadratic for a `power` of 0, 1 or 2."""
    if view.seen.sum() < 2:
        raise UndefinedError("both models give every row the same class")
    old, new = view.truth, view.predicted
    places = np.arange(old.size)
    distance = np.abs(places[:, None] - places)
    cost = np.where(distance, distance**power, 0.0)
    cost_of_old = np.einsum("ij,j", cost, new.totals.value)
    cost_of_new = np.einsum("ij,j", cost, old.totals.value)
    by_chance: Statistic = (old.totals * cost_of_old + new.totals.chain(0.0, cost_of_new)).sum()
    return 1.0 - view.sample.total(cost[old.labels, new.labels]) * view.sample.whole / by_chance


def kappa_balanced(view: Decisions) -> Statistic:
    """Return kappa with rows reweighted so that each of the baseline's classes counts equally."""
    if view.truth.present.sum() < 2:
        raise UndefinedError("the baseline gives every row the same class")
    chance = constant_balanced_accuracy(view)
    return (balanced_accuracy(view) - chance) / (1.0 - chance)


def spearman(old: Scores, new: Scores) -> Statistic:
    """Return Spearman's correlation; with several classes, its mean over the classes."""
    return average_linearised(_correlate_columns(old, new))


def distances(old: Floats, new: Floats) -> Floats:
    """Return how far each row's score moved; with several classes, the total variation."""
    moved: Floats = new - old
    np.abs(moved, out=moved)
    return moved if moved.ndim == 1 else moved.sum(axis=1) / 2


def relative_mad(old: Scores, moved: Floats) -> Statistic:
    """Return the mean score change, divided by the baseline's mean absolute deviation."""
    sample, values = old.sample, old.values.reshape(old.sample.size, -1)
    if (values == values[0]).all():
        raise UndefinedError("the baseline gives every row the same score")
    spread, whole = np.zeros(sample.size), sample.whole.value
    for column in values.T:
        deviations = column - sample.add_up(column) / whole
        # The second term sums to 0. It adds each row's influence on the mean itself.
        spread += np.abs(deviations) - deviations * (sample.add_up(np.sign(deviations)) / whole)
    return sample.total(moved) / sample.total(spread / old.values.ndim)


def _correlate_columns(old: Scores, new: Scores) -> Iterator[tuple[float, Floats]]:
    pairs = list(zip(old.rankings, new.rankings, strict=True))
    # A class that one model does not know has constant scores there, and no order to compare.
    varied = [pair for pair in pairs if min(len(side.weights) for side in pair) > 1]
    for pair in varied or pairs:
        yield ranking.spearman(*pair)
