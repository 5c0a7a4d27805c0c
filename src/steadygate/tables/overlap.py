"""Finds the validation rows that are also in the training table."""

from collections.abc import Collection

import numpy as np
from scipy.special import bdtrc

from steadygate.errors import GateError
from steadygate.stats.arrays import Array, Bools, Floats
from steadygate.tables.roles import find_ids
from steadygate.tables.table import Table

# A row that independent columns would produce this often in the training table is no evidence.
CHANCE = 0.001
NEAR_MISSES_PER_CHANCE_TWIN = 2
SIGNIFICANT_BITS = 40


def find_overlap(
    data: Table, train: Table, id_column: str | None, ignored: Collection[int]
) -> Bools:
    """Match rows by id where both tables have it, or else by the columns that they share."""
    if id_column and train.find(id_column) is not None:
        ids, seen = (table.column(id_column, "--id").texts() for table in (data, train))
        return find_ids(ids, seen) >= 0
    pairs = [
        (place, other)
        for place, name in enumerate(data.columns)
        if place not in ignored
        and not name.startswith("Unnamed: ")
        and (other := train.find(name)) is not None
    ]
    if len(pairs) < 2:
        raise GateError(
            f"{train.name} shares too few columns with {data.name} to look for leaked rows. Give "
            "both tables the same header, or an id column named with --id."
        )
    hashes, likelihood = _hash_cells(data, train, pairs)
    return _find_leaks(hashes, likelihood, data.rows)


def _hash_cells(data: Table, train: Table, pairs: list[tuple[int, int]]) -> tuple[Array, Floats]:
    """Return a hash of each cell of both tables, and each row's chance if columns were independent."""
    import pandas as pd

    rng = np.random.default_rng(0)
    hashes = np.empty((len(pairs), data.rows + train.rows), np.uint64)
    likelihood = np.ones(hashes.shape[1])
    for row, (place, other) in zip(hashes, pairs, strict=True):
        columns = data.column_at(place), train.column_at(other)
        if all(column.numbers is not None for column in columns):
            # Saving as text may change a number's last bits.
            fraction, exponent = np.frexp(np.concatenate([c.require_numbers() for c in columns]))
            cells: Array = np.ldexp(np.round(fraction * 2.0**SIGNIFICANT_BITS), exponent)
        else:
            parts = [column.categories for column in columns]
            cells = np.concatenate([np.array(part.names, object)[part.codes] for part in parts])
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        row[:] = rng.integers(2**64, size=len(distinct), dtype=np.uint64)[codes]
        likelihood *= np.bincount(codes)[codes] / len(codes)
    return hashes, likelihood


def _find_leaks(hashes: Array, likelihood: Floats, split: int) -> Bools:
    """Tell copied rows from rows that coincide by chance.

    Chance that yields exact twins yields still more near misses, which differ in one column. So
    only twins with no near miss count, and only if they outnumber what chance explains: either
    near misses are rare altogether, or such twins are more common between the two tables than
    within the training table.
    """
    rows = hashes.sum(axis=0)
    twins = _count_in_training(rows, split)
    if not twins[:split].any():
        return np.zeros(split, bool)
    near = np.zeros(len(rows), bool)
    for column in hashes:
        near |= _count_in_training(rows - column, split) > twins
    telling = ~near & (likelihood * (len(rows) - split) < CHANCE)
    leaked: Bools = (telling & (twins > 0))[:split]
    found = int(leaked.sum())
    near_misses = int((near & (twins == 0))[:split].sum())
    within = (telling & (twins > 1))[split:].sum()
    # Twins within a table come in pairs, so this rate is taken at its plausible highest.
    expected = min((within + 2 * np.sqrt(2 * within) + 2) / max(telling[split:].sum(), 1), 1.0)
    excess = found > 0 and bdtrc(found - 1, int(telling[:split].sum()), expected) < CHANCE
    mostly_distinct = (twins[split:] > 1).mean() < 0.5
    if excess or (mostly_distinct and found * NEAR_MISSES_PER_CHANCE_TWIN > near_misses):
        return leaked
    return np.zeros(split, bool)


def _count_in_training(keys: Array, split: int) -> Array:
    import pandas as pd

    codes, distinct = pd.factorize(keys)
    return np.bincount(codes[split:], minlength=len(distinct))[codes]
