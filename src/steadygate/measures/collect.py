"""Asks each family for its measures: on the whole table, on each slice, and once in the run."""

from collections.abc import Sequence
from dataclasses import replace

from steadygate.core.options import Options
from steadygate.core.predictions import Custom
from steadygate.core.report import Measure, Measures, Slice
from steadygate.measures.catalog import FAMILIES
from steadygate.measures.consistency.agreement import relate_to_table
from steadygate.measures.context import Context, Inputs
from steadygate.measures.family import Family, Found
from steadygate.measures.plots import gather_plots
from steadygate.measures.primary import name_primary, primary_metrics
from steadygate.measures.quality.classes import measure_recalls
from steadygate.measures.refit import why_no_refit
from steadygate.measures.resampled import Resampling, measure_custom, resample
from steadygate.measures.rows import Rows
from steadygate.metrics import UNIT
from steadygate.stats.arrays import partition
from steadygate.stats.threads import run_all


def list_facts(inputs: Inputs, options: Options) -> dict[str, str | bool]:
    """Return what a rule's `when` can ask about."""
    predictions = inputs.predictions
    task, scores = predictions.problem.task, predictions.shared_scores
    primary, _ = primary_metrics(task, scores, inputs.metric)
    return {
        "task": task.name,
        "metric": primary.name,
        "unit_metric": primary.bounds == UNIT,
        "scores": scores.value,
        "baseline": predictions.baseline is not None,
        "target": predictions.truth is not None,
        "train_data": options.train_data is not None,
        "retrainable": why_no_refit(inputs, options) is None,
    }


def collect(context: Context, families: Sequence[Family] = FAMILIES) -> Found:
    asked, whole = context.options.interval, context.whole
    # Bootstrap and permute only the whole table: repeating it per slice would be too slow.
    resampling = replace(
        context.resampling, bootstrap="bootstrap" in asked, permutation="permutation" in asked
    )
    measures = measure_rows(whole, context.inputs.metric, resampling, context.options.top_k)
    parts = {"slices": _measure_slices(context, measures), "plots": gather_plots(whole)}
    found = Found(measures, tuple(context.inputs.notes), parts, context.inputs.origins)
    for family in families:
        found |= family.measure(context, found)
    return found


def measure_part(rows: Rows, context: Context, whole: Measures) -> dict[str, Measure]:
    """Return the measures of a slice or a segment, given those of the `whole` table."""
    own = measure_rows(rows, context.inputs.metric, context.resampling, context.options.top_k)
    return relate_to_table(own, whole)


def measure_rows(
    rows: Rows, metric: str | Custom | None, resampling: Resampling, top_k: int | None
) -> dict[str, Measure]:
    predictions, custom = rows.predictions, metric if isinstance(metric, Custom) else None
    primary, default = primary_metrics(predictions.problem.task, predictions.shared_scores, metric)
    rows.prepare()
    plans = [family.plan(rows, top_k) for family in FAMILIES]
    # A family that does not split up its work has the longest job, so it starts first.
    jobs = [job for plan in sorted(plans, key=len) for job in plan]
    done = dict(zip(jobs, run_all(jobs, rows.size), strict=True))
    found = {name: one for plan in plans for job in plan for name, one in done[job].items()}
    measures = resample(rows, found, resampling)
    if custom and (usual := measures.get(f"candidate.{default.name}")):
        measures |= measure_custom(rows, custom, resampling, rough=bool(usual.rough))
    return name_primary(measures, primary.name, default.name)


def _measure_slices(context: Context, whole: Measures) -> tuple[Slice, ...]:
    parts = {
        name: part
        for slicing in context.inputs.slicings
        for name, part in zip(
            slicing.names, partition(slicing.codes, len(slicing.names)), strict=True
        )
        if len(part)
    }
    slices = []
    for name, part in parts.items():
        rows = context.whole.take(part)
        own = measure_part(rows, context, whole)
        slices.append(Slice(name, len(part), own, measure_recalls(rows) or None))
        context.progress.advance("Measuring slices", len(slices), len(parts))
    return tuple(slices)
