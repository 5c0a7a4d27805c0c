"""Statistics of scores from repeated train/test splits: the mean's interval, outliers and peaks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri, ndtri, stdtr

from steadygate.stats.arrays import Floats, Ints
from steadygate.stats.intervals import Bounds, Interval
from steadygate.stats.level import Level
from steadygate.stats.proportions import wilson

OUTLIER_STDS = 3
FEWEST_FOR_PEAKS, FEWEST_IN_PEAK = 10, 0.15
# Settled: the last splits moved the mean by under half a std, and the std by under 30%.
MEAN_DRIFT, STD_DRIFT = 0.5, 0.3
EXTREME = Level(0.99)


@dataclass(frozen=True)
class Series:
    """One measure's value on each split of a dataset of `rows` rows, with NaN where undefined.

    `tilts` holds, per split and class, how far sampling error in the class's share moves the value.
    """

    values: Floats
    tilts: Floats
    test_per_train: float
    rows: int

    @staticmethod
    def of(readings: Sequence[Floats | None], test_per_train: float, rows: int) -> "Series":
        """Stack readings, each a value and then its tilts."""
        width = max((len(one) for one in readings if one is not None), default=1)
        table = np.zeros((len(readings), width))
        for row, one in zip(table, readings, strict=True):
            row[: 1 if one is None else len(one)] = np.nan if one is None else one
        return Series(table[:, 0], table[:, 1:], test_per_train, rows)

    @property
    def known(self) -> Floats:
        return self.values[np.isfinite(self.values)]

    def gain_over(self, other: "Series", *, loss: bool) -> "Series":
        same_shape = self.tilts.shape == other.tilts.shape
        tilts = self.tilts - other.tilts if same_shape else self.tilts
        gains = other.values - self.values if loss else self.values - other.values
        return replace(self, values=gains, tilts=tilts)


def corrected_mean(series: Series, bounds: Bounds, level: Level) -> Interval:
    """Return the corrected resampled t interval (Nadeau and Bengio 2003), and its p-value.

    The usual s / sqrt(J) shrinks to nothing as splits are added, though the rows stay the same.
    Stratified splits hide the chance in the class balance, so its variance is added back.
    """
    scores, tilts = series.known, series.tilts[np.isfinite(series.tilts).all(axis=1)]
    mean, freedom = float(scores.mean()), len(scores) - 1
    variance = scores.var(ddof=1) * (1 / len(scores) + series.test_per_train)
    std_error = math.sqrt(variance + ((tilts.sum(axis=0) / len(scores)) ** 2).sum())
    arm, flat = level.t(freedom) * std_error, std_error <= 1e-12 * abs(mean)
    p_value = float(mean == 0) if flat else 2 * float(stdtr(freedom, -abs(mean) / std_error))
    if flat:
        # With no variance, use the upper bound on the rate of an event never observed.
        arm = wilson(0.0, series.rows, level.z)[1] * max(abs(mean), 1)
    low, high = max(mean - arm, bounds[0]), min(mean + arm, bounds[1])
    return Interval(mean, low, high, "nadeau-bengio", std_error, p_value, rough=flat)


def monte_carlo_margin(scores: Floats, level: Level) -> float:
    """Return how far the mean could move if other splits of the same rows were drawn."""
    return level.t(len(scores) - 1) * float(scores.std(ddof=1)) / math.sqrt(len(scores))


def find_outliers(scores: Floats) -> Ints:
    return np.flatnonzero(np.abs(scores - scores.mean()) > OUTLIER_STDS * scores.std(ddof=1))


def has_two_peaks(scores: Floats, grain: float) -> bool:
    """Whether the scores are bimodal, judged by the variance that the best two-way cut explains.

    For a normal distribution that is 2/π. Peaks within three `grain`s are put down to discreteness.
    """
    size, ordered = len(scores), np.sort(scores - scores.mean())
    if size < FEWEST_FOR_PEAKS or not ordered.any():
        return False
    fewest = max(math.ceil(FEWEST_IN_PEAK * size), 2)
    below = np.arange(fewest, size - fewest + 1)
    gaps = -np.cumsum(ordered)[below - 1] * size / (below * (size - below))
    explained = gaps**2 * below * (size - below) / size / (ordered**2).sum()
    best = int(explained.argmax())
    return bool(
        explained[best] > max(2 / math.pi + 0.95 / math.sqrt(size), 0.8) and gaps[best] > 3 * grain
    )


def has_settled(scores: Floats, latest: int) -> bool:
    """Whether the `latest` scores have left the mean and the std much as they were."""
    before, std = scores[:-latest], scores.std(ddof=1)
    slack = 1e-12 * abs(scores.mean())
    return bool(
        abs(scores.mean() - before.mean()) <= MEAN_DRIFT * std + slack
        and abs(std - before.std(ddof=1)) <= STD_DRIFT * std + slack
    )


def complete(series: Series, more: int, shift: int, wide: bool) -> Series:
    """Extend the series by `more` synthetic splits, with an extreme but plausible mean and std."""
    if len(scores := series.known) < 2:
        return series
    freedom, std, tail = len(scores) - 1, scores.std(ddof=1), (1 - EXTREME.confidence) / 2
    mean = scores.mean() + shift * EXTREME.t(freedom) * std * math.sqrt(1 / len(scores) + 1 / more)
    spread = std * math.sqrt(freedom / chdtri(freedom, 1 - tail if wide else tail))
    values = np.append(series.values, mean + spread * ndtri((np.arange(more) + 0.5) / more))
    return replace(
        series, values=values, tilts=series.tilts[np.arange(len(values)) % len(series.tilts)]
    )
