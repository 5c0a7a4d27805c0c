"""Retrains an estimator's recipe on splits of a pool of rows."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .estimators import predict_with, shape_input
from .faults import describe, library
from .model import Answer

TRAIN, TEST = 1, 2


def refit_splits(
    estimator: Any, frame: pd.DataFrame, truth: Any, seeds: list[int], sides: Any, jobs: int | None
) -> Iterator[Answer]:
    """Yield each split's predictions or its error, in order. `sides` has a row for each split."""
    joblib = library("joblib")
    recipe = _unfitted(estimator)
    features = shape_input(estimator, frame)
    workers = min(jobs or joblib.cpu_count(), len(seeds))
    parallel = joblib.Parallel(workers, return_as="generator", batch_size=1, mmap_mode="c")
    yield from parallel(
        joblib.delayed(_refit)(recipe, features, truth, seed, side)
        for seed, side in zip(seeds, sides)
    )


def _refit(recipe: Any, features: Any, truth: Any, seed: int, side: Any) -> Answer:
    train, test = np.flatnonzero(side == TRAIN), np.flatnonzero(side == TEST)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            estimator = _seeded(recipe, seed)
            estimator.fit(features.take(train, axis=0), truth[train])
            return predict_with(estimator, pd.DataFrame(features.take(test, axis=0)))
    except Exception as error:
        return {"error": describe(error)}


def _seeded(recipe: Any, seed: int) -> Any:
    """Return a fresh copy that follows the split's seed and keeps to one core."""
    estimator = _unfitted(recipe)
    settings = {"random_state": seed, "random_seed": seed, "n_jobs": 1}
    names = estimator.get_params(deep=True)
    changes = {name: settings[key] for name in names if (key := name.split("__")[-1]) in settings}
    if _is_catboost(estimator):
        # CatBoost lists only the parameters that were set, and logs to the working directory.
        seed_name = "random_state" if "random_state" in names else "random_seed"
        changes = {seed_name: seed, "thread_count": 1, "allow_writing_files": False}
    return estimator.set_params(**changes)


def _unfitted(estimator: Any) -> Any:
    if _is_catboost(estimator):
        # It copies its own parameters, which `clone` takes for a fault.
        return type(estimator)(**estimator.get_params())
    return library("sklearn.base").clone(estimator)


def _is_catboost(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("catboost")
