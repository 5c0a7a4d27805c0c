"""Retrains an unfitted copy of an estimator on train/test splits."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .answers import Answer, choose_output
from .cluster import Cluster
from .estimators import predict_with, shape_input
from .faults import describe, library
from .project import Project
from .recipes import extract_recipe, seed_recipe

TRAIN = 1


class Trainer:
    """Holds a recipe and its data between rounds of splits. `slots` fits can run at once."""

    def __init__(
        self,
        estimator: Any,
        frame: pd.DataFrame,
        truth: Any,
        groups: Any,
        jobs: int | None,
        scheduler: str | None,
        output: str | None,
        project: Project | None,
    ) -> None:
        self._output, self._project = output, project
        self._estimator, self._frame, self._truth = estimator, frame, truth
        self._recipe = extract_recipe(estimator)
        # A search that splits by group must be told the groups.
        by_group = "Group" in type(getattr(self._recipe, "cv", None)).__name__
        self._groups = groups if by_group else None
        self._cluster = Cluster(scheduler) if scheduler else None
        # joblib's count respects a container's CPU quota.
        self.slots: int = jobs or (self._cluster or library("joblib")).cpu_count()

    @property
    def digest(self) -> str | None:
        """A hash that is equal for two trainers in this process if their fits would be the same."""
        features = shape_input(self._estimator, self._frame)
        try:
            parts = (os.getpid(), seed_recipe(self._recipe, 0), features, self._truth)
            return str(library("joblib").hash(parts))
        except Exception:  # Without a hash, fits are just not shared between the two models.
            return None

    def refit(self, seeds: list[int], sides: Any, blank: list[str]) -> Iterator[Answer]:
        """Yield each split's predictions or its error, in order, without the `blank` features."""
        joblib, frame = library("joblib"), self._frame.copy(deep=False)
        for name in blank:
            # A constant carries no information, and steps that need the column still work.
            usual = frame[name].notna().to_numpy().argmax()
            frame[name] = frame[name].iloc[np.full(len(frame), usual)].set_axis(frame.index)
        shared = (self._recipe, shape_input(self._estimator, frame), self._truth, self._groups)
        tasks = [(*shared, seed, side, self._output) for seed, side in zip(seeds, sides)]
        if self._cluster:
            # Send the project's code too, since the cluster may have another version of it.
            modules = self._project.list_modules() if self._project else []
            yield from self._cluster.run((partial(_refit, *task) for task in tasks), modules)
            return
        # The number of processes must not change between rounds, or they would start again.
        workers = self.slots if len(tasks) > 1 else 1
        parallel = joblib.Parallel(workers, return_as="generator", batch_size=1, mmap_mode="c")
        yield from parallel(joblib.delayed(_refit_in)(self._project, *task) for task in tasks)

    def close(self) -> None:
        if self._cluster:
            self._cluster.close()


def _refit_in(_: Project | None, *task: Any) -> Answer:
    """Run `_refit`. The project is passed only so that unpickling it sets up the imports."""
    return _refit(*task)


def _refit(
    recipe: Any, features: Any, truth: Any, groups: Any, seed: int, side: Any, output: str | None
) -> Answer:
    train, test = np.flatnonzero(side == TRAIN), np.flatnonzero(side > TRAIN)
    extra = {} if groups is None else {"groups": groups[train]}
    try:
        # One thread per fit avoids oversubscription and keeps float sums reproducible.
        with warnings.catch_warnings(), library("threadpoolctl").threadpool_limits(1):
            warnings.simplefilter("ignore")
            started = time.perf_counter()
            estimator = seed_recipe(recipe, seed)
            estimator.fit(features.take(train, axis=0), truth[train], **extra)
            answer = predict_with(estimator, pd.DataFrame(features.take(test, axis=0)))
            return {**choose_output(answer, output), "seconds": time.perf_counter() - started}
    except Exception as error:
        return {"error": describe(error)}
