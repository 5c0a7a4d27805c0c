"""The ways to read a column as a feature. A text file does not say which one training used."""

import contextlib
import datetime
import decimal
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from steadygate.stats.arrays import Bools, Ints
from steadygate.system.errors import GateError
from steadygate.tables.columns import MISSING_WORDS, as_number, list_date_layouts
from steadygate.tables.table import Table
from steadygate.worker.model import CATEGORY, DATE, TEXT

# pandas writes the dates of a JSON file as milliseconds. These are 1973 and 2096.
EARLIEST_MILLISECONDS, LATEST_MILLISECONDS = 1e11, 4e12
_OFFSET = r"(?<=\d)([+-]\d\d:\d\d)$"
_LOSES_ITS_START = r"[+0]\d"


@dataclass(frozen=True)
class Cells:
    """A column as its table types it, and as it is written if the table is text."""

    usual: pd.Series
    table: Table
    place: int
    rows: Ints | None = None

    @cached_property
    def written(self) -> pd.Series | None:
        cells = self.table.as_written(self.place)
        return cells if cells is None or self.rows is None else _take(cells, self.rows)

    @cached_property
    def disputed(self) -> Bools:
        """A mask of the rows where default parsing loses information, such as 007 or "None"."""
        if self.written is None:
            return np.zeros(len(self.usual), bool)
        lost = self.usual.isna() & (self.written != "")
        if self.usual.dtype.kind in "biuf" and self.place in self.table.stored_as_text:
            lost |= self.written != ""
        elif self.usual.dtype.kind in "iuf":
            lost |= self.written.str.match(_LOSES_ITS_START)
        return lost.to_numpy(bool)

    def take(self, rows: Ints) -> "Cells":
        return Cells(_take(self.usual, rows), self.table, self.place, rows)


@dataclass(frozen=True)
class Reading:
    """One way to parse a column. In messages, `name` follows the words "read as"."""

    name: str
    read: Callable[[Cells], pd.Series] = field(compare=False)


@dataclass(frozen=True)
class Choices:
    """A column's readings, the likeliest first.

    Any of the `rivals` could be right. The `fallbacks` are tried only if the model rejects those.
    """

    rivals: tuple[Reading, ...]
    fallbacks: tuple[Reading, ...] = ()


def list_choices(cells: Cells, kind: str | None, levels: Sequence[Any]) -> Choices:
    """Return the readings that fit what the model records: the feature's type or its levels."""
    if levels:
        return Choices((Reading("its categories", partial(_match_levels, levels)),))
    texts = (AS_TEXT, AS_PADDED_TEXT) if cells.table.is_padded(cells.place) else (AS_TEXT,)
    if kind == TEXT:
        return Choices(texts, (AS_FILLED_TEXT,))
    if kind == CATEGORY:
        numbers = (AS_USUAL, AS_INTEGERS) if cells.usual.dtype.kind in "biuf" else ()
        return Choices((*texts, *numbers), (AS_FILLED_TEXT,))
    if kind == DATE:
        return Choices(_list_date_readings(cells, ["us"]) or (AS_USUAL,))
    if kind is not None:
        return Choices((Reading(kind, partial(_convert, kind)),))
    return _list_open_choices(cells, texts)


def as_categorical(levels: Sequence[Any]) -> Reading:
    def read(cells: Cells) -> pd.Series:
        matched = _match_levels(levels, cells)
        return pd.Series(pd.Categorical(matched.where(matched.isin(levels)), list(levels)))

    return Reading("a categorical", read)


def _list_open_choices(cells: Cells, texts: tuple[Reading, ...]) -> Choices:
    """Return the readings for a model that records nothing about the column."""
    usual, rivals, fallbacks = cells.usual, [AS_USUAL], []
    is_text = cells.table.is_text
    if is_text and (cells.disputed.any() or (len(texts) > 1 and usual.dtype.kind == "O")):
        rivals += texts
    elif is_text and usual.dtype.kind != "O":
        fallbacks.append(AS_TEXT)
    if not cells.table.keeps_dates:
        for reading in _list_date_readings(cells, ["us", "ns"]):
            (rivals if "%" not in reading.name else fallbacks).append(reading)
        if usual.dtype.kind == "O" and re.match(r"-?\d+ days?\b|-?P\d+DT", str(usual.iloc[0])):
            fallbacks.append(AS_DURATIONS)
        fallbacks += {"i": [AS_FLOATS], "f": [AS_INTEGERS]}.get(usual.dtype.kind, [])
    if usual.dtype == object and usual.hasnans and not (is_text or cells.table.keeps_none):
        rivals.insert(0, WITH_NAN)  # A file has one kind of missing cell, and Python has two.
    elif usual.dtype.kind == "O" and usual.hasnans:
        fallbacks += [AS_FILLED_TEXT] if is_text else []
        fallbacks.append(WITH_NONE)
    first = usual.dropna()[:1].tolist() if usual.dtype == object else []
    fallbacks += [reading for kind, reading in _BY_TYPE if first and isinstance(first[0], kind)]
    return Choices(tuple(rivals), tuple(fallbacks))


def _as_text(cells: Cells, start: str = "") -> pd.Series:
    written = cells.written
    return cells.usual if written is None else (start + written).where(written != "")


def _as_filled_text(cells: Cells) -> pd.Series:
    return cells.usual if cells.written is None else cells.written


def _convert(dtype: str, cells: Cells) -> pd.Series:
    """Return the column in this type, unless that would change its values."""
    usual = cells.usual
    if usual.dtype.kind in "biuf" and pd.api.types.is_numeric_dtype(dtype):
        with contextlib.suppress(ValueError, TypeError):
            converted: pd.Series = usual.astype(pd.api.types.pandas_dtype(dtype))
            if converted.dtype.kind == "f" or (converted == usual).all():
                return converted
    return usual


def _list_date_readings(cells: Cells, units: list[str]) -> tuple[Reading, ...]:
    """Return a reading for each layout that fits. A model may depend on the dates' unit too."""
    known = cells.usual.dropna()
    layouts: list[str | None] = []
    if len(known) and isinstance(known.iloc[0], str):
        layouts += list_date_layouts(known.astype(str))
    elif len(known) and known.dtype.kind in "if" and not cells.table.is_text:
        layouts += [None] if known.between(EARLIEST_MILLISECONDS, LATEST_MILLISECONDS).all() else []
    readings = tuple(
        Reading(
            f"dates like {layout} in {unit}" if layout and "%" in layout else f"dates in {unit}",
            partial(_as_dates, layout, unit),
        )
        for layout in layouts
        for unit in units
    )
    # UTC offsets that vary with daylight saving name no time zone, so try local time as well.
    if layouts and layouts[0] and known.astype(str).str.extract(_OFFSET)[0].nunique() > 1:
        return (*readings, Reading("dates in local time", _as_local_times))
    return readings


def _as_local_times(cells: Cells) -> pd.Series:
    return pd.to_datetime(
        cells.usual.str.replace(_OFFSET, "", regex=True), format="mixed", utc=True
    )


def _as_dates(layout: str | None, unit: Any, cells: Cells) -> pd.Series:
    if cells.usual.dtype.kind == "M":
        return cells.usual
    if layout is None:
        return pd.to_datetime(cells.usual, unit="ms").dt.as_unit(unit)
    try:
        dates = pd.to_datetime(cells.usual, format=layout)
    except ValueError:  # Summer time gives one zone two offsets.
        dates = pd.to_datetime(cells.usual, format=layout, utc=True)
    return dates.dt.as_unit(unit)


def _match_levels(levels: Sequence[Any], cells: Cells) -> pd.Series:
    """Map each cell to the training category that it matches. Leave other cells unchanged."""
    known = {level: level for level in levels if not pd.isna(level)}
    texts, usual = all(isinstance(level, str) for level in known), cells.usual
    written = cells.written if texts or usual.dtype.kind == "O" else None
    has_nan = any(isinstance(level, float) and math.isnan(level) for level in levels)
    missing = None if None in levels and not has_nan else math.nan
    codes, distinct = pd.factorize(usual if written is None else written)
    as_given = cells.table.keeps_none or not usual.hasnans
    if written is None and as_given and all(map(known.__contains__, distinct)):
        return usual
    if written is not None and "" in known and "" in distinct and len(known) < len(levels):
        raise GateError(
            f"{cells.table.column_at(cells.place).where}: an empty cell could be missing or empty "
            "text, and the model tells those apart. Give the table as Parquet, which keeps them."
        )
    # Only true and false may be spelt another way if the model knows text.
    spelt = {_spell(level): level for level in known if not texts or level.lower() in _FLAGS}
    padding = " " if cells.table.is_padded(cells.place) else ""

    def match(cell: Any) -> Any:
        for exact in (cell, padding + cell) if isinstance(cell, str) else (cell,):
            if exact in known:
                return known[exact]
        if written is not None and cell.strip().lower() in MISSING_WORDS:
            return missing
        number = as_number(cell) if written is not None and not texts else None
        return spelt.get(_spell(cell), cell if number is None else number)

    values = pd.Series([*map(match, distinct), missing], dtype=object).to_numpy()
    matched = pd.Series(values[codes], dtype=object)
    return matched if (texts or missing is None) and matched.hasnans else matched.infer_objects()


def _spell(value: Any) -> str:
    """Return a canonical string for a value, however a file formats it."""
    text = str(value).strip()
    if (number := as_number(text)) is not None:
        if EARLIEST_MILLISECONDS <= number <= LATEST_MILLISECONDS:
            return str(pd.Timestamp(number, unit="ms"))
        # Single precision is enough to tell categories apart, and the model may have had no more.
        return f"{number:.0f}" if number.is_integer() else f"{number:.7g}"
    with contextlib.suppress(ValueError):
        return str(pd.Timestamp(datetime.datetime.fromisoformat(text)))
    return text.lower() if text.lower() in _FLAGS else text


def _take(cells: pd.Series, rows: Ints) -> pd.Series:
    return cells.iloc[rows].reset_index(drop=True)


_FLAGS = ("true", "false")
AS_USUAL = Reading("pandas types it", lambda cells: cells.usual)
AS_TEXT = Reading("text", _as_text)
AS_PADDED_TEXT = Reading("text with its leading space", partial(_as_text, start=" "))
AS_FILLED_TEXT = Reading("text that is never missing", _as_filled_text)
AS_INTEGERS = Reading("whole numbers", partial(_convert, "int64"))
AS_FLOATS = Reading("floats", lambda cells: cells.usual.astype(float))
AS_DURATIONS = Reading("durations", lambda cells: pd.to_timedelta(cells.usual, errors="coerce"))
WITH_NAN = Reading("having NaN where missing", lambda cells: cells.usual.mask(cells.usual.isna()))
WITH_NONE = Reading(
    "text with None where missing",
    lambda cells: cells.usual.astype(object).where(cells.usual.notna(), None),
)
# Parquet gives back other Python types than those that it may have been given.
_BY_TYPE = (
    (decimal.Decimal, AS_FLOATS),
    (np.ndarray, Reading("lists", lambda cells: cells.usual.map(np.ndarray.tolist, "ignore"))),
    (datetime.date, Reading("dates", lambda cells: pd.to_datetime(cells.usual))),
)
