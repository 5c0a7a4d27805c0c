"""The report folder. It never holds half a report, or one from an earlier run."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from steadygate.errors import GateError
from steadygate.formats import FORMATS, Format

MARK_REACH = 1024


def clear_folder(folder: Path) -> None:
    """Delete the reports of an earlier run, and no file that the gate did not write."""
    try:
        for kind in FORMATS.values():
            if _is_ours(folder, kind):
                (folder / kind.file).unlink()
    except OSError as error:
        raise _unwritable(folder, error) from error


def require_room(folder: Path, formats: Iterable[str]) -> None:
    for kind in (FORMATS[name] for name in formats):
        if os.path.lexists(folder / kind.file) and not _is_ours(folder, kind):
            raise GateError(
                f"--out: {folder / kind.file} was not written by Steadygate, so it is left alone. "
                "Choose another folder."
            )


def write_reports(folder: Path, contents: Mapping[str, bytes]) -> list[Path]:
    require_room(folder, contents)
    files = {
        folder / kind.file: contents[name] for name, kind in FORMATS.items() if name in contents
    }
    try:
        write_files(files)
    except OSError as error:
        raise _unwritable(folder, error) from error
    return list(files)


def write_files(files: Mapping[Path, bytes]) -> None:
    """Write every file aside, and move them into place only once all are complete."""
    drafts = {path.with_name(f".{path.name}.{os.urandom(4).hex()}.part"): path for path in files}
    try:
        for draft, path in drafts.items():
            make_folder(path.parent)
            with draft.open("xb") as file:
                file.write(files[path])
                file.flush()
                os.fsync(file.fileno())
            adopt(draft)
        for draft, path in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts:
            with contextlib.suppress(OSError):
                draft.unlink()


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        adopt(folder)


def adopt(path: Path) -> None:
    """Give what root has made to its folder's owner, who must be able to clean it up."""
    if os.name == "posix" and os.geteuid() == 0:
        folder = path.parent.stat()
        with contextlib.suppress(OSError):  # Some mounts have no owners.
            os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def _is_ours(folder: Path, kind: Format) -> bool:
    path = folder / kind.file
    if not path.is_file():
        return False
    with path.open("rb") as file:
        ends = file.read(MARK_REACH)
        file.seek(max(path.stat().st_size - MARK_REACH, 0))
        return kind.mark.encode() in ends + file.read()


def _unwritable(folder: Path, error: OSError) -> GateError:
    return GateError(
        f"--out: cannot write to {folder}: {error.strerror}. Free it, or choose another folder."
    )
