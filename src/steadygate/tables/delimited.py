"""Reads CSV and other delimited text. Cells stay strings until a type is asked for."""

from __future__ import annotations

import contextlib
import io
import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from steadygate.system.errors import GateError, count, shorten
from steadygate.system.files import to_utf8
from steadygate.tables.columns import MISSING_WORDS, Column, to_arrow, to_numpy
from steadygate.tables.layout import Layout, find_layout
from steadygate.tables.table import ArrowTable
from steadygate.tables.totals import ends_with_totals

if TYPE_CHECKING:
    import pandas as pd

# What spreadsheets show for a formula that failed. #N/A is not among them, and means missing.
ERROR_CELLS = ("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!")
_MISSING = "|".join(map(re.escape, sorted(MISSING_WORDS)))
_COMMA_NUMBER = rf"(?i)^\s*([+-]?\d*,?\d+(e[+-]?\d+)?|{_MISSING})\s*$"
_THOUSANDS = rf"(?i)^\s*([+-]?[1-9]\d{{0,2}}(SEPARATOR\d{{3}})+|[+-]?\d{{1,3}}|{_MISSING})\s*$"


class TextTable(ArrowTable):
    """A table of text cells."""

    is_text = True
    keeps_dates = False

    def __init__(self, name: str, table: Any, layout: Layout) -> None:
        super().__init__(name, table)
        self.delimiter, self._padded = layout.delimiter, layout.padded

    def cells(self, place: int) -> Any:
        cells = self.table.column(place)
        if self.delimiter == "," and not _may_hold(cells, ","):
            return cells
        for thousands, point in (",.", ".,", "\u00a0,", "\u202f,", " ,"):
            if _is_grouped(cells, thousands, point):
                return pc.replace_substring(pc.replace_substring(cells, thousands, ""), point, ".")
        if self.delimiter == ",":
            return cells
        if _has_commas_in_numbers(cells):
            if self.delimiter != ";" and not self._has_decimal_commas:
                raise self._ambiguity(place, "1,234")
            return pc.replace_substring(cells, ",", ".")
        if _could_be_thousands(cells, ".") and self._has_decimal_commas:
            raise self._ambiguity(place, "1.234")
        return cells

    def frame(self, places: Sequence[int]) -> pd.DataFrame:
        import pandas as pd

        columns = {place: _as_numbers(self.column_at(place).cells) for place in places}
        if others := [place for place, numbers in columns.items() if numbers is None]:
            # Round-trip through read_csv, to infer the same dtypes as pandas did in training.
            text = io.BytesIO()
            cells = [self.column_at(place).cells for place in others]
            arrow_csv.write_csv(pa.table(cells, list(map(str, others))), text)
            text.seek(0)
            typed = pd.read_csv(text, low_memory=False, skip_blank_lines=False)
            columns |= {place: typed[str(place)] for place in others}
        frame = pd.DataFrame(dict(enumerate(map(columns.get, places))), copy=False)
        return frame.set_axis([self.columns[place] for place in places], axis=1)

    def as_written(self, place: int) -> pd.Series | None:
        written: pd.Series = self.table.column(place).to_pandas()
        return written

    def is_padded(self, place: int) -> bool:
        return self._padded and place > 0

    def refuse_error_cells(self, place: int) -> None:
        cells = self.table.column(place)
        if _may_hold(cells, "#"):
            failed = to_numpy(pc.is_in(cells, to_arrow(ERROR_CELLS)).cast(pa.int8())) > 0
            if failed.any():
                column = Column(cells, f"{self.name}, column {self.columns[place]!r}")
                raise column.refuse(failed, "is a spreadsheet's error", "Correct its formula.")

    @cached_property
    def _has_decimal_commas(self) -> bool:
        return any(
            _has_commas_in_numbers(cells) and not _could_be_thousands(cells, ",")
            for cells in self.table.columns
        )

    def _ambiguity(self, place: int, example: str) -> GateError:
        return GateError(
            f"{self.name}, column {self.columns[place]!r}: in numbers such as {example}, the "
            "separator could mark decimals or thousands. Save the file with a point for decimals "
            "and no thousands separator."
        )


def read_delimited(name: str, content: bytes, expected: Sequence[str]) -> TextTable:
    """Read a table. Its header is the first line that names the most `expected` columns."""
    content = to_utf8(name, content)
    layout = find_layout(content, expected)
    if layout is None:
        raise GateError(f"{name} is empty. Check the step that writes it.")
    body = pa.py_buffer(content)[layout.start :]
    if not body.size:
        raise GateError(f"{name} has no rows. Check the step that writes it.")
    try:
        cells = _parse(body, layout, threads=True)
    except pa.ArrowInvalid:
        # Only a single thread can number the lines, or read a row that spans its blocks.
        cells = _parse_slowly(name, body, layout)
    if layout.padded:
        first, *others = cells.columns
        bare = [pc.replace_substring_regex(column, "^ ", "") for column in others]
        cells = pa.table([first, *bare], [column.removeprefix(" ") for column in layout.names])
    table = TextTable(name, _drop_blank_rows(cells), layout)
    if not ends_with_totals(table):
        return table
    rows, table = table.rows, TextTable(name, table.table[:-1], layout)
    table.notes = (f"Left out: row {rows:,} of {name}, which holds totals.",)
    return table


def _parse(body: Any, layout: Layout, *, threads: bool, **parsing: Any) -> Any:
    block = 1 << 22 if threads else min(body.size + 1, 1 << 30)
    return arrow_csv.read_csv(
        pa.BufferReader(body),
        arrow_csv.ReadOptions(use_threads=threads, block_size=block, column_names=layout.names),
        arrow_csv.ParseOptions(delimiter=layout.delimiter, newlines_in_values=True, **parsing),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(layout.names, pa.string())),
    )


def _parse_slowly(name: str, body: Any, layout: Layout) -> Any:
    faults = []

    def judge_row(row: Any) -> str:
        if not row.text.strip(layout.delimiter + " \t\x1a"):
            return "skip"
        faults.append(row)
        return "error"

    try:
        return _parse(body, layout, threads=False, invalid_row_handler=judge_row)
    except pa.ArrowInvalid as error:
        if not faults:
            raise GateError(f"{name} has no rows that can be read.", detail=str(error)) from error
        row = faults[0]
        raise GateError(
            f"{name}: row {row.number:,} has {count(row.actual_columns, 'cell')}, but the header "
            f"on line {layout.line} has {row.expected_columns}. Remove any title or footer, quote "
            f"cells that contain {layout.delimiter!r}, and check that the file is complete.",
            detail=f"The row: {shorten(row.text, 200)}",
        ) from error


def _as_numbers(cells: Any) -> Any:
    """Return a column that holds nothing but plain numbers as an array, and else None."""
    try:
        numbers = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    with contextlib.suppress(pa.ArrowInvalid):
        cells[:10].cast(pa.int64())
        numbers = cells.cast(pa.int64())
    return numbers.to_numpy()


def _drop_blank_rows(table: Any) -> Any:
    filled = None
    for cells in table.columns:
        has_text = pc.binary_length(pc.utf8_trim_whitespace(cells.cast(pa.string()))).cast(
            pa.bool_()
        )
        filled = has_text if filled is None else pc.or_(filled, has_text)
        if pc.all(filled).as_py():
            return table
    return table.filter(filled)


def _may_hold(cells: Any, character: str) -> bool:
    """Search the column's raw bytes, which is many times quicker than searching each cell."""
    texts = (chunk.buffers()[2] for chunk in cells.chunks)
    return any(character.encode() in text.to_pybytes() for text in texts if text)


def _has_commas_in_numbers(cells: Any) -> bool:
    return _fits(cells, ",", _COMMA_NUMBER)


def _is_grouped(cells: Any, thousands: str, point: str) -> bool:
    """Whether numbers are written like 1,234.5. With both marks in one cell, that is certain."""
    group, decimals = rf"[{thousands}]\d{{3}}", rf"[{point}]\d+"
    number = rf"(?i)^\s*([+-]?\d{{1,3}}({group})*({decimals})?|{_MISSING})\s*$"
    return (
        _fits(cells, thousands, number)
        and pc.any(pc.match_substring_regex(cells, group + decimals)).as_py()
    )


def _could_be_thousands(cells: Any, separator: str) -> bool:
    return _fits(cells, separator, _THOUSANDS.replace("SEPARATOR", re.escape(separator)))


def _fits(cells: Any, separator: str, pattern: str) -> bool:
    """Whether some cell holds the separator and every cell fits the pattern."""
    return bool(
        pc.all(pc.match_substring_regex(cells[:100], pattern)).as_py()
        and _may_hold(cells, separator)
        and pc.any(pc.match_substring(cells, separator)).as_py()
        and pc.all(pc.match_substring_regex(cells, pattern)).as_py()
    )
