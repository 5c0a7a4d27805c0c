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
from .recipes import extract_recipe, seed_recipe

TRAIN, TEST = 1, 2


def refit_splits(
    estimator: Any,
    frame: pd.DataFrame,
    truth: Any,
    groups: Any,
    seeds: list[int],
    sides: Any,
    jobs: int | None,
) -> Iterator[Answer]:
    """Yield each split's predictions or its error, in order. `sides` has a row for each split."""
    joblib = library("joblib")
    recipe, features = extract_recipe(estimator), shape_input(estimator, frame)
    # A search that splits by group must be told the groups.
    groups = groups if "Group" in type(getattr(recipe, "cv", None)).__name__ else None
    workers = min(jobs or joblib.cpu_count(), len(seeds))
    parallel = joblib.Parallel(workers, return_as="generator", batch_size=1, mmap_mode="c")
    yield from parallel(
        joblib.delayed(_refit)(recipe, features, truth, groups, seed, side)
        for seed, side in zip(seeds, sides)
    )


def _refit(recipe: Any, features: Any, truth: Any, groups: Any, seed: int, side: Any) -> Answer:
    train, test = np.flatnonzero(side == TRAIN), np.flatnonzero(side == TEST)
    extra = {} if groups is None else {"groups": groups[train]}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            estimator = seed_recipe(recipe, seed)
            estimator.fit(features.take(train, axis=0), truth[train], **extra)
            return predict_with(estimator, pd.DataFrame(features.take(test, axis=0)))
    except Exception as error:
        return {"error": describe(error)}
