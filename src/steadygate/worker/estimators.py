"""Fitted estimators that follow scikit-learn's interface, and plain predict functions."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from . import boosters
from .answers import (
    Answer,
    from_amounts,
    from_output,
    from_outputs,
    from_scores,
    plain_array,
    plain_list,
)
from .faults import ModelError, library
from .model import CATEGORY, NUMBER, TEXT, Adapter, Unseen
from .pipelines import (
    find_readers,
    find_unseen,
    first_step,
    is_encoder,
    last_step,
    list_unused,
    package_of,
    takes_numbers,
    takes_text,
)
from .statistical import adapt_statsmodels


def adapt(thing: Any, *, as_recipe: bool) -> Adapter:
    """Return any object that can predict as an `Adapter`. A recipe need not be fitted."""
    package = package_of(thing)
    if as_recipe and hasattr(thing, "get_params") and not _is_fitted(thing):
        return Adapter(
            partial(predict_with, thing),
            width=1 if takes_text(thing) else None,
            estimator=thing,
            regressor=_is_regressor(thing),
            anonymous=package_of(last_step(thing)) == "xgboost",
        )
    if type(thing).__name__ == "Booster" and package in boosters.ADAPTERS:
        return boosters.ADAPTERS[package](thing)
    if package == "statsmodels" and hasattr(thing, "model") and hasattr(thing, "params"):
        return adapt_statsmodels(thing)
    if hasattr(thing, "predict") or hasattr(thing, "predict_proba"):
        if not _is_fitted(thing):
            kind = type(last_step(thing)).__name__
            raise ModelError(f"is a {kind} that was never fitted. Save it after `fit`.")
        return _adapt_estimator(thing)
    if callable(thing) and not isinstance(thing, type):
        return Adapter(lambda frame: from_output(thing(frame)), anonymous=True)
    raise ModelError(_explain_non_model(thing))


def _adapt_estimator(estimator: Any) -> Adapter:
    names = _feature_names(estimator)
    is_recipe = hasattr(estimator, "get_params") and hasattr(estimator, "fit")
    width = (
        1
        if takes_text(estimator)
        else len(names or ()) or int(getattr(estimator, "n_features_in_", 0) or 0)
    )
    model = Adapter(
        partial(predict_with, estimator),
        features=names,
        width=width or None,
        unused=list_unused(estimator),
        find_inner_unseen=partial(_find_unseen, estimator),
        estimator=estimator if is_recipe else None,
        regressor=is_recipe and _is_regressor(estimator),
        anonymous=classes_of(estimator) is None or package_of(last_step(estimator)) == "xgboost",
    )
    for reader, places in find_readers(estimator, list(range(width))) if width else ():
        _learn_from(reader, places, model)
    model.types = {place: kind for place, kind in model.types.items() if place not in model.levels}
    last = last_step(estimator)
    if last is first_step(estimator):
        return boosters.leave_open_if_unplaced(model, getattr(last, "_Booster", None))
    inner = _feature_names(last) or []
    model.loose_levels = [
        (inner[at], known)
        for at, known in boosters.categories_of(last).items()
        if known and inner and not model.categoricals
    ]
    return model


def _learn_from(reader: Any, places: list[int | None], model: Adapter) -> None:
    """Record on `model` the types and categories of the features that reach `reader` unchanged."""
    categories = boosters.categories_of(reader)
    encoded = dict(enumerate(reader.categories_)) if is_encoder(reader) else {}
    types = _list_types(reader, len(places))
    for at, place in enumerate(places):
        if place is None:
            continue
        if at in categories:
            model.categoricals = [*model.categoricals, place]
        elif at in types and model.types.get(place, NUMBER) == NUMBER:
            model.types[place] = types[at]
        if (known := categories.get(at)) is not None:
            model.levels[place] = known
        elif at in encoded and place not in model.categoricals:
            model.levels[place] = pd.Series(encoded[at], dtype=encoded[at].dtype).tolist()


def _list_types(reader: Any, width: int) -> dict[int, str]:
    if takes_text(reader):
        return {0: TEXT}
    if package_of(reader) == "catboost":
        return {
            **dict.fromkeys(range(width), NUMBER),
            **dict.fromkeys(reader.get_embedding_feature_indices(), "object"),
            **dict.fromkeys(reader.get_text_feature_indices(), TEXT),
            **dict.fromkeys(reader.get_cat_feature_indices(), CATEGORY),
        }
    numeric = package_of(reader) in boosters.ADAPTERS or takes_numbers(reader)
    return dict.fromkeys(range(width), NUMBER) if numeric else {}


def _find_unseen(estimator: Any, frame: pd.DataFrame) -> Unseen:
    if package_of(estimator) == "catboost":
        return boosters.find_catboost_unseen(estimator, frame)
    return find_unseen(estimator, shape_input(estimator, frame))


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
        return _predict_without_classes(estimator, features)
    if type(estimator).__name__ == "CatBoost":
        return boosters.predict_with_catboost(estimator, features)
    labels = np.asarray(estimator.predict(features))
    scores, kind = _score(estimator, features, classes)
    if labels.ndim == 1 and labels.dtype.kind == "f" and np.array_equal(labels, scores):
        # With a custom loss, LightGBM gives its margins for labels and for probabilities alike.
        return from_scores(scores, classes, "raw")
    if labels.ndim == 2 and labels.shape[1] > 1:
        if np.array_equal(labels, scores):
            return from_scores(scores, classes, "raw")
        return _split_targets(labels, scores, kind, estimator.classes_)
    answer: Answer = {"labels": plain_array(labels), "classes": classes}
    if scores is not None:
        scores = np.asarray(scores, float)
        if scores.size == len(frame):
            scores = from_scores(scores.ravel(), kind=kind)["scores"]
        answer.update(scores=scores, kind=kind)
    return answer


def _score(estimator: Any, features: Any, classes: list[Any]) -> tuple[Any, str]:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(features), "probabilities"
    if hasattr(estimator, "decision_function") and not _scores_pairs(estimator, classes):
        return estimator.decision_function(features), "raw"
    return None, "none"


def _split_targets(labels: Any, scores: Any, kind: str, classes: Any) -> Answer:
    """Build a multi-output classifier's answer, with each output named by its index."""
    outputs = {}
    for place, column in enumerate(labels.T):
        own = plain_list(classes[place]) if np.ndim(classes[0]) else [0, 1]
        outputs[place] = {"labels": plain_array(column), "classes": own}
        if scores is not None:
            part = scores[place] if isinstance(scores, list) else scores[:, place]
            outputs[place].update(scores=from_scores(part, own, kind)["scores"], kind=kind)
    return from_outputs(outputs)


def _predict_without_classes(estimator: Any, features: Any) -> Answer:
    if _is_regressor(estimator):
        quantiles = boosters.list_quantiles(last_step(estimator))
        return from_amounts(estimator.predict(features), quantiles)
    if _kind_of(estimator) == "outlier_detector" and hasattr(estimator, "decision_function"):
        answer = from_scores(estimator.decision_function(features), [-1, 1], "raw")
        return {**answer, "labels": plain_array(estimator.predict(features))}
    if hasattr(estimator, "predict_proba"):
        return from_output(estimator.predict_proba(features))
    return from_output(estimator.predict(features))


def _scores_pairs(estimator: Any, classes: list[Any]) -> bool:
    """Whether `decision_function` has a column for each pair of classes, not for each class."""
    shape = getattr(last_step(estimator), "decision_function_shape", None)
    return len(classes) > 2 and shape == "ovo"


def classes_of(estimator: Any) -> list[Any] | None:
    """Return a classifier's classes (of its first output, if it has several), or None."""
    classes = getattr(estimator, "classes_", None)
    if classes is None or not len(classes):
        return None
    return plain_list(classes[0] if np.ndim(classes[0]) else classes)


def _feature_names(estimator: Any) -> list[str] | None:
    first = first_step(estimator)
    for owner in (estimator, first):
        for attribute in ("feature_names_in_", "feature_names_"):
            names = getattr(owner, attribute, None)
            if names is not None and len(names):
                return boosters.real_names(names)
    return boosters.real_names(boosters.recorded_names(first) or [])


def _is_regressor(estimator: Any) -> bool:
    return classes_of(estimator) is None and _kind_of(estimator) == "regressor"


def _kind_of(estimator: Any) -> str | None:
    for owner in (estimator, last_step(estimator)):
        if kind := getattr(owner, "_estimator_type", None):
            return str(kind)
        tags = getattr(owner, "__sklearn_tags__", None)
        if tags is not None and (kind := getattr(tags(), "estimator_type", None)):
            return str(kind)
    return None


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
