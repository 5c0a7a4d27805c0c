"""Fitted estimators that follow scikit-learn's interface, and plain predict functions."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from . import boosters
from .faults import ModelError, library
from .model import SEVERAL_TARGETS, Answer, Model, from_output, plain_array, plain_list
from .pipelines import (
    find_readers,
    first_step,
    is_encoder,
    last_step,
    list_unused,
    package_of,
    takes_text,
)


def adapt(thing: Any, *, as_recipe: bool) -> Model:
    """Return any object that can predict as a `Model`. A recipe need not be fitted."""
    package = package_of(thing)
    if as_recipe and hasattr(thing, "get_params") and not _is_fitted(thing):
        return Model(
            partial(predict_with, thing),
            width=1 if takes_text(thing) else None,
            estimator=thing,
            regressor=_is_regressor(thing),
            anonymous=package_of(last_step(thing)) == "xgboost",
        )
    if type(thing).__name__ == "Booster" and package in boosters.ADAPTERS:
        return boosters.ADAPTERS[package](thing)
    if hasattr(thing, "predict") or hasattr(thing, "predict_proba"):
        if not _is_fitted(thing):
            kind = type(last_step(thing)).__name__
            raise ModelError(f"is a {kind} that was never fitted. Save it after `fit`.")
        return _adapt_estimator(thing)
    if callable(thing) and not isinstance(thing, type):
        return Model(lambda frame: from_output(thing(frame)), anonymous=True)
    raise ModelError(_explain_non_model(thing))


def _adapt_estimator(estimator: Any) -> Model:
    names = _feature_names(estimator)
    is_recipe = hasattr(estimator, "get_params") and hasattr(estimator, "fit")
    width = (
        1
        if takes_text(estimator)
        else len(names or ()) or int(getattr(estimator, "n_features_in_", 0) or 0)
    )
    categories: dict[int, list[Any] | None] = {}
    texts: set[Any] = set()
    numbers: set[Any] = set()
    for reader, places in find_readers(estimator, list(range(width))) if width else ():
        own = boosters.categories_of(reader)
        categories.update(
            {places[at]: known for at, known in own.items() if places[at] is not None}
        )
        if package_of(reader) in boosters.ADAPTERS:
            numbers.update(places)
        if is_encoder(reader):
            texts.update(
                place
                for place, known in zip(places, reader.categories_)
                if isinstance(known[0], str)
            )
    return Model(
        partial(predict_with, estimator),
        features=names,
        width=width or None,
        unused=list_unused(estimator),
        categories=categories,
        texts=sorted(texts - {None}),
        numbers=sorted(numbers - {None}),
        estimator=estimator if is_recipe else None,
        regressor=is_recipe and _is_regressor(estimator),
        anonymous=classes_of(estimator) is None or package_of(last_step(estimator)) == "xgboost",
    )


def shape_input(estimator: Any, frame: pd.DataFrame) -> Any:
    """Return the features in the form that the fitted estimator was trained on."""
    if takes_text(estimator):
        return frame.iloc[:, 0]
    nameless = _feature_names(estimator) is None and getattr(estimator, "n_features_in_", None)
    return (
        frame.to_numpy()
        if nameless and not boosters.categories_of(first_step(estimator))
        else frame
    )


def predict_with(estimator: Any, frame: pd.DataFrame) -> Answer:
    features, classes = shape_input(estimator, frame), classes_of(estimator)
    if classes is None:
        if _is_regressor(estimator):
            return {"values": plain_array(estimator.predict(features))}
        if hasattr(estimator, "predict_proba"):
            return from_output(estimator.predict_proba(features))
        return from_output(estimator.predict(features))
    answer: Answer = {"labels": plain_array(estimator.predict(features)), "classes": classes}
    if hasattr(estimator, "predict_proba"):
        separate = getattr(last_step(estimator), "objective", None) in boosters.ONE_AGAINST_ALL
        scores = np.asarray(estimator.predict_proba(features), float)
        answer.update(scores=scores, kind="raw" if separate else "probabilities")
    elif hasattr(estimator, "decision_function") and not _scores_pairs(estimator, classes):
        scores = np.asarray(estimator.decision_function(features), float)
        scores = np.column_stack([-scores, scores]) if scores.size == len(frame) else scores
        answer.update(scores=scores, kind="raw")
    return answer


def _scores_pairs(estimator: Any, classes: list[Any]) -> bool:
    """Whether `decision_function` has a column for each pair of classes, not for each class."""
    shape = getattr(last_step(estimator), "decision_function_shape", None)
    return len(classes) > 2 and shape == "ovo"


def classes_of(estimator: Any) -> list[Any] | None:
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
    if classes_of(estimator) is not None:
        return False
    if getattr(estimator, "_estimator_type", None) == "regressor":
        return True
    tags = getattr(estimator, "__sklearn_tags__", None)
    return tags is not None and getattr(tags(), "estimator_type", None) == "regressor"


def _is_fitted(estimator: Any) -> bool:
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    package = package_of(last)
    if package == "catboost":
        return bool(last.is_fitted())
    if package in {"sklearn", "xgboost", "lightgbm"}:
        try:
            library("sklearn.utils.validation").check_is_fitted(last)
        except library("sklearn.exceptions").NotFittedError:
            return False
    return True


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
