"""`steadygate ci`: the entry point of the actions and the GitLab template."""

import os
from typing import Any

import click

from steadygate.cli.check import check
from steadygate.cli.stored import publish
from steadygate.core.options import OPTIONS


@click.command("ci", hidden=True)
def ci_command() -> int:
    """Run `check` or `publish` with the options in INPUT_* variables."""
    # A platform passes every input, and one that was not set is empty.
    inputs = {
        name.removeprefix("INPUT_").lower().replace("-", "_"): value.strip()
        for name, value in os.environ.items()
        if name.startswith("INPUT_") and value.strip()
    }
    if "publish" in inputs:
        return publish(inputs["publish"], None)
    given = {name: _split(name, text) for name, text in inputs.items() if name in OPTIONS}
    return check(inputs.get("policy"), given)


def _split(name: str, text: str) -> Any:
    """Split a repeatable input: one value per line, or comma-separated for column names."""
    if not OPTIONS[name].many:
        return text
    separator = "," if OPTIONS[name].metavar == "COLUMN" and "\n" not in text else "\n"
    return [item.strip() for item in text.split(separator) if item.strip()]
