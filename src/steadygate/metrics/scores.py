"""Metrics of class scores, and what the best constant prediction scores on each."""

import math
from collections.abc import Iterator

import numpy as np

from steadygate.metrics.views import Forecasts, average_linearised
from steadygate.stats.arrays import Floats, Ints, divide, sum_by
from steadygate.stats.ranking import CutOffs
from steadygate.stats.spread import measure_bin_variances
from steadygate.stats.statistic import Statistic

PROBABILITY_BINS = 10
EPSILON = np.finfo(np.float64).eps


def roc_auc(view: Forecasts) -> Statistic:
    return average_linearised(curve.roc_auc() for curve in _curves(view))


def average_precision(view: Forecasts) -> Statistic:
    return average_linearised(curve.average_precision() for curve in _curves(view))


def log_loss(view: Forecasts) -> Statistic:
    return view.sample.mean(np.log(view.on_truth.clip(EPSILON, 1 - EPSILON))) * -1.0


def brier(view: Forecasts) -> Statistic:
    if view.binary:
        return view.sample.mean((1 - view.on_truth) ** 2)
    values = view.scores.values
    return view.sample.mean(np.einsum("ij,ij->i", values, values) - 2 * view.on_truth + 1)


def ece(view: Forecasts) -> Statistic:
    """Return the expected calibration error over ten equal bins (Naeini et al. 2015).

    With several classes it uses the top class. Sampling noise biases ECE upwards, so the
    statistic carries an estimate of that bias, which widens its interval.
    """
    sample, values = view.sample, view.scores.values
    if view.binary:
        stated, gaps = values, view.truth.labels - values
    else:
        stated = values.max(axis=1)
        # Classes tied at the top share the credit, so their order cannot matter.
        gaps = (view.on_truth == stated) / (values == stated[:, None]).sum(axis=1) - stated
    bins = bin_probabilities(stated)
    sums = sum_by(bins, sample.weigh(gaps), PROBABILITY_BINS)
    noise = np.sqrt(measure_bin_variances(sample, bins, PROBABILITY_BINS, gaps))
    whole = sample.whole.value
    value = float(np.abs(sums).sum()) / whole
    bias = float((noise * np.exp(-(divide(sums, noise) ** 2) / 8)).sum()) * math.sqrt(2 / math.pi)
    influence = (np.sign(sums)[bins] * gaps - value) / whole
    return Statistic.linearised(value, influence, bias=bias / whole)


def bin_probabilities(probabilities: Floats) -> Ints:
    """Return each probability's bin, from 0 to 9. One on an edge goes to the upper bin."""
    return np.minimum((probabilities * PROBABILITY_BINS).astype(np.intp), PROBABILITY_BINS - 1)


def constant_average_precision(view: Forecasts) -> Statistic:
    if view.binary:
        return view.sample.mean(view.truth.labels)
    return Statistic(1 / view.truth.present.sum())


def constant_log_loss(view: Forecasts) -> Statistic:
    view.truth.require_two()
    totals, whole = view.truth.totals, view.sample.whole
    surprise: Floats = -np.log(np.maximum(totals.value / whole.value, EPSILON))
    return (totals * surprise).sum() / whole


def constant_brier(view: Forecasts) -> Statistic:
    view.truth.require_two()
    totals, whole = view.truth.totals, view.sample.whole
    impurity = 1.0 - (totals * totals).sum() / (whole * whole)
    return impurity / 2.0 if view.binary else impurity


def _curves(view: Forecasts) -> Iterator[CutOffs]:
    view.truth.require_two()
    rankings, labels = view.scores.rankings, view.truth.labels
    if view.binary:
        yield CutOffs(rankings[0], labels == 1)
    else:
        for label in np.flatnonzero(view.truth.present):
            yield CutOffs(rankings[label], labels == label)
