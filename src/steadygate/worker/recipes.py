"""Extracts a recipe from a fitted estimator: an unfitted copy with the same hyperparameters."""

from __future__ import annotations

import copy
import inspect
from numbers import Number
from typing import Any

from .faults import library
from .pipelines import package_of


def extract_recipe(estimator: Any) -> Any:
    """Return an unfitted copy that trains with just `fit(X, y)`, which `clone` may not give."""
    package = package_of(estimator)
    if type(estimator).__name__ == "FrozenEstimator" and hasattr(estimator, "predict"):
        # Left frozen, it would be tested on the rows that it was trained on.
        return extract_recipe(estimator.estimator)
    if isinstance(getattr(estimator, "steps", None), list):
        recipe = copy.copy(estimator)
        recipe.steps = [
            (name, extract_recipe(step) if hasattr(step, "get_params") else step)
            for name, step in estimator.steps
        ]
        return recipe
    if package == "catboost":
        return _extract_catboost(estimator)
    recipe = library("sklearn.base").clone(estimator)
    changes = _fix_rounds(estimator) if package in {"xgboost", "lightgbm"} else {}
    settings = estimator.get_params(deep=False)
    if hasattr(settings.get("estimator"), "get_params"):
        changes["estimator"] = extract_recipe(settings["estimator"])
    if isinstance(settings.get("cv"), str) and settings["cv"] == "prefit":
        changes["cv"] = None
    return recipe.set_params(**changes)


def seed_recipe(recipe: Any, seed: int) -> Any:
    """Return a copy with every random seed set to `seed` and every thread count set to 1."""
    estimator = copy.deepcopy(recipe)
    settings = {"random_state": seed, "random_seed": seed, "n_jobs": 1, "thread_count": 1}
    names = estimator.get_params(deep=True)
    return estimator.set_params(
        **{name: settings[key] for name in names if (key := name.split("__")[-1]) in settings}
    )


def list_settings(estimator: Any) -> dict[str, str]:
    """Return an estimator's component classes and its simple non-default hyperparameters."""
    if estimator is None:
        return {}
    found = {"estimator": type(estimator).__name__}
    try:
        estimator = getattr(estimator, "best_estimator_", estimator)
        settings = estimator.get_params(deep=True)
        for name, value in settings.items():
            owner, _, key = name.rpartition("__")
            known = inspect.signature(type(settings[owner] if owner else estimator)).parameters
            default = getattr(known.get(key), "default", None)
            if hasattr(value, "get_params"):
                found[name] = type(value).__name__
            # A longer collection could hold values of the training data.
            elif _is_plain(value) and repr(value) != repr(default):
                found[name] = str(value)[:100]
    except Exception:  # A custom estimator may not support this introspection.
        return {"estimator": found["estimator"]}
    return found


def _is_plain(value: Any) -> bool:
    if isinstance(value, (tuple, dict)):
        items = value.values() if isinstance(value, dict) else value
        return len(value) <= 10 and all(isinstance(item, Number) for item in items)
    return value is None or isinstance(value, (str, Number))


def _fix_rounds(booster: Any) -> dict[str, Any]:
    """Return parameters that replace early stopping with the number of rounds that it chose."""
    if package_of(booster) == "xgboost":
        rounds = getattr(booster, "best_iteration", -1) + 1
    else:
        rounds = getattr(booster, "best_iteration_", 0)
    stops = {name: None for name in booster.get_params() if name.startswith("early_stopping")}
    return {**stops, "n_estimators": rounds} if rounds else {}


def _extract_catboost(model: Any) -> Any:
    known = inspect.signature(type(model)).parameters
    settings = {name: value for name, value in model.get_params().items() if name in known}
    for name in ("random_state", "n_estimators", "num_trees", "num_boost_round", "use_best_model"):
        settings.pop(name, None)
    if model.is_fitted():
        settings.update(iterations=model.tree_count_, cat_features=model.get_cat_feature_indices())
    # CatBoost's get_params omits unset parameters, and by default it writes log files.
    settings.update(random_seed=0, thread_count=1, allow_writing_files=False)
    return type(model)(**settings)
