"""The history file: one run on each line, so that damage to a line loses only that run."""

import codecs
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from steadygate.core.report import Report, Verdict
from steadygate.system.atomic_writes import adopt, make_folder
from steadygate.system.errors import GateError, count, list_some
from steadygate.system.files import require_file, to_utf8

KEY, VERSION = "steadygate_history", 1
LOCK_SECONDS = 60
HEAD_BYTES = 65_536


@dataclass(frozen=True)
class Run:
    """One run. `name` is its --name, if it had one, and `hashes` are those of its inputs."""

    time: str
    verdict: Verdict
    name: str | None = None
    commit: str | None = None
    task: str | None = None
    primary: str | None = None
    target: str | None = None
    hashes: Mapping[str, str] = field(default_factory=dict)
    waived: tuple[str, ...] = ()
    measures: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class History:
    """The runs in time order, and the line numbers of any `damaged` lines."""

    name: str
    runs: tuple[Run, ...]
    damaged: tuple[int, ...]

    @property
    def damage(self) -> str:
        lines = self.damaged
        return f"Passed over {count(len(lines), 'damaged line')} ({list_some(lines, 5)})." * bool(
            lines
        )

    def list_gates(self, wanted: str | None) -> dict[str, list[Run]]:
        """Group finished runs by name, target and metric. Of repeated runs, keep the last."""
        gates: dict[str, dict[object, Run]] = {}
        for run in self.runs:
            if run.verdict != Verdict.ERROR and wanted in {None, run.name}:
                what = (
                    f"{run.target} by {run.primary}"
                    if run.target
                    else f"unlabelled {run.task} rows"
                )
                same = gates.setdefault(f"{run.name}: {what}" if run.name else what, {})
                inputs = tuple(map(run.hashes.get, ("candidate", "baseline", "data")))
                same.pop(inputs, None)
                same[inputs] = run
        if not gates:
            named = f" named {wanted!r}" if wanted else ""
            damage = f" {self.damage}".rstrip()
            raise GateError(
                f"{self.name} holds no finished run{named}.{damage} Add some with `check "
                "--history`."
            )
        return {title: list(runs.values()) for title, runs in gates.items()}


def describe_run(report: Report, name: str | None, commit: str | None) -> Run:
    return Run(
        report.provenance.created
        if report.provenance
        else datetime.now(UTC).isoformat(timespec="seconds"),
        report.verdict,
        name,
        commit,
        report.task,
        report.primary,
        report.inputs["labels"].name if "labels" in report.inputs else None,
        {role: origin.sha256 for role, origin in report.inputs.items() if origin.sha256},
        report.waived,
        {
            key: float(f"{found.value:.6g}")
            for key, found in report.measures.items()
            if found.value is not None
        },
    )


def require_history(name: str) -> None:
    """Raise if the file exists and is not a history, since appending would corrupt it."""
    path, opening = Path(name).expanduser(), f'{{"{KEY}"'.encode()
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES).removeprefix(codecs.BOM_UTF8).strip()
        if opening in head or opening.startswith(head):
            return
    raise GateError(
        f"--history: {name} is not a Steadygate history in UTF-8, so it is left alone. Name "
        "another "
        "file, such as history.jsonl."
    )


def append_run(name: str, run: Run) -> None:
    import portalocker

    require_history(name)
    path = Path(name).expanduser()
    line = json.dumps({KEY: VERSION} | vars(run), separators=(",", ":"), allow_nan=False).encode()
    try:
        make_folder(path.parent)
        is_new = not path.exists()
        with portalocker.Lock(path, "ab+", LOCK_SECONDS, 0.02) as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            # If an earlier write was cut off mid-line, start a new line.
            file.write(b"\n" * (file.read(1) not in {b"", b"\n"}) + line + b"\n")
            file.flush()
            os.fsync(file.fileno())
        if is_new:
            adopt(path)
    except (OSError, portalocker.LockException) as error:
        reason = getattr(error, "strerror", None) or "another job holds its lock"
        raise GateError(
            f"--history: cannot write to {name}: {reason}. Free it, or name another file."
        ) from error


def read_history(name: str) -> History:
    path = require_file(name, "The history")
    if path.is_dir():
        raise GateError(f"The history: {name} is a folder. Name the file.")
    runs, damaged = [], []
    for number, line in enumerate(to_utf8(name, path.read_bytes()).splitlines(), 1):
        try:
            if line.strip():
                runs.append(_read_run(name, line))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            damaged.append(number)
    # Merging two branches can leave the lines out of order.
    return History(name, tuple(sorted(runs, key=lambda run: run.time)), tuple(damaged))


def _read_run(name: str, line: bytes) -> Run:
    record = msgspec.json.decode(line)
    if int(record[KEY]) != VERSION:
        raise GateError(
            f"{name} has a run of version {record[KEY]!r}. Upgrade Steadygate to read it."
        )
    return msgspec.convert(record, Run)
