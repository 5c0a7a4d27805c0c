"""Files as they were at a Git revision, named like `git:origin/main:models/churn.joblib`."""

import os
import posixpath
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import IO, Any

from steadygate.errors import GateError

PREFIX = "git:"
LFS_POINTER = b"version https://git-lfs"
GIT_SECONDS = 1800


def fetch_revision(name: str, purpose: str) -> Path:
    """Copy a file or folder out of the repository, with any Git LFS pointer resolved."""
    revision, _, inside = name.removeprefix(PREFIX).partition(":")
    if not (revision and inside) or revision.startswith("-"):
        raise GateError(
            f"{purpose}: write {name} as git:REF:PATH, such as git:origin/main:model.joblib."
        )
    _git(
        ["rev-parse", "--git-dir"],
        f"{purpose}: {name} needs a Git repository. Run inside the checkout.",
    )
    commit = _git(
        ["rev-parse", "--verify", f"{revision}^{{commit}}"],
        f"{purpose}: this checkout has no revision {revision!r}. Fetch it first; with "
        "actions/checkout, set `fetch-depth: 0`.",
    ).strip()
    absent = (
        f"{purpose}: {inside} does not exist at {revision}. The path starts at the repository's "
        "root, unless it begins with ./ or ../."
    )
    found = _git(["rev-parse", "--verify", f"{commit}:{inside}"], absent).strip()
    target = Path(_scratch().name, found, Path(inside).name or "folder")
    if target.exists():
        return target
    blobs = {Path(): found}
    if _git(["cat-file", "-t", found], absent).strip() == "tree":
        entries = (
            entry.split("\t", 1)
            for entry in _git(["ls-tree", "-rz", "--full-tree", found], absent).split("\0")[:-1]
        )
        blobs = {
            Path(path): about.split()[2] for about, path in entries if about.split()[1] == "blob"
        }
    draft = Path(tempfile.mkdtemp(dir=_scratch().name), target.name)
    for path, blob in blobs.items():
        if ".." not in path.parts:
            _write_blob(blob, draft / path, f"{purpose}: {name}")
    target.parent.mkdir(exist_ok=True)
    return draft.rename(target)


def beside(name: str, relative: str) -> str:
    """Return the name of a file relative to another, at the same revision if that has one."""
    if relative.startswith(PREFIX):
        return relative
    if not name.startswith(PREFIX):
        return str(Path(name).parent / Path(relative).expanduser())
    revision, _, inside = name.removeprefix(PREFIX).partition(":")
    joined = posixpath.normpath(posixpath.join(posixpath.dirname(inside), relative))
    return f"{PREFIX}{revision}:{'./' * inside.startswith('./')}{joined}"


def ask_git(*arguments: str) -> str | None:
    """Return Git's answer, or None if it has none."""
    try:
        return _git(list(arguments), "").strip()
    except GateError:
        return None


def _write_blob(blob: str, path: Path, label: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w+b") as file:
        _git(["cat-file", "blob", blob], f"{label} cannot be read from the repository.", file)
        file.seek(0)
        head = file.read(1024)
    if head.startswith(LFS_POINTER):
        failure = (
            f"{label} is in Git LFS and cannot be fetched. Install git-lfs and run `git lfs fetch` "
            "for that revision."
        )
        with path.open("wb") as file:
            # A checkout may be set to leave pointers in place, and this file is needed.
            settings = ["-c", "lfs.fetchinclude=", "-c", "lfs.fetchexclude="]
            _git([*settings, "lfs", "smudge"], failure, file, head)


def _git(
    arguments: list[str], failure: str, output: IO[bytes] | None = None, given: bytes = b""
) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments],
            input=given,
            stdout=output or subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "0"},
            timeout=GIT_SECONDS,
            check=True,
            **_as_owner(),
        )
    except FileNotFoundError as error:
        raise GateError("A git: source needs Git, which is not installed.") from error
    except subprocess.SubprocessError as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip()
        raise GateError(failure, detail=said[-500:] or None) from error
    return os.fsdecode(done.stdout or b"")


def _as_owner() -> dict[str, Any]:
    """In a container, run Git as the checkout's owner: it refuses root, and LFS writes files."""
    folder = Path.cwd().stat()
    if os.name != "posix" or os.geteuid() != 0 or folder.st_uid == 0:
        return {}
    return {"user": folder.st_uid, "group": folder.st_gid, "extra_groups": []}


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="steadygate-git-", ignore_cleanup_errors=True)
