"""Finds or builds the Python environment that a model must run in."""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path

from steadygate.errors import GateError
from steadygate.files import require_file
from steadygate.sources.artifacts import Artifact
from steadygate.sources.mlflow_folder import SUPPORTING
from steadygate.sources.variables import installer_variables

BUILD_SECONDS = 1800
WORKER_NEEDS = ("numpy", "pandas", "joblib>=1.3")
# Old scikit-learn releases set no upper bounds. For those before each version: the newest Python
# that all have wheels for, and bounds that keep out the later releases that break them.
ERAS = (
    ((1, 1), (3, 9), ("numpy<1.24", "scipy<1.11", "pandas<2")),
    ((1, 2), (3, 10), ("numpy<2", "scipy<1.11", "pandas<2.2")),
    ((1, 4), (3, 11), ("numpy<2", "scipy<1.14", "pandas<2.3")),
    ((1, 6), (3, 12), ("numpy<2.3", "scipy<1.15", "pandas<3")),
    ((1, 8), (3, 13), ("numpy<2.4", "scipy<1.17", "pandas<3")),
)

Say = Callable[[str], None]


def choose_python(artifact: Artifact, role: str, label: str, *, install: bool, say: Say) -> str:
    """Return an interpreter that has the library versions which the artifact was saved with."""
    differing = {
        name: version
        for name, version in artifact.versions.items()
        if name not in SUPPORTING and _differs(artifact, name, version)
    }
    if not differing:
        return sys.executable
    needed = " ".join(f"{name}=={version}" for name, version in differing.items())
    if not install:
        raise GateError(
            f"{label} needs {needed}, and installing is switched off. Name an interpreter that has "
            f"it with --{role}-python, or allow --install."
        )
    say(f"The {role} was saved under {needed}, so it runs in an environment of its own.")
    python, bounds = _era_of(artifact.versions.get("scikit-learn"))
    bounds = tuple(bound for bound in bounds if bound.split("<")[0] not in artifact.versions)
    names = sorted(artifact.packages | artifact.versions.keys())
    pins = [_pin(name, artifact.versions.get(name)) for name in names]
    arguments = ["--only-binary", ":all:", *pins, *bounds, *WORKER_NEEDS]
    fix = (
        f"Name an interpreter that has it with --{role}-python, or list it in "
        f"--{role}-requirements."
    )
    return _build(
        python, arguments, "", say, f"{label} needs {needed}, which cannot be installed. {fix}"
    )


def python_with(
    requirements: str, artifact: Artifact, role: str, *, install: bool, say: Say
) -> str:
    """Return an interpreter that has the user's own list of requirements."""
    option = f"--{role}-requirements"
    if not install:
        raise GateError(f"{option} needs installing, which is switched off. Use --{role}-python.")
    path = require_file(requirements, option).resolve()
    content = _read_with_includes(path, set())
    say(f"The {role} runs in an environment built from {requirements}.")
    listed = {name.lower().replace("_", "-") for name in re.findall(r"(?m)^\s*([\w.-]+)", content)}
    listed |= {name.removesuffix("-cpu") for name in listed}
    python, bounds = _era_of(artifact.versions.get("scikit-learn"))
    # What the list leaves out is filled in as it would be without one.
    pins = [_pin(name, artifact.versions.get(name)) for name in sorted(artifact.packages - listed)]
    if not listed & {"numpy", "scipy", "pandas"}:
        pins += bounds
    failure = (
        f"The requirements in {requirements} cannot be installed. Fix them, or use --{role}-python."
    )
    return _build(python, ["-r", str(path), *pins, *WORKER_NEEDS], content, say, failure)


def find_python(name: str, role: str) -> str:
    """Return the interpreter at a path, on the PATH, or inside a virtual environment's folder."""
    path = Path(name).expanduser()
    found = shutil.which(str(_python_in(path) if path.is_dir() else path))
    if found is None:
        raise GateError(f"--{role}-python: {name} is not a program. Name a Python interpreter.")
    return os.path.abspath(found)  # noqa: PTH100 - resolving the link would leave its environment.


def release_of(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def _installed(name: str) -> str | None:
    for package in (name, f"{name}-cpu"):
        try:
            return metadata.version(package)
        except metadata.PackageNotFoundError:
            continue
    return None


def _differs(artifact: Artifact, name: str, version: str) -> bool:
    installed = _installed(name)
    if installed is None:
        # A missing extra is reported by the worker, with its install command.
        return name == "scikit-learn"
    if artifact.format == name:
        # A library's own model format is made to be read by its later releases.
        return release_of(version) > release_of(installed)
    return version != installed


def _pin(name: str, version: str | None) -> str:
    if name == "xgboost" and sys.platform == "linux" and release_of(version or "3") >= (2, 1, 1):
        name = "xgboost-cpu"  # The same library without 200 MB of GPU code.
    return f"{name}=={version}" if version else name


def _era_of(sklearn: str | None) -> tuple[str, tuple[str, ...]]:
    for before, newest, bounds in ERAS if sklearn else ():
        if release_of(sklearn or "") < before:
            fits = sys.version_info[:2] <= newest
            return (sys.executable if fits else ".".join(map(str, newest))), bounds
    return sys.executable, ()


def _read_with_includes(path: Path, seen: set[Path]) -> str:
    """Return a requirements file with those that it includes, so that any change is noticed."""
    seen.add(path)
    text = path.read_text("utf-8-sig", "replace").replace("\0", "")
    names = re.findall(r"(?m)^\s*(?:-[rc]|--requirement|--constraint)[ =]*(\S+)", text)
    parts = [(path.parent / name).resolve() for name in names]
    included = (
        _read_with_includes(part, seen) for part in parts if part.is_file() and part not in seen
    )
    return "\n".join([text, *included])


def _build(python: str, arguments: list[str], content: str, say: Say, failure: str) -> str:
    interpreter = os.path.realpath(python) if python == sys.executable else python
    recipe = repr((interpreter, platform.machine(), arguments, content))
    home = _cache_folder() / hashlib.sha256(recipe.encode()).hexdigest()[:20]
    if _python_in(home).exists():
        return str(_python_in(home))
    say("Building that environment; later runs reuse it.")
    home.parent.mkdir(parents=True, exist_ok=True)
    # Built aside and renamed, so that no run ever sees half an environment.
    with tempfile.TemporaryDirectory(dir=home.parent, prefix="building-") as scratch:
        draft = Path(scratch, "environment")
        _run_uv(["venv", "--relocatable", "--python", python, str(draft)], scratch, failure)
        # The user's own list may name local paths; ours must not pick up a checkout's uv settings.
        folder = str(Path.cwd()) if content else scratch
        _run_uv(["pip", "install", "--python", str(draft), *arguments], folder, failure)
        if not _python_in(home).exists():
            shutil.rmtree(home, ignore_errors=True)  # Its interpreter may have been removed.
        try:
            draft.rename(home)
        except OSError:
            if not _python_in(home).exists():  # Otherwise a parallel run was first.
                raise
    return str(_python_in(home))


def _run_uv(arguments: Iterable[str], folder: str, failure: str) -> None:
    from uv import find_uv_bin

    try:
        subprocess.run(
            [find_uv_bin(), "--quiet", "--color", "never", *arguments],
            cwd=folder,
            env=installer_variables(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=BUILD_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace")
        detail = re.sub(r"://[^/\s@]+@", "://***@", said.strip()[-1500:])
        raise GateError(failure, detail=detail or None) from error


def _cache_folder() -> Path:
    if chosen := os.environ.get("STEADYGATE_CACHE_DIR"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "steadygate")


def _python_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
