"""What the gate takes from a source, whether it is a model or stored predictions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from steadygate.core.report import Measures, Origin
from steadygate.stats.arrays import Bools, Ints
from steadygate.tables.answers import Answers
from steadygate.tables.table import Table

if TYPE_CHECKING:
    from steadygate.sources.models import Model


@dataclass(frozen=True)
class Source:
    """One role's answers on the validation rows, and where they came from."""

    answers: Answers
    origin: Origin
    notes: Sequence[str] = ()
    places: tuple[int, ...] = ()  # the columns of the data that hold them
    model: Model | None = None  # which can be timed, and perhaps retrained
    unseen: Bools | None = None  # the rows with a category that the model never saw
    repeated: tuple[Ints, Answers] | None = None  # some rows, and their answers on a second run


@dataclass(frozen=True)
class Sources:
    """The sources by role, and what running the models side by side showed.

    `baseline_tables` are the validation and training tables as the baseline had them; None stands
    for one that differed and cannot be read. `measures` count the doubtful features.
    `is_left_alone` says whether the candidate is the baseline's own file or factory, unchanged.
    """

    by_role: Mapping[str, Source]
    baseline_tables: Sequence[Table | None]
    origins: Mapping[str, Origin] = field(default_factory=dict)
    measures: Measures = field(default_factory=dict)
    notes: Sequence[str] = ()
    is_left_alone: Callable[[], bool] = lambda: False

    @property
    def prediction_columns(self) -> set[int]:
        """The columns of the data that hold stored predictions."""
        return {place for source in self.by_role.values() for place in source.places}
