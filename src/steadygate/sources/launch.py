"""Works out what each source is and starts loading its model, before anything slow is imported."""

import itertools
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from steadygate.core.options import Options, is_none
from steadygate.core.report import ROLES, Origin
from steadygate.sources import mlflow_downloads
from steadygate.sources.artifacts import Artifact, holds_records, inspect_file
from steadygate.sources.isolation.channels import Channel, InProcess, Reply, WorkerProcess
from steadygate.sources.isolation.environments import pick_python
from steadygate.sources.isolation.trust import require_permission, require_safe_options
from steadygate.sources.mlflow_folder import inspect_folder
from steadygate.sources.released_code import Code, ReleasedCode
from steadygate.system.downloads import keep_signature, keeping_downloads
from steadygate.system.errors import GateError
from steadygate.system.files import (
    COMPRESSED_ENDINGS,
    hash_path,
    measure_path,
    require_file,
    table_format,
)
from steadygate.system.hashes import hash_texts, require_pinned_files
from steadygate.system.revisions import PREFIX, before_push, beside, split_revision

RECIPE_FIX = "Name a pickled estimator, or a python: factory that returns one, fitted or not."
_MODEL_ONLY = ("python", "requirements", "features", "code", "data")
_BASELINE_FILES = ("", "_recipe", "_code", "_data", "_requirements")


class UnexplainedError(GateError):
    """A model raised an exception, whose cause the worker does not know."""


@dataclass(frozen=True)
class Stored:
    """Precomputed predictions: the columns that match `pattern`, in `table` or else the data."""

    role: str
    table: Any
    pattern: str | None


@dataclass(frozen=True)
class Loading:
    """A model or custom metric that a worker is loading. `role` selects its options.

    `code` locates the project's code, if it may import any.
    """

    role: str
    slot: str
    label: str
    origin: Origin
    artifact: Artifact
    channel: Channel
    replies: Iterator[Reply]
    code: Code | None = None

    def ask(self, request: str, **arguments: Any) -> Iterator[Reply]:
        return self.checked(self.channel.ask(request, self.slot, **arguments))

    def checked(self, replies: Iterable[Reply]) -> Iterator[Reply]:
        for reply in replies:
            if "fault" in reply:
                fault = reply["fault"].replace("--ROLE", f"--{self.role}")
                if self.code and self.code.copy:
                    fault += (
                        f" It ran with the project code of {self.code.name}; --baseline-code names "
                        "other code."
                    )
                error = UnexplainedError if reply.get("unexplained") else GateError
                raise error(f"{self.label} {fault}", detail=reply.get("detail") or None)
            yield reply


def look_before_push(options: Options) -> Options:
    """On a push, point the baseline's `git:` sources at the commit before the push."""
    changes: dict[str, Any] = {}
    for name in (f"baseline{ending}" for ending in _BASELINE_FILES):
        value = getattr(options, name)
        if isinstance(value, str) and value.startswith(PREFIX):
            revision = split_revision(value)[0]
            changes[name] = PREFIX + before_push(revision) + value.removeprefix(PREFIX + revision)
    return replace(options, **changes)


class Launcher(ExitStack):
    """Starts workers as sources need them. Closing it ends them all."""

    def __init__(self, options: Options, say: Callable[[str], None]) -> None:
        super().__init__()
        require_safe_options(options)
        self._options, self._say = options, say
        self._workers: dict[object, WorkerProcess] = {}
        self._slots = map(str, itertools.count())
        self._released = ReleasedCode(options, self)
        self.enter_context(keeping_downloads())

    def open_models(self) -> list[Stored | Loading]:
        """Return the candidate's source and any baseline's."""
        if is_none(self._options.candidate):
            raise GateError("--candidate none leaves nothing to judge. Name the candidate.")
        values = {role: getattr(self._options, role) for role in ROLES}
        return [
            self._open_model(role, value) for role, value in values.items() if not is_none(value)
        ]

    def open_code(self, value: Any, purpose: str, role: str = "candidate") -> Loading:
        """Start loading a recipe or custom metric, in the environment of the role's model."""
        if not isinstance(value, str):
            return self._hold(role, purpose, value)
        if value.startswith("python:"):
            return self._start(role, purpose, Origin(value), _parse_factory(purpose, value))
        if value.startswith("column:") or table_format(Path(value)):
            raise GateError(f"{value} is only predictions, which cannot be retrained. {RECIPE_FIX}")
        return self._start_file(role, purpose, value, self._find(value, f"The {purpose}"))

    def _open_model(self, role: str, value: Any) -> Stored | Loading:
        options = self._options
        if not isinstance(value, str):
            _refuse_unused(options, role, ("sha256", "python", "requirements", "code"))
            if stored := _wrap_predictions(role, value):
                _refuse_unused(options, role, ("data",))
            return stored or self._hold(role, role, value)
        if value.startswith("column:"):
            _refuse_unused(options, role, ("sha256", *_MODEL_ONLY))
            return Stored(role, None, value.removeprefix("column:"))
        if value.startswith("python:"):
            _refuse_unused(options, role, ("sha256",))
            return self._start(role, role, Origin(value), _parse_factory(role, value))
        name, pattern = _split_column(value)
        path = self._find(name, f"--{role}")
        if _is_table(path):
            _refuse_unused(options, role, ("code", "data"))
            return Stored(
                role, str(path) if name.startswith(mlflow_downloads.PREFIXES) else name, pattern
            )
        return self._start_file(role, role, value, path)

    def _find(self, name: str, purpose: str) -> Path:
        if not name.startswith(mlflow_downloads.PREFIXES):
            return require_file(name, purpose)
        self._say(f"Fetching {name} from MLflow.")
        folder = self.enter_context(
            TemporaryDirectory(prefix="steadygate-", ignore_cleanup_errors=True)
        )
        return mlflow_downloads.fetch_model(name, folder, purpose)

    def _start_file(self, role: str, purpose: str, name: str, path: Path) -> Loading:
        label = f"The {purpose} {name}"
        artifact = inspect_folder(path, label) if path.is_dir() else inspect_file(path, label)
        holder = str(path) if name.startswith(mlflow_downloads.PREFIXES) else name
        sides = [require_file(beside(holder, side), label) for side in artifact.side_files]
        if any(
            side != path.parent / name
            for side, name in zip(sides, artifact.side_files, strict=True)
        ):
            artifact = replace(artifact, path=str(self._gather(path, artifact.side_files, sides)))
        digest = hash_texts(map(hash_path, [path, *sides])) if sides else hash_path(path)
        if purpose == role:
            require_pinned_files(role, name, getattr(self._options, f"{role}_sha256"), digest)
        origin = Origin(name, digest, bytes=sum(map(measure_path, [path, *sides])))
        return self._start(role, purpose, origin, artifact)

    def _gather(self, path: Path, names: Sequence[str], sides: Sequence[Path]) -> Path:
        """Copy a model and its side files, which were fetched separately, into one folder."""
        folder = Path(self.enter_context(TemporaryDirectory(prefix="steadygate-")))
        for name, file in zip([path.name, *names], [path, *sides], strict=True):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / name)
        return folder / path.name

    def _start(self, role: str, purpose: str, origin: Origin, artifact: Artifact) -> Loading:
        options, label = self._options, f"The {purpose} {origin.name}"
        if artifact.runs_code:
            require_permission(label, options)
        python = pick_python(artifact, role, label, options, self._say)
        code = None
        if artifact.runs_code or options.imports or options.trust:
            code = self._released.locate(artifact) if role == "baseline" else self._released.working
        is_file = artifact.format != "factory"
        # Models share a process, and its imports, unless each brings code of its own. A metric is
        # asked while refits still answer, so it cannot share theirs.
        own = (artifact.folders, is_file or Path(artifact.path).parent, purpose == "metric")
        folder = code.folder if code else None
        if (key := (python, folder, own)) not in self._workers:
            self._workers[key] = WorkerProcess(
                python, timeout=options.timeout, pass_env=options.pass_env, folder=folder
            )
            self.callback(self._workers[key].close)
        worker, slot = self._workers[key], next(self._slots)
        spec = {
            "purpose": purpose,
            "format": artifact.format,
            "path": worker.reach(artifact.path, artifact.side_files) if is_file else artifact.path,
            "folders": [worker.reach(folder) for folder in artifact.folders],
            "place": code
            and [str(code.root), str(Path.cwd().resolve()), code.copy and str(code.copy)],
            "sklearn": artifact.versions.get("scikit-learn"),
            "imports": options.imports,
            "trust": options.trust,
            "output": options.output,
        }
        replies = worker.ask("load", slot, spec=spec)
        return Loading(role, slot, label, origin, artifact, worker, replies, code)

    def _hold(self, role: str, purpose: str, value: Any) -> Loading:
        channel, name = InProcess(), getattr(value, "__name__", type(value).__name__)
        self.callback(channel.close)
        spec = {
            "purpose": purpose,
            "format": "object",
            "object": value,
            "output": self._options.output,
        }
        replies, label = channel.ask("load", role, spec=spec), f"The {purpose} {name}"
        return Loading(role, role, label, Origin(name), Artifact("object", ""), channel, replies)


def _wrap_predictions(role: str, value: Any) -> Stored | None:
    import numpy as np
    import pandas as pd

    if isinstance(value, pd.DataFrame):
        return Stored(role, value, None)
    if isinstance(value, pd.Series | np.ndarray | list):
        return Stored(role, pd.DataFrame(value).set_axis(range(np.size(value[:1])), axis=1), None)
    return None


def _parse_factory(purpose: str, value: str) -> Artifact:
    module, _, function = value.removeprefix("python:").rpartition(":")
    if not (module and function.isidentifier()):
        raise GateError(f"The {purpose}: write {value} as python:module:function.")
    return Artifact("factory", f"{module}:{function}")


def _split_column(value: str) -> tuple[str, str | None]:
    """Split `preds.csv:score` into the file and its column."""
    name, _, pattern = value.rpartition(":")
    is_table = table_format(Path(name)) or ".json" in Path(name).suffixes
    return (
        (keep_signature(name, value), pattern)
        if is_table and not Path(value).exists()
        else (value, None)
    )


def _is_table(path: Path) -> bool:
    if path.is_dir():
        return not (path / "MLmodel").exists() and any(path.rglob("*.parquet"))
    if ".json" in path.suffixes:
        return path.suffix in COMPRESSED_ENDINGS or holds_records(path)
    return table_format(path) is not None


def _refuse_unused(options: Options, role: str, keys: tuple[str, ...]) -> None:
    for key in keys:
        serves_recipe = key != "sha256" and getattr(options, f"{role}_recipe") is not None
        value = getattr(options, f"{role}_{key}", None)
        if not (value is None or (isinstance(value, tuple) and not value) or serves_recipe):
            raise GateError(f"--{role}-{key} does not apply to this kind of {role}. Remove it.")
