"""The summary's section on consistency."""

from collections.abc import Iterator

from steadygate.core.report import Report
from steadygate.measures.catalog import CATALOG
from steadygate.measures.cells import show_measure
from steadygate.measures.worst import worst_first
from steadygate.page.model import Section
from steadygate.page.numbers import decimals_for, show, show_share
from steadygate.system.errors import count, shorten
from steadygate.tasks import TASKS

CONSISTENCY = "Consistency"


def _churn(report: Report) -> Iterator[str]:
    name = TASKS[str(report.task)].agreement
    alone, release = (report.measures.get(f"{kind}.{name}") for kind in ("refit", "consistency"))
    if not (alone and release) or alone.value is None or release.value is None:
        return
    if name == "mad":
        usual, own = (
            show(value, decimals_for(alone.value, release.value))
            for value in (alone.value, release.value)
        )
        yield f"Retraining alone moves predictions by {usual}; this release moves them by {own}."
    else:
        usual, own = show_share(1 - alone.value), show_share(1 - release.value)
        yield f"Retraining alone changes {usual} of decisions; this release changes {own}."


def summarise(report: Report) -> Section:
    task, lines = TASKS[str(report.task)], []
    for row in (
        ("match_rate", "kappa", task.kappa),
        ("spearman", "mad", task.distance, "top_k_overlap"),
        ("flips", "negative_flips", "positive_flips"),
    ):
        names = dict.fromkeys(f"consistency.{name}" for name in row)
        cells = [
            f"{CATALOG[name].title} "
            f"{show_measure(report.measures[name], share=CATALOG[name].share)}"
            for name in names
            if name in report.measures
        ]
        lines += ["; ".join(cells)] * bool(cells)
    if report.slices and not report.facts["target"]:
        part = worst_first(report.slices, str(report.primary))[0]
        name = f"consistency.{task.agreement}"
        shown = show_measure(part.measures[name], share=CATALOG[name].share)
        lines.append(
            f"Worst of {count(len(report.slices), 'slice')}: {shorten(part.name, 50)}, "
            f"{CATALOG[name].title} {shown}."
        )
    return Section(CONSISTENCY, (*lines, *_churn(report)))
