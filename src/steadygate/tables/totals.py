"""Recognises a row of totals at the foot of an exported table."""

import re

import numpy as np

from steadygate.tables.columns import Column, as_number
from steadygate.tables.table import ArrowTable

GLANCED_ROWS = 200
# Fewer numbers could add up to the last one by chance.
FEWEST_TERMS = 5
ROUNDING = 1e-3
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|sum|summe|gesamt|totale|totaal|average|mean)\W*", re.IGNORECASE
)


def ends_with_totals(table: ArrowTable) -> bool:
    """Whether the last row's numbers are the columns' sums, or it calls itself a total."""
    last = [str(cells[-1].as_py() or "").strip() for cells in table.table.columns]
    headed = any(
        _TOTAL.fullmatch(text) and table.column_at(place).texts()[:-1].to_pylist().count(text) == 0
        for place, text in enumerate(last)
    )
    numeric = [
        place
        for place, text in enumerate(last)
        if as_number(re.sub(r"[,. ]", "", text)) is not None
    ]
    sums = (_is_sum(table, place) for place in numeric)
    if headed:
        return "" in last or any(sums)
    return bool(numeric) and all(sums)


def _is_sum(table: ArrowTable, place: int) -> bool:
    cells = table.cells(place)
    # A glance at the first rows rules out nearly every column.
    head, (total,) = (
        Column(part, "").numbers_or_nan() for part in (cells[:GLANCED_ROWS], cells[-1:])
    )
    if table.rows > GLANCED_ROWS and (head >= 0).all() and total < np.nansum(head):
        return False
    terms = np.nan_to_num(table.column_at(place).numbers_or_nan()[:-1])
    return int(np.count_nonzero(terms)) >= FEWEST_TERMS and bool(
        np.isclose(total, terms.sum(), rtol=ROUNDING)
    )
