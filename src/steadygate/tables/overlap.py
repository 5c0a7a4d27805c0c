"""Finds the validation rows that are also in the training table."""

from collections.abc import Collection

import numpy as np
from scipy.special import pdtrc

from steadygate.errors import GateError
from steadygate.stats.arrays import Array, Bools
from steadygate.tables.columns import Column
from steadygate.tables.roles import find_ids
from steadygate.tables.table import Table

UNLIKELY = 0.01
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
        for place, name in data.named.items()
        if place not in ignored and (other := train.find(name)) is not None
    ]
    if len(pairs) < 2:
        raise GateError(
            f"{train.name} shares too few columns with {data.name} to look for leaked rows. Give "
            "both tables the same header, or an id column named with --id."
        )
    codes = [_encode(data.column_at(place), train.column_at(other)) for place, other in pairs]
    return _find_leaks(codes, data.rows)


def _encode(*columns: Column) -> Array:
    """Number the distinct cells of these columns, one column after another."""
    import pandas as pd

    if all(column.numbers is not None for column in columns):
        # Saving as text may change a number's last bits.
        fraction, exponent = np.frexp(np.concatenate([part.require_numbers() for part in columns]))
        cells: Array = np.ldexp(np.round(fraction * 2.0**SIGNIFICANT_BITS), exponent)
    else:
        parts = [column.categories for column in columns]
        cells = np.concatenate([np.array(part.names, object)[part.codes] for part in parts])
    return pd.factorize(cells, use_na_sentinel=False)[0].astype(np.uint32)


def _find_leaks(columns: list[Array], split: int) -> Bools:
    """Tell copied rows from rows that coincide by chance. Training rows start at `split`.

    A row's chance of a twin is judged from its near misses, which differ in one column, and from
    how common its cells are. Only twins of unlikely rows count, and only if chance does not
    explain their number: they are more common between the tables than within the training table,
    or far more common than near misses, as duplicated records are.
    """
    rows = sum(_hash(codes, place) for place, codes in enumerate(columns))
    twins = _count_in_training(np.asarray(rows), split)
    if not twins[:split].any():
        return np.zeros(split, bool)
    independent, nearby = np.full(len(twins), float(len(twins) - split)), np.zeros(len(twins))
    for place, codes in enumerate(columns):
        sizes = np.bincount(codes)
        # A pair of twins must not vouch for its own cell being common.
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
    # Twins within a table come in pairs, so their rate is taken at its plausible highest.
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
