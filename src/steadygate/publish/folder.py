"""The report folder. It never holds half a report, or one from an earlier run."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from steadygate.errors import GateError
from steadygate.formats import FORMATS
from steadygate.report import MARKER, Report
from steadygate.writing import write_files

MARK_REACH = 1024


def clear_folder(folder: Path) -> None:
    """Delete the reports of an earlier run, and no file that the gate did not write."""
    try:
        for kind in FORMATS.values():
            if _is_ours(folder / kind.file, kind.mark):
                (folder / kind.file).unlink()
    except OSError as error:
        raise _unwritable(folder, error) from error


def require_room(folder: Path, formats: Iterable[str]) -> None:
    for kind in (FORMATS[name] for name in formats):
        _require_free(folder / kind.file, kind.mark)


def write_reports(folder: Path, report: Report, formats: Collection[str]) -> list[Path]:
    """Write each format that the report has content for."""
    require_room(folder, formats)
    rendered = {
        folder / kind.file: kind.render(report) for name, kind in FORMATS.items() if name in formats
    }
    return _write(
        folder, {path: content for path, content in rendered.items() if content is not None}
    )


def write_page(path: Path, page: str) -> None:
    _require_free(path, MARKER)
    _write(path.parent, {path: page.encode()})


def _write(folder: Path, files: Mapping[Path, bytes]) -> list[Path]:
    try:
        write_files(files)
    except OSError as error:
        raise _unwritable(folder, error) from error
    return list(files)


def _require_free(path: Path, mark: str) -> None:
    if os.path.lexists(path) and not _is_ours(path, mark):
        raise GateError(
            f"--out: {path} was not written by Steadygate, so it is left alone. Choose another "
            "folder."
        )


def _is_ours(path: Path, mark: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        ends = file.read(MARK_REACH)
        file.seek(max(path.stat().st_size - MARK_REACH, 0))
        return mark.encode() in ends + file.read()


def _unwritable(folder: Path, error: OSError) -> GateError:
    return GateError(
        f"--out: cannot write to {folder}: {error.strerror}. Free it, or choose another folder."
    )
