"""Splits of a pool of rows into training and test rows, as a side for each row."""

from dataclasses import dataclass

import numpy as np

from steadygate.stats.arrays import Array, Bools, Ints, renumber

UNUSED, TRAIN, TEST = 0, 1, 2
FIRST_TRAINING_SHARE = 0.5


@dataclass(frozen=True)
class Splitter:
    """Stratified random splits; whole groups with `groups`; forward only with `times`.

    With both, a split trains on the past of some groups and tests on the future of the others.
    """

    rows: int
    count: int
    test_share: float
    strata: Ints | None = None
    groups: Ints | None = None
    times: Ints | None = None

    @property
    def scheme(self) -> str:
        if self.times is not None:
            return "forward-only windows" + " of held-out groups" * (self.groups is not None)
        if self.groups is not None:
            return "group splits"
        return "random splits" if self.strata is None else "stratified splits"

    def split(self, index: int, seed: int) -> Array:
        rng = np.random.default_rng(seed)
        if self.groups is not None:
            distinct, group = renumber(self.groups)
            held_out = self._hold_out(np.zeros(len(distinct), np.intp), rng)[group]
            train, test = ~held_out, held_out
        elif self.times is None:
            test = self._hold_out(
                np.zeros(self.rows, np.intp) if self.strata is None else self.strata, rng
            )
            train = ~test
        else:
            train = test = np.ones(self.rows, bool)
        if self.times is not None:
            window = self._windows(self.times)
            train, test = train & (window < index), test & (window == index)
        return (train * TRAIN + test * TEST).astype(np.uint8)

    def _hold_out(self, strata: Ints, rng: np.random.Generator) -> Bools:
        """Hold out the same share of each stratum, with a row on both sides where it has two."""
        sizes = np.bincount(strata)
        quota = np.minimum(np.maximum(np.rint(sizes * self.test_share), 1), sizes - 1)
        shuffled = rng.permutation(len(strata))
        order = shuffled[np.argsort(strata[shuffled], kind="stable")]
        place = np.arange(len(strata)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        held_out = np.empty(len(strata), bool)
        held_out[order] = place < np.repeat(quota, sizes)
        return held_out

    def _windows(self, times: Ints) -> Ints:
        """Number the test windows from 0, and earlier rows below it. No moment is cut in two."""
        _, moment = renumber(times)
        rows = np.bincount(moment)
        progress = (np.cumsum(rows) - rows / 2) / self.rows
        window = np.floor(
            (progress - FIRST_TRAINING_SHARE) / (1 - FIRST_TRAINING_SHARE) * self.count
        )
        window[0] = -1
        later = window >= 0
        # With few moments some windows would be empty, so close the gaps.
        window[later] = np.unique(window[later], return_inverse=True)[1]
        windows: Ints = window.astype(np.intp)[moment]
        return windows
