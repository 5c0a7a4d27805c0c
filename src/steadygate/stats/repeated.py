"""The uncertainty of a mean score over splits that share rows."""

import math

from scipy.special import stdtr

from steadygate.stats.arrays import Floats
from steadygate.stats.intervals import Bounds, Interval, student_quantile


def corrected_mean(
    scores: Floats, test_per_train: float, bounds: Bounds, confidence: float
) -> Interval:
    """Return the interval of Nadeau and Bengio (2003), with a two-sided p-value against 0.

    The usual s / sqrt(J) shrinks to nothing as splits are added, though the rows stay the same.
    """
    mean, freedom = float(scores.mean()), len(scores) - 1
    std_error = float(scores.std(ddof=1)) * math.sqrt(1 / len(scores) + test_per_train)
    arm = student_quantile(confidence, freedom) * std_error
    p_value = 2 * float(stdtr(freedom, -abs(mean) / std_error)) if std_error else float(mean == 0)
    low, high = max(mean - arm, bounds[0]), min(mean + arm, bounds[1])
    return Interval(mean, low, high, "nadeau-bengio", std_error, p_value)


def monte_carlo_margin(scores: Floats, confidence: float) -> float:
    """Return how far the mean could move if other splits of the same rows were drawn."""
    return (
        student_quantile(confidence, len(scores) - 1)
        * float(scores.std(ddof=1))
        / math.sqrt(len(scores))
    )
