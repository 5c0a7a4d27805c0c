"""The commands that work from a stored report, and load no model."""

from pathlib import Path

import click

from steadygate.cli.console import show_paths
from steadygate.core.options import Options
from steadygate.core.resolve_options import convert_option
from steadygate.system.errors import GateError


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
    from steadygate.cli.announce import announce
    from steadygate.core.read_report import load_report

    announce(load_report(name), [Path(name)], Options(comment=True), number)
    return 0


@click.command("render")
@click.argument("report")
@click.option(
    "--format", "formats", multiple=True, metavar="A,B,...", help="As for `check`. Default: html."
)
@click.option("--out", metavar="FOLDER", help="Default: the report's own folder.")
def render_command(report: str, formats: tuple[str, ...], out: str | None) -> int:
    """Make any format again from a report.json."""
    from steadygate.core.read_report import load_report
    from steadygate.publish.folder import write_reports

    wanted, stored = convert_option("format", ",".join(formats) or "html"), load_report(report)
    folder = Path(out) if out else Path(report) if Path(report).is_dir() else Path(report).parent
    if not (paths := write_reports(folder, stored, wanted)):
        raise GateError(
            "The report has nothing for that format: splits needs refits, card needs labels, and "
            "changes holds ids, so only `check` writes it."
        )
    show_paths(folder, paths)
    return 0
