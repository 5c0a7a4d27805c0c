"""Beam search for the segment, defined by one or two conditions, where the gain is lowest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from steadygate.stats.arrays import Array, Bools, Floats, Ints

MOST_CODES = 32
BEAM = 5
# A second condition, or a second bound on a range, must raise the score by this factor.
SECOND_CONDITION, SECOND_END = 1.15, 1.07
# In standard errors. A weaker segment is unlikely to be confirmed on the held-out rows.
PROMISING = 3.0


@dataclass(frozen=True)
class Condition:
    """The rows whose code in one feature is from `low` up to, and not including, `high`."""

    feature: int
    low: int
    high: int

    def holds(self, codes: Array) -> Bools:
        held: Bools = (codes >= self.low) & (codes < self.high)
        return held


def find_worst(
    codes: Sequence[Array], ordered: Bools, gains: Floats, rows: Ints, fewest: int
) -> tuple[Condition, ...]:
    """Return the worst segment's conditions, or none. The code MOST_CODES matches no condition."""
    firsts = _rank(codes, ordered, gains, rows, fewest)
    if not firsts:
        return ()
    best, found = firsts[0][0], [firsts[0][1]]
    for _, first in firsts:
        inside = rows[first.holds(codes[first.feature][rows])]
        for evidence, second in _rank(codes, ordered, gains, inside, fewest)[:1]:
            if second.feature != first.feature and evidence > max(
                best, SECOND_CONDITION * firsts[0][0]
            ):
                best, found = evidence, [first, second]
    return tuple(found) if best > PROMISING * gains[rows].std() else ()


def _rank(
    codes: Sequence[Array], ordered: Bools, gains: Floats, rows: Ints, fewest: int
) -> list[tuple[float, Condition]]:
    """Return each feature's best condition, the strongest first."""
    own = gains[rows]
    sums, counts = np.zeros((2, len(codes), MOST_CODES + 1))
    for feature, column in enumerate(codes):
        taken = column[rows].astype(np.intp)
        sums[feature, 1:] = np.bincount(taken, own, MOST_CODES + 1)[:-1].cumsum()
        counts[feature, 1:] = np.bincount(taken, minlength=MOST_CODES + 1)[:-1].cumsum()
    low, high = np.triu_indices(MOST_CODES + 1, 1)
    sizes = counts[:, high] - counts[:, low]
    allowed = (sizes >= fewest) & (sizes < len(rows)) & (ordered[:, None] | (high == low + 1))
    evidence = allowed * (sums[:, low] - sums[:, high]) / np.sqrt(np.maximum(sizes, 1))
    both_ends = (counts[:, low] > 0) & (counts[:, high] < counts[:, -1:]) & (high > low + 1)
    evidence /= np.where(both_ends, SECOND_END, 1)
    places, strongest = evidence.argmax(axis=1), evidence.max(axis=1)
    return [
        (
            strongest[feature],
            Condition(feature, int(low[places[feature]]), int(high[places[feature]])),
        )
        for feature in np.argsort(-strongest, kind="stable")[:BEAM].tolist()
        if strongest[feature] > 0
    ]
