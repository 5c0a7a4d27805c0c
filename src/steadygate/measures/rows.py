"""A set of rows, prepared once for all the measures that are taken on it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from steadygate.core.predictions import Output, Predictions
from steadygate.metrics import Needs
from steadygate.metrics.views import Classes, Decisions, Forecasts, Numbers, Scores, View
from steadygate.stats.arrays import Ints
from steadygate.stats.level import Level
from steadygate.stats.sample import Sample
from steadygate.stats.threads import run_all

Role = Literal["candidate", "baseline"]


@dataclass(frozen=True)
class Cells:
    """The rows merged by (truth, baseline, candidate) class. An absent column is all -1."""

    truth: Classes
    baseline: Classes
    candidate: Classes

    @property
    def sample(self) -> Sample:
        return self.truth.sample

    @property
    def columns(self) -> list[Ints]:
        return [self.truth.labels, self.baseline.labels, self.candidate.labels]

    def against_truth(self, role: Role) -> Decisions:
        return Decisions(self.truth, getattr(self, role))


class Rows:
    """Predictions with their sampling design. Sorting and merging happen at most once."""

    def __init__(self, predictions: Predictions, level: Level) -> None:
        self.predictions = predictions
        self.level = level
        self.classes = len(predictions.problem.classes)
        design = predictions.design
        self.sample = Sample.of_rows(
            len(predictions), weights=design.weights, groups=design.groups, times=design.times
        )
        self.outputs: dict[Role, Output] = {"candidate": predictions.candidate}
        if predictions.baseline is not None:
            self.outputs["baseline"] = predictions.baseline
        self.scores = {
            role: Scores(self.sample, output.scores)
            for role, output in self.outputs.items()
            if output.scores is not None
        }
        self._views: dict[tuple[Role, Needs], View] = {}

    @property
    def size(self) -> int:
        """The number of scores that each model gives."""
        return max((scores.values.size for scores in self.scores.values()), default=0)

    def prepare(self) -> None:
        """Sort and merge now, so that jobs which run side by side do not each do it."""
        needs_order = self.classes or len(self.outputs) > 1
        jobs: list[Callable[[], object]] = [
            partial(getattr, scores, "rankings") for scores in self.scores.values() if needs_order
        ]
        run_all([*jobs, lambda: self.classes and self.cells], self.size)

    def take(self, rows: Ints) -> Rows:
        predictions = self.predictions.take(rows)
        # A slice with a single group or time cannot be clustered by it, so drop that clustering.
        design = predictions.design
        single = [
            name
            for name in ("groups", "times")
            if (keys := getattr(design, name)) is not None and np.ptp(keys) == 0
        ]
        return Rows(
            replace(predictions, design=replace(design, **dict.fromkeys(single))), self.level
        )

    @property
    def labelled(self) -> Rows | None:
        """The rows that have a label, if any do."""
        return self if self._all_labelled else self._labelled_part

    @cached_property
    def _all_labelled(self) -> bool:
        return bool(self.predictions.labelled.all())

    @cached_property
    def _labelled_part(self) -> Rows | None:
        rows = np.flatnonzero(self.predictions.labelled)
        return self.take(rows) if len(rows) else None

    @cached_property
    def cells(self) -> Cells:
        baseline = self.predictions.baseline
        columns = [
            np.broadcast_to(np.intp(-1), self.sample.size) if column is None else column
            for column in (
                self.predictions.truth,
                baseline.labels if baseline else None,
                self.predictions.candidate.labels,
            )
        ]
        keys = np.zeros(self.sample.size, np.intp)
        for column in columns:
            keys *= self.classes + 1
            keys += column + 1
        sample, kept = self.sample.merge(keys)
        return Cells(*(Classes(sample, column[kept], self.classes) for column in columns))

    @cached_property
    def _truth(self) -> Classes:
        return Classes(self.sample, np.asarray(self.predictions.truth), self.classes)

    def view(self, role: Role, needs: Needs) -> View:
        """Return one model's predictions as a metric takes them. Every row must have a label."""
        if (role, needs) not in self._views:
            self._views[role, needs] = self._build_view(role, needs)
        return self._views[role, needs]

    def _build_view(self, role: Role, needs: Needs) -> View:
        if needs == Needs.LABELS:
            return self.cells.against_truth(role)
        if needs in {Needs.SCORES, Needs.PROBABILITIES}:
            return Forecasts(self._truth, self.scores[role])
        grades = self.predictions.problem.grades
        if grades is None:
            return Numbers(
                self.sample, np.asarray(self.predictions.truth), self.scores[role].values
            )
        view = self.cells.against_truth(role)
        return Numbers(view.sample, grades[view.truth.labels], grades[view.predicted.labels])
