"""Writes files atomically. When run as root, gives them to the folder's owner."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path


def write_files(files: Mapping[Path, bytes]) -> None:
    """Write to temporary files, and rename them only once all are complete."""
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
    """If running as root, chown a path to its folder's owner, so that they can delete it."""
    if os.name == "posix" and os.geteuid() == 0:
        folder = path.parent.stat()
        with contextlib.suppress(OSError):  # Some mounts have no owners.
            os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)
