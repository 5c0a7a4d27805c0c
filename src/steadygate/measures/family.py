"""A family of measures: what it is given, what it returns, and how it shows on the page."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from steadygate.core.report import Measure, Measures, Origin, Report
    from steadygate.measures.context import Context
    from steadygate.measures.entry import Entry
    from steadygate.measures.rows import Rows
    from steadygate.page.model import Section

Job = Callable[[], "dict[str, Measure]"]


@dataclass(frozen=True)
class Found:
    """What families have found. `parts` holds any other fields of the report, by name."""

    measures: Measures = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    parts: Mapping[str, Any] = field(default_factory=dict)
    origins: Mapping[str, Origin] = field(default_factory=dict)

    def __or__(self, other: Found) -> Found:
        return Found(
            {**self.measures, **other.measures},
            self.notes + other.notes,
            {**self.parts, **other.parts},
            {**self.origins, **other.origins},
        )


class Family:
    """A group of related measures. Methods import lazily, to keep checking a policy fast."""

    entries: Sequence[Entry] = ()

    def plan(self, rows: Rows, top_k: int | None) -> list[Job]:
        """Return the jobs that measure any rows: the whole table, a slice or a segment."""
        return []

    def measure(self, context: Context, so_far: Found) -> Found:
        """Return what is measured once in a run, after every family's jobs."""
        return Found()

    def summarise(self, report: Report) -> Section | None:
        """Return the family's section of the summary."""
        return None
