"""Measures by resampling: a custom metric's always, and the others' on request."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from steadygate.catalog import CATALOG
from steadygate.errors import GateError
from steadygate.measure.consistency import measure_consistency
from steadygate.measure.quality import measure_precision, measure_quality
from steadygate.measure.record import record
from steadygate.measure.rows import Rows
from steadygate.metrics import METRICS
from steadygate.predictions import Custom, Design, Output, Predictions
from steadygate.report import Measure
from steadygate.stats.arrays import Array, Bools, Floats
from steadygate.stats.level import BARE
from steadygate.stats.resampling import Resampler, permutation_p

MOST_PERMUTED_ROWS = 200_000_000
# Counts and top lists change with the number of rows, which a resample need not keep.
_SIZE_DEPENDENT = ("flips", "top_k")

Evaluate = Callable[[Predictions], Mapping[str, float | None]]


@dataclass(frozen=True)
class Resampling:
    """How many resamples to draw, and which methods were asked for."""

    count: int = 1000
    seed: int = 0
    bootstrap: bool = False
    permutation: bool = False
    advance: Callable[[int, int], None] = lambda _done, _total: None


def measure_custom(rows: Rows, custom: Custom, plan: Resampling) -> dict[str, Measure]:
    if rows.labelled is None:
        return {}
    rows, evaluate = rows.labelled, _evaluator(custom)
    unknown = Measure.undefined("the function gives no finite number")
    values = evaluate(rows.predictions)
    support = rows.cells.truth.support if rows.classes else rows.sample.size
    # These stand if no resample differs: nothing is then known about the function's range.
    measures = {
        name: Measure(value, None, None, "bootstrap", rows=support, rough=True)
        if value is not None and math.isfinite(value)
        else unknown
        for name, value in values.items()
    }
    gain, relative = f"gain.{custom.metric}", f"relative_gain.{custom.metric}"
    if (change := measures.get(gain, unknown).value) is not None:
        if measures[relative].value is None:
            sign = float(np.sign(change))
            measures[relative] = Measure.undefined("the baseline's score is 0", judged_as=sign)
        if not rows.predictions.identical:
            # Should every resample agree on the gain, only a sign test is left.
            p_value = 0.5 ** (_resampler(rows, plan).units - 1) if change else 1.0
            measures[gain] = replace(measures[gain], p_value=p_value)
        else:
            same = Measure(0.0, 0.0, 0.0, "identical predictions", 1.0, 0.0, support)
            measures |= {gain: same, relative: same}
    return _bootstrap(rows, measures, evaluate, plan)


def resample(
    rows: Rows, measures: dict[str, Measure], custom: Custom | None, plan: Resampling
) -> dict[str, Measure]:
    """Replace the intervals, or the gains' p-values, as the plan asks."""
    if plan.bootstrap:
        measures = _bootstrap(rows, measures, _evaluate_all, plan)
    if not plan.permutation or rows.labelled is None or rows.predictions.baseline is None:
        return measures
    rows = rows.labelled
    _require_permutable(rows, plan)
    swapped = (_swap(rows.predictions, flags) for flags in _resampler(rows, plan).swap())
    extra = _evaluator(custom) if custom else lambda _: {}
    draws = _collect(swapped, lambda part: {**_evaluate_quality(part), **extra(part)}, plan)
    for name, found in measures.items():
        if CATALOG[name].is_gain and found.value is not None:
            gain = name.removeprefix("relative_")
            p_value = permutation_p(measures[gain].value or 0.0, draws[gain])
            method = f"{found.method}, permutation p"
            measures = measures | {name: replace(found, p_value=p_value, method=method)}
    return measures


def _bootstrap(
    rows: Rows, measures: dict[str, Measure], evaluate: Evaluate, plan: Resampling
) -> dict[str, Measure]:
    resampler = _resampler(rows, plan)
    plain = replace(rows.predictions, design=Design(rows.predictions.design.weights))
    found = dict(measures)
    for name, draws in _collect(map(plain.take, resampler.draw()), evaluate, plan).items():
        old = measures.get(name)
        if old is None or old.value is None or not (old.rough or old.low is not None):
            continue
        if any(word in name for word in _SIZE_DEPENDENT):
            continue
        if interval := resampler.interval(old.value, draws, rows.level):
            lost = int(np.count_nonzero(~np.isfinite(draws)))
            found[name] = replace(
                record(interval, old.rows or rows.sample.size),
                p_value=interval.p_value if CATALOG[name].is_gain else None,
                reason=f"undefined in {lost} of {len(draws)} resamples" if lost else None,
            )
    for metric in METRICS:
        found |= measure_precision(metric, found, rows.level)
        if (
            relative := found.get(name := f"relative_gain.{metric}")
        ) and relative.value is not None:
            found[name] = replace(relative, p_value=found[f"gain.{metric}"].p_value)
    return found


def _resampler(rows: Rows, plan: Resampling) -> Resampler:
    strata = rows.predictions.truth if rows.classes else None
    return Resampler(rows.sample, strata, plan.count, plan.seed)


def _collect(
    parts: Iterable[Predictions], evaluate: Evaluate, plan: Resampling
) -> dict[str, Floats]:
    draws: dict[str, Floats] = {}
    for place, part in enumerate(parts):
        for name, value in evaluate(part).items():
            if name not in draws:
                draws[name] = np.full(plan.count, np.nan)
            draws[name][place] = value
        plan.advance(place + 1, plan.count)
    return draws


def _evaluate_quality(predictions: Predictions) -> dict[str, float | None]:
    return {name: found.value for name, found in measure_quality(Rows(predictions, BARE)).items()}


def _evaluate_all(predictions: Predictions) -> dict[str, float | None]:
    rows = Rows(predictions, BARE)
    measures = measure_quality(rows) | measure_consistency(rows, None)
    return {name: found.value for name, found in measures.items()}


def _evaluator(custom: Custom) -> Evaluate:
    def evaluate(predictions: Predictions) -> dict[str, float]:
        values = {"candidate": custom.score(predictions, predictions.candidate)}
        if predictions.baseline is not None:
            old = custom.score(predictions, predictions.baseline)
            gain = (values["candidate"] - old) * (-1 if METRICS[custom.metric].loss else 1)
            relative = gain / abs(old) if old else math.nan
            values |= {"baseline": old, "gain": gain, "relative_gain": relative}
        return {f"{kind}.{custom.metric}": value for kind, value in values.items()}

    return evaluate


def _require_permutable(rows: Rows, plan: Resampling) -> None:
    if len({output.kind for output in rows.outputs.values()}) > 1:
        raise GateError(
            "--interval permutation swaps the models' scores, and these are of different kinds. "
            "Leave it out, or say --labels-only."
        )
    if rows.sample.size * plan.count > MOST_PERMUTED_ROWS:
        raise GateError(
            f"--interval permutation takes at most {MOST_PERMUTED_ROWS:,} rows times resamples. "
            "Leave it out: with so many rows the default p-values are as good."
        )


def _swap(predictions: Predictions, flags: Bools) -> Predictions:
    def mix(ours: Array | None, theirs: Array | None) -> Array | None:
        if ours is None or theirs is None:
            return None
        return np.where(flags.reshape(-1, *[1] * (ours.ndim - 1)), theirs, ours)

    new, old = predictions.candidate, predictions.baseline or predictions.candidate
    first, second = (
        Output(mix(ours.labels, theirs.labels), mix(ours.scores, theirs.scores), ours.kind)
        for ours, theirs in ((new, old), (old, new))
    )
    design = Design(predictions.design.weights)
    return replace(predictions, candidate=first, baseline=second, design=design)
