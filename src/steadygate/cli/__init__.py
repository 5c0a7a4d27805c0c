"""The command line: options in, exit code out."""

import io
import signal
import sys
from typing import NoReturn

import click

from steadygate import __version__
from steadygate.cli.check import ERROR_EXIT, check_command, fail, find_folder


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="steadygate")
def cli() -> None:
    """A quality gate for model releases: may this model replace the one in production?"""


cli.add_command(check_command)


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
        code = cli.main(arguments, "steadygate", standalone_mode=False)
    except click.ClickException as error:
        code = ERROR_EXIT
        if arguments[:1] == ["check"]:
            fail(
                f"{error.format_message()} See `steadygate check --help`.",
                None,
                find_folder(arguments),
            )
        else:
            error.show()
    except (click.Abort, OSError):
        code = ERROR_EXIT
    sys.exit(code)
