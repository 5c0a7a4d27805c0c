"""Works out what each source is and starts loading its model, before anything slow is imported."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from steadygate.errors import GateError
from steadygate.files import hash_path, require_file, table_format
from steadygate.options import Options, is_none
from steadygate.report import Origin
from steadygate.sources.artifacts import Artifact, inspect_file
from steadygate.sources.channels import Channel, InProcess, Reply, WorkerProcess
from steadygate.sources.environments import pick_python
from steadygate.sources.mlflow_folder import inspect_folder
from steadygate.sources.trust import require_permission, require_safe_options

ROLES = ("candidate", "baseline")
_MODEL_ONLY = ("sha256", "python", "requirements", "features")


@dataclass(frozen=True)
class Stored:
    """Predictions that exist already: in `table`, or else in the data, in the matching columns."""

    role: str
    table: Any
    pattern: str | None


@dataclass(frozen=True)
class Loading:
    """A model whose description is on its way."""

    role: str
    label: str
    origin: Origin
    artifact: Artifact
    channel: Channel
    replies: Iterator[Reply]


def launch(
    options: Options, stack: ExitStack, say: Callable[[str], None]
) -> list[Stored | Loading]:
    """Return the candidate's source and any baseline's. Closing the stack ends their workers."""
    workers: dict[object, WorkerProcess] = {}

    def start(role: str, origin: Origin, artifact: Artifact) -> Loading:
        label = f"The {role} {origin.name}"
        if artifact.runs_code:
            require_permission(label, options)
        python = pick_python(artifact, role, label, options, say)
        local = artifact.runs_code or bool(options.imports or options.trust)
        is_file = artifact.format != "factory"
        # Models share a process, and its imports, unless each brings code of its own.
        key = (python, local, artifact.folders, is_file or Path(artifact.path).parent)
        if key not in workers:
            workers[key] = WorkerProcess(
                python, timeout=options.timeout, pass_env=options.pass_env, local=local
            )
            stack.callback(workers[key].close)
        worker = workers[key]
        spec = {
            "format": artifact.format,
            "path": worker.reach(artifact.path) if is_file else artifact.path,
            "folders": [worker.reach(folder) for folder in artifact.folders],
            "sklearn": artifact.versions.get("scikit-learn"),
            "imports": options.imports,
            "trust": options.trust,
        }
        return Loading(role, label, origin, artifact, worker, worker.ask("load", role, spec=spec))

    require_safe_options(options)
    sources: list[Stored | Loading] = []
    if is_none(options.candidate):
        raise GateError("--candidate none leaves nothing to judge. Name the candidate.")
    for role in ROLES:
        value = getattr(options, role)
        if is_none(value):
            continue
        if not isinstance(value, str):
            _refuse_unused(options, role, ("sha256", "python", "requirements"))
            sources.append(_wrap_object(role, value))
        elif value.startswith("column:"):
            _refuse_unused(options, role, _MODEL_ONLY)
            sources.append(Stored(role, None, value.removeprefix("column:")))
        elif value.startswith("python:"):
            _refuse_unused(options, role, ("sha256",))
            sources.append(start(role, Origin(value), _parse_factory(role, value)))
        else:
            name, pattern = _split_column(value)
            path = require_file(name, f"--{role}")
            if _is_table(path):
                _check_pin(options, role, path)
                sources.append(Stored(role, name, pattern))
            else:
                origin = Origin(value, _check_pin(options, role, path) or hash_path(path))
                inspect = inspect_folder if path.is_dir() else inspect_file
                sources.append(start(role, origin, inspect(path, f"The {role} {value}")))
    return sources


def _wrap_object(role: str, value: Any) -> Stored | Loading:
    import numpy as np
    import pandas as pd

    if isinstance(value, pd.DataFrame):
        return Stored(role, value, None)
    if isinstance(value, pd.Series | np.ndarray | list):
        return Stored(role, pd.DataFrame(value).set_axis(range(np.size(value[:1])), axis=1), None)
    channel, name = InProcess(), type(value).__name__
    replies = channel.ask("load", role, spec={"format": "object", "object": value})
    return Loading(
        role, f"The {role} {name}", Origin(name), Artifact("object", ""), channel, replies
    )


def _parse_factory(role: str, value: str) -> Artifact:
    module, _, function = value.removeprefix("python:").rpartition(":")
    if not (module and function.isidentifier()):
        raise GateError(f"--{role}: write {value} as python:module:function.")
    return Artifact("factory", f"{module}:{function}")


def _split_column(value: str) -> tuple[str, str | None]:
    """Split `preds.csv:score` into the file and its column."""
    name, _, pattern = value.rpartition(":")
    return (
        (name, pattern) if table_format(Path(name)) and not Path(value).exists() else (value, None)
    )


def _is_table(path: Path) -> bool:
    if path.is_dir() and not (path / "MLmodel").exists() and any(path.rglob("*.parquet")):
        return True
    return table_format(path) is not None


def _check_pin(options: Options, role: str, path: Path) -> str | None:
    """Return the file's hash if it is pinned, and refuse the file if that is another one."""
    pinned = getattr(options, f"{role}_sha256")
    if pinned is None:
        return None
    if (actual := hash_path(path)) != pinned.strip().lower().removeprefix("sha256:"):
        raise GateError(
            f"The {role} {path} has SHA-256 {actual}, not the pinned {pinned}, so it was not "
            f"loaded. Fetch the right file, or update --{role}-sha256."
        )
    return actual


def _refuse_unused(options: Options, role: str, keys: tuple[str, ...]) -> None:
    for key in keys:
        if getattr(options, f"{role}_{key}"):
            raise GateError(f"--{role}-{key} does not apply to this kind of {role}. Remove it.")
