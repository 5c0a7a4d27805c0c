"""What the families of measures are given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from steadygate.core.options import PROPORTION_METHODS, Options
from steadygate.core.predictions import Custom, Predictions, Slicing
from steadygate.core.report import Facts, Origin
from steadygate.measures.family import Found
from steadygate.measures.resampled import Resampling
from steadygate.measures.rows import Rows
from steadygate.sources.launch import Launcher
from steadygate.sources.source import Sources
from steadygate.stats.arrays import Bools
from steadygate.stats.level import Level
from steadygate.system.progress import Progress
from steadygate.tables.table import Table
from steadygate.tasks.alignment import Alignment

if TYPE_CHECKING:
    from steadygate.sources.models import Model


@dataclass(frozen=True)
class Inputs:
    """A run's loaded data: the `kept` rows' predictions, slices and `flags` (by measure name).

    The tables, the alignment and the sources are for families that search, time or retrain.
    """

    predictions: Predictions
    slicings: list[Slicing]
    flags: dict[str, Bools | None]
    origins: dict[str, Origin]
    notes: list[str]
    kept: Bools
    tables: list[Table]
    alignment: Alignment
    sources: Sources
    metric: str | Custom | None

    @property
    def models(self) -> dict[str, Model]:
        return {role: one.model for role, one in self.sources.by_role.items() if one.model}

    @property
    def custom(self) -> Custom | None:
        return self.metric if isinstance(self.metric, Custom) else None


@dataclass(frozen=True)
class Request:
    """A measure that a rule of the policy asks for in this run."""

    measure: str
    optional: bool
    may_block: bool


@dataclass(frozen=True)
class Context:
    """What a family measures from. `foresee` previews rule outcomes, so slow work can stop."""

    inputs: Inputs
    options: Options
    facts: Facts
    requests: Sequence[Request]
    foresee: Callable[[Found], object]
    launcher: Launcher
    progress: Progress

    @cached_property
    def whole(self) -> Rows:
        asked = [name for name in self.options.interval if name in PROPORTION_METHODS]
        level = Level(self.options.confidence, asked[0] if asked else "wilson")
        return Rows(self.inputs.predictions, level)

    @property
    def resampling(self) -> Resampling:
        advance = partial(self.progress.advance, "Resamples")
        return Resampling(self.options.resamples, self.options.seed, advance=advance)
