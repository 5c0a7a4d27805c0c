"""Reads an MLflow model folder's description, without MLflow and without running the model."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from steadygate.sources.artifacts import PACKAGES, VERSION, Artifact, inspect_file
from steadygate.system.errors import GateError
from steadygate.system.files import require_file

# Flavour: the key that names its model file.
FLAVOURS = {
    "sklearn": "pickled_model",
    "xgboost": "data",
    "lightgbm": "data",
    "catboost": "data",
    "onnx": "data",
    "statsmodels": "data",
}
# These affect predictions, so a version mismatch requires a separate environment.
DECISIVE = frozenset(PACKAGES.values()) - {"cloudpickle", "pyarrow"}
# These are pinned only if a separate environment is being built anyway.
SUPPORTING = frozenset({"numpy", "scipy", "pandas", "cloudpickle", "pyarrow"})
# A signature's types, as the worker names them.
_TYPES = {
    "string": "text",
    "datetime": "date",
    "boolean": "bool",
    "integer": "int32",
    "long": "int64",
    "float": "float32",
    "double": "float64",
}


def inspect_folder(folder: Path, label: str) -> Artifact:
    try:
        description = yaml.safe_load((folder / "MLmodel").read_bytes())
        artifact, details = _find_model(folder, description["flavors"], label)
        inputs = json.loads((description.get("signature") or {}).get("inputs") or "[]")
        named = [entry for entry in inputs if entry.get("type") != "tensor" and "name" in entry]
        signature = {entry["name"]: _TYPES.get(entry["type"], "object") for entry in named}
        optional = frozenset(entry["name"] for entry in named if entry.get("required") is False)
        python = description["flavors"].get("python_function", {}).get("python_version")
    except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise GateError(
            f"{label} is a folder without a readable MLmodel file. Name the model file itself, or "
            "the folder that MLflow saved.",
            detail=str(error),
        ) from error
    pins = _read_pins(folder / "requirements.txt")
    used = artifact.packages | (pins.keys() & DECISIVE if artifact.format == "pyfunc" else set())
    versions = {name: pin for name, pin in pins.items() if name in used | SUPPORTING}
    folders = (str((folder / details["code"]).resolve()),) if details.get("code") else ()
    return replace(
        artifact,
        packages=used,
        versions=versions | artifact.versions,
        folders=folders,
        signature=signature,
        optional=optional,
        python=python if re.fullmatch(VERSION.decode(), str(python)) else None,
    )


def _find_model(
    folder: Path, flavours: dict[str, Any], label: str
) -> tuple[Artifact, dict[str, Any]]:
    """Prefer the library's own file, since MLflow's generic wrapper gives labels but no scores."""
    for flavour, key in FLAVOURS.items():
        if flavour in flavours:
            path = require_file(str(folder / flavours[flavour][key]), label)
            return inspect_file(path, label), flavours[flavour]
    generic = Artifact("pyfunc", str(folder.resolve()), frozenset({"mlflow"}))
    return generic, flavours["python_function"]


def _read_pins(path: Path) -> dict[str, str]:
    """Return the plain `name==version` lines. Options, addresses and ranges are never followed."""
    from steadygate.sources.requirements import parse_requirements

    text = path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    return {
        name: pin.version
        for name, requirement in parse_requirements(text).items()
        for pin in requirement.specifier
        if pin.operator == "==" and "*" not in pin.version and not requirement.marker
    }
