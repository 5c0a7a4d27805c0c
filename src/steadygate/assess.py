"""Connects the stages: inputs, measures, refits and the verdict."""

import platform
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from steadygate.core.options import PROPORTION_METHODS, Options, is_function, is_none
from steadygate.core.report import Measure, Provenance, Report
from steadygate.core.resolve_options import name_gate
from steadygate.inputs import Inputs, read_inputs
from steadygate.judge import judge, list_applicable
from steadygate.measures.changes.listing import list_changes
from steadygate.measures.collect import measure, measure_rows
from steadygate.measures.consistency.agreement import relate_to_table
from steadygate.measures.cost.ratios import measure_costs
from steadygate.measures.data.checks import list_cautions, measure_flags
from steadygate.measures.primary import primary_metrics, require_known_metric
from steadygate.measures.resampled import Resampling
from steadygate.measures.rows import Rows
from steadygate.measures.segments.search import find_segments
from steadygate.policy import Policy
from steadygate.sources.launch import Launcher, Loading, Stored
from steadygate.stats.level import Level
from steadygate.system.errors import GateError
from steadygate.system.progress import Progress

LIBRARIES = ("steadygate", "numpy", "scipy", "pyarrow")


def assess(
    sources: Sequence[Stored | Loading],
    launcher: Launcher,
    options: Options,
    policy: Policy,
    progress: Progress,
) -> Report:
    started = time.monotonic()
    require_known_metric(options.metric)
    inputs = read_inputs(sources, launcher, options, progress)
    report = measure_shipped(inputs, options, policy, progress)
    provenance = Provenance(
        inputs={**inputs.origins, "policy": policy.origin},
        seed=options.seed,
        libraries={"python": platform.python_version()}
        | {name: sys.modules[name].__version__ for name in LIBRARIES},
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=0.0,
    )
    report = replace(report, name=name_gate(options), provenance=provenance)
    if "baseline" in inputs.models:
        report = replace(report, measures={**report.measures, **_check_history(report, options)})
    if wants_refits(report, inputs, options, policy):
        from steadygate.measures.refit.release import Retraining

        retraining = Retraining(inputs, launcher, options)
        report = retraining.run(report, policy, choose_level(options), progress)
        provenance = replace(provenance, inputs={**provenance.inputs, **retraining.origins})
    provenance = replace(provenance, seconds=round(time.monotonic() - started, 3))
    return judge(replace(report, provenance=provenance), policy)


def _check_history(report: Report, options: Options) -> dict[str, Measure]:
    path = Path(options.history or "").expanduser()
    if not (path.is_file() and path.stat().st_size):
        return {}
    from steadygate.core.history import read_history
    from steadygate.measures.data.score_shift import measure_score_shift

    return measure_score_shift(report, read_history(str(path)).runs)


def measure_shipped(inputs: Inputs, options: Options, policy: Policy, progress: Progress) -> Report:
    """Return all that is known of the models as shipped."""
    level, metric = (
        choose_level(options),
        inputs.custom if is_function(options.metric) else options.metric,
    )
    resampling = Resampling(
        options.resamples, options.seed, advance=partial(progress.advance, "Resamples")
    )
    report = measure(
        inputs.predictions,
        inputs.slicings,
        metric=metric,
        level=level,
        resampling=replace(
            resampling,
            bootstrap="bootstrap" in options.interval,
            permutation="permutation" in options.interval,
        ),
        top_k=options.top_k,
        advance=partial(progress.advance, "Measuring slices"),
    )
    segments = None
    if options.segments and report.facts["baseline"]:
        predictions = inputs.predictions
        primary, default = primary_metrics(
            predictions.problem.task, predictions.shared_scores, metric
        )
        guide = default if inputs.custom else primary
        segments = find_segments(
            inputs,
            options,
            guide if report.facts["target"] else None,
            lambda part: relate_to_table(
                measure_rows(Rows(part, level), metric, resampling, options.top_k), report.measures
            ),
        )
    changes, examples = list_changes(inputs, options)
    report = replace(
        report,
        facts={
            **report.facts,
            "train_data": options.train_data is not None,
            "retrainable": _why_no_refit(inputs, options) is None,
        },
        notes=(*inputs.notes, *list_cautions(report)),
        segments=segments,
        examples=examples,
        changes=changes,
    )
    costs = measure_costs(inputs, [rule.measure for rule in list_applicable(policy, report)], level)
    return replace(
        report,
        measures={
            **report.measures,
            **measure_flags(inputs.flags, level),
            **inputs.measures,
            **costs,
        },
    )


def choose_level(options: Options) -> Level:
    asked = [name for name in options.interval if name in PROPORTION_METHODS]
    return Level(options.confidence, asked[0] if asked else "wilson")


def wants_refits(report: Report, inputs: Inputs, options: Options, policy: Policy) -> bool:
    """Whether refits are asked for. If so, they must be possible."""
    required = [rule.measure for rule in list_applicable(policy, report) if not rule.optional]
    if not (options.refit or any(name.startswith("refit.") for name in required)):
        return False
    if reason := _why_no_refit(inputs, options):
        asker, fix = (
            ("--refit", "leave out --refit")
            if options.refit
            else ("The policy", "make its refit rules optional")
        )
        raise GateError(f"{asker} asks for refits, but {reason}, or {fix}.")
    return True


def _why_no_refit(inputs: Inputs, options: Options) -> str | None:
    if is_none(options.target):
        return "they need labels. Name the label column with --target"
    model = inputs.models.get("candidate")
    if options.candidate_recipe is not None or (model and model.retrainable):
        return None
    return (
        f"the candidate {'holds no recipe for training' if model else 'is only predictions'}. "
        "Name a python: factory that returns the unfitted estimator, as in --candidate-recipe "
        "python:train:make_model"
    )
