"""Reads a spreadsheet by converting it to CSV, to reuse the header and type detection."""

import csv
import zipfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from steadygate.system.errors import GateError, quote_some
from steadygate.tables.delimited import read_delimited
from steadygate.tables.layout import MOST_TITLE_LINES
from steadygate.tables.table import Table

_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"
_LATER_THAN_MIDNIGHT = r"\d{4}-\d\d-\d\d (?!00:00:00$)\d\d:"


def read_workbook(name: str, path: Path, expected: Sequence[str]) -> Table:
    book = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="calamine")
    sheets = {title: sheet.map(str) for title, sheet in book.items() if sheet.size}
    wanted = {column.strip().casefold() for column in expected}
    fitting = [
        title
        for title, sheet in sheets.items()
        if len(sheets) == 1
        or wanted & {cell.strip().casefold() for cell in sheet[:MOST_TITLE_LINES].to_numpy().flat}
    ]
    if len(fitting) != 1:
        raise GateError(
            f"{name} must hold the table on exactly one sheet. Save that sheet by itself.",
            detail=f"Sheets with content: {quote_some(sheets)}",
        )
    sheet = _restore_error_cells(sheets[fitting[0]], path, fitting[0]).apply(_shorten_dates)
    text = sheet.to_csv(header=False, index=False, quoting=csv.QUOTE_ALL)
    table = read_delimited(name, text.encode(), expected)
    typed = book[fitting[0]][-table.rows :]
    table.stored_as_text = frozenset(
        place
        for place in range(typed.shape[1])
        if pd.api.types.infer_dtype(typed[place]) == "string"
    )
    return table


def _shorten_dates(cells: pd.Series) -> pd.Series:
    """Write a column of days as a CSV file would, without a time."""
    if (
        not cells.str.endswith(" 00:00:00").any()
        or cells.astype(object).str.match(_LATER_THAN_MIDNIGHT).any()
    ):
        return cells
    return cells.str.replace(_MIDNIGHT, r"\1", regex=True)


def _restore_error_cells(sheet: pd.DataFrame, path: Path, title: str) -> pd.DataFrame:
    """Put back cells such as #DIV/0!, which the fast reader takes for empty."""
    if not zipfile.is_zipfile(path):
        return sheet
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.namelist() if part.startswith("xl/worksheets/")]
        if not any(b' t="e"' in archive.read(part) for part in parts):
            return sheet
    from openpyxl import load_workbook

    with path.open("rb") as file:
        for row in load_workbook(file, read_only=True, data_only=True)[title].iter_rows():
            for cell in row:
                if cell.data_type == "e" and cell.row and cell.column:
                    sheet.at[cell.row - 1, cell.column - 1] = str(cell.value)
    return sheet.fillna("")
