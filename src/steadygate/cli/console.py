"""What the commands say, and how any failure becomes a message."""

import os
import traceback

import click

from steadygate.errors import GateError
from steadygate.render.escape import for_log
from steadygate.report import Failure
from steadygate.secrets import redact

BLOCK_EXIT, ERROR_EXIT = 1, 2


def say(line: str) -> None:
    click.echo(for_log(redact(line)), err=True)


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
