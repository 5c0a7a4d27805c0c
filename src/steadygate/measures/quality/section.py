"""The summary's section on random error."""

from collections.abc import Iterator, Sequence

from steadygate.core.report import Report, Slice
from steadygate.measures.cells import (
    BETTER,
    ROUGH,
    WORSE,
    list_metrics,
    list_worse,
    show_measure,
    tabulate_metrics,
)
from steadygate.measures.refit.section import describe_refits
from steadygate.measures.worst import choose_slice_metric, worst_first
from steadygate.metrics import METRICS
from steadygate.page.model import Section
from steadygate.system.errors import count, shorten

RANDOM_ERROR = "Random error"
MOST_METRICS = 6
HEADLINE_METRICS = (
    "balanced_accuracy",
    "accuracy",
    "recall",
    "precision",
    "brier",
    "rmse",
    "mae",
    "r2",
)


def summarise(report: Report) -> Section:
    metrics, confidence = list_metrics(report), report.confidence
    if not metrics:
        return Section(RANDOM_ERROR, ("Without labels there is no score, so none was measured.",))
    worse = list_worse(report, report.measures, metrics)
    usual = [name for name in HEADLINE_METRICS if name in metrics]
    chosen = list(dict.fromkeys([metrics[0], *worse[:3], *usual]))[:MOST_METRICS]
    table = tabulate_metrics(report, [name for name in metrics if name in chosen])
    legend = [f"{confidence * 100:g}% intervals"]
    legend += [f"{BETTER} better, {WORSE} worse beyond noise"] * bool(report.facts["baseline"])
    legend += [f"{ROUGH} too little data to trust"] * any(
        ROUGH in cell for row in table.rows for cell in row
    )
    lines = (
        *_worst(report, report.slices, choose_slice_metric(report), "slice", "slices"),
        *_worst(report, report.classes, "recall", "class", "classes"),
        *describe_refits(report),
    )
    return Section(RANDOM_ERROR, lines, table, "; ".join(legend))


def _worst(
    report: Report, parts: Sequence[Slice], metric: str, noun: str, plural: str
) -> Iterator[str]:
    if not parts:
        return
    part = worst_first(parts, metric)[0]
    gain = part.measures.get(f"gain.{metric}")
    what = f"gain in {METRICS[metric].title}" if gain else METRICS[metric].title
    shown = show_measure(gain or part.measures.get(f"candidate.{metric}"), signed=gain is not None)
    yield (
        f"Worst of {count(len(parts), noun, plural)}: {shorten(part.name, 50)} "
        f"({count(part.rows, 'row')}), {what} {shown}."
    )
