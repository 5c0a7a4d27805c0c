"""Files as they were at a Git revision, named like `git:origin/main:models/churn.joblib`."""

import posixpath
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from steadygate.system.downloads import hide_signature, is_remote, keep_signature
from steadygate.system.dvc_files import POINTER_ENDING, fetch_from_dvc, is_in_dvc
from steadygate.system.errors import GateError
from steadygate.system.events import find_default_branch, find_push, find_request_target
from steadygate.system.git import ask_git, find_commit, find_root, list_git, run_git

PREFIX = "git:"
LFS_POINTER = b"version https://git-lfs"
LINK_MODE, SUBMODULE_MODE = "120000", "160000"
FETCH_ADVICE = "Fetch it first; with actions/checkout, set `fetch-depth: 0`."
COPIED_BYTES = 1 << 20


@dataclass(frozen=True)
class TreeEntry:
    """A file, link or submodule of a commit, with Git's mode and object id."""

    mode: str
    id: str


def split_revision(name: str) -> tuple[str, str]:
    """Return the REF and the PATH of git:REF:PATH."""
    revision, _, inside = name.removeprefix(PREFIX).partition(":")
    return revision, inside


def require_commit(revision: str, purpose: str) -> str:
    if commit := find_commit(revision):
        return commit
    failure = f"{purpose}: git:{revision} needs a Git repository. Run inside the checkout."
    run_git(["rev-parse", "--git-dir"], failure)
    raise GateError(f"{purpose}: this checkout has no revision {revision!r}. {FETCH_ADVICE}")


def find_target_branch() -> str | None:
    """Return the revision that a change is to be merged into, if there is such a branch."""
    if target := find_request_target():
        return f"origin/{target}"
    if default := find_default_branch():
        return f"origin/{default}"
    # A clone of a single branch has that one as origin/HEAD, and may lack the target.
    whole = "*" in (ask_git("config", "--get-all", "remote.origin.fetch") or "*")
    head = ask_git("symbolic-ref", "--short", "refs/remotes/origin/HEAD") if whole else None
    usual = filter(
        None, (head, "origin/main", "origin/master", "main", "master", "trunk", "develop")
    )
    return next(filter(find_commit, usual), None if whole else "origin/main")


def before_push(revision: str) -> str:
    """Return the commit before this job's push, if the revision already holds that push."""
    push = find_push()
    if push is None:
        return revision
    # The branch may have moved on since, and is then even newer than the commit under test.
    pushed = {push.branch, f"origin/{push.branch}"}
    return (
        push.before[:12] if revision in pushed or find_commit(revision) == push.after else revision
    )


def find_in_repository(name: str) -> str | None:
    """Return the path from the repository's root of a file, or of a git: name."""
    if is_remote(name):
        return None
    if name.startswith(PREFIX):
        inside = split_revision(name)[1]
        start = ask_git("rev-parse", "--show-prefix") if inside.startswith(("./", "../")) else ""
        return posixpath.normpath(f"{start or ''}{inside}")
    root, path = find_root(), Path(name).expanduser()
    path = path.parent.resolve() / path.name if path.is_symlink() else path.resolve()
    return path.relative_to(root).as_posix() if root and path.is_relative_to(root) else None


def has_changed(path: str, revision: str) -> bool | None:
    """Whether a file differs from a revision's, or None if neither Git nor DVC had it there."""
    tracked = [
        name
        for name in (path, path + POINTER_ENDING)
        if ask_git("rev-parse", "--verify", f"{revision}:{name}")
    ]
    if not tracked:
        return None
    # An unchanged symlink may point to a changed file, so check its target too.
    target = find_in_repository(str(((find_root() or Path()) / path).resolve())) or path
    names = [f":(top,literal){name}" for name in (tracked[0], target)]
    return bool(ask_git("diff", "--name-only", revision, "--", *names))


def is_same_source(candidate: str, baseline: object) -> bool:
    """Whether the candidate is the baseline's own path, or a file that this change leaves alone."""
    path = find_in_repository(candidate)
    if path is None:
        return False
    if isinstance(baseline, str) and baseline.startswith(PREFIX):
        return find_in_repository(baseline) == path and candidate != baseline
    target = find_target_branch()
    return target is not None and has_changed(path, before_push(target)) is False


def fetch_revision(name: str, purpose: str) -> Path:
    """Copy a file or folder out of the repository, with any Git LFS pointer resolved.

    Files from one commit keep their relative paths.
    """
    revision, inside = split_revision(name)
    if not (revision and inside) or revision.startswith("-"):
        raise GateError(
            f"{purpose}: write {name} as git:REF:PATH, such as git:origin/main:model.joblib."
        )
    commit, root = require_commit(revision, purpose), find_root() or Path.cwd()
    path = str(find_in_repository(name))
    entries = {} if path.startswith(("..", "/")) else list_tree(root, commit, path)
    tracked = path.removesuffix(POINTER_ENDING)
    if (not entries or tracked != path) and is_in_dvc(tracked, commit):
        return fetch_from_dvc(tracked, commit, name, purpose)
    if not entries:
        raise GateError(
            f"{purpose}: {inside} does not exist at {revision}. The path starts at the "
            "repository's root, unless it begins with ./ or ../."
        )
    folder = Path(_scratch().name, commit)
    files = {
        folder / file: entry
        for file, entry in entries.items()
        if entry.mode != SUBMODULE_MODE and not (folder / file).exists()
    }
    write_entries(root, files)
    for file in files:
        if file.is_symlink():
            target = posixpath.relpath(file.parent / file.readlink(), folder)
            fetch_revision(f"{PREFIX}{revision}:{target}", purpose)
        elif not resolve_pointer(root, file):
            raise GateError(
                f"{purpose}: {name} is in Git LFS and cannot be fetched. Install git-lfs and run "
                "`git lfs fetch` for that revision."
            )
    return folder / path


def beside(name: str, relative: str) -> str:
    """Return the name of a file relative to another, at the same revision if that has one."""
    if relative.startswith(PREFIX) or is_remote(relative):
        return hide_signature(relative)
    if is_remote(name):
        return keep_signature(f"{name.rpartition('/')[0]}/{relative}", name)
    if not name.startswith(PREFIX):
        return str(Path(name).parent / Path(relative).expanduser())
    revision, inside = split_revision(name)
    joined = posixpath.normpath(posixpath.join(posixpath.dirname(inside), relative))
    return f"{PREFIX}{revision}:{'./' if inside.startswith('./') else ''}{joined}"


def list_tree(root: Path, commit: str, under: str = ".") -> dict[str, TreeEntry]:
    """Return the entries of a commit, by their paths from the repository's root."""
    entries = {}
    for line in list_git(root, "ls-tree", "-r", commit, "--", f":(literal){under}"):
        about, path = line.split("\t", 1)
        mode, _, object_id = about.split()
        if ".." not in path.split("/"):
            entries[path] = TreeEntry(mode, object_id)
    return entries


def write_entries(root: Path, files: Mapping[Path, TreeEntry]) -> None:
    """Write files and links from the repository, with one call of Git for all of them."""
    ids = "".join(f"{entry.id}\n" for entry in files.values()).encode()
    failure = f"Some files cannot be read from the repository. {FETCH_ADVICE}"
    with tempfile.TemporaryFile() as stream:
        run_git(["-C", str(root), "cat-file", "--batch"], failure, stream, ids)
        stream.seek(0)
        for path, entry in files.items():
            if not (size := stream.readline().split()[-1]).isdigit():
                raise GateError(failure)
            path.parent.mkdir(parents=True, exist_ok=True)
            if entry.mode == LINK_MODE:
                path.symlink_to(stream.read(int(size)).decode())
            else:
                with path.open("wb") as file:
                    for left in range(int(size), 0, -COPIED_BYTES):
                        file.write(stream.read(min(left, COPIED_BYTES)))
            stream.readline()


def resolve_pointer(root: Path, path: Path) -> bool:
    """Replace a Git LFS pointer with its content. If that fails, remove it and return False."""
    with path.open("rb") as file:
        head = file.read(1024)
    if not head.startswith(LFS_POINTER):
        return True
    # Override the LFS fetch filters, which could exclude this file.
    settings = ["-C", str(root), "-c", "lfs.fetchinclude=", "-c", "lfs.fetchexclude="]
    try:
        with path.open("wb") as file:
            run_git([*settings, "lfs", "smudge"], "", file, head)
    except GateError:
        path.unlink()
        return False
    return True


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="steadygate-git-", ignore_cleanup_errors=True)
