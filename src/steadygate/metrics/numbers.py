"""Metrics of predicted numbers, and what the best constant prediction scores on each."""

from dataclasses import replace

import numpy as np

from steadygate.metrics.views import Numbers
from steadygate.stats.arrays import Floats
from steadygate.stats.statistic import Statistic, UndefinedError


def mae(view: Numbers) -> Statistic:
    return view.sample.mean(np.abs(view.predicted - view.truth))


def rmse(view: Numbers) -> Statistic:
    return _mean_square(view).sqrt()


def mape(view: Numbers) -> Statistic:
    if not view.truth.all():
        raise UndefinedError("some true values are 0")
    return view.sample.mean(np.abs((view.predicted - view.truth) / view.truth))


def r2(view: Numbers) -> Statistic:
    return 1.0 - _mean_square(view) / _mean_square(_predict_mean(view))


def constant_mae(view: Numbers) -> Statistic:
    return mae(_predict_median(view, np.ones(view.sample.size)))


def constant_rmse(view: Numbers) -> Statistic:
    return rmse(_predict_mean(view))


def constant_mape(view: Numbers) -> Statistic:
    return mape(_predict_median(view, 1 / np.abs(view.truth)))


def _mean_square(view: Numbers) -> Statistic:
    return view.sample.mean((view.predicted - view.truth) ** 2)


def _predict_mean(view: Numbers) -> Numbers:
    return _predict(view, view.sample.mean(view.truth).value)


def _predict_median(view: Numbers, importance: Floats) -> Numbers:
    order = np.argsort(view.truth)
    reached = np.cumsum(view.sample.weigh(importance)[order])
    return _predict(view, view.truth[order[np.searchsorted(reached, reached[-1] / 2)]])


def _predict(view: Numbers, constant: float) -> Numbers:
    if view.truth.min() == view.truth.max():
        raise UndefinedError("every true value is the same")
    return replace(view, predicted=np.broadcast_to(constant, view.truth.shape))
