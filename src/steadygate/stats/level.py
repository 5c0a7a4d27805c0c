"""The confidence level, and its normal and Student's t quantiles."""

from dataclasses import dataclass
from functools import cached_property

from scipy.special import ndtri, stdtrit


@dataclass(frozen=True)
class Level:
    """A confidence level and the interval method for proportions. `bare` skips the intervals."""

    confidence: float = 0.95
    proportions: str = "wilson"
    bare: bool = False

    @cached_property
    def z(self) -> float:
        return float(ndtri((1 + self.confidence) / 2))

    def t(self, freedom: float) -> float:
        return float(stdtrit(freedom, (1 + self.confidence) / 2))


BARE = Level(bare=True)
