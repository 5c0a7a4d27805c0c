"""How intervals are made, and the quantiles that follow from their level."""

from dataclasses import dataclass
from functools import cached_property

from scipy.special import ndtri, stdtrit


@dataclass(frozen=True)
class Level:
    """A confidence level and the method for proportions. A `bare` one asks for values alone."""

    confidence: float = 0.95
    proportions: str = "wilson"
    bare: bool = False

    @cached_property
    def z(self) -> float:
        return float(ndtri((1 + self.confidence) / 2))

    def t(self, freedom: float) -> float:
        return float(stdtrit(freedom, (1 + self.confidence) / 2))


BARE = Level(bare=True)
