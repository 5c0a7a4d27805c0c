"""Turns what was given for the options into a checked `Options`."""

import contextlib
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from steadygate.core.options import (
    OPTIONS,
    PROPORTION_METHODS,
    Option,
    Options,
    Scheme,
    flag_for,
    is_none,
)
from steadygate.system.downloads import hide_signature, is_remote
from steadygate.system.errors import GateError, suggest

_REQUIRED = {
    "candidate": "Name the model to judge, such as --candidate new.joblib.",
    "baseline": "Name the model in production, or say --baseline none for a first release.",
    "data": "Name the validation table, such as --data val.csv.",
    "target": "Name the label column, or say --target none to measure consistency alone.",
}


def settle_options(from_policy: Mapping[str, Any], given: Mapping[str, Any]) -> Options:
    """Check and convert the options. Those `given` directly win over the policy's."""
    chosen = {
        name: convert_option(name, value)
        for layer in (from_policy, given)
        for name, value in layer.items()
        if value is not None or name not in OPTIONS
    }
    missing = [
        f"{flag_for(name)} is missing. {fix}"
        for name, fix in _REQUIRED.items()
        if name not in chosen
    ]
    if missing:
        raise GateError("\n".join(missing))
    options = Options(**chosen)
    _refuse_contradictions(options)
    return options


def _refuse_contradictions(options: Options) -> None:
    if is_none(options.baseline) and is_none(options.target):
        raise GateError(
            "With --baseline none and --target none there is nothing to check. Give a baseline, "
            "a label column or both."
        )
    for name in ("baseline_recipe", "baseline_code", "baseline_data"):
        if is_none(options.baseline) and getattr(options, name) is not None:
            raise GateError(f"{flag_for(name)} does not apply with --baseline none. Remove it.")
    if options.mlflow_experiment and options.mlflow_run:
        raise GateError("--mlflow-experiment and --mlflow-run contradict each other. Give one.")
    if len(set(options.interval) & set(PROPORTION_METHODS)) > 1:
        raise GateError(f"--interval: choose one of {', '.join(PROPORTION_METHODS)}.")
    timed = options.scheme in {Scheme.EXPANDING, Scheme.ROLLING}
    if not options.time and (timed or options.gap):
        what = f"--scheme {options.scheme}" if timed else "--gap"
        raise GateError(f"{what} needs the column that orders the rows. Name it with --time.")
    if options.time and options.scheme and not timed:
        raise GateError(
            f"--scheme {options.scheme} would train on the future of --time. Use expanding or "
            "rolling."
        )


def salvage_options(from_policy: Mapping[str, Any], given: Mapping[str, Any]) -> Options:
    """Return only the valid options, so that a failed run still knows where to report."""
    chosen: dict[str, Any] = {}
    for name, value in (*from_policy.items(), *given.items()):
        with contextlib.suppress(GateError):
            chosen |= {} if value is None else {name: convert_option(name, value)}
    return Options(**chosen)


def name_gate(options: Options) -> str:
    """Return a name that differs between a repository's gates, and not between commits."""
    if options.name:
        return options.name
    root = Path(os.environ.get("GITHUB_WORKSPACE") or os.environ.get("CI_PROJECT_DIR") or ".")
    here, root = Path.cwd(), root.resolve()
    folder = (
        here.relative_to(root).as_posix() if here != root and here.is_relative_to(root) else None
    )
    parts = {"": options.candidate, "on ": options.data, "for ": options.target, "in ": folder}
    name = " ".join(word + part for word, part in parts.items() if isinstance(part, str))
    # A commit's hash or a build's number in a file name would start a new comment each time.
    return re.sub(r"(?<![0-9A-Za-z])(?=[a-f]*\d)[0-9a-f]{7,}(?![0-9A-Za-z])", "*", name)


def convert_option(name: str, value: Any) -> Any:
    if name not in OPTIONS:
        raise GateError(f"There is no option {name!r}.{suggest(name, OPTIONS)}")
    option = OPTIONS[name]
    if not option.many:
        return _convert_one(name, option, value)
    items = list(value) if isinstance(value, list | tuple) else [value]
    # In a list of several, a comma belongs to its item, unless no choice has one.
    if option.commas and (len(items) == 1 or isinstance(option.type, click.Choice)):
        items = [
            part
            for item in items
            for part in (map(str.strip, item.split(",")) if isinstance(item, str) else [item])
        ]
    return tuple(dict.fromkeys(_convert_one(name, option, item) for item in items))


def _convert_one(name: str, option: Option, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if option.objects and not isinstance(value, str):
        return value
    # An unset CI variable arrives as empty text, and must not quietly switch a check off.
    if isinstance(value, str) and not value.strip():
        fix = _REQUIRED.get(name, "Give it a value, or leave it out.")
        raise GateError(f"{flag_for(name)} is empty. {fix}")
    if isinstance(value, str) and is_remote(value):
        return hide_signature(value)
    try:
        converted = option.type.convert(value, None, None)
    except (click.BadParameter, TypeError, AttributeError) as error:
        raise GateError(f"{flag_for(name)}: {error}") from error
    if isinstance(converted, float) and not math.isfinite(converted):
        raise GateError(f"{flag_for(name)}: {value} is not a finite number.")
    return converted
