"""Reads a stored `report.json` back, trusting nothing in it."""

import json
import math
from collections.abc import Mapping
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from steadygate.core.report import SCHEMA_VERSION, Report
from steadygate.system.errors import GateError
from steadygate.system.files import require_file, to_utf8

_hints = cache(get_type_hints)


def load_report(name: str) -> Report:
    path = require_file(name, "The report")
    path = require_file(str(path / "report.json"), "The report") if path.is_dir() else path
    try:
        document = json.loads(to_utf8(name, path.read_bytes()))
        if (version := document["schema_version"]) != SCHEMA_VERSION:
            raise GateError(
                f"{name} has schema version {version!r}. Upgrade Steadygate to read it."
            )
        report: Report = rebuild(Report, document)
        if not (report.error or report.rules):
            raise ValueError("it has neither rules nor an error")
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise GateError(
            f"{name} is not a complete Steadygate report. Name the report.json of a run.",
            detail=f"{type(error).__name__}: {error}",
        ) from error
    return report


def rebuild(kind: Any, value: Any) -> Any:
    """Return JSON data as the given type. Keys of later releases are passed over."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        plain = type(value) in arguments and not isinstance(value, float)
        return (
            value
            if plain
            else rebuild(next(part for part in arguments if part is not NoneType), value)
        )
    if origin is tuple:
        return tuple(rebuild(arguments[0], item) for item in value)
    if origin is Mapping:
        if arguments[1] is float and math.isfinite(sum(value.values())):
            return value  # A history holds millions of these.
        return {key: rebuild(arguments[1], item) for key, item in value.items()}
    if is_dataclass(kind) and isinstance(kind, type):
        hints = _hints(kind)
        return kind(
            **{key: rebuild(hints[key], item) for key, item in value.items() if key in hints}
        )
    if issubclass(kind, Enum):
        return kind(value)
    if (
        type(value) is kind
        if kind is not float
        else isinstance(value, int | float) and math.isfinite(value)
    ):
        return value
    raise TypeError(f"{value!r:.40} is not a {kind.__name__}")
