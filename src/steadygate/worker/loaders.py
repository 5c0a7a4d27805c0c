"""Opens each model format."""

from __future__ import annotations

import importlib
import inspect
import pickle
import re
import struct
import sys
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .answers import from_output
from .boosters import load_catboost
from .estimators import adapt
from .faults import ModelError, describe, library
from .model import Adapter
from .onnx_models import load_onnx
from .project import Project

Spec = dict[str, Any]
_DAMAGE = (EOFError, pickle.UnpicklingError, struct.error, zlib.error)

# Data-only types of the supported libraries that skops does not trust by default. None runs code
# when it is built; a corrupt one can crash the worker, which the gate survives.
TRUSTED_TYPES = frozenset(
    {
        "collections.OrderedDict",
        "numpy.dtype",
        "sklearn.tree._tree.Tree",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "sklearn.compose._column_transformer._RemainderColsList",
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._SigmoidCalibration",
        "lightgbm.basic.Booster",
        "lightgbm.sklearn.LGBMClassifier",
        "lightgbm.sklearn.LGBMRegressor",
        "xgboost.core.Booster",
        "xgboost.sklearn.XGBClassifier",
        "xgboost.sklearn.XGBRegressor",
    }
)


def load_model(spec: Spec) -> Adapter:
    for folder in spec.get("folders", ()):
        spec["project"].leave_in_place(folder)
        _add_to_path(folder)
    for name in spec.get("imports", ()):
        module = _import(name, spec["project"])
        defined = {key: value for key, value in vars(module).items() if key[:2] != "__"}
        vars(sys.modules["__main__"]).update(defined)
    loaded = _LOADERS[spec["format"]](spec)
    return (
        loaded
        if isinstance(loaded, Adapter)
        else adapt(loaded, as_recipe=spec["purpose"] == "recipe")
    )


def load_function(spec: Spec) -> Any:
    if spec["format"] == "object":
        return spec["object"]
    module, _, name = spec["path"].rpartition(":")
    function = getattr(_import(module, spec["project"]), name, None)
    if not callable(function):
        raise ModelError(f"names no function: {module} does not define {name}().")
    return function


def _load_pickle(spec: Spec) -> Any:
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            loaded = library("joblib").load(spec["path"])
    except AttributeError as error:
        if found := re.search(
            r"'([^']+)' on <module '__main__'|'__main__' has no attribute '([^']+)'", str(error)
        ):
            raise ModelError(
                f"uses {found[1] or found[2]}, which was defined in the script that saved it. Name "
                "the file that defines it, as in --imports train.py; that file is imported, so its "
                "training code must be under `if __name__ == '__main__'`."
            ) from error
        raise
    except (ValueError, *_DAMAGE) as error:
        # joblib reports a short array as a ValueError, and so may the model's own classes.
        if isinstance(error, _DAMAGE) or str(error).startswith("EOF:"):
            raise ModelError(
                "is truncated or damaged. Copy or save it again.", describe(error)
            ) from error
        raise
    for warning in caught:
        saved = getattr(warning.message, "original_sklearn_version", None)
        if saved and saved != spec.get("sklearn"):
            raise ModelError(
                f"holds a part that was saved under scikit-learn {saved}, which is not the version "
                "that it would run under. Retrain it under one version."
            )
    return loaded


def _load_skops(spec: Spec) -> Any:
    skops = library("skops.io")
    needed = skops.get_untrusted_types(file=spec["path"])
    if unknown := sorted(set(needed) - TRUSTED_TYPES - set(spec["trust"])):
        raise ModelError(
            "holds types that are not trusted. If you know them to be safe, say "
            f"--trust {','.join(unknown)}"
        )
    return skops.load(spec["path"], trusted=needed)


def _load_xgboost(spec: Spec) -> Any:
    # Given bytes, XGBoost detects the format from the content and not the file extension.
    xgboost = library("xgboost")
    try:
        return xgboost.Booster(model_file=bytearray(Path(spec["path"]).read_bytes()))
    except xgboost.core.XGBoostError as error:
        # Keep only the first line, because the rest quotes the file's content.
        first = str(error).partition("\n")[0][:200]
        raise ModelError(f"cannot be read by XGBoost {xgboost.__version__}.", first) from error


def _load_lightgbm(spec: Spec) -> Any:
    # Reading as text undoes any change of line endings, which would break the stored offsets.
    text = Path(spec["path"]).read_text("utf-8-sig")
    if "\nend of trees" not in text:
        raise ModelError("is truncated. Copy or save it again.")
    return library("lightgbm").Booster(model_str=text)


def _load_pyfunc(spec: Spec) -> Adapter:
    model = library("mlflow.pyfunc").load_model(spec["path"])
    schema = model.metadata.get_input_schema()
    if schema is None or not schema.is_tensor_spec() or schema.has_input_names():
        return Adapter(lambda frame: from_output(model.predict(frame)), anonymous=True)
    (tensor,) = schema.inputs
    return Adapter(
        lambda frame: from_output(model.predict(frame.to_numpy(tensor.type))),
        width=tensor.shape[-1] if tensor.shape[-1] > 0 else None,
        anonymous=True,
    )


def _call_factory(spec: Spec) -> Any:
    factory = load_function(spec)
    try:
        inspect.signature(factory).bind()
    except TypeError as error:
        raise ModelError(
            "must be a factory: a function without arguments that returns a model or a predict "
            "function."
        ) from error
    return factory()


def _import(name: str, project: Project) -> Any:
    if not name.endswith(".py"):
        return importlib.import_module(name)
    path = project.find_file(name)
    if not path.is_file():
        raise ModelError(f"needs {name}, and there is no such file.")
    _add_to_path(str(path.parent))
    module = importlib.import_module(path.stem)
    if Path(module.__file__ or "").resolve() != path.resolve():
        raise ModelError(f"needs {name}, but another module has that name. Rename the file.")
    return module


def _add_to_path(folder: str) -> None:
    if folder not in sys.path:
        sys.path.insert(0, folder)


_LOADERS: dict[str, Callable[[Spec], Any]] = {
    "pickle": _load_pickle,
    "skops": _load_skops,
    "onnx": lambda spec: load_onnx(spec["path"]),
    "xgboost": _load_xgboost,
    "lightgbm": _load_lightgbm,
    "catboost": lambda spec: load_catboost(spec["path"]),
    "pyfunc": _load_pyfunc,
    "factory": _call_factory,
    "object": lambda spec: spec["object"],
}
