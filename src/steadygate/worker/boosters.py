"""XGBoost, LightGBM and CatBoost, predicting as each library's own estimator would."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .faults import library
from .model import Answer, Model, from_output, from_probabilities
from .pipelines import package_of

# With these objectives each class has a model of its own, so the scores do not sum to 1.
ONE_AGAINST_ALL = ("multiclassova", "multiclass_ova", "ova", "ovr")


def real_names(names: Any) -> list[str] | None:
    """Return feature names, unless the library made them up."""
    texts = [str(name) for name in names]
    made_up = all(text in {f"Column_{place}", str(place)} for place, text in enumerate(texts))
    return None if made_up else texts


def categories_of(estimator: Any) -> dict[int, list[Any] | None]:
    """Return the categoricals that an estimator takes directly from its DataFrame."""
    package = package_of(estimator)
    if package == "xgboost":
        return _xgboost_categories(estimator.get_booster())
    if package == "lightgbm":
        return _lightgbm_categories(estimator.booster_)
    if getattr(estimator, "categorical_features", None) is not None:
        encoders = getattr(getattr(estimator, "_preprocessor", None), "named_transformers_", {})
        if "encoder" in encoders:
            places = np.flatnonzero(estimator.is_categorical_).tolist()
            known = (
                pd.Series(levels).dropna().tolist() for levels in encoders["encoder"].categories_
            )
            return dict(zip(places, known))
    return {}


def adapt_xgboost(booster: Any) -> Model:
    xgboost = library("xgboost")
    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    best = booster.attr("best_iteration")
    trees = (0, 0 if best is None else int(best) + 1)
    missing = json.loads(booster.attr("scikit_learn") or "{}").get("missing")

    def predict(frame: pd.DataFrame) -> Answer:
        matrix = xgboost.DMatrix(frame, enable_categorical=True, missing=missing)
        margin = objective == "multi:softmax"
        output = booster.predict(matrix, margin, iteration_range=trees, validate_features=False)
        if margin:
            output = np.exp(output - output.max(axis=1, keepdims=True))
            output /= output.sum(axis=1, keepdims=True)
        if objective == "binary:logitraw":
            return _from_margin(output)
        classifies = objective == "binary:logistic" or objective.startswith("multi:")
        return from_probabilities(output) if classifies else from_output(output)

    return Model(
        predict,
        features=real_names(booster.feature_names or []),
        width=booster.num_features(),
        numbers=range(booster.num_features()),
        categories=_xgboost_categories(booster),
        regressor=objective.startswith(("reg:", "count:")) and objective != "reg:logistic",
        anonymous=True,
    )


def adapt_lightgbm(booster: Any) -> Model:
    found = re.search(r"^objective=(\w+)", booster.model_to_string(num_iteration=1), re.MULTILINE)
    objective = found[1] if found else "custom"
    classifies = objective in {"binary", "multiclass", "multiclassova"}

    def predict(frame: pd.DataFrame) -> Answer:
        output = booster.predict(frame)
        if objective in ONE_AGAINST_ALL:
            return {**from_probabilities(output), "kind": "raw"}
        return from_probabilities(output) if classifies else from_output(output)

    unknown = objective in {"custom", "cross_entropy", "lambdarank", "rank_xendcg"}
    return Model(
        predict,
        features=real_names(booster.feature_name()),
        width=booster.num_feature(),
        numbers=range(booster.num_feature()),
        categories=_lightgbm_categories(booster),
        regressor=not (classifies or unknown),
        anonymous=True,
    )


def load_catboost(path: str) -> Any:
    catboost = library("catboost")
    model = catboost.CatBoost().load_model(path)
    kind = catboost.CatBoostClassifier if len(model.classes_) else catboost.CatBoostRegressor
    return kind().load_model(path)


ADAPTERS: dict[str, Callable[[Any], Model]] = {"xgboost": adapt_xgboost, "lightgbm": adapt_lightgbm}


def _from_margin(margin: Any) -> Answer:
    scores = np.column_stack([-margin, margin]).astype(float)
    return {"labels": scores.argmax(axis=1), "scores": scores, "kind": "raw", "classes": [0, 1]}


def _xgboost_categories(booster: Any) -> dict[int, list[Any] | None]:
    places = [place for place, kind in enumerate(booster.feature_types or []) if kind == "c"]
    if not places:
        return {}
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    stored = trees.get("gbtree", trees)["model"].get("cats", {}).get("enc")
    return {place: _decode_categories(stored[place]) if stored else None for place in places}


def _decode_categories(stored: dict[str, Any]) -> list[Any] | None:
    values = stored["values"]
    if "offsets" not in stored:
        return list(values)
    # XGBoost 3.1 and 3.2 count characters as bytes, which garbles names outside ASCII.
    if not values or not all(0 <= byte < 128 for byte in values):
        return None
    text, offsets = bytes(values).decode(), stored["offsets"]
    return [text[start:end] for start, end in zip(offsets, offsets[1:])]


def _lightgbm_categories(booster: Any) -> dict[int, list[Any] | None]:
    """Find the column behind each stored list of categories, which LightGBM does not record."""
    lists = booster.pandas_categorical or []
    text = booster.model_to_string(num_iteration=1) if lists else ""
    declared = re.search(r"^\[categorical_feature: ([\d,]+)\]", text, re.MULTILINE)
    ranges = re.search(r"^feature_infos=(.*)", text, re.MULTILINE)
    listed = set(map(int, declared[1].split(","))) if declared else set()

    def fits(place: int, values: str, known: list[Any]) -> bool:
        if values.startswith("["):  # An ordered categorical is a number from 0 to its last code.
            return place not in listed and values == f"[0:{len(known) - 1}]"
        return place in listed and (
            values == "none" or max(map(int, values.split(":"))) < len(known)
        )

    def assign(columns: list[tuple[int, str]], step: int) -> list[int | None]:
        remaining = iter(columns[::step])
        found = [
            next((at for at, values in remaining if fits(at, values, known)), None)
            for known in lists[::step]
        ]
        return found[::step]

    columns = list(enumerate(ranges[1].split())) if ranges else []
    for pool in ([column for column in columns if column[0] in listed], columns):
        places = assign(pool, 1)
        # The lists are in the columns' order, so they are placed for certain if both ends agree.
        if None not in places and places == assign(pool, -1):
            return {place: known for place, known in zip(places, lists) if place is not None}
    return {}
