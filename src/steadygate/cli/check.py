"""`steadygate check`: runs the gate, writes its reports and picks the exit code."""

import contextlib
import os
import shutil
from pathlib import Path
from typing import Any

import click

from steadygate.cli.console import BLOCK_EXIT, ERROR_EXIT, explain_failure, say, show_failure
from steadygate.cli.parameters import build_parameters, given_options
from steadygate.errors import GateError
from steadygate.formats import FORMATS
from steadygate.options import OPTIONS, Options, name_gate, salvage_options, settle_options
from steadygate.progress import Progress
from steadygate.publish.folder import clear_folder, require_room, write_reports
from steadygate.render.escape import for_log
from steadygate.report import Failure, Report, Verdict


@click.command("check", params=build_parameters(OPTIONS))
def check_command(policy: str | None, **values: Any) -> int:
    """Judge a candidate model against the baseline.

    A SOURCE is a model file, an MLflow model folder, column:NAME, 'column:p_*', a table of
    predictions, python:module:function or git:REF:PATH. Options may also stand in the policy file.

    Exit codes: 0 pass or warn, 1 block, 2 the gate could not run.
    """
    return check(policy, given_options(values))


def check(policy: str | None, given: dict[str, Any]) -> int:
    try:
        return _run(policy, given)
    except BaseException as error:
        return fail(explain_failure(error), policy, given)


def fail(failure: Failure, policy: str | None, given: dict[str, Any]) -> int:
    """Say why the gate could not run, wherever a verdict would have been told."""
    from steadygate.cli.announce import announce
    from steadygate.policy.load import peek_options

    options = salvage_options(peek_options(policy), given)
    report, folder, path = Report(name=name_gate(options), error=failure), Path(options.out), None
    with contextlib.suppress(GateError):
        clear_folder(folder)
    for name in dict.fromkeys(["json", *_formats(options)]):
        # The first failure is the one to report.
        with contextlib.suppress(Exception):
            written = write_reports(folder, {name: FORMATS[name].render(report)})
            path = written[0] if name == "json" else path
    show_failure(failure)
    announce(report, path, comment=options.comment)
    return ERROR_EXIT


def _run(policy_name: str | None, given: dict[str, Any]) -> int:
    from steadygate.policy import load_policy

    policy = load_policy(policy_name)
    options = settle_options(policy.options, given)
    folder, formats = Path(options.out), _formats(options)
    # Cleared first, so that even a killed run leaves no earlier verdict behind.
    clear_folder(folder)
    require_room(folder, formats)

    from steadygate.run import run

    report = run(options, policy, Progress(say))

    from steadygate.cli.announce import announce
    from steadygate.render.terminal import render_terminal

    summary = render_terminal(report, min(max(shutil.get_terminal_size((110, 0)).columns, 60), 120))
    paths = write_reports(folder, {name: FORMATS[name].render(report) for name in formats})
    listed = ", ".join(path.name for path in paths)
    click.echo(f"{summary}\n\n{for_log(f'Reports in {folder}: {listed}')}")
    announce(report, paths[-1] if "json" in formats else None, comment=options.comment)
    return {Verdict.PASS: 0, Verdict.WARN: options.warn_exit_code, Verdict.BLOCK: BLOCK_EXIT}[
        report.verdict
    ]


def _formats(options: Options) -> list[str]:
    """On GitLab, add the files that its template declares as reports."""
    extra = ("junit", "dotenv", "metrics") if os.environ.get("GITLAB_CI") else ()
    return list(dict.fromkeys([*options.format, *extra]))
