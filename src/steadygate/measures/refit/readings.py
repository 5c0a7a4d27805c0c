"""The scores of refits, and their spread over the splits."""

import contextlib
from dataclasses import replace

import numpy as np

from steadygate.core.predictions import Custom, Predictions
from steadygate.core.report import Measure
from steadygate.measures.catalog import CATALOG
from steadygate.measures.consistency.agreement import measure_consistency
from steadygate.measures.primary import applicable_metrics
from steadygate.measures.record import record
from steadygate.measures.refit.entries import CHURN, QUANTILES
from steadygate.measures.rows import Rows
from steadygate.metrics.views import Numbers
from steadygate.stats.arrays import Floats, divide, sum_by
from steadygate.stats.level import BARE, Level
from steadygate.stats.repeated import Series, corrected_mean, monte_carlo_margin
from steadygate.stats.statistic import UndefinedError

# A custom metric is evaluated again for each class's tilt, so only the largest classes get one.
MOST_TILTED_CLASSES = 10


def score_split(predictions: Predictions, custom: Custom | None) -> dict[str, Floats]:
    """Return an array for each metric on a split's test rows: its value or NaN, then its tilts.

    A class's tilt is the standard error that sampling noise in the class's size adds to the value.
    """
    rows, readings = Rows(predictions, BARE), {}
    for metric in applicable_metrics(predictions.problem.task, predictions.candidate.kind):
        readings[metric.name] = reading = np.full(1 + rows.classes, np.nan)
        view = rows.view("candidate", metric.needs)
        with contextlib.suppress(UndefinedError):
            statistic = metric.compute(view)
            reading[0] = statistic.value
            if rows.classes:
                truth = rows.cells.truth if isinstance(view, Numbers) else view.truth
                pulls = view.sample.weigh(statistic.influence(view.sample.size))
                reading[1:] = divide(sum_by(truth.labels, pulls, rows.classes), np.sqrt(truth.rows))
    if custom:
        readings[custom.metric] = _read_custom(predictions, custom)
    return readings


def _read_custom(predictions: Predictions, custom: Custom) -> Floats:
    """Return a custom metric's value and tilts, found by duplicating each class's rows in turn."""
    truth, size = np.asarray(predictions.truth), len(predictions.problem.classes)
    reading, counts = np.zeros(1 + size), np.bincount(truth) if size else np.zeros(0)
    reading[0] = custom.score(predictions, predictions.candidate)
    for label in np.argsort(-counts)[: min(np.count_nonzero(counts), MOST_TILTED_CLASSES)]:
        doubled = predictions.take(np.append(np.arange(len(truth)), np.flatnonzero(truth == label)))
        pull = (custom.score(doubled, doubled.candidate) - reading[0]) * len(doubled) / len(truth)
        reading[1 + label] = pull / np.sqrt(counts[label])
    return reading


def score_churn(pair: Predictions) -> dict[str, Floats]:
    """Return how well two fits agree, on rows that neither was trained on."""
    measures = measure_consistency(Rows(pair, BARE), None)
    found = {name: measures.get(f"consistency.{name}") for name in CHURN}
    return {name: np.array([one.value], float) for name, one in found.items() if one}


def summarise_series(name: str, series: Series, level: Level) -> dict[str, Measure]:
    """Return the measure of this name, and those of its spread that the catalog has."""
    values, reason = series.known, None
    if len(values) < len(series.values):
        reason = f"it is defined on only {len(values)} of {len(series.values)} splits"
    suffixes = ["", ".std", ".mc_margin", *(f".{part}" for part in QUANTILES)]
    found = [Measure.undefined(reason or "there are too few splits")] * len(suffixes)
    if len(values) > 1:
        entry = CATALOG[name]
        mean = corrected_mean(series, entry.bounds, level)
        if entry.is_gain and not values.any():
            mean = replace(mean, low=0.0, high=0.0, rough=False)  # The recipes are the same.
        quantiles = np.quantile(values, list(QUANTILES.values())).tolist()
        spread = [float(values.std(ddof=1)), monte_carlo_margin(values, level), *quantiles]
        found = [
            replace(record(mean, 0), p_value=mean.p_value if entry.is_gain else None, rows=None),
            *(Measure.plain(value, f"over {len(values)} splits") for value in spread),
        ]
    return {
        name + suffix: replace(measure, reason=measure.reason or reason)
        for suffix, measure in zip(suffixes, found, strict=True)
        if name + suffix in CATALOG
    }
