"""Metrics of predicted classes, and what the best constant prediction scores on each."""

import numpy as np

from steadygate.metrics.views import Decisions, average_classes
from steadygate.stats.statistic import Statistic, UndefinedError

NO_POSITIVES = "no row is of the positive class"


def accuracy(view: Decisions) -> Statistic:
    return view.sample.share(view.right)


def balanced_accuracy(view: Decisions) -> Statistic:
    view.truth.require_two()
    return average_classes(view.hits, view.truth.totals, [view.truth], view.truth.present)


def precision(view: Decisions) -> Statistic:
    if view.binary:
        flagged = view.predicted.labels == 1
        return view.sample.share(view.right, flagged, empty="no row is predicted positive")
    return average_classes(view.hits, view.predicted.totals, [view.predicted], view.seen)


def recall(view: Decisions) -> Statistic:
    if view.binary:
        return view.sample.share(view.right, view.truth.labels == 1, empty=NO_POSITIVES)
    return average_classes(view.hits, view.truth.totals, [view.truth], view.seen)


def specificity(view: Decisions) -> Statistic:
    if view.binary:
        negative = view.truth.labels == 0
        return view.sample.share(view.right, negative, empty="no row is of the negative class")
    view.truth.require_two()
    whole = view.sample.whole
    false_alarms = view.predicted.totals - view.hits
    others: Statistic = whole.value - view.truth.totals
    rates = false_alarms / others
    # `others` also depends on the total weight, so add that derivative separately.
    shared = whole.chain(0.0, -float((rates.value / others.value).sum()))
    return 1.0 - (rates.sum() + shared) / float(view.seen.sum())


def f1(view: Decisions) -> Statistic:
    sizes = view.truth.totals + view.predicted.totals
    over = np.array([False, True]) if view.binary else view.seen
    if not (over & view.seen).any():
        raise UndefinedError("no row is positive or predicted positive")
    return average_classes(2.0 * view.hits, sizes, [view.truth, view.predicted], over)


def mcc(view: Decisions) -> Statistic:
    view.truth.require_two()
    if view.predicted.present.sum() < 2:
        return Statistic(0.0)
    whole, actual, predicted = view.sample.whole, view.truth.totals, view.predicted.totals
    covariance = view.hits.sum() * whole - (actual * predicted).sum()
    actual_variance = whole * whole - (actual * actual).sum()
    predicted_variance = whole * whole - (predicted * predicted).sum()
    return covariance / (actual_variance * predicted_variance).sqrt()


def constant_accuracy(view: Decisions) -> Statistic:
    return view.sample.mean(view.truth.labels == view.truth.totals.value.argmax())


def constant_balanced_accuracy(view: Decisions) -> Statistic:
    return Statistic(1 / view.truth.present.sum())


def constant_precision(view: Decisions) -> Statistic:
    share, classes = _best_share(view)
    return share / classes


def constant_recall(view: Decisions) -> Statistic | None:
    return None if view.binary else constant_balanced_accuracy(view)


def constant_specificity(view: Decisions) -> Statistic | None:
    return None if view.binary else 1.0 - constant_balanced_accuracy(view)


def constant_f1(view: Decisions) -> Statistic:
    share, classes = _best_share(view)
    return 2.0 * share / (1.0 + share) / classes


def _best_share(view: Decisions) -> tuple[Statistic, float]:
    """Return the best constant prediction's class share, and the number of classes averaged."""
    if view.binary:
        return view.sample.mean(view.truth.labels == 1), 1.0
    return constant_accuracy(view), float(view.truth.present.sum())
