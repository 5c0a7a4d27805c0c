"""The labels and both models' predictions, as arrays aligned row by row."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from steadygate.stats.arrays import Array, Bools, Floats, Ints

if TYPE_CHECKING:
    from steadygate.tasks.task import Task


class ScoreKind(StrEnum):
    """What a model's scores mean, from least to most informative for a classifier."""

    NONE = "none"
    RAW = "raw"
    PROBABILITIES = "probabilities"
    NUMBERS = "numbers"


@dataclass(frozen=True)
class Output:
    """One model's answers.

    `labels` index the run's classes. `scores` holds the positive class's score, a column for
    each of three or more classes, or the predicted number.
    """

    labels: Ints | None
    scores: Floats | None
    kind: ScoreKind

    def take(self, rows: Ints) -> Output:
        return Output(_take(self.labels, rows), _take(self.scores, rows), self.kind)


@dataclass(frozen=True)
class Problem:
    """What is predicted. Of two classes the positive one is second; `grades` are ordinal values."""

    task: Task
    classes: tuple[str, ...] = ()
    grades: Floats | None = None


@dataclass(frozen=True)
class Design:
    """The sampling design: each row's weight, group and time rank, where the user gave them."""

    weights: Floats | None = None
    groups: Ints | None = None
    times: Ints | None = None

    def take(self, rows: Ints) -> Design:
        return Design(_take(self.weights, rows), _take(self.groups, rows), _take(self.times, rows))


@dataclass(frozen=True)
class Predictions:
    """Both models on the same rows. A row without a label has truth -1, or NaN in regression.

    Models are `identical` if they are known to agree on unseen rows too, so gains are exactly 0.
    """

    problem: Problem
    truth: Array | None
    candidate: Output
    baseline: Output | None = None
    design: Design = field(default_factory=Design)
    identical: bool = False

    def __len__(self) -> int:
        labels = self.candidate.labels
        return len(labels if labels is not None else np.asarray(self.candidate.scores))

    @property
    def labelled(self) -> Bools:
        if self.truth is None:
            return np.zeros(len(self), bool)
        return has_label(self.truth)

    @property
    def shared_scores(self) -> ScoreKind:
        """The less informative of the two models' kinds of scores."""
        kinds = [output.kind for output in (self.candidate, self.baseline) if output]
        return min(kinds, key=list(ScoreKind).index)

    def take(self, rows: Ints) -> Predictions:
        return replace(
            self,
            truth=_take(self.truth, rows),
            candidate=self.candidate.take(rows),
            baseline=self.baseline and self.baseline.take(rows),
            design=self.design.take(rows),
        )


@dataclass(frozen=True)
class Slicing:
    """One way to split the rows: each row's index into the slices' `names`.

    The `pooled` slices each hold several values that are too rare to be named.
    """

    names: tuple[str, ...]
    codes: Ints
    pooled: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Custom:
    """The user's own metric. `score` rates one model on labelled rows, or gives NaN."""

    metric: str
    score: Callable[[Predictions, Output], float]
    takes_scores: bool

    def reads(self, output: Output) -> Array:
        return np.asarray(output.scores if self.takes_scores else output.labels)


def has_label(truth: Array) -> Bools:
    known: Bools = ~np.isnan(truth) if truth.dtype.kind == "f" else truth >= 0
    return known


def _take(values: Array | None, rows: Ints) -> Array | None:
    return None if values is None else values[rows]
