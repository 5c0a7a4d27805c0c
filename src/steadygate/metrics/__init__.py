"""The metrics, each declared once. Judging, reports, docs and tests all read this table."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from steadygate.metrics import labels, numbers, scores
from steadygate.stats.statistic import Statistic, UndefinedError

UNIT = (0.0, 1.0)
SIGNED = (-1.0, 1.0)
POSITIVE = (0.0, math.inf)
ANY = (-math.inf, math.inf)


class Needs(StrEnum):
    """What a model must give for a metric to apply."""

    LABELS = "labels"
    SCORES = "scores"
    PROBABILITIES = "probabilities"
    NUMBERS = "numbers or grades"
    AMOUNTS = "numbers"
    FUNCTION = "a python: function"


@dataclass(frozen=True)
class Metric:
    """A metric's definition. `compute` and `constant` take the view (see views.py) for `needs`.

    `constant` gives the best constant prediction's score, or None where that could be perfect.
    `by_class` means that even a class with few rows can move the score a lot.
    Its interval is rough with under `trusted_rows` of a class.
    """

    name: str
    title: str
    needs: Needs
    compute: Callable[[Any], Statistic]
    constant: Callable[[Any], Statistic | None]
    bounds: tuple[float, float] = UNIT
    loss: bool = False
    by_class: bool = False
    textbook: str | None = None
    multiclass_bounds: tuple[float, float] | None = None
    trusted_rows: int = 0

    def bounds_for(self, classes: int) -> tuple[float, float]:
        return self.multiclass_bounds if self.multiclass_bounds and classes > 2 else self.bounds

    @property
    def relative_bounds(self) -> tuple[float, float]:
        """The range of a relative gain. A non-negative metric can fall by at most 100%."""
        if self.bounds[0] < 0:
            return -math.inf, math.inf
        return (-math.inf, 1.0) if self.loss else (-1.0, math.inf)

    @property
    def has_unit(self) -> bool:
        return self.needs == Needs.NUMBERS

    @property
    def perfect(self) -> float:
        return self.bounds[0] if self.loss else self.bounds[1]


def _always(value: float) -> Callable[[Any], Statistic]:
    return lambda _: Statistic(value)


def _by_resampling(_: object) -> Statistic:
    raise UndefinedError("only the user's function can compute it")


# fmt: off
METRICS = {metric.name: metric for metric in (
    Metric("roc_auc", "ROC AUC", Needs.SCORES, scores.roc_auc, _always(0.5), by_class=True,
           textbook="delong"),
    Metric("average_precision", "average precision", Needs.SCORES, scores.average_precision,
           scores.constant_average_precision, by_class=True, trusted_rows=50),
    Metric("accuracy", "accuracy", Needs.LABELS, labels.accuracy, labels.constant_accuracy),
    Metric("balanced_accuracy", "balanced accuracy", Needs.LABELS, labels.balanced_accuracy,
           labels.constant_balanced_accuracy, by_class=True),
    Metric("precision", "precision", Needs.LABELS, labels.precision, labels.constant_precision,
           by_class=True),
    Metric("recall", "recall", Needs.LABELS, labels.recall, labels.constant_recall, by_class=True),
    Metric("specificity", "specificity", Needs.LABELS, labels.specificity,
           labels.constant_specificity),
    Metric("f1", "F1", Needs.LABELS, labels.f1, labels.constant_f1, by_class=True),
    Metric("mcc", "MCC", Needs.LABELS, labels.mcc, _always(0.0), SIGNED, by_class=True),
    Metric("log_loss", "log loss", Needs.PROBABILITIES, scores.log_loss, scores.constant_log_loss,
           POSITIVE, loss=True),
    Metric("brier", "Brier score", Needs.PROBABILITIES, scores.brier, scores.constant_brier,
           loss=True, multiclass_bounds=(0.0, 2.0)),
    Metric("ece", "calibration error", Needs.PROBABILITIES, scores.ece, lambda _: None, loss=True),
    Metric("rmse", "RMSE", Needs.NUMBERS, numbers.rmse, numbers.constant_rmse, POSITIVE, loss=True),
    Metric("mae", "MAE", Needs.NUMBERS, numbers.mae, numbers.constant_mae, POSITIVE, loss=True),
    Metric("mape", "MAPE", Needs.AMOUNTS, numbers.mape, numbers.constant_mape, POSITIVE, loss=True),
    Metric("r2", "R²", Needs.AMOUNTS, numbers.r2, _always(0.0), (-math.inf, 1.0)),
    Metric("custom", "custom score", Needs.FUNCTION, _by_resampling, lambda _: None, ANY),
    Metric("custom_loss", "custom loss", Needs.FUNCTION, _by_resampling, lambda _: None, ANY,
           loss=True),
)}
# fmt: on
