"""How closely two models agree. The baseline's classes stand where the truth would."""

from collections.abc import Iterator

import numpy as np

from steadygate.metrics.labels import balanced_accuracy, constant_balanced_accuracy
from steadygate.metrics.views import Decisions, Scores, average_linearised
from steadygate.stats import ranking
from steadygate.stats.arrays import Floats
from steadygate.stats.statistic import Statistic, UndefinedError


def kappa(view: Decisions, power: int = 0) -> Statistic:
    """Return Cohen's kappa; a disagreement weighs its distance in classes to this power."""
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
    """Return the mean distance over the baseline's mean distance from its own mean."""
    sample, values = old.sample, old.values.reshape(old.sample.size, -1)
    if (values == values[0]).all():
        raise UndefinedError("the baseline gives every row the same score")
    spread, whole = np.zeros(sample.size), sample.whole.value
    for column in values.T:
        deviations = column - sample.add_up(column) / whole
        # The mean moves with the rows too; this term sums to 0 and carries that influence.
        spread += np.abs(deviations) - deviations * (sample.add_up(np.sign(deviations)) / whole)
    return sample.total(moved) / sample.total(spread / old.values.ndim)


def _correlate_columns(old: Scores, new: Scores) -> Iterator[tuple[float, Floats]]:
    pairs = list(zip(old.rankings, new.rankings, strict=True))
    # A class that one model does not know has constant scores there, and no order to compare.
    varied = [pair for pair in pairs if min(len(side.weights) for side in pair) > 1]
    for pair in varied or pairs:
        yield ranking.spearman(*pair)
