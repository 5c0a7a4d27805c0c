"""Data checks: whether the data and the models are sound enough for a reliable verdict."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from steadygate.core.report import Measure
from steadygate.measures.family import Family, Found, Job

if TYPE_CHECKING:
    from steadygate.measures.context import Context
    from steadygate.measures.rows import Rows

from steadygate.measures.data.entries import ENTRIES


class Data(Family):
    entries = ENTRIES

    def plan(self, rows: Rows, top_k: int | None) -> list[Job]:
        from steadygate.measures.data.checks import count_rows

        return [partial(count_rows, rows)]

    def measure(self, context: Context, so_far: Found) -> Found:
        from steadygate.measures.data import checks

        inputs, whole = context.inputs, context.whole
        measures = {
            **checks.measure_whole_table(whole),
            **checks.count_unchecked(so_far.parts["slices"], inputs.slicings, so_far.measures),
            **checks.measure_flags(inputs.flags, whole.level),
            **inputs.sources.measures,
            **checks.measure_overshoot(inputs.predictions, inputs.kept),
        }
        if inputs.predictions.baseline:
            is_copy = inputs.predictions.identical and not inputs.sources.is_left_alone()
            measures["candidate.is_copy"] = Measure.plain(int(is_copy), "predictions")
        history = Path(context.options.history or "").expanduser()
        if "baseline" in inputs.models and history.is_file() and history.stat().st_size:
            from steadygate.measures.data.score_shift import measure_score_shift

            primary = str(context.facts["metric"])
            measures |= measure_score_shift(so_far.measures, primary, inputs.origins, history)
        return Found(measures)
