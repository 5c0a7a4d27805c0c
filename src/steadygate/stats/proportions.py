"""Intervals and tests for proportions. Counts may be fractional, as effective counts are."""

import math

from scipy.special import betainc, betaincinv, expit, logit, ndtr


def wilson(share: float, rows: float, z: float) -> tuple[float, float]:
    """Return Wilson's (1927) score interval."""
    pull = z * z / rows
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * max(share * (1 - share), 0.0) + pull * pull / 4) / (1 + pull)
    return (centre - half if share > 0 else 0.0), (centre + half if share < 1 else 1.0)


def clopper_pearson(share: float, rows: float, z: float) -> tuple[float, float]:
    """Return the exact (conservative) interval of Clopper and Pearson (1934)."""
    hits, misses, tail = share * rows, (1 - share) * rows, ndtr(-z)
    low = betaincinv(hits, misses + 1, tail) if share > 0 else 0.0
    high = betaincinv(hits + 1, misses, 1 - tail) if share < 1 else 1.0
    return float(low), float(high)


def logit_interval(share: float, rows: float, z: float) -> tuple[float, float]:
    """Return the normal interval of the log-odds. At 0 or 1 there is none, so use the exact one."""
    if not 0 < share < 1:
        return clopper_pearson(share, rows, z)
    arm = z / math.sqrt(rows * share * (1 - share))
    return float(expit(logit(share) - arm)), float(expit(logit(share) + arm))


def wald(share: float, rows: float, z: float) -> tuple[float, float]:
    """Return the plain normal interval. At 0 or 1 it has no width, so use the exact one."""
    if not 0 < share < 1:
        return clopper_pearson(share, rows, z)
    arm = z * math.sqrt(share * (1 - share) / rows)
    return max(share - arm, 0.0), min(share + arm, 1.0)


METHODS = {
    "wilson": wilson,
    "clopper-pearson": clopper_pearson,
    "logit": logit_interval,
    "normal": wald,
}


def tango(won: float, lost: float, rows: float, z: float) -> tuple[float, float]:
    """Return Tango's (1998) score interval for the paired difference (won - lost) / rows."""
    return -_tango_high(lost, won, rows, z), _tango_high(won, lost, rows, z)


def _tango_high(won: float, lost: float, rows: float, z: float) -> float:
    inside, outside = (won - lost) / rows, 1.0
    for _ in range(44):
        difference = (inside + outside) / 2
        # The maximum-likelihood share of lost rows, if this were the true difference.
        linear = (2 * rows - won + lost) * difference - won - lost
        discriminant = linear * linear + 8 * rows * lost * difference * (1 - difference)
        lost_share = (math.sqrt(max(discriminant, 0.0)) - linear) / (4 * rows)
        variance = rows * (2 * lost_share + difference * (1 - difference))
        if (won - lost - rows * difference) ** 2 > z * z * variance:
            outside = difference
        else:
            inside = difference
    return outside


def mcnemar(won: float, lost: float) -> float:
    """Return the two-sided p-value of McNemar's exact test on the discordant rows."""
    fewer, more = sorted((won, lost))
    return min(1.0, 2 * float(betainc(more, fewer + 1, 0.5))) if more else 1.0
