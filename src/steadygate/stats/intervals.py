"""Closed-form confidence intervals for a statistic or for a paired difference of two.

Proportions get score intervals. Everything else gets the delta method with two small-sample
corrections: Student's t on the variance's own degrees of freedom, and a longer arm on the side
of the long tail.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr

from steadygate.stats.arrays import Bools
from steadygate.stats.level import Level
from steadygate.stats.proportions import METHODS, mcnemar, tango, wilson
from steadygate.stats.sample import FEWEST_BLOCKS, Sample
from steadygate.stats.spread import (
    Spread,
    count_effective_rows,
    count_effective_units,
    measure_spread,
)
from steadygate.stats.statistic import MeanOfShares, Proportion, Statistic

Bounds = tuple[float, float]

# Hall's (1992) expansion asks for 0.75, but a sample understates the skew of a long tail.
STRETCH_PER_SKEW = 0.9
# With fewer degrees of freedom, simulated coverage strays from the stated level.
TRUSTED_FREEDOM = 10
# Within these, a plain normal interval holds its level.
TEXTBOOK_FREEDOM, TEXTBOOK_SKEW = 30, 0.12
TRUSTED_ROWS = 20
TRUSTED_GROUPS = 20
TRUSTED_EVENTS = 5
# Squared normal errors have 7 units for each degree of freedom.
LONG_TAIL_UNITS, LONG_TAIL_FREEDOM = 14, 100
ROUNDING = 1e-12


@dataclass(frozen=True)
class Interval:
    """An estimate with its confidence interval. An end that the data cannot bound is infinite.

    `rough` means that there is too little data to be sure of the stated coverage.
    """

    value: float
    low: float
    high: float
    method: str
    std_error: float
    p_value: float | None = None
    rough: bool = False

    def shifted(self, offset: float) -> "Interval":
        return replace(
            self, value=self.value + offset, low=self.low + offset, high=self.high + offset
        )

    def scaled(self, factor: float) -> "Interval":
        return replace(
            self,
            value=self.value * factor,
            low=self.low * factor,
            high=self.high * factor,
            std_error=self.std_error * factor,
        )


@dataclass(frozen=True)
class Scale:
    """The range of a statistic and the amount of data behind it, which its interval needs.

    `support` counts the rows behind it (of the smaller class, for a per-class metric). `reach` is
    how far it could move if every row changed, and sets the width when the variance is 0.
    `textbook` names the equivalent standard interval, such as DeLong's. `grain` is how far one row
    of a small class can move it. `thin` means that some class is too small for a reliable interval.
    """

    bounds: Bounds
    support: int
    reach: float = 1.0
    textbook: str | None = None
    grain: float = 0.0
    thin: bool = False


def estimate(statistic: Statistic, sample: Sample, scale: Scale, level: Level) -> Interval:
    """Return a statistic's interval."""
    if level.bare:
        return _bare(statistic)
    spread = measure_spread(statistic, sample)
    if isinstance(statistic, MeanOfShares) and scale.thin and sample.simple:
        return _combine_shares(statistic, math.sqrt(spread.variance), level)
    if not isinstance(statistic, Proportion):
        return _delta(statistic, _as_textbook(spread, sample, scale), sample, scale, level)
    share = statistic.value
    rows = _effective_rows(share * (1 - share), spread, sample, statistic.among, level)
    low, high = METHODS[level.proportions](share, rows, level.z)
    hits = sample.count_rows(statistic.hits)
    events = min(hits, sample.count_rows(statistic.among) - hits)
    rough = events < TRUSTED_EVENTS or (not sample.simple and _is_rough(spread, sample))
    method = _name(level.proportions, sample)
    return Interval(share, low, high, method, math.sqrt(spread.variance), rough=rough)


def compare(
    first: Statistic, second: Statistic, sample: Sample, scale: Scale, level: Level
) -> Interval:
    """Return the interval of first minus second on the same rows, with a two-sided p-value."""
    difference = first - second
    if level.bare:
        return _bare(difference)
    spread = measure_spread(difference, sample)
    if (
        isinstance(first, Proportion)
        and isinstance(second, Proportion)
        and np.array_equal(first.among, second.among)
    ):
        return _compare_proportions(first, second, spread, sample, level)
    spread = _as_textbook(spread, sample, scale)
    width = scale.bounds[1] - scale.bounds[0]
    interval = _delta(difference, spread, sample, replace(scale, bounds=(-width, width)), level)
    if _is_flat(spread, scale):
        # Every unit agrees on the difference, so all that is left is a sign test.
        units = _count_units(sample, scale) if abs(interval.value) > ROUNDING * scale.reach else 0
        return replace(interval, p_value=mcnemar(units, 0))
    p_value = _p_value(difference, spread)
    if p_value is not None and scale.grain:
        p_value = max(p_value, math.erfc(math.sqrt(abs(interval.value) / scale.grain / 2)))
    return replace(interval, p_value=p_value)


def divide_intervals(top: Interval, bottom: Interval, correlation: float) -> Interval:
    """Return the interval of the ratio top / bottom, where bottom is positive.

    This is Fieller's method applied to the two intervals' limits (Donner and Zou 2012), so the
    ratio's interval excludes 0 exactly when the top's does.
    """

    def lower_end(value: float, arm: float, correlation: float) -> float:
        bottom_arm = bottom.high - bottom.value if value > arm else bottom.value - bottom.low
        if value <= arm:
            bottom_arm = min(bottom_arm, bottom.value)
        shared = value * bottom.value - correlation * arm * bottom_arm
        top_room, bottom_room = value**2 - arm**2, bottom.value**2 - bottom_arm**2
        root = math.sqrt(max(shared**2 - top_room * bottom_room, 0.0))
        if shared > 0:
            return top_room / (shared + root)
        return (shared - root) / bottom_room if bottom_room > 0 else -math.inf

    ratio = top.value / bottom.value
    if math.isinf(top.std_error):
        return replace(top, value=ratio, low=-math.inf, high=math.inf)
    low = lower_end(top.value, top.value - top.low, correlation)
    high = -lower_end(-top.value, top.high - top.value, -correlation)
    moved = ratio * bottom.std_error
    variance = top.std_error**2 + moved**2 - 2 * correlation * top.std_error * moved
    return replace(
        top,
        value=ratio,
        low=min(low, ratio),
        high=max(high, ratio),
        method=f"{top.method}, fieller",
        std_error=math.sqrt(max(variance, 0.0)) / bottom.value,
    )


def _combine_shares(mean: MeanOfShares, std_error: float, level: Level) -> Interval:
    """Combine per-class Wilson intervals into one for their mean (MOVER; Zou and Donner 2008).

    A tiny class with no correct predictions widens the interval upwards only.
    """
    pairs = zip(mean.shares.tolist(), mean.rows.tolist(), strict=True)
    arms = [np.subtract(wilson(share, rows, level.z), share) for share, rows in pairs if rows]
    down, up = np.linalg.norm(arms, axis=0) / len(mean.shares)
    low, high = max(mean.value - down, 0.0), min(mean.value + up, 1.0)
    return Interval(mean.value, low, high, "wilson by class", std_error, rough=True)


def _bare(statistic: Statistic) -> Interval:
    return Interval(statistic.value, statistic.value, statistic.value, "value", 0.0)


def _delta(
    statistic: Statistic, spread: Spread, sample: Sample, scale: Scale, level: Level
) -> Interval:
    least, most = scale.bounds
    value = min(max(float(statistic.value), least), most)
    std_error = math.sqrt(spread.variance)
    flat = _is_flat(spread, scale)
    if math.isinf(std_error):
        down = up = math.inf
    elif flat:
        # With no variance, use the upper bound on the rate of an event never observed.
        unseen = wilson(0.0, _count_units(sample, scale), level.z)[1]
        down = up = unseen * scale.reach
    else:
        quantile = level.t(spread.freedom)
        down = std_error * _stretch(quantile, -spread.skew)
        up = std_error * _stretch(quantile, spread.skew)
    # A small class's variance misses errors that were not sampled, so set a minimum width.
    floor = level.z**2 * scale.grain
    thin = scale.thin or scale.support < TRUSTED_ROWS or max(down, up) < floor
    down, up = max(down, floor), max(up, floor)
    # A sample of long-tailed errors that missed the worst of them looks more precise than it is.
    long_tailed = math.isinf(most - least) and spread.freedom < min(
        LONG_TAIL_FREEDOM, spread.units / LONG_TAIL_UNITS
    )
    raised, lowered = statistic.bias()
    return Interval(
        value,
        max(value - down - raised, least),
        min(value + up + lowered, most),
        _name(scale.textbook or "delta", sample),
        std_error,
        rough=flat or thin or long_tailed or _is_rough(spread, sample),
    )


def _as_textbook(spread: Spread, sample: Sample, scale: Scale) -> Spread:
    """Drop the corrections where they are too small to matter, so that other tools agree."""
    ample = spread.freedom >= TEXTBOOK_FREEDOM and abs(spread.skew) <= TEXTBOOK_SKEW
    return (
        replace(spread, skew=0.0, freedom=math.inf)
        if scale.textbook and sample.simple and ample
        else spread
    )


def _stretch(quantile: float, skew: float) -> float:
    rate = STRETCH_PER_SKEW * skew
    return math.expm1(min(rate * quantile, 50.0)) / rate if rate > 0 else quantile


def _p_value(difference: Statistic, spread: Spread) -> float | None:
    """Return the smallest level at which the interval would exclude 0."""
    if math.isinf(spread.variance):
        return None
    raised, lowered = difference.bias()
    lead = abs(difference.value) - (raised if difference.value > 0 else lowered)
    distance = max(lead, 0.0) / math.sqrt(spread.variance)
    rate = STRETCH_PER_SKEW * spread.skew * (-1 if difference.value > 0 else 1)
    quantile = math.log1p(rate * distance) / rate if rate > 0 else distance
    return 2 * float(stdtr(spread.freedom, -quantile))


def _compare_proportions(
    first: Proportion, second: Proportion, spread: Spread, sample: Sample, level: Level
) -> Interval:
    total = sample.add_up(first.among)
    won = sample.add_up(first.hits & ~second.hits) / total
    lost = sample.add_up(second.hits & ~first.hits) / total
    rows = _effective_rows(won + lost - (won - lost) ** 2, spread, sample, first.among, level)
    low, high = tango(won * rows, lost * rows, rows, level.z)
    p_value: float | None = mcnemar(won * rows, lost * rows)
    if not sample.simple and spread.variance > ROUNDING**2:
        # Effective counts are only approximate, and far out in the tail t is the safer guide.
        p_value = _p_value(first - second, replace(spread, skew=0.0))
        p_value = p_value if p_value is None else max(p_value, mcnemar(won * rows, lost * rows))
    rough = not sample.simple and _is_rough(spread, sample)
    method = _name("tango", sample)
    return Interval(won - lost, low, high, method, math.sqrt(spread.variance), p_value, rough)


def _effective_rows(
    row_variance: float, spread: Spread, sample: Sample, among: Bools, level: Level
) -> float:
    """Return the effective sample size under weights and clustering (Korn and Graubard 1998)."""
    if sample.simple:
        return sample.count_rows(among)
    if math.isinf(spread.variance):
        return 1.0
    if min(spread.variance, row_variance) < ROUNDING**2:
        return count_effective_units(sample, among)
    rows = row_variance / spread.variance
    if spread.freedom < TRUSTED_FREEDOM or sample.lopsided:
        rows = min(rows, count_effective_rows(sample, among))
    return rows * (level.z / level.t(spread.freedom)) ** 2


def _count_units(sample: Sample, scale: Scale) -> float:
    return max(min(scale.support, count_effective_units(sample, np.ones(sample.size, bool))), 1)


def _is_flat(spread: Spread, scale: Scale) -> bool:
    return math.sqrt(spread.variance) <= ROUNDING * scale.reach


def _is_rough(spread: Spread, sample: Sample) -> bool:
    units = [(by.size, FEWEST_BLOCKS if by.serial else TRUSTED_GROUPS) for by in sample.clusterings]
    if sample.lopsided or spread.persistent or any(size < fewest for size, fewest in units):
        return True
    # Student's t corrects for few clusters, but not for a few that dominate the variance.
    return spread.freedom < min([TRUSTED_FREEDOM, *((size - 1) / 2 for size, _ in units)])


def _name(method: str, sample: Sample) -> str:
    design = ["time blocks" if by.serial else "groups" for by in sample.clusterings]
    design += ["weights"] * sample.weighted
    return f"{method} ({', '.join(design)})" if design else method
