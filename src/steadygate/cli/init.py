"""`steadygate init`: writes a first policy and a workflow."""

from typing import Any

import click

from steadygate.cli.console import say
from steadygate.cli.parameters import build_parameters, given_options
from steadygate.core.resolve_options import convert_option
from steadygate.page.escape import for_log
from steadygate.system.atomic_writes import write_files
from steadygate.system.errors import GateError, list_some

# What a first run may need, beside the model and the table.
INIT_OPTIONS = (
    "task",
    "positive",
    "threshold",
    "label_map",
    "class_order",
    "output",
    "id",
    "candidate_features",
    "imports",
    "trust",
)


@click.command("init", params=build_parameters(INIT_OPTIONS)[1:])
@click.option(
    "--candidate", "--model", required=True, metavar="SOURCE", help="The model that will be gated."
)
@click.option("--data", required=True, metavar="FILE", help="The validation table.")
@click.option("--target", metavar="COLUMN", help="The label column. Default: found from the model.")
@click.option("--baseline", metavar="SOURCE", help="Default: the same file on the main branch.")
@click.option(
    "--platform",
    type=click.Choice(["github", "gitlab", "none"]),
    help="Default: GitLab if the repository uses it, else GitHub.",
)
@click.option("--force", is_flag=True, help="Replace files that exist.")
def init_command(platform: str | None, force: bool, **options: Any) -> int:
    """Look at a model and a table, and write steadygate.yml and a CI workflow."""
    from steadygate.cli.scaffold import draft_setup

    given = {name: convert_option(name, value) for name, value in given_options(options).items()}
    setup = draft_setup(given, platform, say)
    if not force and (taken := [path for path in setup.files if path.exists()]):
        raise GateError(
            f"Nothing was written, so as not to replace {list_some(taken)}. To replace it, say "
            "--force."
        )
    write_files({path: text.encode() for path, text in setup.files.items()})
    for line in (
        f"Wrote {' and '.join(map(str, setup.files))}. Next:",
        *(f"  - {step}" for step in setup.steps),
    ):
        click.echo(for_log(line))
    return 0
