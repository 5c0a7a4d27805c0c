"""Chooses the Python environment that a model must run in."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path

from packaging.version import Version

from steadygate.core.options import LoadingOptions
from steadygate.sources.artifacts import Artifact
from steadygate.sources.isolation.builds import (
    build_environment,
    has_python,
    python_in,
    read_requirements,
)
from steadygate.sources.isolation.channels import Interpreter
from steadygate.sources.mlflow_folder import SUPPORTING
from steadygate.system.errors import GateError
from steadygate.system.files import require_file
from steadygate.system.variables import worker_variables

WORKER_NEEDS = ("numpy", "pandas", "joblib>=1.3", "threadpoolctl")
# Old scikit-learn releases set no upper bounds. For those before each version: the newest Python
# that all have wheels for, and bounds that keep out the later releases that break them.
ERAS = (
    ((1, 1), (3, 9), ("numpy<1.24", "scipy<1.11", "pandas<2")),
    ((1, 2), (3, 10), ("numpy<2", "scipy<1.11", "pandas<2.2")),
    ((1, 4), (3, 11), ("numpy<2", "scipy<1.14", "pandas<2.3")),
    ((1, 6), (3, 12), ("numpy<2.3", "scipy<1.15", "pandas<3")),
    ((1, 8), (3, 13), ("numpy<2.4", "scipy<1.17", "pandas<3")),
)

# XGBoost's wrappers break under a much later scikit-learn. For those before each version of
# XGBoost: a scikit-learn of their time.
SKLEARN_FOR_XGBOOST = (((2, 0), "1.3"), ((3, 0), "1.5"))

Say = Callable[[str], None]
Installed = Callable[[str], str | None]
_LIST_PACKAGES = (
    "import sys; del sys.path[0]; import json, importlib.metadata as m; "
    "print(json.dumps([{str(d.metadata['Name']).lower().replace('_', '-'): d.version "
    "for d in reversed(list(m.distributions()))}, sys.version_info[:2]]))"
)


def pick_python(
    artifact: Artifact, role: str, label: str, options: LoadingOptions, say: Say
) -> Interpreter:
    """Return an interpreter that has the library versions which the artifact was saved with."""
    python, own_list = (getattr(options, f"{role}_{key}") for key in ("python", "requirements"))
    if python and own_list:
        raise GateError(
            f"--{role}-python and --{role}-requirements contradict each other. Give one."
        )
    if python:
        return Interpreter(_find_python(python, f"--{role}-python"))
    extras = [own_list] if own_list else list(options.requirements)
    if not extras and (preferred := options.python or os.environ.get("STEADYGATE_PYTHON")):
        python = _find_python(preferred, "--python")
        own, same_python = _list_packages(python)

        def installed(name: str) -> str | None:
            return own.get(name) or (_installed_here(name) if same_python else None)

        needs = ("numpy", "pandas", *artifact.packages)
        if all(_version(name, installed) for name in needs) and not _differences(
            artifact, installed
        ):
            return Interpreter(python, sysconfig.get_path("purelib") if same_python else "")
    other_python = _other_python(artifact)
    needed = " ".join(_differences(artifact, _installed_here))
    if other_python and artifact.holds_code:  # Pickled functions are bytecode of one version.
        needed = f"Python {other_python} {needed}".strip()
    if not (extras or needed):
        return Interpreter(sys.executable)
    wanted = " and ".join(filter(None, [needed, *extras]))
    if not options.install:
        raise GateError(
            f"{label} needs {wanted}, and installing is switched off. Name an interpreter that has "
            f"it with --{role}-python, or allow --install."
        )
    why = f"needs {', '.join(extras)}" if extras else f"was saved under {needed}"
    say(f"The {role} {why}, so it runs in an environment of its own.")
    fix = (
        f"Name an interpreter that has it with --{role}-python, or list what it needs in "
        f"--{role}-requirements."
    )
    failure = f"{label} needs {wanted}, which cannot be installed. {fix}"
    return Interpreter(_build(artifact, extras, bool(own_list), say, failure))


def _build(artifact: Artifact, extras: Sequence[str], own: bool, say: Say, failure: str) -> str:
    """Build an environment with the artifact's libraries and the user's extra requirements.

    A model's `own` requirements override the versions it was saved with. Shared ones do not, since
    the two models may have been saved under different versions.
    """
    # Most runs build nothing, and these imports would delay the worker's start.
    from packaging.requirements import Requirement

    from steadygate.sources.requirements import parse_requirements

    names = [extra for extra in extras if own or extra.endswith((".txt", ".in", ".lock"))]
    files = [require_file(name, "The requirements").resolve() for name in names]
    packages = [extra for extra in extras if extra not in names]
    if any(package.startswith("-") for package in packages):
        raise GateError("--requirements takes packages and files. Put installer options in a file.")
    text = "\n".join([*packages, *(read_requirements(path, set()) for path in files)])
    listed = set(parse_requirements(text))
    python, bounds = _era_of(artifact)
    if (saved := _other_python(artifact)) and (artifact.holds_code or has_python(saved)):
        python = saved
    stated = {Requirement(bound).name for bound in artifact.bounds}
    taken = artifact.versions.keys() | (listed if own else set())
    bounds = tuple(
        _for_platform(bound)
        for bound in (
            *artifact.bounds,
            *(one for one in bounds if Requirement(one).name not in stated),
        )
        if Requirement(bound).name not in taken
    )
    unlisted = sorted((artifact.packages | artifact.versions.keys()) - listed)
    packages += [*(_pin(name, artifact.versions.get(name)) for name in unlisted), *WORKER_NEEDS]
    if own or not extras:
        only_wheels = [] if extras else ["--only-binary=:all:"]
        return build_environment(
            python, [*only_wheels, *packages, *bounds], files, (), say, failure
        )
    fixed = [*(f"{name}=={version}" for name, version in artifact.versions.items()), *bounds]
    return build_environment(python, packages, files, fixed, say, failure)


def _find_python(name: str, option: str) -> str:
    """Return the interpreter at a path, on the PATH, or inside a virtual environment's folder."""
    path = Path(name).expanduser()
    found = shutil.which(str(python_in(path) if path.is_dir() and name != "python" else path))
    if found is None:
        raise GateError(f"{option}: {name} is not a program. Name a Python interpreter.")
    return os.path.abspath(found)  # noqa: PTH100 - resolving the link would leave its environment.


def _list_packages(python: str) -> tuple[dict[str, str], bool]:
    """Return an interpreter's packages, and whether it is this version of Python."""
    try:
        listing = subprocess.check_output(
            [python, "-c", _LIST_PACKAGES], env=worker_variables(()), timeout=60
        )
        versions, version = json.loads(listing)
    except (subprocess.SubprocessError, OSError, ValueError) as error:
        raise GateError(f"--python: {python} does not run as Python 3.9 or later.") from error
    return versions, tuple(version) == sys.version_info[:2]


def _installed_here(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _version(name: str, installed: Installed) -> str | None:
    return installed(name) or installed(f"{name}-cpu")


def _differences(artifact: Artifact, installed: Installed) -> list[str]:
    """Return the unmet version requirements that could change the model's predictions."""
    pins = []
    for name, saved in artifact.versions.items():
        found = _version(name, installed)
        # A missing extra is reported by the worker, with its install command.
        if name in SUPPORTING or found is None:
            continue
        # A library's own model format is made to be read by its later releases.
        if Version(saved) > Version(found) if artifact.format == name else saved != found:
            pins.append(f"{name}=={saved}")
    for text in artifact.bounds:
        from packaging.requirements import Requirement

        bound = Requirement(text)
        found = _version(bound.name, installed)
        if found and not bound.specifier.contains(found, prereleases=True):
            pins.append(str(bound))
    return pins


def _other_python(artifact: Artifact) -> str | None:
    """Return the minor version of Python that saved the artifact, if it is not this one."""
    saved = Version(artifact.python).release[:2] if artifact.python else sys.version_info[:2]
    return None if saved == sys.version_info[:2] else ".".join(map(str, saved))


def _pin(name: str, version: str | None) -> str:
    if version is None:
        return _for_platform(name)
    return (
        _for_platform(f"{name}=={version}")
        if Version(version) >= Version("2.1.1")
        else f"{name}=={version}"
    )


def _for_platform(requirement: str) -> str:
    """On Linux, ask for the same XGBoost without its 200 MB of GPU code."""
    return (
        re.sub(r"^xgboost\b", "xgboost-cpu", requirement)
        if sys.platform == "linux"
        else requirement
    )


def _era_of(artifact: Artifact) -> tuple[str, tuple[str, ...]]:
    """Return an interpreter and bounds that suit the artifact's scikit-learn."""
    sklearn, xgboost = (artifact.versions.get(name) for name in ("scikit-learn", "xgboost"))
    own: tuple[str, ...] = ()
    if not sklearn and xgboost and artifact.format != "xgboost":
        fitting = (
            then for before, then in SKLEARN_FOR_XGBOOST if Version(xgboost).release < before
        )
        sklearn = next(fitting, None)
        own = (
            (f"scikit-learn=={sklearn}.*",)
            if sklearn and "scikit-learn" in artifact.packages
            else ()
        )
    for before, newest, bounds in ERAS:
        if sklearn and Version(sklearn).release < before:
            fits = sys.version_info[:2] <= newest
            return (sys.executable if fits else ".".join(map(str, newest))), (*own, *bounds)
    return sys.executable, ()
