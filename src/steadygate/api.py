"""`steadygate.check`: the gate as a function."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from steadygate.core.report import Report
from steadygate.core.resolve_options import settle_options
from steadygate.policy import load_policy
from steadygate.publish.outlets import keep_history, require_outlets, track
from steadygate.run import run
from steadygate.system.progress import Progress

_OUTLETS = ("history", "mlflow_experiment", "mlflow_run")


def check(
    *,
    policy: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    progress: Callable[[str], None] | None = None,
    **options: Any,
) -> Report:
    """Judge a candidate model against a baseline, and return the report.

    The keywords are the command line's options: `candidate`, `baseline`, `data` and `target` are
    required, here or in the policy. Tables may be DataFrames, models may be fitted estimators, and
    the policy may be a dict. `progress` receives lines of news. Nothing is printed, and nothing
    is written unless a keyword here names a history or MLflow.

    Raises:
        GateError: if the gate could not run. A broken rule is a verdict, not an error.
    """
    rules, news = load_policy(policy), Progress(progress)
    stated = {name: value for name, value in rules.options.items() if name not in _OUTLETS}
    settled = settle_options(stated, options)
    require_outlets(settled)
    # The policy's history is read, to check the baseline, though only a keyword's is written.
    report = run(
        replace(settled, history=settled.history or rules.options.get("history")), rules, news
    )
    keep_history(report, settled)
    track(report, settled, news.say)
    return report
