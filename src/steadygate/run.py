"""The entry point: settles the options, starts the models, and only then loads the statistics."""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

from steadygate.options import Options, settle_options
from steadygate.policy import Policy, load_policy
from steadygate.progress import Progress
from steadygate.report import Report
from steadygate.sources.launch import launch


def check(
    *,
    policy: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    progress: Callable[[str], None] | None = None,
    **options: Any,
) -> Report:
    """Judge a candidate model against a baseline, and return the report.

    The keywords are the command line's options: `candidate`, `baseline`, `data` and `target` are
    required, here or in the policy. Tables may be DataFrames, models may be fitted estimators, and
    the policy may be a dict. `progress` receives lines of news. Nothing is written or printed.

    Raises:
        GateError: if the gate could not run. A broken rule is a verdict, not an error.
    """
    rules = load_policy(policy)
    return run(settle_options(rules.options, options), rules, Progress(progress))


def run(options: Options, policy: Policy, progress: Progress) -> Report:
    with ExitStack() as workers:
        sources = launch(options, workers, progress.say)
        # Imported here, so that it loads while the worker loads the models.
        from steadygate.assess import assess

        return assess(sources, options, policy, progress)
