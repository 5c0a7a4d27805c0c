"""Delimited text. Every cell is kept as written until something asks for its type."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from steadygate.errors import GateError, count, shorten
from steadygate.files import to_utf8
from steadygate.tables.columns import MISSING_WORDS
from steadygate.tables.table import ArrowTable

if TYPE_CHECKING:
    import pandas as pd

# In the order preferred when a header holds several: names often contain commas.
DELIMITERS = "\t;,|"
MOST_TITLE_LINES = 50
_LINE = re.compile(rb"([^\r\n]*)(?:\r\n?|\n|\Z)")
_MISSING = "|".join(map(re.escape, sorted(MISSING_WORDS)))
_COMMA_NUMBER = rf"(?i)^\s*([+-]?\d*,?\d+(e[+-]?\d+)?|{_MISSING})\s*$"
_THOUSANDS = rf"(?i)^\s*([+-]?[1-9]\d{{0,2}}(SEPARATOR\d{{3}})+|[+-]?\d{{1,3}}|{_MISSING})\s*$"


class TextTable(ArrowTable):
    """A table of text cells."""

    def __init__(self, name: str, table: Any, delimiter: str) -> None:
        super().__init__(name, table)
        self.delimiter = delimiter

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

        # Only pandas knows exactly how pandas would type these cells.
        text = io.BytesIO()
        names = [str(place) for place in range(len(places))]
        arrow_csv.write_csv(
            pa.table([self.column_at(place).cells for place in places], names), text
        )
        text.seek(0)
        frame = pd.read_csv(text, low_memory=False, skip_blank_lines=False)
        return frame.set_axis([self.columns[place] for place in places], axis=1)

    def as_written(self, place: int) -> list[str] | None:
        return list(self.table.column(place).to_pylist())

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
    """Read text whose header is the first line to name the most `expected` columns."""
    content = to_utf8(name, content)
    start, line, header = _find_header(content, expected)
    if not header:
        raise GateError(f"{name} is empty. Check the step that writes it.")
    delimiter = _sniff_delimiter(header)
    body = pa.py_buffer(content)[start:]
    try:
        table = _parse(body, header, delimiter, threads=True)
    except pa.ArrowInvalid:
        # Only a single thread can number the lines, or read a row that spans its blocks.
        table = _parse_slowly(name, body, header, delimiter, line)
    return TextTable(name, _drop_blank_rows(table), delimiter)


def _find_header(content: bytes, expected: Sequence[str]) -> tuple[int, int, str]:
    """Return the header's offset, line number and text."""
    edge = rf"[{DELIMITERS}]"
    names = "|".join(re.escape(name.strip()) for name in expected) or "(?!)"
    naming = re.compile(rf'(?:^|{edge})[ "]*(?:{names})[ "]*(?=$|{edge})', re.IGNORECASE)
    starts = zip(range(1, MOST_TITLE_LINES + 2), _LINE.finditer(content), strict=False)
    lines = [(match.start(), number, match[1].decode()) for number, match in starts]
    filled = [entry for entry in lines if entry[2].strip(DELIMITERS + " ")]
    return max(filled, key=lambda entry: len(set(naming.findall(entry[2]))), default=(0, 0, ""))


def _sniff_delimiter(header: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    try:
        return sniffer.sniff(header[:4096], DELIMITERS).delimiter
    except csv.Error:
        return "\t"  # There is one column.


def _parse(body: Any, header: str, delimiter: str, *, threads: bool, **parsing: Any) -> Any:
    names = next(csv.reader([header], delimiter=delimiter))
    block = 1 << 22 if threads else min(body.size + 1, 1 << 30)
    return arrow_csv.read_csv(
        pa.BufferReader(body),
        arrow_csv.ReadOptions(use_threads=threads, block_size=block),
        arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, **parsing),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )


def _parse_slowly(name: str, body: Any, header: str, delimiter: str, first_line: int) -> Any:
    faults = []

    def judge_row(row: Any) -> str:
        if not row.text.strip(delimiter + " \t\x1a"):
            return "skip"
        faults.append(row)
        return "error"

    try:
        return _parse(body, header, delimiter, threads=False, invalid_row_handler=judge_row)
    except pa.ArrowInvalid as error:
        if not faults:
            raise GateError(f"{name} has no rows that can be read.", detail=str(error)) from error
        row = faults[0]
        raise GateError(
            f"{name}: row {row.number - 1:,} has {count(row.actual_columns, 'cell')}, but the "
            f"header on line {first_line} has {row.expected_columns}. Remove any title or footer, "
            f"quote cells that contain {delimiter!r}, and check that the file is complete.",
            detail=f"The row: {shorten(row.text, 200)}",
        ) from error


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
