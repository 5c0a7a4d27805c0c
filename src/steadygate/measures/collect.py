"""Turns predictions into the flat table of measures, for the whole table and for its parts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from steadygate.core.predictions import Custom, Predictions, Slicing
from steadygate.core.report import Measure, Report, Slice
from steadygate.measures.consistency.agreement import (
    list_flips,
    measure_consistency,
    measure_score_bins,
    relate_to_table,
)
from steadygate.measures.data.checks import count_unchecked, measure_whole_table
from steadygate.measures.plots import gather_plots
from steadygate.measures.primary import name_primary, primary_metrics
from steadygate.measures.quality.classes import measure_classes, measure_recalls
from steadygate.measures.quality.scores import plan_quality
from steadygate.measures.resampled import Resampling, measure_custom, resample
from steadygate.measures.rows import Rows
from steadygate.metrics import UNIT
from steadygate.stats.arrays import partition
from steadygate.stats.level import Level
from steadygate.stats.threads import run_all


def measure(
    predictions: Predictions,
    slicings: Sequence[Slicing] = (),
    *,
    metric: str | Custom | None = None,
    level: Level = Level(),
    resampling: Resampling = Resampling(),
    top_k: int | None = None,
    advance: Callable[[int, int], None] = lambda _done, _total: None,
) -> Report:
    """Return a report that holds every as-shipped measure and is not yet judged."""
    primary, _ = primary_metrics(predictions.problem.task, predictions.shared_scores, metric)
    whole = Rows(predictions, level)
    measures = measure_rows(whole, metric, resampling, top_k)
    measures |= measure_whole_table(whole)
    # Other methods serve the whole table only, since each slice would cost as much again.
    by_default = replace(resampling, bootstrap=False, permutation=False)
    parts = {
        name: part
        for slicing in slicings
        for name, part in zip(
            slicing.names, partition(slicing.codes, len(slicing.names)), strict=True
        )
        if len(part)
    }
    slices = []
    for name, part in parts.items():
        rows = whole.take(part)
        own = relate_to_table(measure_rows(rows, metric, by_default, top_k), measures)
        slices.append(Slice(name, len(part), own, measure_recalls(rows) or None))
        advance(len(slices), len(parts))
    task = predictions.problem.task.name
    return Report(
        task=task,
        primary=primary.name,
        confidence=level.confidence,
        measures=measures | count_unchecked(slices, slicings, measures),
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
        plots=gather_plots(whole),
    )


def measure_rows(
    rows: Rows, metric: str | Custom | None, resampling: Resampling, top_k: int | None
) -> dict[str, Measure]:
    predictions, custom = rows.predictions, metric if isinstance(metric, Custom) else None
    primary, default = primary_metrics(predictions.problem.task, predictions.shared_scores, metric)
    rows.prepare()
    jobs = plan_quality(rows)
    jobs.insert(0, partial(measure_consistency, rows, top_k))  # The longest goes first.
    consistency, *quality = run_all(jobs, rows.size)
    found = {
        name: one for part in (*quality, consistency, _count(rows)) for name, one in part.items()
    }
    measures = resample(rows, found, resampling)
    if custom and (usual := measures.get(f"candidate.{default.name}")):
        measures |= measure_custom(rows, custom, resampling, rough=bool(usual.rough))
    return name_primary(measures, primary.name, default.name)


def _count(rows: Rows) -> dict[str, Measure]:
    counts = {"data.rows": rows.sample.size}
    if rows.labelled is not None:
        counts["data.labelled_rows"] = rows.labelled.sample.size
    if rows.predictions.problem.classes and rows.labelled is not None:
        truth = rows.labelled.cells.truth
        counts["data.smallest_class"] = int(truth.rows[truth.present].min())
    return {name: Measure.plain(value, "count") for name, value in counts.items()}
