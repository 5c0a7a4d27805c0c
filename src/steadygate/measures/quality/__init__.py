"""Quality: each model's score on each metric, its random error, and the candidate's gain."""

from __future__ import annotations

from typing import TYPE_CHECKING

from steadygate.core.report import Report
from steadygate.measures.family import Family, Found, Job
from steadygate.page.model import Section

if TYPE_CHECKING:
    from steadygate.measures.context import Context
    from steadygate.measures.rows import Rows

from steadygate.measures.quality.entries import ENTRIES


class Quality(Family):
    entries = ENTRIES

    def plan(self, rows: Rows, top_k: int | None) -> list[Job]:
        from steadygate.measures.quality.scores import plan_quality

        return plan_quality(rows)

    def measure(self, context: Context, so_far: Found) -> Found:
        from steadygate.measures.quality.cautions import list_cautions
        from steadygate.measures.quality.classes import measure_classes

        classes, task = measure_classes(context.whole), context.inputs.predictions.problem.task
        cautions = list_cautions(so_far.measures, classes, task)
        return Found(notes=tuple(cautions), parts={"classes": classes})

    def summarise(self, report: Report) -> Section:
        from steadygate.measures.quality.section import summarise

        return summarise(report)
