"""Automatic differentiation of metrics with respect to row weights, for the delta method.

Every metric is a smooth function of weighted totals. Writing that function with `Statistic`
operands carries the chain rule along, so one definition yields the value and its influence
function (Hampel 1974), and so does any gain or skill built from it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from steadygate.stats.arrays import Array, Bools, Floats, Ints


class UndefinedError(Exception):
    """The statistic has no value on these rows. The message says why."""


@dataclass(frozen=True, eq=False)
class Total:
    """A weighted sum of `terms` (default 1), or one sum per bin if `bins` is given.

    `bias` estimates its upward bias from sampling noise.
    """

    terms: Array | None = None
    bins: Ints | None = None
    bias: float = 0.0


class Statistic:
    """A number, or one number per bin, with its derivative with respect to each total.

    A per-bin statistic combines with constants and with other per-bin statistics. Call `sum`
    before combining it with a single-number statistic.
    """

    __array_ufunc__ = None  # Makes `array * statistic` call `__rmul__`.

    def __init__(self, value: Any, gradient: dict[Total, Any] | None = None) -> None:
        self.value = value
        self.gradient = gradient or {}

    @staticmethod
    def linearised(value: float, influence: Floats, *, bias: float = 0.0) -> Statistic:
        """Wrap a value whose derivative with respect to each row's weight is already known."""
        return Statistic(value, {Total(influence, bias=bias): 1.0})

    def chain(self, value: Any, slope: Any) -> Statistic:
        """Apply a function by the chain rule, given its value and derivative at this point."""
        return Statistic(value, {total: slope * part for total, part in self.gradient.items()})

    def __add__(self, other: Operand) -> Statistic:
        if not isinstance(other, Statistic):
            return Statistic(self.value + other, self.gradient)
        gradient = dict(self.gradient)
        for total, part in other.gradient.items():
            gradient[total] = gradient.get(total, 0.0) + part
        return Statistic(self.value + other.value, gradient)

    def __mul__(self, other: Operand) -> Statistic:
        if not isinstance(other, Statistic):
            return self.chain(self.value * other, other)
        return self.chain(self.value * other.value, other.value) + other.chain(0.0, self.value)

    def __truediv__(self, other: Operand) -> Statistic:
        if not isinstance(other, Statistic):
            return self.chain(self.value / other, 1 / other)
        ratio = self.value / other.value
        return self.chain(ratio, 1 / other.value) + other.chain(0.0, -ratio / other.value)

    def __sub__(self, other: Operand) -> Statistic:
        return self + other * -1.0

    def __rsub__(self, other: Operand) -> Statistic:
        return self * -1.0 + other

    __radd__ = __add__
    __rmul__ = __mul__

    def sqrt(self) -> Statistic:
        root = np.sqrt(self.value)
        return self.chain(root, 0.5 / root if root else 0.0)

    def sum(self) -> Statistic:
        return Statistic(float(self.value.sum()), self.gradient)

    def influence(self, size: int) -> Floats:
        """Return the derivative with respect to the weight of each of `size` entries."""
        influence = np.zeros(size)
        for total, slope in self.gradient.items():
            part = slope if total.bins is None else slope[total.bins]
            influence += part if total.terms is None else part * total.terms
        return influence

    def bias(self) -> tuple[float, float]:
        """Return the estimated upward and downward bias from sampling noise."""
        shifts = [slope * total.bias for total, slope in self.gradient.items() if total.bias]
        return sum(max(shift, 0.0) for shift in shifts), sum(max(-shift, 0.0) for shift in shifts)


class Proportion(Statistic):
    """A binomial proportion: the share of `hits` among the entries marked in `among`."""

    def __init__(self, ratio: Statistic, hits: Bools, among: Bools) -> None:
        super().__init__(ratio.value, ratio.gradient)
        self.hits = hits
        self.among = among


class MeanOfShares(Statistic):
    """The mean of independent proportions (`shares`) of `rows` rows each. Zero rows means exact."""

    def __init__(self, mean: Statistic, shares: Floats, rows: Floats) -> None:
        super().__init__(mean.value, mean.gradient)
        self.shares = shares
        self.rows = rows


Operand = Statistic | float | Floats
