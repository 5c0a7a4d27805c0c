"""The sampling design: row weights, and clustering by group or by block of time."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from steadygate.stats.arrays import Array, Bools, Floats, Ints, dot, renumber, sum_by
from steadygate.stats.statistic import Proportion, Statistic, Total, UndefinedError

FEWEST_BLOCKS, MOST_BLOCKS = 8, 24
PARTS_PER_BLOCK = 4
FEWEST_HEAVY_UNITS = 19


@dataclass(frozen=True)
class Clustering:
    """Each entry's group or, if `serial`, its block of time."""

    unit: Ints
    size: int
    serial: bool = False

    @staticmethod
    def of(keys: Ints, *, serial: bool = False) -> Clustering:
        distinct, unit = renumber(keys)
        return Clustering(unit, len(distinct), serial)

    def take(self, entries: Ints) -> Clustering:
        return Clustering.of(self.unit[entries], serial=self.serial)


def _cut_time(times: Ints) -> Ints:
    """Return each row's sub-block of time. Blocks are few and long, to outlast autocorrelation."""
    blocks = min(max(math.isqrt(len(times)) // 3, FEWEST_BLOCKS), MOST_BLOCKS)
    _, moment = renumber(times)
    rows = np.bincount(moment)
    middle = np.cumsum(rows) - rows / 2
    parts: Ints = (middle * (blocks * PARTS_PER_BLOCK) / len(times)).astype(np.intp)[moment]
    return parts


@dataclass(frozen=True)
class Sample:
    """The weights and clusters of a sample's entries. An entry is a row, or identical rows merged.

    `weight` is each entry's total weight and `rows` its number of rows; absent, they are 1.
    `powers` holds each entry's sums of its rows' weights squared, cubed and to the fourth.
    `block_parts` cuts time more finely than the blocks, to see how long the dependence lasts.
    """

    size: int
    weight: Floats | None = None
    rows: Floats | None = None
    powers: tuple[Floats, ...] | None = None
    clusterings: tuple[Clustering, ...] = ()
    weighted: bool = False
    block_parts: Ints | None = None

    @staticmethod
    def of_rows(
        size: int,
        *,
        weights: Floats | None = None,
        groups: Ints | None = None,
        times: Ints | None = None,
    ) -> Sample:
        clusterings = []
        if groups is not None:
            clusterings.append(Clustering.of(groups))
        parts = None if times is None else _cut_time(times)
        if parts is not None:
            clusterings.append(Clustering.of(parts // PARTS_PER_BLOCK, serial=True))
        sample = Sample(size, clusterings=tuple(clusterings), block_parts=parts)
        if weights is None or weights.min() == weights.max():
            return sample
        weight = weights / weights.mean()
        square = weight * weight
        powers = (square, square * weight, square * square)
        return replace(sample, weight=weight, powers=powers, weighted=True)

    @property
    def simple(self) -> bool:
        """Whether the rows are independent and unweighted."""
        return not (self.weighted or self.clusterings)

    @cached_property
    def row_count(self) -> int:
        return self.size if self.rows is None else round(self.rows.sum())

    @cached_property
    def whole(self) -> Statistic:
        """The total weight."""
        return Statistic(
            float(self.size if self.weight is None else self.weight.sum()), {Total(): 1.0}
        )

    @cached_property
    def unit_shares(self) -> list[Floats]:
        """For each clustering, each unit's share of the weight."""
        return [sum_by(by.unit, self.weight, by.size) / self.whole.value for by in self.clusterings]

    @cached_property
    def lopsided(self) -> bool:
        """Whether a few rows or groups carry enough weight to make the variance unreliable."""
        pairs = zip(self.clusterings, self.unit_shares, strict=True)
        sums = [(dot(shares, shares), (shares**4).sum()) for by, shares in pairs if not by.serial]
        if self.weighted and self.powers:
            sums.append((self.powers[0].sum(), self.powers[2].sum()))
        return any(squares**2 < FEWEST_HEAVY_UNITS * fourths for squares, fourths in sums)

    def weigh(self, terms: Array) -> Array:
        return terms if self.weight is None else terms * self.weight

    def add_up(self, terms: Array) -> float:
        return float(terms.sum()) if self.weight is None else dot(terms, self.weight)

    def count_rows(self, among: Bools) -> int:
        return int(np.count_nonzero(among)) if self.rows is None else round(dot(among, self.rows))

    def total(self, terms: Array) -> Statistic:
        return Statistic(self.add_up(terms), {Total(terms): 1.0})

    def totals(self, bins: Ints, size: int, terms: Array | None = None) -> Statistic:
        weighed = self.weight if terms is None else self.weigh(terms)
        return Statistic(sum_by(bins, weighed, size), {Total(terms, bins): np.ones(size)})

    def mean(self, terms: Array) -> Statistic:
        return self.total(terms) / self.whole

    def share(
        self, hits: Bools, among: Bools | None = None, *, empty: str = "no rows"
    ) -> Proportion:
        """Return the share of hits; `empty` is the reason given if `among` holds nothing."""
        among = np.ones(self.size, bool) if among is None else among
        if not among.any():
            raise UndefinedError(empty)
        hits = hits & among
        return Proportion(self.total(hits) / self.total(among), hits, among)

    def take(self, entries: Ints) -> Sample:
        return Sample(
            len(entries),
            None if self.weight is None else self.weight[entries],
            None if self.rows is None else self.rows[entries],
            self.powers and tuple(power[entries] for power in self.powers),
            tuple(by.take(entries) for by in self.clusterings),
            self.weighted,
            None if self.block_parts is None else self.block_parts[entries],
        )

    def unweighted(self) -> Sample:
        powers = None if self.rows is None else (self.rows,) * 3
        return replace(self, weight=self.rows, powers=powers, weighted=False)

    def merge(self, keys: Ints) -> tuple[Sample, Ints]:
        """Merge entries that share a key and a unit; also return one old entry for each new one.

        Label metrics then cost as many steps as there are occupied cells, not rows.
        """
        distinct, cell = renumber(keys)
        for by in self.clusterings:
            unit = self.block_parts if by.serial and self.block_parts is not None else by.unit
            distinct, cell = renumber(cell * (unit.max() + 1) + unit)
        size = len(distinct)
        kept = np.empty(size, np.intp)
        kept[cell] = np.arange(self.size)
        clusterings = tuple(replace(by, unit=by.unit[kept]) for by in self.clusterings)
        rows = sum_by(cell, self.rows, size)
        parts = None if self.block_parts is None else self.block_parts[kept]
        merged = Sample(size, rows, rows, (rows,) * 3, clusterings, block_parts=parts)
        if self.weighted and self.powers:
            powers = tuple(sum_by(cell, power, size) for power in self.powers)
            weight = sum_by(cell, self.weight, size)
            merged = replace(merged, weight=weight, powers=powers, weighted=True)
        return merged, kept
