"""Sends the verdict to CI, comments, MLflow and alerts. A failure here never changes it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from steadygate.cli.console import explain_failure, say
from steadygate.core.options import OutletOptions
from steadygate.core.report import Report
from steadygate.publish.actions import annotate, list_annotations, write_step_files
from steadygate.publish.outlets import send_alerts, track
from steadygate.system.events import in_github_actions


def announce(
    report: Report, paths: list[Path], options: OutletOptions, number: int | None = None
) -> None:
    """Publish the report. `paths` are its files, and `number` is the pull or merge request's."""
    if in_github_actions():
        with warn_on_failure("The step's summary was not written"):
            click.echo("".join(f"{line}\n" for line in list_annotations(report)), nl=False)
            write_step_files(report, next((path for path in paths if path.suffix == ".json"), None))
    if options.comment:
        with warn_on_failure("The comment was not posted"):
            from steadygate.publish.comments import post_comment

            say(post_comment(report, number))
    with warn_on_failure("Nothing was logged to MLflow"):
        track(report, options, say)
    with warn_on_failure("An alert was not sent"):
        send_alerts(report, say)


@contextmanager
def warn_on_failure(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        message = f"{what}. {explain_failure(error).message}"
        if in_github_actions():
            click.echo(annotate("warning", message, "not delivered"))
        else:
            say(f"WARNING: {message}")
