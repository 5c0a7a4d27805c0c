"""The optional libraries that the gate itself uses."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from steadygate.errors import GateError

# Module: the extra that installs it.
_EXTRAS = {"mlflow": "mlflow", "apprise": "alerts"}
# By default MLflow reports its use, draws progress bars and retries for minutes.
_QUIET_MLFLOW = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
}


def require_extra(module: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise GateError(
            f"{purpose} needs {module}, which is not installed. Run `pip install {module}`, or "
            f"install Steadygate with its extra: 'steadygate[{_EXTRAS[module]}]'."
        )


def import_extra(module: str, purpose: str) -> Any:
    require_extra(module, purpose)
    for name, value in _QUIET_MLFLOW.items() if module == "mlflow" else ():
        os.environ.setdefault(name, value)
    return import_module(module)
