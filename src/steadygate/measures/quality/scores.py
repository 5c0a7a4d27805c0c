"""Each model's score on each metric, the paired gain, and the candidate's skill."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from steadygate.core.report import POWER, Measure
from steadygate.measures.primary import applicable_metrics
from steadygate.measures.record import record, record_no_change
from steadygate.measures.rows import Role, Rows
from steadygate.metrics import Metric
from steadygate.metrics.views import Decisions, Numbers, View
from steadygate.stats.intervals import (
    Interval,
    Scale,
    compare,
    divide_intervals,
    estimate,
)
from steadygate.stats.level import Level
from steadygate.stats.sample import Sample
from steadygate.stats.statistic import Proportion, Statistic, UndefinedError


@dataclass(frozen=True)
class Score:
    """One model on one metric."""

    statistic: Statistic
    interval: Interval
    sample: Sample
    scale: Scale


def measure_quality(rows: Rows) -> dict[str, Measure]:
    return {name: measure for job in plan_quality(rows) for name, measure in job().items()}


def plan_quality(rows: Rows) -> list[Callable[[], dict[str, Measure]]]:
    """Return a job for each metric. They can run side by side."""
    task, labelled = rows.predictions.problem.task, rows.labelled
    if labelled is None:
        return []
    offered = {role: applicable_metrics(task, output.kind) for role, output in rows.outputs.items()}

    def measure_one(metric: Metric) -> dict[str, Measure]:
        views = {
            role: labelled.view(role, metric.needs) for role in offered if metric in offered[role]
        }
        found, candidate = measure_metric(metric, views, rows)
        found |= measure_margins(metric.name, found, rows.level)
        return found | _measure_skill(metric, views["candidate"], candidate, rows.level)

    return [partial(measure_one, metric) for metric in offered["candidate"]]


def measure_metric(
    metric: Metric, views: Mapping[Role, View], rows: Rows
) -> tuple[dict[str, Measure], Score | UndefinedError]:
    """Return each model's measure and the gains, and the candidate's score to build on."""
    scores = {role: _score(metric, view, rows.level) for role, view in views.items()}
    measures = {
        f"{role}.{metric.name}": record(score.interval, score.scale.support)
        if isinstance(score, Score)
        else Measure.undefined(str(score))
        for role, score in scores.items()
    }
    if "baseline" in scores:
        gain, relative = _measure_gains(metric, scores["candidate"], scores["baseline"], rows)
        measures |= {f"gain.{metric.name}": gain, f"relative_gain.{metric.name}": relative}
    return measures, scores["candidate"]


def _score(metric: Metric, view: View, level: Level) -> Score | UndefinedError:
    try:
        statistic = metric.compute(view)
    except UndefinedError as error:
        return error.with_traceback(None)
    scale = _scale_of(metric, view, statistic)
    return Score(statistic, estimate(statistic, view.sample, scale, level), view.sample, scale)


def _scale_of(metric: Metric, view: View, statistic: Statistic) -> Scale:
    sample, reach = view.sample, max(abs(statistic.value), 1.0)
    if isinstance(view, Numbers):
        # An error has the size of the numbers themselves, unless the metric has no unit.
        reach = (metric.has_unit and float(np.ptp(view.truth))) or reach
        return Scale(metric.bounds, sample.row_count, reach)
    scale = Scale(metric.bounds_for(view.truth.size), sample.row_count, reach, metric.textbook)
    if isinstance(statistic, Proportion):
        return replace(scale, support=sample.count_rows(statistic.among))
    if not metric.by_class:
        return scale
    grain = view.truth.grain if isinstance(view, Decisions) else 0.0
    thin = view.truth.has_tiny_class or view.truth.support < metric.trusted_rows
    return replace(scale, support=view.truth.support, grain=grain, thin=thin)


def _measure_gains(
    metric: Metric, new: Score | UndefinedError, old: Score | UndefinedError, rows: Rows
) -> tuple[Measure, Measure]:
    if not (isinstance(new, Score) and isinstance(old, Score)):
        role, error = ("candidate", new) if isinstance(new, UndefinedError) else ("baseline", old)
        undefined = Measure.undefined(f"for the {role}, {error}")
        return undefined, undefined
    support = min(new.scale.support, old.scale.support)
    if rows.predictions.identical:
        same = record_no_change(support)
        return same, same
    first, second = (old, new) if metric.loss else (new, old)
    scale = replace(new.scale, support=support)
    gain = compare(first.statistic, second.statistic, new.sample, scale, rows.level)
    if abs(old.interval.value) > 1e-12 * scale.reach:
        return record(gain, support), record(_relative(metric, gain, new, old), support)
    reason = f"the baseline's {metric.title} is 0"
    if gain.value < 0:
        reason += " and the candidate's is worse"
    return record(gain, support), Measure.undefined(reason, judged_as=float(np.sign(gain.value)))


def _relative(metric: Metric, gain: Interval, new: Score, old: Score) -> Interval:
    base = old.interval
    sign = math.copysign(1.0, base.value)
    # Solve Var(a - b) = Var(a) + Var(b) - 2 Cov(a, b) for the gain's covariance with the base.
    covariance = (new.interval.std_error**2 - base.std_error**2 - gain.std_error**2) / 2
    if metric.loss:
        covariance = -covariance
    spread = gain.std_error * base.std_error
    correlation = min(max(covariance / spread, -1.0), 1.0) if 0 < spread < math.inf else 0.0
    if sign < 0:
        base = replace(base, value=-base.value, low=-base.high, high=-base.low)
    ratio = divide_intervals(gain, base, sign * correlation)
    least, most = metric.relative_bounds
    return replace(ratio, low=max(ratio.low, least), high=min(ratio.high, most))


def measure_margins(name: str, found: dict[str, Measure], level: Level) -> dict[str, Measure]:
    """Return the score's margin of error, and the minimum detectable drop."""
    z = level.z
    widths = {
        "candidate": ("margin", 1.0, "half the interval"),
        "gain": ("detectable", 1 + Level(2 * POWER - 1).z / z, f"{POWER:.0%} power"),
    }
    measures = {}
    for prefix, (suffix, factor, method) in widths.items():
        if (source := found.get(f"{prefix}.{name}")) is None:
            continue
        if source.low is None or source.high is None:
            derived = Measure.undefined(source.reason or "the rows are too few to bound it")
        else:
            derived = Measure.plain(factor * (source.high - source.low) / 2, method, source.rows)
        measures[f"{prefix}.{name}.{suffix}"] = derived
    return measures


def _measure_skill(
    metric: Metric, view: View, score: Score | UndefinedError, level: Level
) -> dict[str, Measure]:
    name = f"skill.{metric.name}"
    try:
        if isinstance(score, UndefinedError):
            raise score
        constant = metric.constant(view)
    except UndefinedError as error:
        return {name: Measure.undefined(str(error))}
    if constant is None:
        return {}
    room = metric.perfect - constant
    if abs(room.value) <= 1e-12 * score.scale.reach:
        return {name: Measure.undefined("a constant prediction is already perfect")}
    if constant.gradient:
        unit, own = abs(room.value), score.scale
        # Only the metric's own range says whether its errors can be long-tailed.
        least = -(own.bounds[1] - own.bounds[0]) / unit
        scale = replace(own, bounds=(least, 1.0), reach=own.reach / unit, grain=own.grain / unit)
        interval = estimate((score.statistic - constant) / room, score.sample, scale, level)
    else:
        interval = score.interval.shifted(-constant.value).scaled(1 / room.value)
    return {name: record(interval, score.scale.support)}
