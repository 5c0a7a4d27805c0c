"""Runs uv."""

import subprocess
from collections.abc import Iterable

from steadygate.system.errors import GateError
from steadygate.system.secrets import redact
from steadygate.system.variables import installer_variables

INSTALL_SECONDS = 1800


def run_uv(arguments: Iterable[str], folder: str, failure: str) -> None:
    from uv import find_uv_bin

    try:
        subprocess.run(
            [find_uv_bin(), "--quiet", "--color", "never", *arguments],
            cwd=folder,
            env=installer_variables(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=INSTALL_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace")
        raise GateError(failure, detail=redact(said.strip())[-1500:] or None) from error
