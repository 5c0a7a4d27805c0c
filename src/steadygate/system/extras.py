"""The optional libraries that the gate itself uses."""

import importlib
import os
import sys
import tempfile
from importlib import metadata
from importlib.util import find_spec
from typing import Any

from steadygate.system.errors import GateError
from steadygate.system.installer import run_uv

# Set by Steadygate's CI actions, which own the environment and so may install into it.
MAY_INSTALL = "STEADYGATE_INSTALL_EXTRAS"
# Module: its extra, and what the actions install for it.
EXTRAS = {
    "apprise": ("alerts", ["apprise>=1.9"]),
    "mlflow": (
        "mlflow",
        ["mlflow>=2.17", "boto3", "google-cloud-storage", "azure-storage-blob", "azure-identity"],
    ),
    "s3fs": ("s3", ["s3fs>=2024.6"]),
    "gcsfs": ("gs", ["gcsfs>=2024.6"]),
    "adlfs": ("az", ["adlfs>=2024.7"]),
    "aiohttp": ("https", ["aiohttp>=3.9"]),
    "dvc": ("dvc", ["dvc>=3.50"]),
    "dvc_s3": ("dvc", ["dvc[s3]>=3.50"]),
    "dvc_gs": ("dvc", ["dvc[gs]>=3.50"]),
    "dvc_azure": ("dvc", ["dvc[azure]>=3.50"]),
    "dvc_ssh": ("dvc", ["dvc[ssh]>=3.50"]),
}
# Turn off telemetry, and MLflow's progress bars and minutes of retries.
_QUIET = {
    "DVC_NO_ANALYTICS": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
}


def require_extra(module: str, purpose: str) -> None:
    """Raise if an optional library is missing, or install it if MAY_INSTALL is set."""
    if find_spec(module):
        return
    extra, requirements = EXTRAS[module]
    if not os.environ.get(MAY_INSTALL):
        raise GateError(
            f"{purpose} needs {module}, which is not installed. Run `pip install {module}`, or "
            f"install Steadygate with its extra: 'steadygate[{extra}]'."
        )
    # Pin these, since they may already be imported in this process.
    kept = [
        f"{name}=={metadata.version(name)}"
        for name in ("numpy", "pandas", "pyarrow", "scikit-learn", "scipy")
    ]
    with tempfile.TemporaryDirectory() as elsewhere:  # The checkout's uv settings must not apply.
        run_uv(
            ["pip", "install", "--python", sys.executable, *requirements, *kept],
            elsewhere,
            f"{purpose} needs {module}, which cannot be installed.",
        )
    importlib.invalidate_caches()


def import_extra(module: str, purpose: str) -> Any:
    require_extra(module.partition(".")[0], purpose)
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)
    return importlib.import_module(module)
