"""The segments, in words."""

from collections.abc import Iterator

from steadygate.core.report import Report
from steadygate.measures.catalog import CATALOG
from steadygate.measures.cells import list_worse, show_measure
from steadygate.metrics import METRICS
from steadygate.system.errors import count, shorten


def title_segments(report: Report) -> str:
    return "Where it is worse" if report.facts["target"] else "Where it differs most"


def describe_segments(report: Report) -> Iterator[str]:
    for part in report.segments or ():
        if "gain.primary" in part.measures:
            usual = (str(report.primary), "brier", "balanced_accuracy")
            metric = (list_worse(report, part.measures, usual) or usual)[0]
            gain = show_measure(part.measures.get(f"gain.{metric}"), signed=True)
            shown = f"gain in {METRICS[metric].title} {gain}"
        else:
            name = next(filter(part.measures.get, ("consistency.mad", "consistency.match_rate")))
            entry = CATALOG[name]
            shown = f"{entry.title} {show_measure(part.measures[name], share=entry.share)}"
        yield f"{shorten(part.name, 160)}: {count(part.rows, 'row')}, {shown}"
