"""The account that the worker runs under, where the gate itself must be root."""

import os
import shutil
import stat
from collections.abc import Collection
from pathlib import Path
from typing import Any

USER_VARIABLE = "STEADYGATE_WORKER_UID"


def worker_account() -> dict[str, Any]:
    """Return the arguments that start a process as an unprivileged user, if one is set."""
    chosen = os.environ.get(USER_VARIABLE)
    if not chosen or os.name != "posix" or os.geteuid() != 0:
        return {}
    user = group = int(chosen)
    here = Path.cwd()
    if not _is_open(here) and here.stat().st_uid != 0:
        # Only its owner could import from a private checkout.
        user, group = here.stat().st_uid, here.stat().st_gid
    return {"user": user, "group": group, "extra_groups": []}


def share(path: Path, side_files: Collection[str], scratch: Path, account: dict[str, Any]) -> Path:
    """Return the path itself if the account can read it, and else a copy that it can."""
    parts = [path, *(path.parent / name for name in side_files)]
    if not account or all(map(_is_open, [*parts, *path.rglob("*")])):
        return path
    for part in parts:
        copy = scratch / part.relative_to(path.parent)
        copy.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if part.is_dir() else shutil.copyfile)(part, copy)
    hand_over(scratch, account)
    return scratch / path.name


def hand_over(folder: Path, account: dict[str, Any]) -> None:
    for path in [folder, *folder.rglob("*")] if account else ():
        os.chown(path, account["user"], account["group"], follow_symlinks=False)


def _is_open(path: Path) -> bool:
    reachable = all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents)
    return reachable and bool(path.stat().st_mode & stat.S_IROTH)
