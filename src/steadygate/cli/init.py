"""`steadygate init`: writes a first policy and a workflow."""

from pathlib import Path

import click

from steadygate.cli.console import say
from steadygate.errors import GateError, list_some
from steadygate.render.escape import for_log
from steadygate.writing import write_files


@click.command("init")
@click.option(
    "--candidate", "--model", required=True, metavar="SOURCE", help="The model that will be gated."
)
@click.option("--data", required=True, metavar="FILE", help="The validation table.")
@click.option("--target", metavar="COLUMN", help="The label column. Default: found from the model.")
@click.option("--baseline", metavar="SOURCE", help="Default: the same file on the main branch.")
@click.option("--task", metavar="TASK", help="As for `check`.")
@click.option("--positive", metavar="CLASS", help="As for `check`.")
@click.option(
    "--platform",
    type=click.Choice(["github", "gitlab", "none"]),
    help="Default: GitLab if the repository uses it, else GitHub.",
)
@click.option("--force", is_flag=True, help="Replace files that exist.")
def init_command(platform: str | None, force: bool, **options: str | None) -> int:
    """Look at a model and a table, and write steadygate.yml and a CI workflow."""
    from steadygate.scaffold import draft_setup

    setup = draft_setup(
        {name: value for name, value in options.items() if value is not None}, platform, say
    )
    if not force and (taken := [name for name in setup.files if Path(name).exists()]):
        raise GateError(
            f"Nothing was written, so as not to replace {list_some(taken)}. To replace it, say "
            "--force."
        )
    write_files({Path(name): text.encode() for name, text in setup.files.items()})
    for line in (
        f"Wrote {' and '.join(setup.files)}. Next:",
        *(f"  - {step}" for step in setup.steps),
    ):
        click.echo(for_log(line))
    return 0
