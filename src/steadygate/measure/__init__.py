"""Turns predictions into the flat table of measures, for the whole table and for its parts."""

from collections.abc import Callable, Sequence

from steadygate.measure.consistency import list_flips, measure_consistency, measure_score_bins
from steadygate.measure.per_class import measure_classes
from steadygate.measure.primary import name_primary, primary_metrics
from steadygate.measure.quality import measure_quality
from steadygate.measure.rows import Rows
from steadygate.metrics import UNIT
from steadygate.predictions import Predictions, Slicing
from steadygate.report import Measure, Report, Slice
from steadygate.stats.arrays import partition


def measure(
    predictions: Predictions,
    slicings: Sequence[Slicing] = (),
    *,
    metric: str | None = None,
    confidence: float = 0.95,
    top_k: int | None = None,
    advance: Callable[[int, int], None] = lambda _done, _total: None,
) -> Report:
    """Return a report that holds every as-shipped measure and is not yet judged."""
    primary, default = primary_metrics(predictions, metric)

    def measure_rows(rows: Rows) -> dict[str, Measure]:
        measures = measure_quality(rows) | measure_consistency(rows, top_k) | _count(rows)
        return name_primary(measures, primary.name, default.name)

    whole = Rows(predictions, confidence)
    measures = measure_rows(whole)
    parts = {
        f"{slicing.column}={value}": part
        for slicing in slicings
        for value, part in zip(
            slicing.values, partition(slicing.codes, len(slicing.values)), strict=True
        )
        if len(part)
    }
    slices = []
    for name, part in parts.items():
        slices.append(Slice(name, len(part), measure_rows(whole.take(part))))
        advance(len(slices), len(parts))
    task = predictions.problem.task.value
    return Report(
        task=task,
        primary=primary.name,
        confidence=confidence,
        measures=measures,
        facts={
            "task": task,
            "metric": primary.name,
            "unit_metric": primary.bounds == UNIT,
            "scores": predictions.shared_scores.value,
            "baseline": predictions.baseline is not None,
            "target": predictions.truth is not None,
        },
        slices=tuple(slices),
        classes=measure_classes(whole),
        score_bins=measure_score_bins(whole),
        flips=list_flips(whole),
    )


def _count(rows: Rows) -> dict[str, Measure]:
    counts = {"data.rows": rows.sample.size}
    if rows.predictions.problem.classes and rows.labelled is not None:
        truth = rows.labelled.cells.truth
        counts["data.smallest_class"] = int(truth.rows[truth.present].min())
    return {name: Measure.plain(value, "count") for name, value in counts.items()}
