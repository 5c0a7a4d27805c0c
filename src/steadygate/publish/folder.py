"""The report folder. It never holds half a report or an earlier run's, and loses no one's edits."""

import contextlib
import hashlib
import itertools
import json
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from steadygate.core.formats import FORMATS
from steadygate.core.report import MARKER, Report
from steadygate.system.atomic_writes import write_files
from steadygate.system.errors import GateError
from steadygate.system.files import hash_path

# Holds the hash of each file as the gate wrote it.
RECORD = ".steadygate.json"
MARK_REACH = 65_536


def clear_folder(folder: Path) -> list[Path]:
    """Remove the reports of an earlier run. Return where any edited ones were moved to."""
    record, moved = _read_record(folder), []
    try:
        for kind in FORMATS.values():
            if not _is_ours(path := folder / kind.file, kind.mark):
                continue
            if hash_path(path) == record.get(kind.file):
                path.unlink()
            else:
                moved.append(_set_aside(path))
        if record and not any((folder / name).exists() for name in record):
            (folder / RECORD).unlink()
    except OSError as error:
        raise _unwritable(folder, error) from error
    return moved


def require_room(folder: Path, formats: Iterable[str]) -> None:
    for kind in (FORMATS[name] for name in formats):
        _require_free(folder / kind.file, kind.mark)


def write_reports(folder: Path, report: Report, formats: Collection[str]) -> list[Path]:
    """Write each format that the report has content for."""
    require_room(folder, formats)
    rendered = {kind: kind.render(report) for name, kind in FORMATS.items() if name in formats}
    files = {kind.file: content for kind, content in rendered.items() if content is not None}
    return _write(folder, files)


def write_page(path: Path, page: str) -> None:
    _require_free(path, MARKER)
    _write(path.parent, {path.name: page.encode()})


def _write(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    record = _read_record(folder)
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    try:
        for name, digest in hashes.items():
            if (folder / name).is_file() and hash_path(folder / name) not in {
                digest,
                record.get(name),
            }:
                _set_aside(folder / name)
        contents = {RECORD: json.dumps(record | hashes).encode(), **files} if files else {}
        write_files({folder / name: content for name, content in contents.items()})
    except OSError as error:
        raise _unwritable(folder, error) from error
    return [folder / name for name in files]


def _set_aside(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.kept-{number}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not os.path.lexists(name)))


def _read_record(folder: Path) -> dict[str, str]:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / RECORD).read_bytes()))
    return {}


def _require_free(path: Path, mark: str) -> None:
    if os.path.lexists(path) and not _is_ours(path, mark):
        raise GateError(
            f"--out: {path} was not written by Steadygate, so it is left alone. Choose another "
            "folder."
        )


def _is_ours(path: Path, mark: str) -> bool:
    """Whether the gate once wrote this file, whatever has been done to it since."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        ends = file.read(MARK_REACH)
        file.seek(max(path.stat().st_size - MARK_REACH, 0))
        return mark.encode() in ends + file.read() or path.name in _read_record(path.parent)


def _unwritable(folder: Path, error: OSError) -> GateError:
    return GateError(
        f"--out: cannot write to {folder}: {error.strerror}. Free it, or choose another folder."
    )
