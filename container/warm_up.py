"""Imports what a run may import, so that its bytecode is written while the image is built."""

import importlib
import pkgutil

import sklearn

import steadygate

LIBRARIES = (
    "apprise",
    "portalocker",
    "httpx",
    "charset_normalizer",
    "lightgbm",
    "onnx",
    "onnxruntime",
    "skops.io",
    "xgboost",
)
PARTS = ("pyarrow.dataset", "pyarrow.parquet", "pyarrow.pandas_compat", "httpcore")

own = [module.name for module in pkgutil.walk_packages(steadygate.__path__, "steadygate.")]
estimators = [f"sklearn.{name}" for name in sklearn._submodules]
for name in (*own, *estimators, *LIBRARIES, *PARTS):
    if not name.endswith("__main__"):
        importlib.import_module(name)
