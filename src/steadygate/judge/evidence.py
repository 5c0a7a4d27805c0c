"""Whether a measure breaks a limit, on the evidence that the limit asks for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

from steadygate.core.report import POWER, Measure
from steadygate.policy import Evidence, Limit

ROUNDING = 1e-9
_quantile = NormalDist().inv_cdf


@dataclass(frozen=True)
class Trial:
    """The result of testing one measure against one limit.

    `past`: the value is beyond the limit. `broken`: the required evidence is met. `p_value` is
    one-sided and Holm-adjusted. `growth` is the factor of rows that would probably be conclusive.
    """

    limit: Limit
    past: bool
    broken: bool
    p_value: float | None = None
    growth: float | None = None


def try_limit(limit: Limit, measures: Sequence[Measure], confidence: float) -> list[Trial]:
    """Test each measure against a limit, correcting for multiple comparisons."""
    p_values = holm([_one_sided(measure, limit.side) for measure in measures])
    tail = (1 - confidence) / 2
    z, joint_z = -_quantile(tail), -_quantile(tail / max(len(measures), 1))
    trials = []
    for measure, p_value in zip(measures, p_values, strict=True):
        value = measure.judged_value
        past = _is_past(value, limit)
        safe_arm, risky_arm = _arm(measure, -limit.side), _arm(measure, limit.side)
        if limit.evidence == Evidence.SIGNIFICANT:
            needed_z = -_quantile(limit.alpha / len(measures))
            growth = _growth(safe_arm / z, needed_z, value * limit.side)
            trials.append(Trial(limit, past, past and p_value <= limit.alpha, p_value, growth))
        elif limit.evidence == Evidence.PROVEN:
            proven = _is_past(value - limit.side * safe_arm * joint_z / z, limit)
            growth = _growth(safe_arm / z, joint_z, (value - limit.value) * limit.side)
            trials.append(Trial(limit, past, proven, growth=growth))
        elif limit.evidence == Evidence.WORST_CASE:
            growth = _growth(risky_arm / z, z, (limit.value - value) * limit.side)
            trials.append(
                Trial(limit, past, _is_past(value + limit.side * risky_arm, limit), growth=growth)
            )
        else:
            trials.append(Trial(limit, past, past))
    return trials


def holm(p_values: Sequence[float]) -> list[float]:
    """Return Holm's (1979) adjusted p-values."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(p_values[place] * (len(p_values) - rank), 1.0))
        adjusted[place] = highest
    return adjusted


def _is_past(value: float, limit: Limit) -> bool:
    return (value - limit.value) * limit.side > ROUNDING * max(abs(limit.value), 1e-3)


def _arm(measure: Measure, side: int) -> float:
    """Return how far the interval reaches to one side. A measure that has none is exact."""
    end = measure.low if side < 0 else measure.high
    if end is None:
        return math.inf if measure.rough else 0.0
    return abs(end - measure.judged_value)


def _one_sided(measure: Measure, side: int) -> float:
    if measure.p_value is None:
        return 1.0
    return measure.p_value / 2 if measure.judged_value * side > 0 else 1 - measure.p_value / 2


def _growth(std_error: float, z: float, distance: float) -> float | None:
    if distance <= 0 or not 0 < std_error < math.inf:
        return None
    return max(((z + _quantile(POWER)) * std_error / distance) ** 2, 1.0)
