"""Controls which copy of the user's code a worker imports, and tracks the files that it reads."""

from __future__ import annotations

import contextlib
import json
import os
import re
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import source_from_cache, spec_from_file_location
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

_PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg")
_CACHES = {".git", ".cache", ".local", ".pyenv"}
_INSTALLED = {"site-packages", "dist-packages"}


class Project:
    """The user's repository at `root`, with `start` as the working directory.

    With a `copy` of it, imports go to the copy, and to the working tree only for what it lacks.
    """

    def __init__(self, root: str, start: str, copy: str | None) -> None:
        self._settings = root, start, copy
        self._root, self._start = Path(root), Path(start)
        self._copy = Path(copy) if copy else None
        self._homes = list(self._find_homes())
        self._opened: dict[str, bool] | None = None
        self._in_place: list[Path] = []
        sys.path.insert(0, start)
        if self._copy:
            # Redirect mainly through sys.path, since the model's subprocesses inherit it.
            folders = [*(Path(entry).resolve() for entry in sys.path), *self._homes]
            sys.path[:0] = [str(new) for old in folders if (new := self.locate(old)) != old]
            sys.meta_path.insert(0, self)
        sys.path += [str(self.locate(self._start / "src")), str(self._start / "src")]

    def __reduce__(self) -> tuple[Any, ...]:
        return enter_project, self._settings

    def locate(self, path: Path) -> Path:
        """Return the copy's version of a path in the working tree, if it has one."""
        if self._copy is None or path.is_relative_to(self._copy) or not self._holds(path):
            return path
        copied = self._copy / path.relative_to(self._root)
        return copied if copied.exists() else path

    def find_file(self, name: str) -> Path:
        """Resolve a path relative to the working directory, preferring the copy's version."""
        return self.locate((self._start / name).resolve())

    def leave_in_place(self, folder: str) -> None:
        """Mark a folder as part of a model, so that it is not treated as project code."""
        self._in_place.append(Path(folder))

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> ModuleSpec | None:
        """Import hook that redirects an editable install's modules to the copy."""
        others = (finder for finder in sys.meta_path if finder is not self)
        specs = (one.find_spec(name, path, target) for one in others if hasattr(one, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None:
            return PathFinder.find_spec(name, self._list_fallbacks(name, path or ()))
        if not (spec.has_location and spec.origin):
            return spec
        copied = self.locate(Path(spec.origin))
        return spec if copied == Path(spec.origin) else spec_from_file_location(name, copied)

    @contextlib.contextmanager
    def watching(self, opened: dict[str, bool]) -> Iterator[None]:
        """Record each file that Python opens, and whether it was only ever read."""
        _listen(self)
        self._opened = opened
        try:
            yield
        finally:
            self._opened = None

    def list_used(self, opened: dict[str, bool]) -> list[str]:
        """Return the project's modules and files among those that were read."""
        # Most are library files. Filter those out as strings, because pathlib is slow.
        ours = "|".join(re.escape(path.name) for home in self._homes for path in home.iterdir())
        library = re.compile(rf"[/\\](site|dist)-packages[/\\](?!({ours})([/\\]|$))")
        stdlib = str(_list_own_folders()[0])
        paths = {
            _source_of(name)
            for name, only_read in opened.items()
            if only_read
            and not library.search(name)
            and ("-packages" in name or not name.startswith(stdlib))
        }
        return sorted(str(path) for path in paths if self._is_ours(path) and path.is_file())

    def list_modules(self) -> list[Any]:
        """Return the project's modules that have been imported."""
        files = (
            (one, getattr(one, "__dict__", {}).get("__file__"))
            for one in list(sys.modules.values())
        )
        return [module for module, file in files if file and self._is_ours(Path(file))]

    def on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and self._opened is not None and not isinstance(arguments[0], int):
            name = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100 - links stay links.
            writes = arguments[2] & (os.O_WRONLY | os.O_RDWR)
            self._opened[name] = self._opened.get(name, True) and not writes

    def _holds(self, path: Path, top: Path | None = None) -> bool:
        """Whether a path is in the project, and not in an environment or cache kept inside it."""
        top = top or self._root
        others = [*_list_own_folders(), *self._in_place]
        if (
            not path.is_relative_to(top)
            or top == top.parent
            or any(map(path.is_relative_to, others))
        ):
            return False
        folders = path.relative_to(top).parts[:-1]
        return not _INSTALLED & set(path.parts) and not any(
            name in _CACHES or name.endswith("-info") for name in folders
        )

    def _is_ours(self, path: Path) -> bool:
        if self._holds(path) or (self._copy and self._holds(path, self._copy)):
            return True
        # A project that was installed from its checkout runs from site-packages.
        packages = [after for at, after in zip(path.parts, path.parts[1:]) if at in _INSTALLED]
        return bool(packages) and any((home / packages[-1]).exists() for home in self._homes)

    def _find_homes(self) -> Iterator[Path]:
        """Yield the project's folders that packages are installed from (PEP 610)."""
        if any((self._start / name).is_file() for name in _PACKAGING):
            yield self._start / "src" if (self._start / "src").is_dir() else self._start
        for entry in sys.path:
            for record in Path(entry).glob("*.dist-info/direct_url.json"):
                source = Path(unquote(urlsplit(json.loads(record.read_bytes())["url"]).path))
                inside = (
                    one for one in (source, *source.parents) if one.is_relative_to(self._root)
                )
                packaged = (
                    one for one in inside if any((one / name).is_file() for name in _PACKAGING)
                )
                if project := next(packaged, None):
                    yield from _find_sources(project, record.with_name("RECORD").read_text("utf-8"))

    def _list_fallbacks(self, name: str, path: Sequence[str]) -> list[str]:
        """Return the folders to search for a submodule that is missing from the copy."""
        assert self._copy is not None
        copied = [Path(folder) for folder in path if Path(folder).is_relative_to(self._copy)]
        working = [self._root / folder.relative_to(self._copy) for folder in copied]
        installed = [Path(entry, *name.split(".")[:-1]) for entry in sys.path if copied]
        return [str(folder) for folder in working + installed]


@cache
def enter_project(root: str, start: str, copy: str | None) -> Project:
    """Set up this process's imports, once."""
    return Project(root, start, copy)


@cache
def _listen(project: Project) -> None:
    sys.addaudithook(project.on_event)


def _find_sources(project: Path, installed: str) -> set[Path]:
    """Return the project's folders that hold the installed files, going by the first few."""
    modules = re.findall(r"(?m)^\w[^,]*\.py(?=,)", installed)[:20]
    folders = [project, *(one for one in project.iterdir() if one.is_dir() and one.name != "build")]
    return {folder for folder in folders if any((folder / name).is_file() for name in modules)}


def _source_of(name: str) -> Path:
    with contextlib.suppress(ValueError):
        return Path(source_from_cache(name) if name.endswith(".pyc") else name)
    return Path(name)


@cache
def _list_own_folders() -> list[Path]:
    return [Path(sysconfig.get_path("stdlib")), Path(__file__).parent]
