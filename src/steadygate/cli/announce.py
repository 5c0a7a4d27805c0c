"""Tells the CI platform of a verdict. Nothing that fails here can change that verdict."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from steadygate.cli.console import explain_failure, say
from steadygate.publish.actions import (
    annotate,
    in_github_actions,
    list_annotations,
    write_step_files,
)
from steadygate.report import Report


def announce(
    report: Report, path: Path | None, *, comment: bool, number: int | None = None
) -> None:
    if in_github_actions():
        with warn_on_failure("The step's summary was not written"):
            click.echo("".join(f"{line}\n" for line in list_annotations(report)), nl=False)
            write_step_files(report, path)
    if comment:
        with warn_on_failure("The comment was not posted"):
            from steadygate.publish.comments import post_comment

            say(post_comment(report, number))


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
