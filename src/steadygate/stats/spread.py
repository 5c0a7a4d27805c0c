"""The sampling variance and skewness of a statistic, from its influence values."""

import math
import sys
from dataclasses import dataclass, replace

import numpy as np

from steadygate.stats.arrays import Bools, Floats, Ints, dot, sum_by
from steadygate.stats.sample import Clustering, Sample
from steadygate.stats.statistic import Statistic

PERSISTENT_CORRELATION, ALIKE_CORRELATION, FEWEST_PART_ROWS = 0.3, 0.18, 12
LARGEST_FOURTH = 1e250


@dataclass(frozen=True)
class Spread:
    """A statistic's variance and skewness, and the degrees of freedom behind that variance.

    `persistent` means that autocorrelation outlasts the time blocks, so the variance may be low.
    """

    variance: float
    skew: float
    freedom: float
    units: int = 0
    persistent: bool = False


def measure_spread(statistic: Statistic, sample: Sample) -> Spread:
    """Return the sandwich variance, which sums influence within each group or block of time.

    With both groups and time it is the two-way variance of Cameron, Gelbach and Miller (2011),
    and at least the larger one-way variance.
    """
    influence = statistic.influence(sample.size)
    by_row = _spread_of_units(influence, sample.powers, sample.row_count)
    if not sample.clusterings:
        return by_row
    weighed = sample.weigh(influence)
    spreads = [
        _spread_of_clusters(weighed, by, shares)
        for by, shares in zip(sample.clusterings, sample.unit_shares, strict=True)
    ]
    widest = max(spreads, key=lambda spread: spread.variance)
    if sample.block_parts is not None:
        sums = sum_by(sample.block_parts, weighed, 0)
        lasting = dot(sums[1:], sums[:-1]) > PERSISTENT_CORRELATION * dot(sums, sums)
        # Slow drift is hard to see in few blocks, so also test correlation within sub-blocks.
        alike = dot(sums, sums) / max(sample.row_count / len(sums), FEWEST_PART_ROWS)
        widest = replace(widest, persistent=lasting or alike > ALIKE_CORRELATION * by_row.variance)
    if len(spreads) == 1 or math.isinf(widest.variance):
        return widest
    both = sum(spread.variance for spread in spreads) - by_row.variance
    return replace(widest, variance=max(both, widest.variance))


def _spread_of_clusters(weighed: Floats, by: Clustering, shares: Floats) -> Spread:
    if by.size < 2:
        return Spread(math.inf, 0.0, 0.0)
    # The jackknife's leverage correction: a large unit pulls the estimate towards itself.
    sums = sum_by(by.unit, weighed, by.size) / np.maximum(1 - shares, 1e-9)
    spread = _spread_of_units(sums, None, by.size)
    variance = spread.variance
    if by.serial:
        # Dependence that outlasts a block shows as covariance between neighbours.
        variance += 2 * max(dot(sums[1:], sums[:-1]), 0.0)
    return replace(spread, variance=variance * (by.size - 1) / by.size)


def _spread_of_units(influence: Floats, powers: tuple[Floats, ...] | None, units: int) -> Spread:
    with np.errstate(over="ignore"):
        square = influence * influence
        if dot(square, square) > LARGEST_FOURTH:  # Scale it down, or its moments would overflow.
            largest = float(np.abs(influence).max())
            spread = _spread_of_units(influence / largest, powers, units)
            return replace(
                spread, variance=min(spread.variance * largest * largest, sys.float_info.max)
            )
    if powers is None:
        second, third, fourth = float(square.sum()), dot(square, influence), dot(square, square)
    else:
        second = dot(square, powers[0])
        third, fourth = dot(square * influence, powers[1]), dot(square * square, powers[2])
    if units < 2:
        return Spread(math.inf, 0.0, 0.0)
    if not fourth:
        return Spread(0.0, 0.0, units - 1)
    # Satterthwaite (1946): a variance that a few units dominate has few degrees of freedom.
    unevenness = fourth / second / second - 1 / units
    freedom = min(2 / max(unevenness, 1e-300), units - 1)
    return Spread(second, third / second / math.sqrt(second), freedom, units)


def count_effective_rows(sample: Sample, among: Bools) -> float:
    """Return Kish's effective number of rows: fewer than there are, if their weights differ."""
    squares = sample.add_up(among) if sample.powers is None else dot(among, sample.powers[0])
    return sample.add_up(among) ** 2 / squares


def count_effective_units(sample: Sample, among: Bools) -> float:
    """Return the effective number of rows if those in a unit were perfect copies."""
    counts = [count_effective_rows(sample, among)]
    for by in sample.clusterings:
        weights = sum_by(by.unit, sample.weigh(among), by.size)
        counts.append(float(weights.sum()) ** 2 / dot(weights, weights))
    return min(counts)


def measure_bin_variances(sample: Sample, bins: Ints, size: int, terms: Floats) -> Floats:
    """Return the variance of each bin's total, assuming that the terms have mean 0."""
    square = terms * terms
    variances = sum_by(bins, square if sample.powers is None else square * sample.powers[0], size)
    for by in sample.clusterings:
        sums = sum_by(by.unit * size + bins, sample.weigh(terms), by.size * size)
        variances = np.maximum(variances, (sums.reshape(by.size, size) ** 2).sum(axis=0))
    return variances
