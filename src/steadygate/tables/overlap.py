"""Finds the validation rows that are also in the training table."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
from scipy.special import pdtrc

from steadygate.stats.arrays import Array, Bools, Floats
from steadygate.system.errors import GateError
from steadygate.tables.columns import Column
from steadygate.tables.roles import find_ids
from steadygate.tables.table import Table

UNLIKELY = 0.01
NEAR_MISSES_PER_CHANCE_TWIN = 2
MOST_DECIMALS = 9
MOST_MARKS = 20


def find_overlap(
    data: Table, train: Table, id_column: str | None, compared: Collection[int]
) -> Bools:
    """Match rows by id where both tables have it, or else by the `compared` columns of the data."""
    if id_column and train.find(id_column) is not None:
        ids, seen = (table.column(id_column, "--id").texts() for table in (data, train))
        return find_ids(ids, seen) >= 0
    pairs = [
        (data.column_at(place), train.column_at(other))
        for place in sorted(compared)
        if (other := train.find(data.columns[place])) is not None
        and not (data.column_at(place).is_nested or train.column_at(other).is_nested)
    ]
    if len(pairs) < 2:
        raise GateError(
            f"{train.name} shares too few columns with {data.name} to look for leaked rows. Give "
            "both tables the same header, or an id column named with --id."
        )
    columns = [codes for pair in pairs if not _is_bookkeeping(codes := _encode(*pair), pair)]
    return _find_leaks(columns, data.rows) if columns else np.zeros(data.rows, bool)


def _encode(*columns: Column) -> Array:
    """Return integer codes for the concatenated columns, with equal cells sharing a code."""
    import pandas as pd

    cells: Array
    if all(column.numbers is not None for column in columns):
        numbers = [column.require_numbers() for column in columns]
        # One table may have been saved with fewer digits than the other.
        decimals = min(map(_count_decimals, numbers))
        cells = np.concatenate(numbers)
        if decimals:
            cells = cells.round(decimals) if decimals < MOST_DECIMALS else cells
            cells = cells.clip(-1e38, 1e38).astype(np.float32)
    else:
        parts = [column.categories for column in columns]
        names = [np.array(part.names, object) for part in parts]
        if any(pa.types.is_temporal(column.cells.type) for column in columns):
            names = [
                pd.to_datetime(part, format="mixed", utc=True, errors="coerce").to_numpy(object)
                for part in names
            ]
        cells = np.concatenate(
            [known[part.codes] for known, part in zip(names, parts, strict=True)]
        )
    return pd.factorize(cells, use_na_sentinel=False)[0].astype(np.uint32)


def _count_decimals(numbers: Floats) -> int:
    exact = (
        places
        for places in range(MOST_DECIMALS)
        if np.allclose(numbers, numbers.round(places), rtol=1e-12, atol=0, equal_nan=True)
    )
    return next(exact, MOST_DECIMALS)


def _is_bookkeeping(codes: Array, pair: tuple[Column, Column]) -> bool:
    """Whether a column is a row counter, or a tag like train/test that the tables never share."""
    if all(
        part.numbers is not None
        and (np.diff(part.numbers) == 1).all()
        and part.numbers[0] in {0, 1}
        for part in pair
    ):
        return True
    split = len(pair[0].cells)
    # The first table's cells are numbered first.
    disjoint = codes[split:].min() > codes[:split].max()
    return bool(disjoint and codes.max() < MOST_MARKS)


def _find_leaks(columns: list[Array], split: int) -> Bools:
    """Return a mask of the validation rows copied from training, whose rows start at `split`.

    A twin is an identical training row. A row's chance of having one is estimated from how common
    its values are and from its near misses, which differ in one column. Twins count only for rows
    where that chance is small, and only if there are significantly more of them than expected from
    the duplicate rate within the training table, or from the near misses.
    """
    rows = sum(_hash(codes, place) for place, codes in enumerate(columns))
    twins = _count_in_training(np.asarray(rows), split)
    if not twins[:split].any():
        return np.zeros(split, bool)
    independent, nearby = np.full(len(twins), float(len(twins) - split)), np.zeros(len(twins))
    for place, codes in enumerate(columns):
        sizes = np.bincount(codes)
        # Leave out the row and its twin when estimating how common the value is.
        share = np.maximum(sizes[codes] - 2, (sizes * (sizes - 1.0)).sum() / len(codes)) / len(
            codes
        )
        near_misses = _count_in_training(rows - _hash(codes, place), split) - twins
        independent *= share
        nearby = np.maximum(nearby, near_misses * share)
    chance = np.maximum(independent, nearby)
    telling = chance < UNLIKELY
    leaked: Bools = (telling & (twins > 0))[:split]
    found = int(leaked.sum())

    def exceeds(expected: float) -> bool:
        return found > 0 and bool(pdtrc(found - 1, expected) < UNLIKELY)

    within = (telling & (twins > 1))[split:].sum()
    # Use an upper bound on the rate. Twins come in pairs, which doubles the count's variance.
    rate = (within + 3 * np.sqrt(2 * within) + 2) / max(telling[split:].sum(), 1)
    missed = ((nearby >= UNLIKELY) & (twins == 0))[:split].sum()
    by_chance = chance[:split][telling[:split]].sum() + missed / NEAR_MISSES_PER_CHANCE_TWIN
    mostly_distinct = (twins[split:] > 1).mean() < 0.5
    if exceeds(rate * telling[:split].sum()) or (mostly_distinct and exceeds(by_chance)):
        return leaked
    return np.zeros(split, bool)


def _hash(codes: Array, place: int) -> Array:
    """Give each cell a random number, so that a row's sum identifies its content."""
    rng = np.random.default_rng(place)
    return rng.integers(2**64, size=int(codes.max()) + 1, dtype=np.uint64)[codes]


def _count_in_training(keys: Array, split: int) -> Array:
    import pandas as pd

    codes, distinct = pd.factorize(keys)
    return np.bincount(codes[split:], minlength=len(distinct))[codes]
