"""XGBoost, LightGBM and CatBoost, predicting as each library's own estimator would."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .answers import Answer, from_amounts, from_output, from_scores, plain_list
from .faults import library
from .model import NUMBER, Adapter, Unseen
from .pipelines import package_of

# With these objectives each class has a model of its own, so the scores do not sum to 1.
ONE_AGAINST_ALL = ("multiclassova", "multiclass_ova", "ova", "ovr")
_XGBOOST_TYPES = dict(
    enumerate(["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"], 9)
)
PROBED_ROWS, PROBED_VALUES = 200, 2000
# In percent. A feature this important is sure to change some of a few hundred predictions.
NOTICEABLE_IMPORTANCE = 2.0


def real_names(names: Any) -> list[str] | None:
    """Return the feature names, or None if they are auto-generated, like `Column_0`."""
    texts = [str(name) for name in names]
    made_up = all(text in {f"Column_{place}", str(place)} for place, text in enumerate(texts))
    return None if made_up else texts


def categories_of(estimator: Any) -> dict[int, list[Any] | None]:
    """Return the categories of each natively handled categorical feature, by column index."""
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


def leave_open_if_unplaced(model: Adapter, booster: Any) -> Adapter:
    """Pass LightGBM's category lists on as `loose_levels` if their columns are unknown."""
    lists = getattr(booster, "pandas_categorical", None) or []
    if lists and not model.categoricals:
        model.types, model.loose_levels = {}, [(None, known) for known in lists]
    return model


def recorded_names(estimator: Any) -> Any:
    """Return the underlying booster's feature names, which older sklearn wrappers do not expose."""
    package = package_of(estimator)
    if package == "xgboost" and hasattr(estimator, "_Booster"):
        return estimator.get_booster().feature_names
    booster = getattr(estimator, "_Booster", None) if package == "lightgbm" else None
    return booster and booster.feature_name()


def list_quantiles(estimator: Any) -> list[float]:
    """Return the quantiles that a booster was trained for, if any."""
    package, stated = package_of(estimator), ""
    if package == "xgboost":
        booster = estimator.get_booster() if hasattr(estimator, "get_booster") else estimator
        objective = json.loads(booster.save_config())["learner"]["objective"]
        stated = objective.get("quantile_loss_param", {}).get("quantile_alpha", "")
    elif package == "catboost":
        stated = estimator.get_all_params()["loss_function"].partition("MultiQuantile:alpha=")[2]
    return [round(float(level), 6) for level in re.findall(r"[\d.]+(?:[eE]-?\d+)?", stated)]


def adapt_xgboost(booster: Any) -> Adapter:
    xgboost = library("xgboost")
    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    # A Booster serves all its trees. Only the scikit-learn wrapper, which marks the files that it
    # saves, stops at the best iteration.
    wrapper, best = booster.attr("scikit_learn"), booster.attr("best_iteration")
    trees = (0, int(best) + 1 if wrapper and best is not None else 0)
    missing = json.loads(wrapper or "{}").get("missing")
    regressor = objective.startswith(("reg:", "count:")) and objective != "reg:logistic"
    quantiles = list_quantiles(booster)

    def predict(frame: pd.DataFrame) -> Answer:
        matrix = xgboost.DMatrix(frame, enable_categorical=True, missing=missing)
        margin = objective == "multi:softmax"
        output = booster.predict(matrix, margin, iteration_range=trees, validate_features=False)
        if margin:
            output = np.exp(output - output.max(axis=1, keepdims=True))
            output /= output.sum(axis=1, keepdims=True)
        if objective.startswith("multi:") or (objective == "binary:logistic" and output.ndim == 1):
            return from_scores(output)
        if objective == "binary:logitraw" and output.ndim == 1:
            return from_scores(output, kind="raw")
        # With a custom loss, the recorded objective is only the default one.
        known = objective != "reg:squarederror"
        return from_amounts(output, quantiles) if known else from_output(output)

    names, width = real_names(booster.feature_names or []), booster.num_features()
    return _describe(predict, names, width, _xgboost_categories(booster), regressor=regressor)


def adapt_lightgbm(booster: Any) -> Adapter:
    found = re.search(r"^objective=(\w+)", booster.model_to_string(num_iteration=1), re.MULTILINE)
    objective = found[1] if found else "custom"
    classifies = objective in {"binary", "multiclass", "multiclassova"}
    kind = "raw" if objective in ONE_AGAINST_ALL else "probabilities"

    def predict(frame: pd.DataFrame) -> Answer:
        output = booster.predict(frame)
        return from_scores(output, kind=kind) if classifies else from_output(output)

    unknown = objective in {"custom", "cross_entropy", "lambdarank", "rank_xendcg"}
    names, width = real_names(booster.feature_name()), booster.num_feature()
    categories = _lightgbm_categories(booster)
    model = _describe(predict, names, width, categories, regressor=not (classifies or unknown))
    return leave_open_if_unplaced(model, booster)


def _describe(
    predict: Callable[[pd.DataFrame], Answer],
    names: list[str] | None,
    width: int,
    categories: dict[int, list[Any] | None],
    *,
    regressor: bool,
) -> Adapter:
    return Adapter(
        predict,
        features=names,
        width=width,
        types={place: NUMBER for place in range(width) if place not in categories},
        levels={place: known for place, known in categories.items() if known is not None},
        categoricals=list(categories),
        regressor=regressor,
        anonymous=True,
    )


def load_catboost(path: str) -> Any:
    catboost = library("catboost")
    model = catboost.CatBoost().load_model(path)
    kind = catboost.CatBoostClassifier if len(model.classes_) else catboost.CatBoostRegressor
    return kind().load_model(path)


def predict_with_catboost(model: Any, features: Any) -> Answer:
    """Predict with the base `CatBoost` class, whose `predict` gives margins and not labels."""
    scores = model.predict(features, prediction_type="Probability")
    return from_scores(scores, plain_list(model.classes_))


def find_catboost_unseen(model: Any, frame: pd.DataFrame) -> Unseen:
    """Yield each important categorical column in which every value is new to the model.

    CatBoost stores only hashes of categories, so test whether a made-up one changes any prediction.
    """
    importances = model.get_feature_importance() if model.get_cat_feature_indices() else ()
    for place in model.get_cat_feature_indices() if np.ndim(importances) else ():
        name = frame.columns[place]
        firsts = frame.drop_duplicates(name)[:PROBED_VALUES]
        if importances[place] >= NOTICEABLE_IMPORTANCE and len(firsts) > 1:
            rows = pd.concat([frame[:PROBED_ROWS], firsts])
            strangers = rows.copy()
            strangers[name] = "\x01"
            margins = [model.predict(one, "RawFormulaVal") for one in (rows, strangers)]
            if np.array_equal(*margins):
                yield str(name), np.ones(len(frame), bool)


ADAPTERS: dict[str, Callable[[Any], Adapter]] = {
    "xgboost": adapt_xgboost,
    "lightgbm": adapt_lightgbm,
}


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
        # XGBoost refuses categories of another width than it was trained on.
        return list(np.array(values, _XGBOOST_TYPES.get(stored.get("type", 0))))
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
        # The lists are in column order, so the match is unique if both directions give the same.
        if None not in places and places == assign(pool, -1):
            return {place: known for place, known in zip(places, lists) if place is not None}
    return {}
