"""Builds a Python environment with uv, once for each list of requirements."""

import hashlib
import os
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from steadygate.system.errors import GateError
from steadygate.system.installer import run_uv

SEAL = "contents.sha256"


def build_environment(
    python: str,
    packages: Sequence[str],
    files: Sequence[Path],
    fixed: Sequence[str],
    say: Callable[[str], None],
    failure: str,
) -> str:
    """Return the interpreter of an environment. The `fixed` pins override all others."""
    interpreter = os.path.realpath(python) if python == sys.executable else python
    listed = [read_requirements(path, set()) for path in files]
    recipe = repr((interpreter, platform.machine(), packages, listed, fixed))
    home = _cache_folder() / hashlib.sha256(recipe.encode()).hexdigest()[:20]
    if _is_intact(home):
        return str(python_in(home))
    say("Building that environment; later runs reuse it.")
    home.parent.mkdir(parents=True, exist_ok=True)
    # Built aside and renamed, so that no run ever sees half an environment.
    with tempfile.TemporaryDirectory(dir=home.parent, prefix="building-") as scratch:
        draft, overrides = Path(scratch, "environment"), Path(scratch, "overrides.txt")
        overrides.write_text("\n".join(fixed))
        run_uv(["venv", "--relocatable", "--python", python, str(draft)], scratch, failure)
        arguments = [*packages, *(f"--requirements={path}" for path in files)]
        arguments += [f"--overrides={overrides.as_uri()}"] * bool(fixed)
        # The user's own list may name local paths; ours must not pick up a checkout's uv settings.
        folder = scratch if "--only-binary=:all:" in packages else str(Path.cwd())
        run_uv(["pip", "install", "--python", str(draft), *arguments], folder, failure)
        (draft / SEAL).write_text(_list_contents(draft))
        if not _is_intact(home):
            shutil.rmtree(home, ignore_errors=True)
        try:
            draft.rename(home)
        except OSError:
            if not _is_intact(home):  # Otherwise a parallel run was first.
                raise
    return str(python_in(home))


def has_python(version: str) -> bool:
    try:
        run_uv(["python", "find", "--no-project", version], tempfile.gettempdir(), "")
    except GateError:
        return False
    return True


def _is_intact(environment: Path) -> bool:
    """Whether the environment still has its interpreter, and every file at its original size."""
    seal = environment / SEAL
    return (
        python_in(environment).exists()
        and seal.exists()
        and seal.read_text() == _list_contents(environment)
    )


def _list_contents(environment: Path) -> str:
    sizes = []
    for folder, folders, names in os.walk(environment):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        sizes += [
            (name, os.lstat(f"{folder}/{name}").st_size) for name in sorted(names) if name != SEAL
        ]
    return hashlib.sha256(repr(sizes).encode()).hexdigest()


def read_requirements(path: Path, seen: set[Path]) -> str:
    """Return a requirements file with those that it includes, so that any change is noticed."""
    seen.add(path)
    text = path.read_text("utf-8-sig", "replace").replace("\0", "")
    names = re.findall(r"(?m)^\s*(?:-[rc]|--requirement|--constraint)[ =]*(\S+)", text)
    parts = [(path.parent / name).resolve() for name in names]
    included = (
        read_requirements(part, seen) for part in parts if part.is_file() and part not in seen
    )
    return "\n".join([text, *included])


def _cache_folder() -> Path:
    if chosen := os.environ.get("STEADYGATE_CACHE_DIR"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "steadygate")


def python_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
