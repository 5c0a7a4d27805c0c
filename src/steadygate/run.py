"""Connects the stages: sources, inputs, measures and the verdict."""

from __future__ import annotations

import platform
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from steadygate.core.options import Options
from steadygate.core.report import Facts, Outcome, Provenance, Report
from steadygate.core.resolve_options import name_gate
from steadygate.measures.family import Found
from steadygate.policy import Policy
from steadygate.sources.launch import Launcher, look_before_push
from steadygate.system.progress import Progress

if TYPE_CHECKING:
    from steadygate.measures.context import Context

LIBRARIES = ("steadygate", "numpy", "scipy", "pyarrow")


def run(options: Options, policy: Policy, progress: Progress) -> Report:
    started = time.monotonic()
    with prepare(options, policy, progress) as context:
        from steadygate.judge import judge
        from steadygate.measures.collect import collect

        found = collect(context)
    provenance = Provenance(
        inputs={**context.inputs.origins, "policy": policy.origin, **found.origins},
        seed=options.seed,
        libraries={"python": platform.python_version()}
        | {name: sys.modules[name].__version__ for name in LIBRARIES},
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(time.monotonic() - started, 3),
    )
    return judge(build_report(found, context.facts, options, provenance), policy)


@contextmanager
def prepare(options: Options, policy: Policy, progress: Progress) -> Iterator[Context]:
    """Read the inputs and get both models' predictions. The models stay loaded inside the block."""
    options = look_before_push(options)
    with Launcher(options, progress.say) as launcher:
        sources = launcher.open_models()
        # These slow imports run while the worker loads the models.
        from steadygate.inputs import read_inputs
        from steadygate.judge import judge, list_applicable
        from steadygate.measures.collect import list_facts
        from steadygate.measures.context import Context, Request
        from steadygate.measures.primary import require_known_metric

        require_known_metric(options.metric)
        inputs = read_inputs(sources, launcher, options, progress)
        facts = list_facts(inputs, options)
        requests = [
            Request(rule.measure, rule.optional, rule.limits[0].tier == Outcome.BLOCK)
            for rule in list_applicable(policy, facts)
        ]

        def foresee(found: Found) -> list[Outcome]:
            # Waivers are tied to the candidate's hash, so the inputs must be named.
            draft = Provenance(found.origins, options.seed, {}, "", 0.0)
            judged = judge(build_report(found, facts, options, draft), policy)
            return [result.outcome for result in judged.rules]

        yield Context(inputs, options, facts, requests, foresee, launcher, progress)


def build_report(
    found: Found,
    facts: Facts,
    options: Options,
    provenance: Provenance | None = None,
) -> Report:
    """Return the report for the judge to give its verdict on."""
    return Report(
        name=name_gate(options),
        task=str(facts["task"]),
        primary=str(facts["metric"]),
        confidence=options.confidence,
        measures=found.measures,
        facts=facts,
        notes=found.notes,
        provenance=provenance,
        **found.parts,
    )
