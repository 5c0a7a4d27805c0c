"""What the commands say, and how any failure becomes a message."""

import os
import shutil
import sys
import traceback
from pathlib import Path

import click

from steadygate.core.report import Failure
from steadygate.page.escape import for_log
from steadygate.page.model import Page
from steadygate.system.errors import GateError
from steadygate.system.secrets import redact

BLOCK_EXIT, ERROR_EXIT = 1, 2


def say(line: str) -> None:
    click.echo(for_log(redact(line)), err=True)


def show(text: str) -> None:
    """Print to standard output, ignoring a closed pipe (as with `head`)."""
    try:
        click.echo(text)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show_page(page: Page, path: Path | None = None) -> None:
    """Print a page, and save it with its plots if there is a path."""
    from steadygate.render.terminal import render_terminal

    width = min(max(shutil.get_terminal_size((110, 0)).columns, 60), 120)
    show(render_terminal(page, width))
    if path:
        from steadygate.publish.folder import write_page
        from steadygate.render.html import lay_out

        write_page(path, lay_out(page))
        show(f"\n{for_log(f'Plots in {path}')}")


def show_paths(folder: Path, paths: list[Path]) -> None:
    if paths:
        show("\n" + for_log(f"Reports in {folder}: {', '.join(path.name for path in paths)}"))


def explain_failure(error: BaseException) -> Failure:
    if isinstance(error, GateError):
        return Failure(redact(error.message), error.detail and redact(error.detail), error.spots)
    if isinstance(error, click.UsageError):
        command = error.ctx.command_path if error.ctx else "steadygate"
        return Failure(redact(f"{error.format_message()} See `{command} --help`."))
    if isinstance(error, KeyboardInterrupt | click.Abort):
        return Failure("The run was interrupted before it finished.")
    if isinstance(error, MemoryError):
        return Failure("The machine ran out of memory. Use fewer rows or a larger runner.")
    if os.environ.get("STEADYGATE_DEBUG"):
        traceback.print_exception(error)
    message = (
        "Steadygate failed unexpectedly. Set STEADYGATE_DEBUG=1 for a traceback, and please "
        "report it."
    )
    if isinstance(error, OSError) and error.strerror:
        message = (
            f"The system refused an operation: {error.strerror}. Check the disk's space and "
            "permissions."
        )
    return Failure(message, redact(f"{type(error).__name__}: {error}"))


def show_failure(failure: Failure) -> None:
    details = (f"  {line}" for line in (failure.detail or "").splitlines())
    first, *rest = map(for_log, [*failure.message.splitlines(), *details])
    click.echo("\n".join([f"{click.style('ERROR:', 'red', bold=True)} {first}", *rest]), err=True)
