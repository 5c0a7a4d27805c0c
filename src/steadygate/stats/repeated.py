"""What the scores of splits that share rows say: their mean's uncertainty, and their shape."""

import math

import numpy as np
from scipy.special import chdtri, ndtri, stdtr

from steadygate.stats.arrays import Floats, Ints
from steadygate.stats.intervals import Bounds, Interval
from steadygate.stats.level import Level

OUTLIER_STDS = 3
FEWEST_FOR_PEAKS, FEWEST_IN_PEAK = 10, 0.15
# Settled: the last splits moved the mean by under half a std, and the std by under 30%.
MEAN_DRIFT, STD_DRIFT = 0.5, 0.3
EXTREME = Level(0.99)


def corrected_mean(scores: Floats, test_per_train: float, bounds: Bounds, level: Level) -> Interval:
    """Return the interval of Nadeau and Bengio (2003), with a two-sided p-value against 0.

    The usual s / sqrt(J) shrinks to nothing as splits are added, though the rows stay the same.
    """
    mean, freedom = float(scores.mean()), len(scores) - 1
    std_error = float(scores.std(ddof=1)) * math.sqrt(1 / len(scores) + test_per_train)
    arm = level.t(freedom) * std_error
    p_value = 2 * float(stdtr(freedom, -abs(mean) / std_error)) if std_error else float(mean == 0)
    low, high = max(mean - arm, bounds[0]), min(mean + arm, bounds[1])
    return Interval(mean, low, high, "nadeau-bengio", std_error, p_value, rough=not std_error)


def monte_carlo_margin(scores: Floats, level: Level) -> float:
    """Return how far the mean could move if other splits of the same rows were drawn."""
    return level.t(len(scores) - 1) * float(scores.std(ddof=1)) / math.sqrt(len(scores))


def find_outliers(scores: Floats) -> Ints:
    return np.flatnonzero(np.abs(scores - scores.mean()) > OUTLIER_STDS * scores.std(ddof=1))


def has_two_peaks(scores: Floats, grain: float) -> bool:
    """Whether one cut explains more of the variance than it could for one bell-shaped peak.

    It explains 2/π of a normal distribution's. Peaks under three `grain`s apart are only steps.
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


def complete(scores: Floats, total: int, shift: int, wide: bool) -> Floats:
    """Return the scores and as many more as make `total`, from an extreme of what they allow."""
    freedom, more, std = len(scores) - 1, total - len(scores), scores.std(ddof=1)
    tail = (1 - EXTREME.confidence) / 2
    mean = scores.mean() + shift * EXTREME.t(freedom) * std * math.sqrt(1 / len(scores) + 1 / more)
    spread = std * math.sqrt(freedom / chdtri(freedom, 1 - tail if wide else tail))
    return np.concatenate([scores, mean + spread * ndtri((np.arange(more) + 0.5) / more)])
