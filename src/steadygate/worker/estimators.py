"""Fitted estimators that follow scikit-learn's interface, and plain predict functions."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from . import boosters
from .faults import ModelError, library
from .model import SEVERAL_TARGETS, Answer, Model, from_output, plain_array, plain_list
from .pipelines import first_step, list_unused, unwrap


def adapt(thing: Any) -> Model:
    """Return any object that can predict as a `Model`."""
    package = type(thing).__module__.split(".")[0]
    if type(thing).__name__ == "Booster" and package in boosters.ADAPTERS:
        return boosters.ADAPTERS[package](thing)
    if hasattr(thing, "predict") or hasattr(thing, "predict_proba"):
        _require_fitted(thing)
        return _adapt_estimator(thing)
    if callable(thing) and not isinstance(thing, type):
        return Model(lambda frame: from_output(thing(frame)), anonymous=True)
    raise ModelError(_explain_non_model(thing))


def _adapt_estimator(estimator: Any) -> Model:
    names = _feature_names(estimator)
    text_only = hasattr(first_step(estimator), "build_analyzer")
    is_recipe = hasattr(estimator, "get_params") and hasattr(estimator, "fit")
    width = 1 if text_only else getattr(estimator, "n_features_in_", None) or None
    return Model(
        partial(predict_with, estimator),
        features=names,
        width=len(names) if names else width and int(width),
        unused=list_unused(estimator),
        categories=boosters.categories_of(first_step(estimator)),
        estimator=estimator if is_recipe else None,
        regressor=is_recipe and _is_regressor(estimator),
        anonymous=_classes(estimator) is None or type(estimator).__module__.startswith("xgboost"),
    )


def shape_input(estimator: Any, frame: pd.DataFrame) -> Any:
    """Return the features in the form that the fitted estimator was trained on."""
    if hasattr(first_step(estimator), "build_analyzer"):
        return frame.iloc[:, 0]
    nameless = _feature_names(estimator) is None and getattr(estimator, "n_features_in_", None)
    return (
        frame.to_numpy()
        if nameless and not boosters.categories_of(first_step(estimator))
        else frame
    )


def predict_with(estimator: Any, frame: pd.DataFrame) -> Answer:
    features, classes = shape_input(estimator, frame), _classes(estimator)
    if classes is None:
        if _is_regressor(estimator):
            return {"values": plain_array(estimator.predict(features))}
        if hasattr(estimator, "predict_proba"):
            return from_output(estimator.predict_proba(features))
        return from_output(estimator.predict(features))
    answer: Answer = {"labels": plain_array(estimator.predict(features)), "classes": classes}
    if hasattr(estimator, "predict_proba"):
        answer.update(
            scores=np.asarray(estimator.predict_proba(features), float), kind="probabilities"
        )
    elif hasattr(estimator, "decision_function") and not _scores_pairs(estimator, classes):
        scores = np.asarray(estimator.decision_function(features), float)
        scores = np.column_stack([-scores, scores]) if scores.size == len(frame) else scores
        answer.update(scores=scores, kind="raw")
    return answer


def _scores_pairs(estimator: Any, classes: list[Any]) -> bool:
    """Whether `decision_function` has a column for each pair of classes, not for each class."""
    last = unwrap(estimator)
    last = last.steps[-1][1] if hasattr(last, "steps") else last
    return len(classes) > 2 and getattr(last, "decision_function_shape", None) == "ovo"


def _classes(estimator: Any) -> list[Any] | None:
    classes = getattr(estimator, "classes_", None)
    if classes is None or not len(classes):
        return None
    if np.ndim(classes[0]):
        raise ModelError(SEVERAL_TARGETS)
    return plain_list(classes)


def _feature_names(estimator: Any) -> list[str] | None:
    for owner in (estimator, first_step(estimator)):
        for attribute in ("feature_names_in_", "feature_names_"):
            names = getattr(owner, attribute, None)
            if names is not None and len(names):
                return boosters.real_names(names)
    return None


def _is_regressor(estimator: Any) -> bool:
    if _classes(estimator) is not None:
        return False
    if getattr(estimator, "_estimator_type", None) == "regressor":
        return True
    tags = getattr(estimator, "__sklearn_tags__", None)
    return tags is not None and getattr(tags(), "estimator_type", None) == "regressor"


def _require_fitted(estimator: Any) -> None:
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    package = type(last).__module__.split(".")[0]
    if package == "catboost":
        fitted = last.is_fitted()
    elif package in {"sklearn", "xgboost", "lightgbm"}:
        try:
            library("sklearn.utils.validation").check_is_fitted(last)
            fitted = True
        except library("sklearn.exceptions").NotFittedError:
            fitted = False
    else:
        return
    if not fitted:
        raise ModelError(f"is a {type(last).__name__} that was never fitted. Save it after `fit`.")


def _explain_non_model(thing: Any) -> str:
    kind = type(thing).__name__
    parts = dict(enumerate(thing)) if isinstance(thing, (list, tuple)) else thing
    pairs = parts.items() if isinstance(parts, dict) else ()
    inside = [key for key, part in pairs if hasattr(part, "predict")]
    if inside:
        return (
            f"is a {kind} that wraps a model under {inside[0]!r}. Save the model by itself, or "
            "unwrap it in a python: factory, with any preprocessing that it needs."
        )
    return f"is a {kind}, which cannot predict. Save the fitted model or the whole pipeline."
