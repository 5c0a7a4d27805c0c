"""The worker's error type, and helpers for wording its messages."""

from __future__ import annotations

import importlib
from typing import Any


class ModelError(Exception):
    """A model failure. `message` follows the model's name; `detail` is the model's own error."""

    def __init__(self, message: str, detail: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.detail = detail


# Top-level module: the extra that installs it.
EXTRAS = {
    "sklearn": None,
    "skops": "skops",
    "onnx": "onnx",
    "onnxruntime": "onnx",
    "xgboost": "xgboost",
    "lightgbm": "lightgbm",
    "catboost": "catboost",
    "statsmodels": "statsmodels",
    "mlflow": "mlflow",
    "distributed": "dask",
}


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error)[:1500]}"


def explain_missing_module(error: ModuleNotFoundError) -> ModelError:
    module = (error.name or "").split(".")[0]
    if EXTRAS.get(module):
        return ModelError(
            f"needs {module}, which is not installed. Run `pip install {module}`, or install "
            f"Steadygate with its extra: 'steadygate[{EXTRAS[module]}]'."
        )
    return ModelError(
        f"needs the module {error.name!r}, which cannot be imported. If it is your own code, run "
        "from the folder that holds it or name its file with --imports. If it is a package, "
        "install it, or list it in --ROLE-requirements."
    )


def library(name: str) -> Any:
    """Import a model library. Its API differs between versions, so it is left untyped."""
    return importlib.import_module(name)
