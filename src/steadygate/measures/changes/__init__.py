"""Changes: the rows whose prediction changed. They are shown, and no rule judges them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from steadygate.core.report import Report
from steadygate.measures.family import Family, Found
from steadygate.page.model import Section
from steadygate.tasks import TASKS

if TYPE_CHECKING:
    from steadygate.measures.context import Context


class Changes(Family):
    def measure(self, context: Context, so_far: Found) -> Found:
        from steadygate.measures.changes.listing import list_changes

        changes, examples = list_changes(context.inputs, context.options.id, context.options.show)
        return Found(parts={"changes": changes, "examples": examples})

    def summarise(self, report: Report) -> Section:
        from steadygate.measures.cells import tabulate_examples

        words = TASKS[str(report.task)].words
        return Section(
            f"Changed {words.predictions}",
            table=tabulate_examples(report.examples) if report.examples else None,
            legend=f"the most telling; the changes report has {words.changes_listed}",
        )
