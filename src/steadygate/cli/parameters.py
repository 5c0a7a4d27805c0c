"""The table of options as click's parameters."""

from collections.abc import Iterable
from typing import Any

import click
from click.core import ParameterSource

from steadygate.core.options import OPTIONS, describe_option, flag_for

POLICY_HELP = (
    "A policy file, or default, strict, lenient or ranking. Default: ./steadygate.yml if present."
)


def build_parameters(names: Iterable[str]) -> list[click.Parameter]:
    """Return click parameters for the options. Values stay text, for the API to validate."""
    parameters: list[click.Parameter] = [
        click.Option(["--policy"], metavar="FILE|PRESET", help=POLICY_HELP)
    ]
    for name in names:
        option, flag, text = OPTIONS[name], flag_for(name), describe_option(name)
        if option.type == click.BOOL:
            parameters.append(click.Option([f"{flag}/--no-{flag[2:]}", name], help=text))
        else:
            metavar = option.metavar or "|".join(getattr(option.type, "choices", ()))
            parameters.append(
                click.Option([flag, name], metavar=metavar, multiple=option.many, help=text)
            )
    return parameters


def given_options(values: dict[str, Any]) -> dict[str, Any]:
    """Keep the options that were typed, so that the policy supplies the others."""
    source = click.get_current_context().get_parameter_source
    return {
        name: value for name, value in values.items() if source(name) != ParameterSource.DEFAULT
    }
