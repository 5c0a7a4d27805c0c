"""Train/test splits, each an array that marks every row UNUSED, TRAIN, TEST or AHEAD."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steadygate.stats.arrays import Array, Bools, Floats, Ints, count_within, renumber

# AHEAD rows are in the next time window: predicted, not scored, to compare consecutive fits.
UNUSED, TRAIN, TEST, AHEAD = 0, 1, 2, 3


@dataclass(frozen=True)
class Windows:
    """Time-series splits that test after the `first` share of rows. `gap` counts timestamps."""

    times: Ints
    first: float = 0.5
    gap: int = 0
    rolling: bool = False


@dataclass(frozen=True)
class Splitter:
    """Makes random, repeated k-fold or time-series splits, optionally stratified or by group.

    With windows and groups, a split trains on the past of some groups and tests on the future of
    the others.
    """

    rows: int
    count: int
    test_share: float
    seed: int = 0
    strata: Ints | None = None
    groups: Ints | None = None
    folds: int | None = None
    windows: Windows | None = None

    @property
    def scheme(self) -> str:
        if self.windows:
            kind = "rolling" if self.windows.rolling else "expanding"
            held_out = " of held-out groups" * (self.groups is not None)
            return f"{kind} windows{held_out}" + f" (gap {self.windows.gap})" * (
                self.windows.gap > 0
            )
        kind = (
            "group"
            if self.groups is not None
            else "random"
            if self.strata is None
            else "stratified"
        )
        return f"{kind} {self.folds}-fold splits" if self.folds else f"{kind} splits"

    @cached_property
    def seeds(self) -> list[int]:
        """Each split's seed. Asking for more splits leaves the earlier seeds as they are."""
        return list((np.random.SeedSequence(self.seed).generate_state(self.count) >> 1).tolist())

    @property
    def lag(self) -> int:
        """How many splits lie between two that can share test rows."""
        return self.folds or 1

    def split(self, index: int) -> Array:
        # The folds of one repeat share the shuffle of its first seed.
        rng = np.random.default_rng(self.seeds[index - index % self.lag])
        if self.windows and self.groups is None:
            train = test = np.ones(self.rows, bool)
        else:
            unit, strata = self._units
            test = self._hold_out(strata, index, rng)[unit]
            train = ~test
        if not self.windows:
            return np.where(test, TEST, TRAIN).astype(np.uint8)
        moment, _, window = self._timeline
        side: Array = (train & self._past(index, self.windows)[moment]) * TRAIN
        side += (test & (window == index)[moment]) * TEST
        side += (test & (window == index + 1)[moment]) * AHEAD
        return side.astype(np.uint8)

    @cached_property
    def _units(self) -> tuple[Ints, Ints]:
        """Each row's unit (itself or its group), and each unit's stratum (its rarest class)."""
        strata = np.zeros(self.rows, np.intp) if self.strata is None else self.strata
        if self.groups is None:
            return np.arange(self.rows), strata
        distinct, unit = renumber(self.groups)
        rarity = np.argsort(np.argsort(-np.bincount(strata), kind="stable"))
        rarest = np.zeros(len(distinct), np.intp)
        np.maximum.at(rarest, unit, rarity[strata])
        return unit, rarest

    def _hold_out(self, strata: Ints, index: int, rng: np.random.Generator) -> Bools:
        size, sizes = len(strata), np.bincount(strata)
        shuffled, turn = rng.permutation(size), rng.permutation(len(sizes))
        order = shuffled[np.argsort(turn[strata[shuffled]], kind="stable")]
        held_out = np.zeros(size, bool)
        if self.folds:
            held_out[order[index % self.folds :: self.folds]] = True
        elif self.groups is not None:
            # Sample systematically: with few groups, rounding per stratum would skew the share.
            quota = min(max(round(size * self.test_share), 1), size - 1)
            held_out[order[((np.arange(quota) + rng.random()) * size / quota).astype(int)]] = True
        else:
            sizes = sizes[np.argsort(turn)]
            quotas = np.minimum(np.maximum(np.rint(sizes * self.test_share), 1), sizes - 1)
            held_out[order] = count_within(sizes) < np.repeat(quotas, sizes)
        return held_out

    @cached_property
    def _timeline(self) -> tuple[Ints, Floats, Ints]:
        """Each row's time index; each time's share of earlier rows, and its window (or < 0)."""
        windows = self.windows or Windows(np.zeros(self.rows, np.intp))
        _, moment = renumber(windows.times)
        rows = np.bincount(moment)
        progress = (np.cumsum(rows) - rows / 2) / self.rows
        window = np.floor((progress - windows.first) / (1 - windows.first) * self.count)
        window[0] = -1
        later = window >= 0
        # With few moments some windows would be empty, so close the gaps.
        window[later] = np.unique(window[later], return_inverse=True)[1]
        return moment, progress, window.astype(np.intp)

    def _past(self, index: int, windows: Windows) -> Bools:
        _, progress, window = self._timeline
        end = int(np.count_nonzero(window < index)) - windows.gap
        past: Bools = np.arange(len(window)) < end
        if windows.rolling and end > 0:
            past &= progress > progress[end - 1] - windows.first + 1e-12
        return past
