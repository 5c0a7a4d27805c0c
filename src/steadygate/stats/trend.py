"""The Mann-Kendall test of a short series."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np


def rising_trend_p(values: Sequence[float]) -> float:
    """Return the exact one-sided p-value for an upward trend. A tie counts as half a decrease."""
    falls = sum(
        (later < earlier) + (later == earlier) / 2 for earlier, later in combinations(values, 2)
    )
    # Each value added to a random order makes any number of new falls equally likely.
    chances = np.ones(1)
    for size in range(1, len(values) + 1):
        chances = np.convolve(chances, np.full(size, 1 / size))
    return min(float(chances[: int(np.ceil(falls)) + 1].sum()), 1.0)
