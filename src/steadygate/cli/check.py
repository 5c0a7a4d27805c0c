"""`steadygate check`: runs the gate, writes its reports and picks the exit code."""

import contextlib
import os
import shutil
import traceback
from itertools import pairwise
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from steadygate.errors import GateError
from steadygate.options import OPTIONS, Options, flag_for, settle_options
from steadygate.progress import Progress
from steadygate.publish.folder import clear_folder, require_room, write_reports
from steadygate.render.escape import for_log
from steadygate.report import Failure, Report, Verdict

BLOCK_EXIT, ERROR_EXIT = 1, 2
DEFAULTS = vars(Options())


def _build_parameters() -> list[click.Parameter]:
    """Every value stays text here, so that the API's own checks are the only ones."""
    parameters: list[click.Parameter] = []
    for name, option in OPTIONS.items():
        flag, default = flag_for(name), DEFAULTS[name]
        if option.type == click.BOOL:
            text = option.help + " Default: on." * default
            parameters.append(click.Option([f"{flag}/--no-{flag[2:]}", name], help=text))
            continue
        shown = ",".join(default) if option.many else default
        text = option.help + f" Default: {shown}." * (shown not in {None, ""})
        metavar = option.metavar or "|".join(getattr(option.type, "choices", ()))
        parameters.append(
            click.Option([flag, name], metavar=metavar, multiple=option.many, help=text)
        )
    policy = (
        "A policy file, or default, strict, lenient or ranking. Default: ./steadygate.yml if "
        "present."
    )
    parameters.insert(4, click.Option(["--policy"], metavar="FILE|PRESET", help=policy))
    return parameters


@click.command("check", params=_build_parameters())
@click.pass_context
def check_command(context: click.Context, /, policy: str | None, **values: Any) -> int:
    """Judge a candidate model against the baseline.

    A SOURCE is a model file, an MLflow model folder, column:NAME, 'column:p_*', a table of
    predictions, or python:module:function. Every option may also stand in the policy file.

    Exit codes: 0 pass or warn, 1 block, 2 the gate could not run.
    """
    given = {
        name: value
        for name, value in values.items()
        if context.get_parameter_source(name) != ParameterSource.DEFAULT
    }
    try:
        return _run(policy, given)
    except GateError as error:
        message, detail = error.message, error.detail
    except KeyboardInterrupt:
        message, detail = "The run was interrupted before it reached a verdict.", None
    except MemoryError:
        message, detail = "The machine ran out of memory. Use fewer rows or a larger runner.", None
    except BaseException as error:
        if os.environ.get("STEADYGATE_DEBUG"):
            traceback.print_exc()
        message = (
            "Steadygate failed unexpectedly. Set STEADYGATE_DEBUG=1 for a traceback, and please "
            "report it."
        )
        if isinstance(error, OSError) and error.strerror:
            message = (
                f"The system refused an operation: {error.strerror}. Check the disk's space and "
                "permissions."
            )
        detail = f"{type(error).__name__}: {error}"
    fail(message, detail, _folder(given.get("out"), policy))
    return ERROR_EXIT


def fail(message: str, detail: str | None, folder: Path) -> None:
    """Say why the gate could not run, and leave a report that says so too."""
    from steadygate.render.markdown import render_markdown

    report = Report(error=Failure(message, detail))
    with contextlib.suppress(GateError):
        clear_folder(folder)
    for kind, text in (("json", report.to_json()), ("md", render_markdown(report))):
        with contextlib.suppress(GateError, OSError):
            write_reports(folder, {kind: text})
    first, *rest = map(
        for_log, [*message.splitlines(), *(f"  {line}" for line in (detail or "").splitlines())]
    )
    click.echo("\n".join([f"{click.style('ERROR:', 'red', bold=True)} {first}", *rest]), err=True)


def find_folder(arguments: list[str]) -> Path:
    """Return the report folder of a command line that could not be parsed."""
    words = [
        part for argument in arguments for part in argument.split("=", argument.startswith("--"))
    ]
    values = dict(pairwise(words))
    return _folder(values.get("--out"), values.get("--policy"))


def _folder(out: str | None, policy: str | None) -> Path:
    from steadygate.policy.load import peek_option

    chosen = out or peek_option(policy, "out")
    return Path(chosen if isinstance(chosen, str) and chosen.strip() else DEFAULTS["out"])


def _run(policy_name: str | None, given: dict[str, Any]) -> int:
    from steadygate.policy import load_policy
    from steadygate.run import run

    policy = load_policy(policy_name)
    options = settle_options(policy.options, given)
    folder = Path(options.out)
    # Cleared first, so that even a killed run leaves no earlier verdict behind.
    clear_folder(folder)
    require_room(folder, options.format)
    report = run(options, policy, Progress(lambda line: click.echo(for_log(line), err=True)))

    from steadygate.render.markdown import render_markdown
    from steadygate.render.terminal import render_terminal

    renderers = {"json": Report.to_json, "md": render_markdown}
    summary = render_terminal(report, min(max(shutil.get_terminal_size((110, 0)).columns, 60), 120))
    paths = write_reports(folder, {kind: renderers[kind](report) for kind in options.format})
    click.echo(f"{summary}\n\n{for_log('Reports: ' + ', '.join(map(str, paths)))}")
    return {Verdict.PASS: 0, Verdict.WARN: options.warn_exit_code, Verdict.BLOCK: BLOCK_EXIT}[
        report.verdict
    ]
