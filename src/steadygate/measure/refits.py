"""The spread of the candidate's scores over repeated splits."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from steadygate.measure.primary import applicable_metrics
from steadygate.measure.record import record
from steadygate.measure.rows import Rows
from steadygate.metrics import Metric
from steadygate.predictions import Predictions
from steadygate.report import Measure, Split
from steadygate.stats.arrays import Floats
from steadygate.stats.intervals import normal_quantile
from steadygate.stats.proportions import wilson
from steadygate.stats.repeated import corrected_mean, monte_carlo_margin
from steadygate.stats.statistic import UndefinedError

QUANTILES = {"min": 0.0, "p05": 0.05, "p10": 0.1, "median": 0.5, "max": 1.0}


def score_split(predictions: Predictions) -> dict[str, float]:
    """Return each metric that is defined on one split's test rows."""
    rows, scores = Rows(predictions, confidence=0.95), {}
    for metric in applicable_metrics(predictions.problem.task, predictions.candidate.kind):
        with contextlib.suppress(UndefinedError):
            scores[metric.name] = float(metric.compute(rows.view("candidate", metric.needs)).value)
    return scores


def measure_refits(
    splits: Sequence[Split],
    scores: Sequence[Mapping[str, float]],
    shipped: Predictions,
    confidence: float,
) -> dict[str, Measure]:
    """Summarise each metric over the splits that have it, and count the splits that failed."""
    test_per_train = float(np.mean([split.test_rows / split.train_rows for split in splits]))
    failed = sum(split.score is None for split in splits) / len(splits)
    low, high = wilson(failed, len(splits), normal_quantile(confidence))
    measures = {"refit.failed_rate": Measure(failed, low, high, "wilson")}
    for metric in applicable_metrics(shipped.problem.task, shipped.candidate.kind):
        values = np.array([found[metric.name] for found in scores if metric.name in found])
        summary = _summarise(
            metric, values, test_per_train, len(shipped.problem.classes), confidence
        )
        if len(values) < len(splits):
            reason = f"defined on only {len(values)} of {len(splits)} splits"
            summary = {name: replace(measure, reason=reason) for name, measure in summary.items()}
        measures |= {f"refit.{metric.name}{suffix}": measure for suffix, measure in summary.items()}
    return measures


def _summarise(
    metric: Metric, values: Floats, test_per_train: float, classes: int, confidence: float
) -> dict[str, Measure]:
    if len(values) < 2:
        suffixes = ["", ".std", ".mc_margin", *(f".{name}" for name in QUANTILES)]
        return dict.fromkeys(suffixes, Measure.undefined("too few splits"))
    mean = corrected_mean(values, test_per_train, metric.bounds_for(classes), confidence)
    method = f"over {len(values)} splits"
    return {
        "": replace(record(mean, len(values)), p_value=None, rows=None),
        ".std": Measure.plain(float(values.std(ddof=1)), method),
        ".mc_margin": Measure.plain(monte_carlo_margin(values, confidence), method),
        **{
            f".{name}": Measure.plain(float(np.quantile(values, share)), method)
            for name, share in QUANTILES.items()
        },
    }
