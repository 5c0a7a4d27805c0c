"""Connects the stages: inputs, measures, refits and the verdict."""

import platform
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from steadygate.errors import GateError
from steadygate.inputs import Inputs, read_inputs
from steadygate.judge import judge, needs_refits
from steadygate.measure import measure
from steadygate.measure.evidence import list_cautions, measure_flags
from steadygate.measure.primary import require_known_metric
from steadygate.options import Options, is_none, name_gate
from steadygate.policy import Policy
from steadygate.progress import Progress
from steadygate.report import Provenance, Report
from steadygate.sources.launch import Loading, Stored

LIBRARIES = ("steadygate", "numpy", "scipy", "pyarrow")


def assess(
    sources: Sequence[Stored | Loading], options: Options, policy: Policy, progress: Progress
) -> Report:
    started = time.monotonic()
    require_known_metric(options.metric)
    inputs = read_inputs(sources, options, progress)
    report = measure(
        inputs.predictions,
        inputs.slicings,
        metric=options.metric,
        confidence=options.confidence,
        top_k=options.top_k,
        advance=partial(progress.advance, "Measuring slices"),
    )
    report = replace(
        report,
        measures={**report.measures, **measure_flags(inputs.flags, options.confidence)},
        facts={
            **report.facts,
            "train_data": options.train_data is not None,
            "retrainable": _why_no_refit(inputs, options) is None,
        },
        notes=(*inputs.notes, *list_cautions(report)),
    )
    if options.refit or needs_refits(policy, report):
        report = _refit(report, inputs, options, progress)
    provenance = Provenance(
        inputs={**inputs.origins, "policy": policy.origin},
        seed=options.seed,
        libraries={"python": platform.python_version()}
        | {name: sys.modules[name].__version__ for name in LIBRARIES},
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(time.monotonic() - started, 3),
    )
    return judge(replace(report, name=name_gate(options), provenance=provenance), policy)


def _why_no_refit(inputs: Inputs, options: Options) -> str | None:
    if is_none(options.target):
        return "they need labels. Name the label column with --target"
    if inputs.candidate is None:
        return "the candidate is only predictions. Name the model file"
    if not inputs.candidate.retrainable:
        return (
            "the candidate holds no recipe for training. Name a pickled estimator, or a python: "
            "factory that returns a fitted one"
        )
    return None


def _refit(report: Report, inputs: Inputs, options: Options, progress: Progress) -> Report:
    if (reason := _why_no_refit(inputs, options)) or inputs.candidate is None:
        asker, fix = (
            ("--refit", "leave out --refit")
            if options.refit
            else ("The policy", "make its refit rules optional")
        )
        raise GateError(f"{asker} asks for refits, but {reason}, or {fix}.")
    from steadygate.retrain import gather_pool, retrain

    pool = gather_pool(inputs.candidate, inputs.alignment, inputs.tables, inputs.kept, options)
    progress.say(f"Retraining the candidate on splits of {len(pool.truth):,} {pool.name}.")
    return retrain(
        report,
        inputs.candidate,
        inputs.alignment,
        pool,
        options,
        partial(progress.advance, "Refits"),
    )
