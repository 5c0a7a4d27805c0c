"""The history, MLflow and alerts. A run that uses none of them imports none of them."""

import os
from collections.abc import Callable

from steadygate.core.options import OutletOptions
from steadygate.core.report import Report, Verdict
from steadygate.publish.platforms import find_commit
from steadygate.system.extras import require_extra
from steadygate.system.secrets import ALERT

Say = Callable[[str], None]


def require_outlets(options: OutletOptions) -> None:
    """Check before the run that MLflow is installed and the history file is valid, if used."""
    if options.mlflow_experiment or options.mlflow_run:
        require_extra("mlflow", "Logging to MLflow")
    if options.history:
        from steadygate.core.history import require_history

        require_history(options.history)


def keep_history(report: Report, options: OutletOptions) -> None:
    if options.history:
        from steadygate.core.history import append_run, describe_run

        append_run(options.history, describe_run(report, options.name, find_commit()))


def track(report: Report, options: OutletOptions, say: Say) -> None:
    if options.mlflow_experiment or options.mlflow_run:
        from steadygate.publish.tracking import log_report

        say(f"Logged to MLflow run {log_report(report, options)}.")


def send_alerts(report: Report, say: Say) -> None:
    if (addresses := os.environ.get(ALERT, "").split()) and report.verdict != Verdict.PASS:
        from steadygate.publish.alerts import alert

        alert(report, addresses)
        say("Sent the alert.")
