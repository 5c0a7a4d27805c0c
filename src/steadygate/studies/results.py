"""The records that studies return."""

from collections.abc import Mapping
from dataclasses import dataclass

from steadygate.core.report import Measure


@dataclass(frozen=True)
class Standing:
    """One recipe over the splits. `failed` counts those on which it has no score."""

    name: str
    mean: Measure
    std: float
    failed: int


@dataclass(frozen=True)
class Difference:
    """The gain of one recipe over another, with interval and p-value adjusted for all pairs."""

    name: str
    other: str
    gain: Measure


@dataclass(frozen=True)
class Comparison:
    """Recipes on the same splits, the best first."""

    metric: str
    confidence: float
    setting: str
    standings: tuple[Standing, ...]
    differences: tuple[Difference, ...]


@dataclass(frozen=True)
class Cell:
    """The score at one size. `balance` is the rarest class's share, if there are classes."""

    balance: float | None
    train_rows: int
    test_rows: int
    mean: float
    std: float


@dataclass(frozen=True)
class Diagnosis:
    """The first cell is the split as it is. `helps` is `training`, `test`, `both` or `unclear`.

    `fewer_training` and `fewer_test` are the cells with a quarter of those rows, and `learning` is
    the gain from half of the training rows to all.
    """

    metric: str
    setting: str
    cells: tuple[Cell, ...]
    fewer_training: Cell
    fewer_test: Cell
    helps: str
    learning: Measure
    failed: int


@dataclass(frozen=True)
class RefitPlan:
    """`classes` gives each one's training and test rows in the first split.

    `seconds` is scaled up from one fit of each recipe on `trial_rows`.
    """

    scheme: str
    splits: int
    stops_early: bool
    train_rows: int
    test_rows: int
    classes: Mapping[str, tuple[int, int]]
    recipes: int
    slots: int
    trial_rows: int
    seconds: float


@dataclass(frozen=True)
class Preview:
    """A dry run's result. `rules` maps each rule to its limits, and `skipped` to its reason."""

    task: str
    primary: str
    rows: int
    classes: Mapping[str, int]
    slices: int
    rules: Mapping[str, str]
    skipped: Mapping[str, str]
    refits: RefitPlan | None
    notes: tuple[str, ...]
