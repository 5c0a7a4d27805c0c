"""Segments: automatically discovered subsets of rows on which the candidate is worse."""

from __future__ import annotations

from typing import TYPE_CHECKING

from steadygate.core.predictions import Predictions
from steadygate.core.report import Measures, Report, Slice
from steadygate.measures.family import Family, Found
from steadygate.page.model import Section

if TYPE_CHECKING:
    from steadygate.measures.context import Context


class Segments(Family):
    def measure(self, context: Context, so_far: Found) -> Found:
        from steadygate.measures.collect import measure_part
        from steadygate.measures.primary import primary_metrics
        from steadygate.measures.rows import Rows
        from steadygate.measures.segments.search import find_segments

        inputs, predictions = context.inputs, context.inputs.predictions
        if not (context.options.segments and predictions.baseline):
            return Found()
        task, scores = predictions.problem.task, predictions.shared_scores
        primary, default = primary_metrics(task, scores, inputs.metric)
        # The user's own metric has no value for a single row, so it cannot guide the search.
        guide = default if inputs.custom else primary

        def measure(part: Predictions) -> Measures:
            return measure_part(Rows(part, context.whole.level), context, so_far.measures)

        segments = find_segments(
            inputs, context.options, None if predictions.truth is None else guide, measure
        )
        if predictions.truth is not None and not predictions.labelled.all():
            # Where most labels are missing, only disagreement can show a fault.
            unjudged = tuple(
                part
                for part in find_segments(inputs, context.options, None, measure) or ()
                if 2 * _count(part, "labelled_rows") < _count(part, "rows")
            )
            segments = (*(segments or ()), *unjudged) if unjudged else segments
        return Found(parts={"segments": segments})

    def summarise(self, report: Report) -> Section:
        from steadygate.measures.segments.section import describe_segments, title_segments

        return Section(title_segments(report), tuple(describe_segments(report)))


def _count(part: Slice, name: str) -> float:
    found = part.measures.get(f"data.{name}")
    return found.judged_value if found else 0
