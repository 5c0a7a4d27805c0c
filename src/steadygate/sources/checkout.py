"""A copy of the project as it was at a commit, made without touching the user's checkout."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from steadygate.system.dvc_files import POINTER_ENDING, fetch_from_dvc
from steadygate.system.errors import GateError
from steadygate.system.git import ask_git, list_git
from steadygate.system.revisions import (
    LINK_MODE,
    SUBMODULE_MODE,
    TreeEntry,
    list_tree,
    resolve_pointer,
    write_entries,
)


@dataclass(frozen=True)
class TreeDiff:
    """A commit's files compared with the working tree. Paths are relative to `root`.

    `changed` holds the paths that differ or that only one side tracks.
    """

    root: Path
    commit: str
    entries: dict[str, TreeEntry]
    changed: frozenset[str]

    @staticmethod
    def of(root: Path, commit: str) -> "TreeDiff":
        changed = list_git(root, "diff", "--name-only", "--no-renames", commit, "--")
        return TreeDiff(root, commit, list_tree(root, commit), frozenset(changed))


def copy_commit(comparison: TreeDiff, target: Path) -> set[Path]:
    """Lay out the commit in `target`, and return the files that it holds.

    Only changed files come from Git. Other data is linked, so that large files cost nothing, and
    so is what Git does not track, such as downloads. Modules are copied, because code often finds
    its files from its own resolved path.
    """
    root, held = comparison.root, set()
    from_git: dict[Path, TreeEntry] = {}
    target.mkdir(parents=True, exist_ok=True)
    for name, entry in comparison.entries.items():
        source, copy = root / name, target / name
        held.add(copy)
        if entry.mode == SUBMODULE_MODE:
            held |= _copy_submodule(source, entry.id, copy)
        elif name in comparison.changed or entry.mode == LINK_MODE:
            from_git[copy] = entry
        elif source.exists():  # A sparse checkout lacks some.
            _borrow(source, copy)
    write_entries(root, from_git)
    for copy in from_git:
        if not copy.is_symlink():
            resolve_pointer(root, copy)
    for name in _list_untracked(root):
        copy = target / name
        is_newer = name + POINTER_ENDING in comparison.changed
        if not (is_newer or os.path.lexists(copy) or Path(f"{copy}.py") in held):
            _borrow(root / name, copy)
    return held


def fetch_named_outputs(comparison: TreeDiff, target: Path) -> set[Path]:
    """Fetch the changed DVC files that the commit's code mentions. The rest could be large."""
    pointers = [
        name
        for name in comparison.changed & comparison.entries.keys()
        if name.endswith(POINTER_ENDING)
    ]
    modules = (target / name for name in comparison.entries if pointers and name.endswith(".py"))
    code = "\n".join(path.read_text("utf-8", "replace") for path in modules if path.is_file())
    fetched = set()
    for name in (pointer.removesuffix(POINTER_ENDING) for pointer in pointers):
        if Path(name).name in code:
            path = fetch_from_dvc(name, comparison.commit, name, "The baseline's code")
            (shutil.copytree if path.is_dir() else shutil.copyfile)(path, target / name)
            fetched |= {target / name, *(target / name).rglob("*")}
    return fetched


def _copy_submodule(folder: Path, commit: str, target: Path) -> set[Path]:
    if not (folder / ".git").exists():
        return set()
    if ask_git("-C", str(folder), "cat-file", "-t", commit) is None:
        raise GateError(
            f"The baseline's code needs commit {commit[:12]} of the submodule {folder.name}. Fetch "
            "it there, or name a folder that holds the released code with --baseline-code."
        )
    return copy_commit(TreeDiff.of(folder, commit), target)


def _list_untracked(root: Path) -> Iterator[str]:
    for name in list_git(root, "ls-files", "--others", "--directory"):
        # Bytecode belongs to the working tree's source, and the worker finds modules itself.
        if not name.endswith((".py", ".pyc", "__pycache__/")):
            yield name.rstrip("/")


def _borrow(source: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if source.suffix == ".py":
        shutil.copyfile(source, copy)
    elif os.name == "posix":
        copy.symlink_to(source)
    elif source.is_file():  # Links take special rights on Windows.
        shutil.copyfile(source, copy)
