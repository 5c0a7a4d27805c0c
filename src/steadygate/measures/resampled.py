"""Measures by resampling: a custom metric's always, and the others' on request."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from steadygate.core.predictions import Custom, Design, Output, Predictions, ScoreKind
from steadygate.core.report import Measure
from steadygate.measures.catalog import CATALOG
from steadygate.measures.consistency.agreement import measure_consistency
from steadygate.measures.quality.scores import measure_margins, measure_quality
from steadygate.measures.record import record, record_no_change
from steadygate.measures.rows import Rows
from steadygate.metrics import METRICS
from steadygate.metrics.views import Scores
from steadygate.stats.arrays import Array, Bools, Floats
from steadygate.stats.intervals import Interval
from steadygate.stats.level import BARE
from steadygate.stats.resampling import Resampler, permutation_p
from steadygate.system.errors import GateError

FEWEST_PERMUTED_UNITS, MOST_PERMUTED_ROWS = 12, 200_000_000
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


def measure_custom(
    rows: Rows, custom: Custom, plan: Resampling, *, rough: bool
) -> dict[str, Measure]:
    """Return the user's metric and its gains. They are `rough` if the default metric's are."""
    if rows.labelled is None:
        return {}
    rows, evaluate = rows.labelled, _evaluator(custom)
    support = rows.cells.truth.support if rows.classes else rows.sample.size
    # Fallbacks for when every resample gives the same value, so no interval can be estimated.
    measures = {
        name: Measure(value, None, None, "bootstrap", std_error=0.0, rows=support, rough=True)
        if value is not None and math.isfinite(value)
        else Measure.undefined("the function gives no finite number")
        for name, value in evaluate(rows.predictions).items()
    }
    gain, relative = f"gain.{custom.metric}", f"relative_gain.{custom.metric}"
    if gain in measures and (change := measures[gain].value) is not None:
        if measures[relative].value is None:
            sign = float(np.sign(change))
            measures[relative] = Measure.undefined("the baseline's score is 0", judged_as=sign)
        new, old = (custom.reads(output) for output in rows.outputs.values())
        differing = (new != old).reshape(len(new), -1).any(axis=1)
        least_p = max(one.sign_test(differing) for one in _list_resamplers(rows, plan))
        measures[gain] = replace(measures[gain], p_value=least_p if change else 1.0)
        if rows.predictions.identical:
            same = record_no_change(support)
            measures |= {gain: same, relative: same}
    found = _bootstrap(rows, measures, evaluate, plan)
    return {
        name: replace(one, rough=True) if rough and one.low is not None else one
        for name, one in found.items()
    }


def resample(rows: Rows, measures: dict[str, Measure], plan: Resampling) -> dict[str, Measure]:
    """Replace the built-in measures' intervals, or their p-values, as the plan asks."""
    if plan.bootstrap:
        measures = _bootstrap(rows, measures, _evaluate_all, plan)
    if not plan.permutation or rows.labelled is None or rows.predictions.baseline is None:
        return measures
    p_values = _permute(rows.labelled, plan)
    return measures | {
        name: replace(found, p_value=p_values[gain], method=f"{found.method}, permutation p")
        for name, found in measures.items()
        if (gain := name.removeprefix("relative_")) in p_values and found.value is not None
    }


def _bootstrap(
    rows: Rows, measures: dict[str, Measure], evaluate: Evaluate, plan: Resampling
) -> dict[str, Measure]:
    plain = replace(rows.predictions, design=Design(rows.predictions.design.weights))
    drawn: dict[str, Measure] = {}
    for resampler in _list_resamplers(rows, plan):
        for name, draws in _collect(map(plain.take, resampler.draw()), evaluate, plan).items():
            old = measures.get(name)
            if old is None or old.value is None or not (old.rough or old.low is not None):
                continue
            interval = resampler.interval(old.value, draws, rows.level)
            if interval is None or any(word in name for word in _SIZE_DEPENDENT):
                continue
            if name not in drawn or interval.std_error > (drawn[name].std_error or 0):
                drawn[name] = _replace_interval(old, interval, draws, CATALOG[name].is_gain)
    found = measures | drawn
    for metric in METRICS:
        found |= measure_margins(metric, found, rows.level)
        relative = found.get(name := f"relative_gain.{metric}")
        if relative and relative.value is not None:
            found[name] = replace(relative, p_value=found[f"gain.{metric}"].p_value)
    return found


def _replace_interval(old: Measure, interval: Interval, draws: Floats, is_gain: bool) -> Measure:
    """Use the bootstrap interval, but keep `rough` and the larger p-value, to be conservative."""
    lost = int(np.count_nonzero(~np.isfinite(draws)))
    rough = interval.rough or bool(old.rough and old.low is not None)
    return replace(
        record(replace(interval, rough=rough), old.rows or 0),
        p_value=max(interval.p_value or 0, old.p_value or 0) if is_gain else None,
        reason=f"undefined in {lost} of {len(draws)} resamples" if lost else None,
    )


def _permute(rows: Rows, plan: Resampling) -> dict[str, float]:
    """Return each gain's permutation p-value. Ranking metrics swap ranks, as scales may differ."""
    resamplers = _list_resamplers(rows, plan)
    _require_permutable(rows, resamplers, plan)
    versions = [rows.predictions]
    if rows.classes and len(rows.scores) == 2:
        new, old = (_rank(rows.outputs[role], scores) for role, scores in rows.scores.items())
        versions.append(replace(rows.predictions, candidate=new, baseline=old))
    p_values: dict[str, float] = {}
    for version in versions:
        values = _evaluate_gains(version)
        draws = [
            _collect((_swap(version, flags) for flags in one.swap()), _evaluate_gains, plan)
            for one in resamplers
        ]
        p_values |= {
            name: max(permutation_p(value, found[name]) for found in draws)
            for name, value in values.items()
            if value is not None
        }
    return p_values


def _rank(output: Output, scores: Scores) -> Output:
    ranks = np.column_stack([-ranking.places for ranking in scores.rankings])
    return Output(output.labels, ranks.reshape(scores.values.shape), ScoreKind.RAW)


def _list_resamplers(rows: Rows, plan: Resampling) -> list[Resampler]:
    """Return a resampler for each clustering (groups, time). The less certain result is used."""
    truth = rows.predictions.truth
    strata = None if truth is None else rows.predictions.problem.task.stratify(truth)
    clusterings = rows.sample.clusterings or (None,)
    return [Resampler(rows.sample, by, strata, plan.count, plan.seed) for by in clusterings]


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


def _evaluate_gains(predictions: Predictions) -> dict[str, float | None]:
    measures = measure_quality(Rows(predictions, BARE))
    return {
        name: found.value for name, found in measures.items() if CATALOG[name].pattern == "gain.M"
    }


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


def _require_permutable(rows: Rows, resamplers: list[Resampler], plan: Resampling) -> None:
    if min(one.units for one in resamplers) < FEWEST_PERMUTED_UNITS:
        raise GateError(
            f"--interval permutation needs {FEWEST_PERMUTED_UNITS} rows, groups or blocks of time, "
            "or no drop could be significant. Leave it out."
        )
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
