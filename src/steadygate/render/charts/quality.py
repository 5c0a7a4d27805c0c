"""Plots of each model's metrics, gains, slices and curves on the validation data."""

from collections.abc import Iterator

from steadygate.core.report import ROLES, TRIPPED, Curve, Measure, Report
from steadygate.measures.catalog import resolve
from steadygate.measures.cells import (
    BETTER,
    WORSE,
    direction,
    list_metrics,
    list_worse,
    show_gain,
    show_measure,
)
from steadygate.measures.worst import choose_slice_metric, worst_first
from steadygate.metrics import METRICS
from steadygate.page.model import Figure
from steadygate.page.numbers import decimals_for, show
from steadygate.page.plots import Axes, ForestRow, draw_forest
from steadygate.system.errors import count, list_some, shorten
from steadygate.tasks import TASKS

MOST_SLICES, MOST_METRICS = 12, 7


def draw_quality(report: Report) -> Iterator[Figure]:
    if not (metrics := list_metrics(report)):
        return
    worse = list_worse(report, report.measures, metrics)
    ruled = [name for name in metrics if _find_limit(report, name) is not None]
    chosen = list(dict.fromkeys([metrics[0], *ruled, *worse, *metrics]))[:MOST_METRICS]
    shown = [name for name in metrics if name in chosen]
    yield from _gains(report, shown, worse)
    yield _metrics(report, shown)
    if report.slices:
        yield _slices(report)
    yield from _curves(report)


def _gains(report: Report, metrics: list[str], worse: list[str]) -> Iterator[Figure]:
    estimates = [
        _gain_tree(report, METRICS[name].title, gain, _find_limit(report, name), share=True)
        for name in metrics
        if (gain := report.measures.get(f"relative_gain.{name}")) and gain.value is not None
    ]
    if not estimates:
        return
    # Clip the axis, so that one very wide interval does not make the others unreadable.
    most = 4 * max(abs(number or 0) for number in (*estimates[0].numbers, 0.025))
    reach = [
        min(max(number or 0, -most), most) for estimate in estimates for number in estimate.numbers
    ]
    reach += [
        0,
        *(
            number or 0
            for estimate in estimates
            for number in (estimate.numbers[0], estimate.limit)
        ),
    ]
    names = list_some((METRICS[name].title for name in worse), 3)
    found = f"Worse beyond noise: {names}." if worse else "No metric is worse beyond noise."
    yield Figure(
        "Gains against their limits",
        f"{found} Right of the solid line is better; a dashed line is a rule's limit.",
        draw_forest(estimates, {}, reach, share=True),
    )


def _gain_tree(
    report: Report,
    label: str,
    gain: Measure,
    limit: float | None,
    *,
    share: bool,
    tripped: bool = False,
) -> ForestRow:
    mark = direction(gain, report.confidence)
    words = show_gain(gain, report.confidence, share=share)
    return ForestRow(
        label, words, {"bad" if mark == WORSE or tripped else "candidate": gain}, limit
    )


def _find_limit(report: Report, metric: str) -> float | None:
    """Return the tightest limit on a metric's gain, as a share of the baseline's score."""
    base = report.measures.get(f"baseline.{metric}")
    units = {f"relative_gain.{metric}": 1.0, f"gain.{metric}": abs(base.value or 0) if base else 0}
    limits = [
        result.limit / unit
        for result in report.rules
        if result.limit is not None
        and not result.slice
        and (unit := units.get(resolve(result.measure, report.primary)))
    ]
    return max(limits, default=None)


def _metrics(report: Report, metrics: list[str]) -> Figure:
    estimates = []
    for name in metrics:
        found = {
            role: report.measures[key]
            for role in reversed(ROLES)
            if (key := f"{role}.{name}") in report.measures
        }
        estimates.append(ForestRow(METRICS[name].title, _show_change(report, name), found))
    sentence = "Each bar shows how far that score could move on other rows, on a scale of its own."
    if report.facts["baseline"]:
        sentence += (
            " Bars that overlap prove nothing, since both models share the rows: read the gains."
        )
    roles = {role: role for role in reversed(ROLES) if role in estimates[0].intervals}
    return Figure("Scores with their intervals", sentence, draw_forest(estimates, roles, None))


def _show_change(report: Report, metric: str) -> str:
    values = [
        found.value
        for role in reversed(ROLES)
        if (found := report.measures.get(f"{role}.{metric}"))
    ]
    return " → ".join(
        "undefined" if value is None else show(value, decimals_for(*values)) for value in values
    )


def _slices(report: Report) -> Figure:
    metric = choose_slice_metric(report)
    title = METRICS[metric].title
    parts = worst_first(report.slices, metric)[:MOST_SLICES]
    tripped = {result.slice for result in report.rules if result.outcome in TRIPPED}
    kind, estimates = "gain" if report.facts["baseline"] else "candidate", []
    for part in parts:
        found = part.measures.get(f"{kind}.{metric}", Measure.undefined(""))
        estimate = ForestRow(part.name, show_measure(found), {"candidate": found})
        estimates.append(
            _gain_tree(report, part.name, found, None, share=False, tripped=part.name in tripped)
            if kind == "gain"
            else estimate
        )
    # Scale the axis to the reliable intervals; those of small slices may run off it.
    drawn = [one for estimate in estimates for one in estimate.intervals.values()]
    firm = [one for one in drawn if not one.rough] or drawn
    reach = [*(one.value for one in drawn), *(end for one in firm for end in (one.low, one.high))]
    reach += [0.0] * (kind == "gain")
    broken = [part.name for part in report.slices if part.name in tripped]
    sentence = f"The worst is {shorten(parts[0].name, 60)} ({count(parts[0].rows, 'row')}). "
    sentence += (
        f"{count(len(broken), 'slice trips', 'slices trip')} a rule."
        if broken
        else "No slice trips a rule."
    )
    if kind == "gain":
        sentence += (
            f" {WORSE} and {BETTER} are not corrected for the number of slices; the rules are."
        )
    some = f", the worst {len(parts)} of {len(report.slices)}" * (len(parts) < len(report.slices))
    heading = f"Gain in {title}" if kind == "gain" else title[0].upper() + title[1:]
    return Figure(f"{heading} by slice{some}", sentence, draw_forest(estimates, {}, reach))


def _curves(report: Report) -> Iterator[Figure]:
    curves, words = report.plots.curves if report.plots else {}, TASKS[str(report.task)].words
    averaged, stated = words.curve_note, words.calibration_axes
    plots = {
        "roc": (
            "ROC curve",
            "roc_auc",
            ("false positive rate", "recall"),
            "Higher is better; where curves cross, the cut-off decides which model "
            f"wins.{averaged}",
        ),
        "precision_recall": (
            "Precision and recall",
            "average_precision",
            ("recall", "precision"),
            f"Higher is better; look at the recall that you run at.{averaged}",
        ),
        "calibration": (
            "Calibration",
            "ece",
            stated,
            "On the diagonal a probability means what it says; below it, it is too high.",
        ),
    }
    if amounts := report.facts["scores"] == "numbers":
        plots["calibration"] = (
            "Calibration",
            "mae",
            stated,
            "Points below the diagonal are predictions that run too high.",
        )
    for name, (title, metric, titles, sentence) in plots.items():
        if found := {
            role: curve
            for role in reversed(ROLES)
            if (curve := curves.get(f"{role}.{name}")) and curve.x
        }:
            measured = METRICS[metric].title
            opening = f"{measured[0].upper()}{measured[1:]}: {_show_change(report, metric)}."
            yield Figure(
                title,
                f"{opening} {sentence}",
                _overlay(found, name, titles, not amounts),
            )


def _overlay(curves: dict[str, Curve], name: str, titles: tuple[str, str], unit: bool) -> str:
    reach = (
        [0.0, 1.0]
        if unit
        else [value for curve in curves.values() for value in (*curve.x, *curve.y)]
    )
    axes = Axes(reach, reach, titles)
    if name != "precision_recall":
        axes.diagonal()
    for role, curve in reversed(curves.items()):
        axes.trace(curve.x, curve.y, role, marks=name == "calibration")
    axes.key({role: role for role in curves}, 58)
    return axes.finish()
