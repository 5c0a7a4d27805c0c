"""One column as categories, numbers or times."""

from __future__ import annotations

import contextlib
import math
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from steadygate.stats.arrays import Array, Bools, Floats, Ints
from steadygate.system.errors import GateError, count, list_some, quote_some

if TYPE_CHECKING:
    import pandas as pd

# What pandas, R and spreadsheets write for a missing value, in lower case.
MISSING_WORDS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "null", "none"})
_WHOLE_NUMBER = r"^(-?\d+)\.0+$"


def class_name(label: object) -> str:
    """Return one spelling for 1, 1.0 and "1", and one for TRUE and True."""
    return _fold(re.sub(_WHOLE_NUMBER, r"\1", str(label).strip()))


def _fold(text: str) -> str:
    return text.title() if text.lower() in {"true", "false"} else normalize("NFC", text)


def as_number(name: str) -> float | None:
    try:
        # Python would read 1_000 as a number, and no table does.
        return None if "_" in name else float(name)
    except ValueError:
        return None


def as_labels(names: Sequence[str]) -> Array:
    """Return classes as a model would have been given them: as numbers, if they all are."""
    numbers = np.array([as_number(name) for name in names], float)
    if not np.isfinite(numbers).all():
        return np.array(names)
    return numbers.astype(np.int64) if (numbers == numbers.round()).all() else numbers


def sort_names(names: Iterable[str]) -> tuple[str, ...]:
    """Sort numbers by value, then the rest as text."""

    def place(name: str) -> tuple[float, str]:
        number = as_number(name)
        return (math.inf if number is None or math.isnan(number) else number), name

    return tuple(sorted(names, key=place))


@dataclass(frozen=True)
class Categories:
    """Each row's index into the distinct `names`."""

    codes: Ints
    names: tuple[str, ...]

    def rename(self, names: list[str]) -> Categories:
        """Give the categories new names, merging those that then coincide."""
        places = {name: place for place, name in enumerate(dict.fromkeys(names))}
        if len(places) == len(names):
            return Categories(self.codes, tuple(names))
        return Categories(np.array([places[name] for name in names])[self.codes], tuple(places))

    def sorted(self) -> Categories:
        names = sort_names(self.names)
        places = {name: place for place, name in enumerate(names)}
        return Categories(np.array([places[name] for name in self.names])[self.codes], names)

    def flag(self, names: frozenset[str]) -> Bools:
        """Mark the rows whose name, in lower case, is one of these."""
        return np.array([name.lower() in names for name in self.names], bool)[self.codes]


@dataclass(frozen=True)
class Column:
    """A column's cells. `where` names it in messages."""

    cells: Any
    where: str

    @staticmethod
    def of_array(values: Array, where: str) -> Column:
        return Column(pa.chunked_array([pa.array(values, from_pandas=True)]), where)

    def take(self, rows: Ints) -> Column:
        return Column(self.cells.take(to_arrow(rows)), self.where)

    @property
    def is_nested(self) -> bool:
        return bool(pa.types.is_nested(self.cells.type))

    def texts(self) -> Any:
        """Return the cells as written, less outer spaces and a whole number's `.0`."""
        return self._tidy(self.cells)

    @cached_property
    def categories(self) -> Categories:
        cells = self.cells.combine_chunks()
        self._require_plain(cells)
        encoded = cells.dictionary_encode(null_encoding="encode")
        names = self._tidy(encoded.dictionary).to_pylist()
        found = Categories(to_numpy(encoded.indices).astype(np.intp), tuple(names))
        return found.rename([_fold(name) for name in names])

    @cached_property
    def numbers(self) -> Floats | None:
        """The cells as numbers with NaN where missing, or None if any is something else."""
        if pa.types.is_integer(self.cells.type) or pa.types.is_floating(self.cells.type):
            return to_numpy(self.cells.cast(pa.float64(), safe=False))
        if pa.types.is_boolean(self.cells.type):
            return None
        try:
            return to_numpy(self.cells.cast(pa.float64()))
        except pa.ArrowException:
            numbers, unreadable = self._parse_numbers()
            return None if unreadable.any() else numbers

    def numbers_or_nan(self) -> Floats:
        """Return the cells as numbers, with NaN for any that is not one."""
        return self._parse_numbers()[0] if self.numbers is None else self.numbers

    def require_numbers(self) -> Floats:
        if self.numbers is None:
            _, unreadable = self._parse_numbers()
            raise self.refuse(
                unreadable,
                "cannot be read as a number",
                "Write plain numbers, with no thousands separator, unit or percent sign.",
            )
        return self.numbers

    def require_finite(self, fix: str) -> Floats:
        numbers = self.require_numbers()
        if not np.isfinite(numbers).all():
            raise self.refuse(~np.isfinite(numbers), "is missing, NaN or infinite", fix)
        return numbers

    def require_filled(self, fix: str) -> Categories:
        categories = self.categories
        if "" in categories.names:
            raise self.refuse(categories.flag(frozenset({""})), "is empty", fix)
        return categories

    def times(self) -> Floats:
        """Return numbers that sort as the rows do in time."""
        fix = "Give every row a time, or remove such rows."
        if self.numbers is not None:
            return self.require_finite(fix)
        categories = self.require_filled(fix)
        return self._order_dates(list(categories.names))[categories.codes]

    def refuse(self, flagged: Bools, fault: str, fix: str) -> GateError:
        rows = np.flatnonzero(flagged)
        cells = self._tidy(self.cells.take(rows[:5])).to_pylist()
        shown = f"{list_some(rows[:5] + 1)}{', ...' * (len(rows) > 5)}"
        return GateError(
            f"{self.where}: the value {fault} in {count(len(rows), 'row')} (row {shown}). {fix}",
            detail=f"Found: {quote_some(cells)}" if any(cells) else None,
        )

    def _parse_numbers(self) -> tuple[Floats, Bools]:
        categories = self.categories
        parsed = [
            math.nan if name.lower() in MISSING_WORDS else as_number(name)
            for name in categories.names
        ]
        numbers, unreadable = (
            np.array(parsed, float),
            np.array([number is None for number in parsed]),
        )
        return numbers[categories.codes], unreadable[categories.codes]

    def _order_dates(self, texts: list[str]) -> Floats:
        import pandas as pd

        cells = pd.Series(texts)
        orders: list[Array] = [
            pd.to_datetime(cells, format=layout, utc=True).rank(method="dense").to_numpy(float)
            for layout in list_date_layouts(cells)
        ]
        if not orders or not np.array_equal(orders[0], orders[-1]):
            fault = "could be day-first or month-first" if orders else "cannot all be read"
            raise GateError(
                f"{self.where}: the times {fault}. Write them as numbers or as YYYY-MM-DD.",
                detail=f"Found: {quote_some(texts[:5])}",
            )
        return orders[0]

    def _tidy(self, cells: Any) -> Any:
        self._require_plain(cells)
        if pa.types.is_floating(cells.type):
            # Arrow would write a large whole number as 2e+10.
            with contextlib.suppress(pa.ArrowInvalid):
                cells = cells.cast(pa.int64())
        texts = pc.utf8_trim_whitespace(cells.cast(pa.large_string()))
        if texts.null_count:
            texts = texts.fill_null("")
        if pc.any(pc.match_substring(texts, ".0")).as_py():
            texts = pc.replace_substring_regex(texts, _WHOLE_NUMBER, r"\1")
        return texts

    def _require_plain(self, cells: Any) -> None:
        if pa.types.is_nested(cells.type):
            raise GateError(f"{self.where} holds lists or records. Give each value its own column.")


def list_date_layouts(texts: pd.Series) -> list[str]:
    """Return the date formats that parse every text: ISO 8601, or else day or month first."""
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    def fits(layout: str) -> bool:
        parts = (texts[:10], texts)
        return all(
            pd.to_datetime(one, format=layout, utc=True, errors="coerce").notna().all()
            for one in parts
        )

    if not re.search(r"\d", texts.iloc[0]):
        return []
    if fits("ISO8601"):
        return ["ISO8601"]
    with warnings.catch_warnings(action="ignore"):
        guessed = [guess_datetime_format(texts.iloc[0], dayfirst=first) for first in (False, True)]
    return [layout for layout in dict.fromkeys(guessed) if layout and fits(layout)]


def simplify(cells: Any) -> Any:
    """Return a column in a type that Arrow can compare and write as text."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    opaque = (pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary)
    if isinstance(cells.type, pa.BaseExtensionType) or any(test(cells.type) for test in opaque):
        texts = [
            cell.decode(errors="backslashreplace")
            if isinstance(cell, bytes)
            else None
            if cell is None
            else str(cell)
            for cell in cells.to_pylist()
        ]
        return pa.chunked_array([texts], pa.string())
    return cells


def to_arrow(values: Array | Sequence[str]) -> Any:
    """Return numbers or texts as an Arrow array. `pa.array` would import pandas."""
    if isinstance(values, np.ndarray):
        buffer = pa.py_buffer(np.ascontiguousarray(values))
        return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])
    encoded = [text.encode(errors="replace") for text in values]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def to_numpy(cells: Any) -> Array:
    """Return a numeric Arrow column as an array, with NaN for nulls."""
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    if cells.null_count or not len(cells):
        return np.asarray(cells.to_numpy(zero_copy_only=False))
    # Arrow's own `to_numpy` imports pandas, which takes longer than a million-row run's sorting.
    return np.from_dlpack(cells)
