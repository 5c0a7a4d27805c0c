"""All that the rest of the gate needs to know about a task."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from steadygate.core.options import DataOptions
    from steadygate.core.predictions import Output, Problem, ScoreKind
    from steadygate.metrics import Metric, Needs
    from steadygate.metrics.views import View
    from steadygate.stats.arrays import Array, Floats, Ints
    from steadygate.tables.answers import Answers
    from steadygate.tables.columns import Column
    from steadygate.tasks.alignment import Alignment


@dataclass(frozen=True, kw_only=True)
class Words:
    """How reports speak of a task's predictions."""

    predictions: str
    score: str
    changes: tuple[str, str]  # a change for the worse, and one for the better
    changes_listed: str
    calibration_axes: tuple[str, str]
    skill_advice: str
    curve_note: str = ""


@dataclass(frozen=True, kw_only=True)
class Task(ABC):
    """A kind of prediction problem. A policy gives its default limits under its `name`."""

    name: str
    words: Words
    offers: frozenset[Needs]  # what metrics can read, whatever scores the models give
    options: tuple[str, ...] = ()  # which of `TASK_OPTIONS` apply to it
    # The consistency measures that suit it: the headline one, the kappa and the distance.
    agreement: str
    kappa: str = "kappa"
    distance: str = "mad"
    has_classes: bool = False
    ordered: bool = False  # whether one class is above another
    proportional_errors: bool = False  # whether a worse model's errors grow by a factor

    @abstractmethod
    def align(
        self, truth: Column | None, answers: Mapping[str, Answers], options: DataOptions
    ) -> Alignment:
        """Line up each model's answers with the truth."""

    @abstractmethod
    def choose_metric(self, kind: ScoreKind) -> str:
        """Return the default primary metric for models with this kind of scores."""

    @abstractmethod
    def list_errors(self, output: Output, truth: Array) -> Floats:
        """Return how wrong each row's prediction is, or NaN where it has no label."""

    @abstractmethod
    def find_changed(self, old: Output, new: Output) -> Ints:
        """Return the rows to list as changed, in order."""

    @abstractmethod
    def imitate(self, truth: Array, problem: Problem) -> Output:
        """Return a synthetic output that predicts `truth` almost perfectly."""

    def list_merits(self, output: Output, truth: Array, metric: Metric, view: View) -> Floats:
        """Return what each row adds to a model's score on this metric. Higher is better."""
        return -self.list_errors(output, truth)

    def stratify(self, truth: Array) -> Ints | None:
        """Return the strata whose sizes a split or a resample must keep, if there are any."""
        return truth if self.has_classes else None

    def spell(self, values: Array, problem: Problem) -> Array:
        """Return true or predicted values as the user's own metric expects them."""
        return values
