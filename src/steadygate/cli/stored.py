"""The commands that work from a stored report, and load no model."""

from pathlib import Path

import click


@click.command("publish")
@click.argument("report")
@click.option(
    "--number", type=click.IntRange(1), help="The pull or merge request. Default: the job's own."
)
def publish_command(report: str, number: int | None) -> int:
    """Comment on the pull or merge request from a report.json.

    Use it in a later job that holds the token. The exit code is 0 whatever the verdict.
    """
    return publish(report, number)


def publish(name: str, number: int | None) -> int:
    from steadygate.archive import load_report
    from steadygate.cli.announce import announce

    announce(load_report(name), Path(name), comment=True, number=number)
    return 0
