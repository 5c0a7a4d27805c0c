"""The paired bootstrap and permutation test, for metrics that the delta method cannot handle."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr, stdtr

from steadygate.stats.arrays import Bools, Floats, Ints, partition
from steadygate.stats.intervals import TRUSTED_GROUPS, Interval
from steadygate.stats.level import Level
from steadygate.stats.sample import Clustering, Sample

# Larger tables use the m-out-of-n bootstrap at these sizes (Bickel et al. 1997).
AMPLE_ROWS, AMPLE_CLASS_ROWS, AMPLE_UNITS = 20_000, 50, 200
MOST_UNDEFINED, MOST_SKEW = 0.01, 0.5


class Resampler:
    """Resamples rows, or whole groups or blocks of time. `strata` are classes, or -1."""

    def __init__(
        self, sample: Sample, by: Clustering | None, strata: Ints | None, count: int, seed: int
    ) -> None:
        self._count, self._seed, self._strata = count, seed, strata
        self._unit = by.unit if by else np.arange(sample.size)
        self.units = by.size if by else sample.size
        self._classes = [] if strata is None else partition(strata + 1, strata.max() + 2)[1:]
        smallest = min((len(rows) for rows in self._classes if len(rows)), default=sample.size)
        share = max(AMPLE_ROWS / sample.size, AMPLE_CLASS_ROWS / smallest, AMPLE_UNITS / self.units)
        self._drawn = min(math.ceil(share * self.units), self.units)
        self._thin = sample.lopsided or min(self.units, smallest) < TRUSTED_GROUPS

    def draw(self) -> Iterator[Ints]:
        """Yield the row indices of each resample, adding one row of any class that it missed."""
        rng = np.random.default_rng(self._seed)
        order, sizes = np.argsort(self._unit, kind="stable"), np.bincount(self._unit)
        ends = np.cumsum(sizes)
        for _ in range(self._count):
            units = rng.integers(self.units, size=self._drawn)
            taken = sizes[units]
            rows = order[np.repeat(ends[units] - np.cumsum(taken), taken) + np.arange(taken.sum())]
            if self._strata is not None:
                found = np.bincount(self._strata[rows] + 1, minlength=len(self._classes) + 1)[1:]
                lacking = (self._classes[label] for label in np.flatnonzero(found == 0))
                rows = np.concatenate([rows, *(rng.choice(own, 1) for own in lacking if len(own))])
            yield rows

    def sign_test(self, differing: Bools) -> float:
        """Return the smallest possible sign-test p-value, given the units with `differing` rows."""
        return min(2.0 ** (1 - len(np.unique(self._unit[differing]))), 1.0)

    def swap(self) -> Iterator[Bools]:
        """Yield, for each permutation, the rows on which the two models change places."""
        rng = np.random.default_rng(self._seed)
        for _ in range(self._count):
            yield (rng.random(self.units) < 0.5)[self._unit]

    def interval(self, value: float, draws: Floats, level: Level) -> Interval | None:
        """Return Hesterberg's (2015) expanded percentile interval, if the draws vary at all."""
        defined = draws[np.isfinite(draws)]
        if self.units < 2 or len(defined) < 2 or np.ptp(defined) <= 1e-12 * abs(value):
            return None
        centre = value if self._drawn == self.units else defined.mean()
        moves = (defined - centre) * math.sqrt(self._drawn / self.units)
        freedom = self.units - 1
        widening = math.sqrt(self.units / freedom)
        tail = ndtr(-widening * level.t(freedom))
        down, up = np.quantile(moves, [tail, 1 - tail])
        std_error = float(moves.std(ddof=1)) * widening
        # Use Student's t: a p-value counted from draws is too coarse to correct for many slices.
        p_value = 2 * float(stdtr(freedom, -abs(value) / std_error))
        rough = self._thin or len(defined) < (1 - MOST_UNDEFINED) * len(draws)
        rough |= abs(((moves - moves.mean()) ** 3).mean()) > MOST_SKEW * moves.std() ** 3
        if self._drawn < self.units:
            # Few of the smaller resamples hold the most extreme rows, so quantiles miss them.
            down, up = min(down, -level.z * std_error), max(up, level.z * std_error)
        low, high = value + min(down, 0), value + max(up, 0)
        return Interval(value, low, high, "bootstrap", std_error, p_value, rough)


def permutation_p(value: float, draws: Floats) -> float:
    """Return the two-sided p-value. An undefined draw counts against significance."""
    milder = np.abs(draws) < abs(value) * (1 - 1e-9)
    return (1 + int(np.count_nonzero(~milder))) / (1 + len(draws))
