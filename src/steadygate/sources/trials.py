"""Finds how a model read its features in training, by trying the readings on a few rows."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from steadygate.sources.isolation.channels import Reply
from steadygate.sources.readings import Cells, Choices, Reading
from steadygate.stats.arrays import Array, Bools
from steadygate.system.errors import GateError

TRIAL_ROWS, ODD_ROWS = 100, 20
# Past this many attempts, fallbacks are no longer tried.
MOST_ATTEMPTS = 150
STRANGE_NUMBER = 987_654_321

Readings = Mapping[str, Reading]


@dataclass(frozen=True)
class Attempt:
    """What the model answered, and how many cells held a category that it never saw."""

    answers: list[Array]
    unseen: int = 0
    error: str | None = None

    def differs(self, other: "Attempt") -> bool:
        return not rows_agree(self.answers, other.answers).all()


class Probe:
    """A sample of rows on which to test how the model responds to each reading of a column."""

    def __init__(
        self,
        columns: Mapping[str, Cells],
        choices: Mapping[str, Choices],
        ask: Callable[[pd.DataFrame], Reply],
    ) -> None:
        self._choices, self._ask, self._attempts = choices, ask, 0
        size = len(next(iter(columns.values())).usual)
        picked = [np.random.default_rng(0).choice(size, min(size, TRIAL_ROWS), replace=False)]
        for name, cells in columns.items():
            if len(choices[name].rivals) > 1 or choices[name].fallbacks:
                for odd in (cells.disputed, cells.usual.isna()):
                    # One row for each spelling, since the model may know only some of them.
                    spellings = cells.usual if cells.written is None else cells.written
                    picked.append(spellings[odd].drop_duplicates().index[:ODD_ROWS].to_numpy())
        rows = np.unique(np.concatenate(picked))
        self._columns = {name: cells.take(rows) for name, cells in columns.items()}
        self._read: dict[tuple[str, Reading], pd.Series] = {}

    def settle(self, label: str, *, exact: set[str]) -> Readings:
        """Choose each column's reading. The model matches `exact` columns by whole values.

        If the model rejects every reading, the likeliest is returned, to fail on the whole table.
        """
        likeliest = {name: choices.rivals[0] for name, choices in self._choices.items()}
        readings, attempt = self._find_working(likeliest)
        if attempt.error:
            return likeliest
        for name, choices in self._choices.items():
            in_doubt = attempt.unseen or readings[name] not in choices.rivals
            others = choices.fallbacks if in_doubt and self._attempts < MOST_ATTEMPTS else ()
            if len(choices.rivals) + len(others) > 1:
                tried = {one: self.run({**readings, name: one}) for one in choices.rivals + others}
                best = self._choose(name, readings, tried, label, exact=name in exact)
                readings, attempt = {**readings, name: best}, tried[best]
        return readings

    def run(
        self, readings: Readings, change: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame
    ) -> Attempt:
        """Predict the sample, after any `change` to it."""
        self._attempts += 1
        for key in readings.items() - self._read.keys():
            self._read[key] = key[1].read(self._columns[key[0]])
        reply = self._ask(
            change(pd.DataFrame({key[0]: self._read[key] for key in readings.items()}))
        )
        if "error" in reply:
            return Attempt([], error=reply["error"])
        return Attempt(list_answers(reply), sum(reply.get("unseen_counts", {}).values()))

    def notices(self, readings: Readings, change: Callable[[pd.DataFrame], pd.DataFrame]) -> bool:
        """Whether this change makes the model fail, or answer differently."""
        before, after = self.run(readings), self.run(readings, change)
        return bool(before.error or after.error) or after.differs(before)

    def _find_working(self, start: Readings) -> tuple[Readings, Attempt]:
        """Search breadth-first for readings that the model accepts, following each new error."""
        first = self.run(start)
        waiting, errors = deque([start] if first.error else []), {first.error}
        while waiting:
            for readings in self._list_neighbours(waiting.popleft()):
                if self._attempts >= MOST_ATTEMPTS:
                    return start, first
                attempt = self.run(readings)
                if attempt.error is None:
                    return readings, attempt
                if attempt.error not in errors:
                    errors.add(attempt.error)
                    waiting.append(readings)
        return start, first

    def _list_neighbours(self, readings: Readings) -> Iterator[Readings]:
        """Yield changes to all columns that share a reading, and then to each one alone."""
        for group in ("rivals", "fallbacks"):
            takers: dict[Reading, list[str]] = {}
            for name, choices in self._choices.items():
                for reading in getattr(choices, group):
                    if reading != readings[name]:
                        takers.setdefault(reading, []).append(name)
            for reading, names in takers.items():
                yield {**readings, **dict.fromkeys(names, reading)}
            for reading, names in takers.items():
                yield from ({**readings, name: reading} for name in names if len(names) > 1)

    def _choose(
        self,
        name: str,
        readings: Readings,
        tried: dict[Reading, Attempt],
        label: str,
        *,
        exact: bool,
    ) -> Reading:
        working = {one: attempt for one, attempt in tried.items() if not attempt.error}
        fewest = min((attempt.unseen for attempt in working.values()), default=0)
        best = [one for one, attempt in working.items() if attempt.unseen == fewest]
        best = (
            [one for one in best if one in self._choices[name].rivals] or best or [readings[name]]
        )
        distinct: list[Reading] = []
        for one in best:
            distinct += [one] if all(tried[one].differs(tried[other]) for other in distinct) else []
        if len(distinct) == 1 or self.run({**readings, name: best[0]}).differs(tried[best[0]]):
            return best[0]  # A nondeterministic model's answers cannot distinguish the readings.
        disputed = ~rows_agree(tried[distinct[0]].answers, tried[distinct[1]].answers)
        known = {}
        for one in distinct:
            stranger = self.run({**readings, name: one}, partial(_estrange, name, disputed))
            is_text = all(isinstance(cell, str) for cell in self._read[name, one][disputed])
            if is_text and stranger.unseen > tried[one].unseen:
                return one  # An encoder reads these cells, and recognises them under this reading.
            if not stranger.error and stranger.differs(tried[one]):
                known[one] = is_text
        # A model knows a text only from training, but may react to any number or missing cell.
        if len(known) == 1 and (exact or all(known.values())):
            return next(iter(known))
        cells, fix = (
            self._columns[name],
            "Give the table as Parquet, which keeps the types of training.",
        )
        if cells.table.keeps_dates:
            fix = "Have the model treat both alike, or pass the DataFrame to steadygate.check."
        raise GateError(
            f"{label} answers differently if {cells.table.column_at(cells.place).where} is read as "
            f"{distinct[0].name} or as {distinct[1].name}, and records neither. {fix}"
        )


def list_answers(reply: Reply) -> list[Array]:
    return [reply[key] for key in ("values", "labels", "scores") if key in reply]


def rows_agree(first: list[Array], second: list[Array]) -> Bools:
    """Mark the rows on which two runs of a model gave the same answers."""
    same = np.ones(len(first[0]), bool)
    for before, after in zip(first, second, strict=False):
        if before.shape != after.shape or len(before) != len(same):
            return np.zeros(len(same), bool)
        if before.dtype.kind == after.dtype.kind == "f":
            # Summing in another order moves the last digits, even in single precision.
            tolerance = 1e-4 * float(np.abs(before[np.isfinite(before)]).max(initial=0))
            equal = np.isclose(before, after, rtol=0, atol=tolerance, equal_nan=True)
        else:
            equal = before.astype(str) == after.astype(str)
        same &= equal.reshape(len(same), -1).all(axis=1)
    return same


def _estrange(name: str, where: Bools, rows: pd.DataFrame) -> pd.DataFrame:
    """Put values that no model has seen into some cells. Text keeps its length and format."""
    cells = rows[name]
    strange: pd.Series
    if cells.dtype.kind == "M":
        strange = cells - pd.DateOffset(years=150)
    elif cells.dtype.kind in "iuf":
        strange = pd.Series(STRANGE_NUMBER, cells.index)
    else:
        texts = cells.astype(object).where(cells.notna(), "none").astype(str)
        strange = texts.str.replace(r"\d", "9", regex=True).str.replace(r"[^\W\d]", "q", regex=True)
    return rows.assign(**{name: strange.where(where, cells)})
