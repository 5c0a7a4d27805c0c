"""The splits and the changed rows, as CSV that is safe to open in a spreadsheet."""

import codecs
import csv
import io
import re
from dataclasses import astuple, fields
from typing import Any

from steadygate.core.report import Report, Split

# Cells that a spreadsheet would run as formulas (CSV injection), and numbers, which are exempt.
_FORMULA, _NUMBER = "^\\s*[-=+@\t\r\uff1d\uff0b\uff0d\uff20]", r"^[-+]?[0-9]+(\.[0-9]+)?$"


def render_splits(report: Report) -> str | None:
    if report.refits is None:
        return None
    sheet = io.StringIO()
    writer = csv.writer(sheet, lineterminator="\n")
    writer.writerow(entry.name for entry in fields(Split))
    writer.writerows(
        [_defuse(cell) if isinstance(cell, str) else cell for cell in astuple(split)]
        for split in report.refits.splits
    )
    return sheet.getvalue()


def render_changes(report: Report) -> bytes | None:
    if report.changes is None:
        return None
    import pyarrow as pa
    import pyarrow.csv

    columns = [
        _defuse_column(column) if pa.types.is_large_string(column.type) else column
        for column in report.changes.columns
    ]
    # Without a byte order mark, Excel would not read the file as UTF-8.
    sheet = io.BytesIO(codecs.BOM_UTF8)
    sheet.seek(0, io.SEEK_END)
    pyarrow.csv.write_csv(
        pa.Table.from_arrays(columns, list(map(_defuse, report.changes.column_names))), sheet
    )
    return sheet.getvalue()


def _defuse(text: str) -> str:
    return f"'{text}" if re.match(_FORMULA, text) and not re.match(_NUMBER, text) else text


def _defuse_column(column: Any) -> Any:
    import pyarrow.compute as pc

    risky = pc.and_not(
        pc.match_substring_regex(column, _FORMULA), pc.match_substring_regex(column, _NUMBER)
    )
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)
