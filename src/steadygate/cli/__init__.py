"""The command line: options in, exit code out."""

import contextlib
import io
import signal
import sys
from itertools import pairwise
from typing import NoReturn

import click

from steadygate import __version__
from steadygate.cli.check import check_command, fail
from steadygate.cli.ci import ci_command
from steadygate.cli.console import ERROR_EXIT, explain_failure, show_failure
from steadygate.cli.history import calibrate_command, history_command
from steadygate.cli.init import init_command
from steadygate.cli.stored import publish_command, render_command
from steadygate.cli.studies import compare_command, diagnose_command, plan_command


@click.group(
    commands=[
        calibrate_command,
        check_command,
        ci_command,
        compare_command,
        diagnose_command,
        history_command,
        init_command,
        plan_command,
        publish_command,
        render_command,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="steadygate")
def cli() -> None:
    """A quality gate for model releases: may this model replace the one in production?"""


def main(arguments: list[str] | None = None) -> NoReturn:
    """Run a command. Whatever goes wrong, the exit code is 2, never 1 or 0."""
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # CI logs are UTF-8, whatever the locale of the job says.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # A cancelled job should clean up as an interrupted one does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        code = cli.main(arguments, "steadygate", standalone_mode=False, windows_expand_args=False)
    except BaseException as error:
        code = ERROR_EXIT
        with contextlib.suppress(BaseException):  # Even the terminal may be gone.
            _report_failure(error, arguments)
    sys.exit(code)


def _report_failure(error: BaseException, arguments: list[str]) -> None:
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        error.show()
    elif (
        isinstance(error, click.UsageError)
        and arguments[:1] == ["check"]
        and "--dry-run" not in arguments
    ):
        # The line could not be parsed, yet its report folder must not keep an earlier verdict.
        words = [part for word in arguments for part in word.split("=", word.startswith("--"))]
        given = {
            flag[2:].replace("-", "_"): value
            for flag, value in pairwise(words)
            if flag.startswith("--")
        }
        fail(
            explain_failure(error),
            given.get("policy"),
            given | {"comment": "--comment" in words or None},
        )
    else:
        show_failure(explain_failure(error))
