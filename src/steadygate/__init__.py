"""Steadygate: a CI/CD quality gate for model releases."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from steadygate.api import check
    from steadygate.core.report import Measure, Report
    from steadygate.studies.compare import compare
    from steadygate.studies.diagnose import diagnose
    from steadygate.system.errors import GateError

__version__ = "0.1.0"
__all__ = ["GateError", "Measure", "Report", "__version__", "check", "compare", "diagnose"]

_HOMES = {
    "GateError": "system.errors",
    "Measure": "core.report",
    "Report": "core.report",
    "check": "api",
    "compare": "studies.compare",
    "diagnose": "studies.diagnose",
}


def __getattr__(name: str) -> Any:
    # Importing on first use keeps `--help` quick.
    if name not in _HOMES:
        raise AttributeError(f"module 'steadygate' has no attribute {name!r}")
    return getattr(import_module(f"steadygate.{_HOMES[name]}"), name)
