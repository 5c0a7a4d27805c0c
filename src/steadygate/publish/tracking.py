"""Logs a report to an MLflow run."""

import tempfile
import time
from dataclasses import fields
from pathlib import Path
from typing import Any

from steadygate.core.options import OutletOptions
from steadygate.core.report import Report, Split
from steadygate.publish.folder import RECORD, write_reports
from steadygate.system.errors import GateError
from steadygate.system.extras import import_extra

FOLDER = "steadygate"


def log_report(report: Report, options: OutletOptions) -> str:
    """Log the report and return the MLflow run's id. An existing run keeps its status."""
    mlflow = import_extra("mlflow", "Logging to MLflow")
    try:
        client = mlflow.MlflowClient()
        run: str = options.mlflow_run or _start_run(client, str(options.mlflow_experiment), report)
        _log(mlflow, client, run, report, options)
        if not options.mlflow_run:
            client.set_terminated(run, "FAILED" if report.error else "FINISHED")
    except (mlflow.MlflowException, OSError) as error:
        raise GateError(
            f"MLflow refused ({getattr(error, 'error_code', None) or type(error).__name__}). Check "
            "MLFLOW_TRACKING_URI, the credentials and any --mlflow-run."
        ) from error
    return run


def _start_run(client: Any, name: str, report: Report) -> str:
    found = client.get_experiment_by_name(name)
    experiment = found.experiment_id if found else client.create_experiment(name)
    return str(client.create_run(experiment, run_name=(report.name or FOLDER)[:250]).info.run_id)


def _log(mlflow: Any, client: Any, run: str, report: Report, options: OutletOptions) -> None:
    now, splits = int(time.time() * 1000), report.refits.splits if report.refits else ()
    points = [
        (name + suffix, number, 0)
        for name, measure in report.measures.items()
        for suffix, number in (("", measure.value), (".low", measure.low), (".high", measure.high))
    ]
    points += [("refit.score", split.score, step) for step, split in enumerate(splits)]
    tags = {
        "verdict": report.verdict.value,
        "waived": ",".join(report.waived),
        **{f"{role}.sha256": origin.sha256 for role, origin in report.inputs.items()},
    }
    client.log_batch(
        run,
        metrics=[
            mlflow.entities.Metric(f"{FOLDER}.{name}", float(number), now, step)
            for name, number, step in points
            if number is not None
        ],
        tags=[
            mlflow.entities.RunTag(f"{FOLDER}.{name}", text) for name, text in tags.items() if text
        ],
    )
    if splits:
        columns = {
            entry.name: [getattr(split, entry.name) for split in splits] for entry in fields(Split)
        }
        client.log_table(run, columns, f"{FOLDER}/splits.json")
    with tempfile.TemporaryDirectory() as folder:
        # The changed rows hold ids, and stay where the data is.
        write_reports(Path(folder), report, {"json", *options.format} - {"changes"})
        Path(folder, RECORD).unlink()
        client.log_artifacts(run, folder, FOLDER)
