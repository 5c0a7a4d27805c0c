"""Runs Git."""

import os
import subprocess
from pathlib import Path
from typing import IO, Any

from steadygate.system.errors import GateError

GIT_SECONDS = 1800


def run_git(
    arguments: list[str], failure: str, output: IO[bytes] | None = None, given: bytes = b""
) -> str:
    """Return what Git prints, or write it to `output`. `failure` is the message if Git fails."""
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


def ask_git(*arguments: str) -> str | None:
    """Return Git's answer, or None if it has none."""
    try:
        return run_git(list(arguments), "").strip()
    except GateError:
        return None


def list_git(folder: Path, command: str, *arguments: str) -> list[str]:
    """Return the entries that a listing command prints for the repository in this folder."""
    failure = f"Git cannot list the files of {folder}."
    return run_git(["-C", str(folder), command, "-z", *arguments], failure).split("\0")[:-1]


def find_root() -> Path | None:
    """Return the top folder of the repository that holds the working directory."""
    found = ask_git("rev-parse", "--show-toplevel")
    return Path(found).resolve() if found else None


def find_commit(revision: str) -> str | None:
    return ask_git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def _as_owner() -> dict[str, Any]:
    """Return options to run Git as the checkout's owner. As root, Git would refuse the checkout."""
    folder = Path.cwd().stat()
    if os.name != "posix" or os.geteuid() != 0 or folder.st_uid == 0:
        return {}
    return {"user": folder.st_uid, "group": folder.st_gid, "extra_groups": []}
