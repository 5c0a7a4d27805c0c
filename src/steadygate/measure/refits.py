"""The scores of refits, and their spread over the splits."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from steadygate.catalog import CATALOG, QUANTILES
from steadygate.measure.consistency import measure_consistency
from steadygate.measure.primary import applicable_metrics
from steadygate.measure.record import record
from steadygate.measure.rows import Rows
from steadygate.predictions import Custom, Predictions
from steadygate.report import CHURN, Measure
from steadygate.stats.arrays import Floats
from steadygate.stats.level import BARE, Level
from steadygate.stats.repeated import corrected_mean, monte_carlo_margin
from steadygate.stats.statistic import UndefinedError


def score_split(predictions: Predictions, custom: Custom | None) -> dict[str, float]:
    """Return each metric on one split's test rows, as NaN where it is undefined."""
    rows, scores = Rows(predictions, BARE), {}
    for metric in applicable_metrics(predictions.problem.task, predictions.candidate.kind):
        scores[metric.name] = np.nan
        with contextlib.suppress(UndefinedError):
            scores[metric.name] = float(metric.compute(rows.view("candidate", metric.needs)).value)
    if custom:
        scores[custom.metric] = custom.score(predictions, predictions.candidate)
    return scores


def score_churn(pair: Predictions) -> dict[str, float]:
    """Return how well two fits agree, on rows that neither was trained on."""
    measures = measure_consistency(Rows(pair, BARE), None)
    found = {name: measures.get(f"consistency.{name}") for name in CHURN}
    return {name: np.nan if one.value is None else one.value for name, one in found.items() if one}


def summarise_refits(
    series: Mapping[str, Floats], ratios: Mapping[str, float], level: Level
) -> dict[str, Measure]:
    """Summarise each measure's values by split. `ratios` are its test rows per training row."""
    measures = {}
    for name, all_values in series.items():
        values = all_values[np.isfinite(all_values)]
        summary = _summarise(name, values, ratios[name], level)
        for suffix, measure in summary.items():
            if len(values) < len(all_values):
                reason = f"it is defined on only {len(values)} of {len(all_values)} splits"
                measure = replace(measure, reason=reason)
            if name + suffix in CATALOG:
                measures[name + suffix] = measure
    return measures


def _summarise(name: str, values: Floats, ratio: float, level: Level) -> dict[str, Measure]:
    if len(values) < 2:
        suffixes = ["", ".std", ".mc_margin", *(f".{part}" for part in QUANTILES)]
        return dict.fromkeys(suffixes, Measure.undefined("too few splits have it"))
    entry, method = CATALOG[name], f"over {len(values)} splits"
    mean = corrected_mean(values, ratio, entry.bounds, level)
    if entry.is_gain and not values.any():
        mean = replace(mean, rough=False)  # The recipes are the same.
    quantiles = zip(QUANTILES, np.quantile(values, list(QUANTILES.values())).tolist(), strict=True)
    return {
        "": replace(record(mean, 0), p_value=mean.p_value if entry.is_gain else None, rows=None),
        ".std": Measure.plain(float(values.std(ddof=1)), method),
        ".mc_margin": Measure.plain(monte_carlo_margin(values, level), method),
        **{f".{part}": Measure.plain(value, method) for part, value in quantiles},
    }
