"""`steadygate check`: runs the gate, writes its reports and picks the exit code."""

import contextlib
import os
from pathlib import Path
from typing import Any

import click

from steadygate.cli.console import (
    BLOCK_EXIT,
    ERROR_EXIT,
    explain_failure,
    say,
    show_failure,
    show_page,
    show_paths,
)
from steadygate.cli.parameters import build_parameters, given_options
from steadygate.core.options import OPTIONS, Options
from steadygate.core.report import Failure, Report, Verdict
from steadygate.core.resolve_options import name_gate, salvage_options, settle_options
from steadygate.publish.folder import clear_folder, require_room, write_reports
from steadygate.publish.outlets import keep_history, require_outlets
from steadygate.system.errors import GateError
from steadygate.system.events import in_gitlab_ci
from steadygate.system.extras import MAY_INSTALL
from steadygate.system.progress import Progress


@click.command("check", params=build_parameters(OPTIONS))
@click.option(
    "--dry-run", is_flag=True, help="Show the splits, the rules and a time estimate; judge nothing."
)
def check_command(policy: str | None, dry_run: bool, **values: Any) -> int:
    """Judge a candidate model against the baseline.

    A SOURCE is a model file, an MLflow model folder, column:NAME, 'column:p_*', a table of
    predictions, python:module:function, git:REF:PATH or an address such as s3://BUCKET/KEY.
    Options may also be set in the policy file.

    Exit codes: 0 pass or warn, 1 block, 2 the gate could not run.
    """
    return (_preview if dry_run else check)(policy, given_options(values))


def check(policy: str | None, given: dict[str, Any]) -> int:
    try:
        return _run(policy, given)
    except BaseException as error:
        return fail(explain_failure(error), policy, given)


def fail(failure: Failure, policy: str | None, given: dict[str, Any]) -> int:
    """Report why the gate could not run, everywhere that a verdict would have gone."""
    from steadygate.cli.announce import announce
    from steadygate.policy.load import peek_options

    options = salvage_options(peek_options(policy), given)
    report, folder, paths = Report(name=name_gate(options), error=failure), Path(options.out), []
    with contextlib.suppress(GateError):
        _clear(folder)
    for name in dict.fromkeys(["json", *_formats(options)]):
        # The first failure is the one to report.
        with contextlib.suppress(Exception):
            paths += write_reports(folder, report, [name])
    with contextlib.suppress(Exception):
        keep_history(report, options)
    show_failure(failure)
    announce(report, paths, options)
    return ERROR_EXIT


def _run(policy_name: str | None, given: dict[str, Any]) -> int:
    from steadygate.policy import load_policy

    policy = load_policy(policy_name)
    options = settle_options(policy.options, given)
    folder, formats = Path(options.out), _formats(options)
    # Cleared first, so that even a killed run leaves no earlier verdict behind.
    _clear(folder)
    require_room(folder, formats)
    if not options.install:
        os.environ.pop(MAY_INSTALL, None)
    require_outlets(options)

    from steadygate.run import run

    report = run(options, policy, Progress(say))

    from steadygate.cli.announce import announce
    from steadygate.render.summary import MOST_EXAMPLES, summarise

    # A pass needs no examples to be understood.
    summary = summarise(report, examples=MOST_EXAMPLES * (report.verdict != Verdict.PASS))
    paths = write_reports(folder, report, formats)
    keep_history(report, options)
    show_page(summary)
    show_paths(folder, paths)
    announce(report, paths, options)
    codes = {Verdict.PASS: 0, Verdict.WARN: options.warn_exit_code, Verdict.BLOCK: BLOCK_EXIT}
    return codes[report.verdict]


def _preview(policy_name: str | None, given: dict[str, Any]) -> int:
    from steadygate.policy import load_policy
    from steadygate.studies.pages import present_preview
    from steadygate.studies.preview import preview

    policy = load_policy(policy_name)
    show_page(
        present_preview(preview(settle_options(policy.options, given), policy, Progress(say)))
    )
    return 0


def _clear(folder: Path) -> None:
    for path in clear_folder(folder):
        say(f"Kept as {path}: a report that is not as the gate wrote it.")


def _formats(options: Options) -> list[str]:
    """On GitLab, add the files that its template declares as reports."""
    extra = ("junit", "dotenv", "metrics") if in_gitlab_ci() else ()
    return list(dict.fromkeys([*options.format, *extra]))
