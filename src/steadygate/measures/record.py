"""Converts statistics and their intervals to `Measure` records."""

import math
from collections.abc import Callable

from steadygate.core.report import Measure
from steadygate.stats.intervals import Interval, Scale, estimate
from steadygate.stats.level import Level
from steadygate.stats.sample import Sample
from steadygate.stats.statistic import Proportion, Statistic, UndefinedError


def record(interval: Interval, rows: int) -> Measure:
    return Measure(
        value=float(interval.value) + 0.0,  # Adding 0 turns -0.0 into 0.0.
        low=_finite(interval.low),
        high=_finite(interval.high),
        method=interval.method,
        p_value=interval.p_value,
        std_error=_finite(interval.std_error),
        rows=rows,
        rough=bool(interval.rough or math.isinf(interval.high - interval.low)) or None,
    )


def record_no_change(rows: int) -> Measure:
    """Return the gain of a model that is known to be the baseline."""
    return Measure(0.0, 0.0, 0.0, "identical predictions", 1.0, 0.0, rows)


def take_measure(
    compute: Callable[[], Statistic], sample: Sample, scale: Scale, level: Level
) -> Measure:
    """Return a statistic with its interval, or the reason that it has no value."""
    try:
        statistic = compute()
    except UndefinedError as error:
        return Measure.undefined(str(error))
    rows = (
        sample.count_rows(statistic.among) if isinstance(statistic, Proportion) else scale.support
    )
    return record(estimate(statistic, sample, scale, level), rows)


def _finite(value: float) -> float | None:
    return float(value) + 0.0 if math.isfinite(value) else None
