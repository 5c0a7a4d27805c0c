"""The paired bootstrap and permutation, for what the delta method does not serve."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr, stdtr

from steadygate.stats.arrays import Bools, Floats, Ints, partition
from steadygate.stats.intervals import TRUSTED_GROUPS, Interval
from steadygate.stats.level import Level
from steadygate.stats.sample import Sample

# A larger table is resampled at this size and the spread scaled down (Bickel et al. 1997).
AMPLE_ROWS, AMPLE_CLASS_ROWS, AMPLE_UNITS = 20_000, 50, 200
MOST_UNDEFINED = 0.01


class Resampler:
    """Resamples rows, or whole groups or blocks of time. `strata` are classes, or -1."""

    def __init__(self, sample: Sample, strata: Ints | None, count: int, seed: int) -> None:
        self._count, self._seed, self._strata = count, seed, strata
        coarsest = min(sample.clusterings, key=lambda by: by.size, default=None)
        self._unit = coarsest.unit if coarsest else np.arange(sample.size)
        self.units = coarsest.size if coarsest else sample.size
        self._classes = [] if strata is None else partition(strata + 1, strata.max() + 2)[1:]
        smallest = min((len(rows) for rows in self._classes if len(rows)), default=sample.size)
        share = max(AMPLE_ROWS / sample.size, AMPLE_CLASS_ROWS / smallest, AMPLE_UNITS / self.units)
        self._drawn = min(math.ceil(share * self.units), self.units)
        self._thin = sample.lopsided or min(self.units, smallest) < TRUSTED_GROUPS

    def draw(self) -> Iterator[Ints]:
        """Yield the rows of each resample. A class that one lacks gets a row back."""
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
        # Counting draws could not reach the small levels that many slices call for.
        p_value = 2 * float(stdtr(freedom, -abs(value) / std_error))
        rough = self._thin or len(defined) < (1 - MOST_UNDEFINED) * len(draws)
        low, high = value + min(down, 0), value + max(up, 0)
        return Interval(value, low, high, "bootstrap", std_error, p_value, rough)


def permutation_p(value: float, draws: Floats) -> float:
    """Return the two-sided p-value. An undefined draw counts against significance."""
    milder = np.abs(draws) < abs(value) * (1 - 1e-9)
    return (1 + int(np.count_nonzero(~milder))) / (1 + len(draws))
