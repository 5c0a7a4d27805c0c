"""The inputs to metrics: one model's predicted classes, scores or numbers, with the true values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from steadygate.stats.arrays import Bools, Floats, Ints, divide, renumber, sum_by
from steadygate.stats.ranking import Ranking
from steadygate.stats.sample import Sample
from steadygate.stats.statistic import MeanOfShares, Statistic, UndefinedError

FEWEST_ROWS = 10


@dataclass(frozen=True)
class Classes:
    """Each entry's class, numbered from 0. Of two classes, 1 is the positive one."""

    sample: Sample
    labels: Ints
    size: int

    @cached_property
    def totals(self) -> Statistic:
        return self.sample.totals(self.labels, self.size)

    @cached_property
    def rows(self) -> Floats:
        return sum_by(self.labels, self.sample.rows, self.size)

    @cached_property
    def present(self) -> Bools:
        return self.rows > 0

    @cached_property
    def support(self) -> int:
        """The number of rows in the second largest class (the minority class, if binary)."""
        return int(np.sort(self.rows)[-2])

    @cached_property
    def units(self) -> Floats:
        """How many groups each class occurs in or, without groups, its rows."""
        for by in self.sample.clusterings:
            if not by.serial:
                pairs, _ = renumber(by.unit * self.size + self.labels)
                return sum_by(pairs % self.size, None, self.size)
        return self.rows

    @cached_property
    def has_tiny_class(self) -> bool:
        return bool(self.units[self.present].min() < FEWEST_ROWS)

    @cached_property
    def grain(self) -> float:
        """How far one row of the smallest class moves an average over the classes.

        With over two classes, tiny ones are ignored here, or the interval would be too wide to use.
        """
        rows = self.rows[self.present]
        ample = rows[rows >= FEWEST_ROWS]
        return float(1 / (len(rows) * (ample if len(rows) > 2 and len(ample) else rows).min()))

    def require_two(self) -> None:
        if self.present.sum() < 2:
            raise UndefinedError("only one class has rows")


class OneClass(Classes):
    """One-vs-rest labels where only class 1's size counts, since other rows may be left out."""

    @cached_property
    def support(self) -> int:
        return int(self.rows[1])

    @cached_property
    def has_tiny_class(self) -> bool:
        return bool(self.units[1] < FEWEST_ROWS)

    @cached_property
    def grain(self) -> float:
        return float(1 / (2 * max(self.rows[1], 1)))


@dataclass(frozen=True)
class Decisions:
    """Predicted classes beside the true ones."""

    truth: Classes
    predicted: Classes

    @property
    def sample(self) -> Sample:
        return self.truth.sample

    @property
    def binary(self) -> bool:
        return self.truth.size == 2

    @cached_property
    def right(self) -> Bools:
        right: Bools = self.truth.labels == self.predicted.labels
        return right

    @cached_property
    def hits(self) -> Statistic:
        """The total weight of the correct predictions in each class."""
        return self.sample.totals(self.truth.labels, self.truth.size, self.right)

    @property
    def seen(self) -> Bools:
        """The classes that scikit-learn's macro averages run over."""
        return self.truth.present | self.predicted.present


@dataclass(frozen=True)
class Scores:
    """A score for the positive class, or a column of scores for each class, and their order."""

    sample: Sample
    values: Floats

    # Not a cached_property, whose lock in Python 3.11 would make the two models take turns.
    _rankings: list[Ranking] = field(default_factory=list, init=False, repr=False)

    @property
    def rankings(self) -> list[Ranking]:
        if not self._rankings:
            columns = [self.values] if self.values.ndim == 1 else self.values.T
            self._rankings[:] = [
                Ranking.of(np.ascontiguousarray(column), self.sample) for column in columns
            ]
        return self._rankings


@dataclass(frozen=True)
class Forecasts:
    """Scores beside the true classes."""

    truth: Classes
    scores: Scores

    @property
    def sample(self) -> Sample:
        return self.truth.sample

    @property
    def binary(self) -> bool:
        return self.scores.values.ndim == 1

    @cached_property
    def on_truth(self) -> Floats:
        """The probability that each row's true class was given."""
        values = self.scores.values
        if self.binary:
            return np.where(self.truth.labels, values, 1 - values)
        return values[np.arange(len(values)), self.truth.labels]


@dataclass(frozen=True)
class Numbers:
    """Predicted numbers beside the true ones."""

    sample: Sample
    truth: Floats
    predicted: Floats


def average_classes(
    part: Statistic, whole: Statistic, sides: Sequence[Classes], over: Bools
) -> Statistic:
    """Return the macro average of part / whole for the classes in `over`, taking 0 / 0 as 0.

    `sides` are the labels counted in `whole`. A tiny class would understate the variance, so each
    row's influence is measured against a leave-one-out ratio smoothed by half a hit and half a
    miss.
    """
    rows, units = np.sum([(side.rows, side.units) for side in sides], axis=0)
    ratio = divide(part.value, whole.value)
    smoothed = (ratio * rows + 0.5) / (rows + 1)
    slope = divide(over * (rows + 1), whole.value * rows)
    # A class found in few groups also understates the variance, so apply Bessel's correction.
    slope *= np.sqrt(1 + (units < rows) / np.maximum(units - 1, 1))
    ratios = part.chain(ratio * over, slope) + whole.chain(0.0, -smoothed * slope)
    mean = ratios.sum() / float(over.sum())
    return MeanOfShares(mean, ratio[over], rows[over]) if len(sides) == 1 else mean


def average_linearised(parts: Iterable[tuple[float, Floats]]) -> Statistic:
    """Return the mean of (value, influence) pairs, holding one array at a time."""
    remaining = iter(parts)
    total, influence = next(remaining)
    count = 1
    for value, part in remaining:
        total, count = total + value, count + 1
        influence += part
    return Statistic.linearised(total, influence) / count


View = Decisions | Forecasts | Numbers
