"""Which of the project's modules a model could import, judged without running it.

The answer errs towards too many, which costs only a second worker.
"""

import re
from collections.abc import Collection, Set
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from steadygate.sources.artifacts import Artifact

# Code that uses any of these can import modules which it does not name.
_LOADS_MODULES = {
    "importlib",
    "__import__",
    "runpy",
    "exec",
    "eval",
    "pickle",
    "joblib",
    "read_pickle",
    "hydra",
}


@dataclass(frozen=True)
class Reach:
    """The modules a model could import, and the words in their source (None: any word)."""

    modules: Set[str]
    words: Set[str] | None

    def mentions(self, file: str) -> bool:
        return self.words is None or _split_words(file) <= self.words


def find_reach(
    artifact: Artifact,
    imports: Collection[str],
    root: Path,
    modules: Set[str],
    submodules: Set[str],
    changed: Set[str],
) -> Reach | None:
    """Return what a model can reach among the `modules`, or None if it runs no project code."""
    named = artifact.words
    if named is None:
        return Reach(modules, None)

    def read(name: str) -> set[str]:
        path = root / name
        return _split_words(path.read_text("utf-8", "replace")) if path.is_file() else set()

    # A pickle names a module, and then something in it. A setting may have a module's name too.
    found = {
        name
        for name in modules
        if named & _list_spellings(name) and (name in changed or _defines_any(root / name, named))
    }
    words = _split_words(" ".join([*imports, *(named if artifact.holds_code else ())]))
    reached: set[str] = set()
    while found := (found | {name for name in modules if _is_named(name, words)}) - reached:
        reached |= found
        for name in found:
            words |= read(name) | set(PurePosixPath(name).parent.parts[-1:])
    if words & _LOADS_MODULES or submodules & changed:
        return Reach(modules, None)
    return Reach(reached, words) if reached or imports or artifact.holds_code else None


def _list_spellings(module: str) -> set[str]:
    """Return each dotted name that a file could be imported by."""
    parts = module.removesuffix(".py").removesuffix("/__init__").split("/")
    return {".".join(parts[start:]) for start in range(len(parts))}


def _defines_any(module: Path, names: Set[str]) -> bool:
    text = module.read_text("utf-8", "replace") if module.is_file() else ""
    defined = re.findall(r"(?m)(?:^\s*def +|^\s*class +|^(?=\w+ *=))(\w+)", text)
    return not {name.partition(".")[0] for name in names}.isdisjoint(defined)


def _is_named(module: str, words: Set[str]) -> bool:
    path = PurePosixPath(module)
    return any(part in words for part in (path.stem, *path.parent.parts) if part != "__init__")


def _split_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
