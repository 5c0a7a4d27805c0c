"""Consistency: how far the candidate's decisions and scores are from the baseline's."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from steadygate.core.report import Report
from steadygate.measures.family import Family, Found, Job
from steadygate.page.model import Section

if TYPE_CHECKING:
    from steadygate.measures.context import Context
    from steadygate.measures.rows import Rows

from steadygate.measures.consistency.entries import ENTRIES


class Consistency(Family):
    entries = ENTRIES

    def plan(self, rows: Rows, top_k: int | None) -> list[Job]:
        from steadygate.measures.consistency.agreement import measure_consistency

        return [partial(measure_consistency, rows, top_k)]

    def measure(self, context: Context, so_far: Found) -> Found:
        from steadygate.measures.consistency.agreement import list_flips, measure_score_bins

        rows = context.whole
        return Found(parts={"score_bins": measure_score_bins(rows), "flips": list_flips(rows)})

    def summarise(self, report: Report) -> Section:
        from steadygate.measures.consistency.section import summarise

        return summarise(report)
