"""The report folder. It never holds half a report, or one from an earlier run."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from steadygate.errors import GateError
from steadygate.report import GENERATOR

FILES = {"md": "report.md", "json": "report.json"}
_MARKS = (f'"generator": "{GENERATOR}"'.encode(), f"<!-- {GENERATOR} -->".encode())
_MARK_REACH = 256


def clear_folder(folder: Path) -> None:
    """Delete the reports of an earlier run, and no file that the gate did not write."""
    for path in (folder / name for name in FILES.values()):
        try:
            if _is_ours(path):
                path.unlink()
        except OSError as error:
            raise _unwritable(folder, error) from error


def require_room(folder: Path, formats: tuple[str, ...]) -> None:
    for path in (folder / FILES[kind] for kind in formats):
        if os.path.lexists(path) and not _is_ours(path):
            raise GateError(
                f"--out: {path} was not written by Steadygate, so it is left alone. Choose another "
                "folder."
            )


def write_reports(folder: Path, texts: Mapping[str, str]) -> list[Path]:
    """Write every format aside, and move them into place only once all are complete."""
    require_room(folder, tuple(texts))
    drafts = {
        folder / f".{name}.{os.getpid()}.part": kind
        for kind, name in FILES.items()
        if kind in texts
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for draft, kind in drafts.items():
            with draft.open("wb") as file:
                file.write(texts[kind].encode())
                file.flush()
                os.fsync(file.fileno())
        return [draft.replace(folder / FILES[kind]) for draft, kind in drafts.items()]
    except OSError as error:
        raise _unwritable(folder, error) from error
    finally:
        for draft in drafts:
            with contextlib.suppress(OSError):
                draft.unlink()


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        ends = file.read(_MARK_REACH)
        file.seek(max(path.stat().st_size - _MARK_REACH, 0))
        ends += file.read()
    return any(mark in ends for mark in _MARKS)


def _unwritable(folder: Path, error: OSError) -> GateError:
    return GateError(
        f"--out: cannot write to {folder}: {error.strerror}. Free it, or choose another folder."
    )
