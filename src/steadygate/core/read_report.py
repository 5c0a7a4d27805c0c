"""Reads a stored `report.json` back, trusting nothing in it."""

import msgspec

from steadygate.core.options import TASK_FOLDERS
from steadygate.core.report import SCHEMA_VERSION, Report
from steadygate.system.errors import GateError
from steadygate.system.files import require_file, to_utf8


def load_report(name: str) -> Report:
    path = require_file(name, "The report")
    path = require_file(str(path / "report.json"), "The report") if path.is_dir() else path
    try:
        document = msgspec.json.decode(to_utf8(name, path.read_bytes()))
        if (version := document["schema_version"]) != SCHEMA_VERSION:
            raise GateError(
                f"{name} has schema version {version!r}. Upgrade Steadygate to read it."
            )
        report = msgspec.convert(document | {"changes": None}, Report)
        if not (report.error or all((report.rules, report.task, report.primary, report.facts))):
            raise ValueError("it has neither a whole result nor an error")
        if report.task and report.task not in TASK_FOLDERS:
            raise GateError(f"{name} is of an unknown task. Upgrade Steadygate to read it.")
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise GateError(
            f"{name} is not a complete Steadygate report. Name the report.json of a run.",
            detail=f"{type(error).__name__}: {error}",
        ) from error
    return report
