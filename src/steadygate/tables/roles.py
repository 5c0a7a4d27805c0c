"""The columns that have a role: weights, groups, times, slices and ids."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from steadygate.core.options import DataOptions, is_none
from steadygate.core.predictions import Design, Slicing
from steadygate.stats.arrays import Floats, Ints, renumber
from steadygate.stats.bins import bin_by_quantile
from steadygate.system.errors import GateError, count
from steadygate.tables.columns import MISSING_WORDS, Categories, Column, to_numpy
from steadygate.tables.table import Table

PAIR = "+"
MOST_SLICES = 1000
MOST_UNBINNED_NUMBERS = 31
SLICE_BINS = 5
# A rarer value could identify a person, so it never names a slice.
FEWEST_NAMED_ROWS = 30
MISSING_SLICE, RARE_SLICE = "(missing)", "(rare values)"


def role_columns(options: DataOptions) -> list[str]:
    """Return the names of the columns that have a role."""
    target = None if is_none(options.target) else options.target
    named = (target, options.id, options.group, options.time, options.weight)
    return [name for name in (*named, *slice_columns(options)) if name]


def slice_columns(options: DataOptions) -> list[str]:
    """Return every name that --slice may mean: a column's own name could hold a plus sign."""
    parts = (part for name in options.slice for part in (name, *name.split(PAIR)))
    return list(dict.fromkeys(parts))


def read_design(tables: Sequence[Table], options: DataOptions) -> Design:
    """Return the weights, groups and times of the tables' rows, concatenated."""
    weights = groups = times = None
    if options.weight:
        parts = [_read_weights(table.column(options.weight, "--weight")) for table in tables]
        weights = np.concatenate(parts)
    if options.group:
        fix = "Give every row a group, or remove such rows."
        groups = _stack(tables, options.group, "--group").require_filled(fix).codes
    if options.time:
        times = np.unique(_stack(tables, options.time, "--time").times(), return_inverse=True)[1]
    return Design(weights, groups, times)


def read_slicings(table: Table, options: DataOptions) -> list[Slicing]:
    shown = {table.require(name, "--show") for name in options.show}
    wanted = (
        [name] if table.find(name) is not None else name.split(PAIR) for name in options.slice
    )
    slicings = []
    for places in dict.fromkeys(
        tuple(dict.fromkeys(table.require(name, "--slice") for name in names)) for names in wanted
    ):
        if len(places) > 2:
            raise GateError("--slice takes a column, or a pair of them such as region+plan.")
        parts = [_slice_by(table, place, shown) for place in places]
        if len(parts) == 2:
            rare = " & ".join(table.columns[place].strip() for place in places) + f"={RARE_SLICE}"
            parts = [
                _cross(parts[0], parts[1], rare, 1 if shown >= set(places) else FEWEST_NAMED_ROWS)
            ]
        pooled = frozenset(name for name in parts[0].names if RARE_SLICE in name)
        slicings.append(Slicing(parts[0].names, parts[0].codes, pooled))
    if (total := sum(len(slicing.names) for slicing in slicings)) > MOST_SLICES:
        raise GateError(
            f"--slice gives {total:,} slices, and the limit is {MOST_SLICES:,}. Name fewer columns."
        )
    return slicings


def _slice_by(table: Table, place: int, shown: set[int]) -> Categories:
    values = _slice_values(table.column_at(place), 1 if place in shown else FEWEST_NAMED_ROWS)
    return values.rename([f"{table.columns[place].strip()}={name}" for name in values.names])


def _cross(first: Categories, second: Categories, rare: str, fewest_named: int) -> Categories:
    pairs, codes = renumber(first.codes * len(second.names) + second.codes)
    cells = zip(*np.divmod(pairs, len(second.names)), np.bincount(codes), strict=True)
    names = [
        f"{first.names[one]} & {second.names[other]}" if size >= fewest_named else rare
        for one, other, size in cells
    ]
    return Categories(codes, tuple(names)).rename(names)


def match_ids(wanted: Column, offered: Column) -> Ints:
    """Return the row of `offered` that has each id of `wanted`."""
    places = find_ids(_unique_ids(wanted), _unique_ids(offered))
    if (places < 0).any():
        raise wanted.refuse(
            places < 0,
            f"is not in {offered.where}",
            "Every row needs a prediction; check that both files describe the same rows.",
        )
    return places


def refuse_repeated_ids(table: Table, options: DataOptions) -> None:
    """Refuse rows that share an id, since intervals would take them for independent evidence."""
    if not options.id:
        return
    column = table.column(options.id, "--id")
    if not options.group and len(pc.unique(ids := column.texts())) < len(ids):
        filled = to_numpy(pc.binary_length(ids)) > 0
        if (repeats := filled & (find_ids(ids, ids) != np.arange(len(ids)))).any():
            fix = (
                "If a join repeated rows, remove them. If several rows belong to one customer or "
                "item, name that column with --group."
            )
            raise column.refuse(repeats, "repeats an earlier id", fix)


def find_ids(wanted: Any, offered: Any) -> Ints:
    """Return the index in `offered` of each wanted id, or -1."""
    places = pc.index_in(wanted, value_set=offered.combine_chunks())
    return to_numpy(places.fill_null(-1) if places.null_count else places).astype(np.intp)


def _unique_ids(column: Column) -> Any:
    ids = column.texts()
    fix = "Give every row an id of its own."
    if not (lengths := to_numpy(pc.binary_length(ids))).all():
        raise column.refuse(lengths == 0, "is empty", fix)
    if len(pc.unique(ids)) < len(ids):
        raise column.refuse(find_ids(ids, ids) != np.arange(len(ids)), "repeats an earlier id", fix)
    return ids


def _stack(tables: Sequence[Table], name: str, purpose: str) -> Column:
    columns = [table.column(name, purpose) for table in tables]
    if len(columns) == 1:
        return columns[0]
    chunks = [chunk for column in columns for chunk in column.texts().chunks]
    return Column(pa.chunked_array(chunks), " and ".join(column.where for column in columns))


def _read_weights(column: Column) -> Floats:
    weights = column.require_finite("Give every row a weight.")
    if (weights < 0).any():
        raise column.refuse(weights < 0, "is negative", "A weight must be 0 or more.")
    if not weights.any():
        raise GateError(f"{column.where}: every weight is 0, so no row counts. Check the column.")
    return weights


def _slice_values(column: Column, fewest_named: int) -> Categories:
    numbers = column.numbers
    if numbers is not None and _is_continuous(numbers):
        known = np.isfinite(numbers)
        names, bins = bin_by_quantile(numbers[known], SLICE_BINS)
        codes = np.full(len(numbers), len(names))
        codes[known] = bins
        return Categories(codes, (*names, MISSING_SLICE))
    values = column.categories
    if len(values.names) > MOST_SLICES:
        raise GateError(
            f"{column.where} has {count(len(values.names), 'value')}, and --slice takes at most "
            f"{MOST_SLICES:,}. Slice by a category, not by an id or free text."
        )
    missing = MISSING_WORDS if numbers is not None else {""}
    values = values.rename(
        [MISSING_SLICE if name.lower() in missing else name for name in values.names]
    )
    if values.names == (MISSING_SLICE,):
        raise GateError(f"{column.where} is empty, so --slice would check nothing. Fill it.")
    sizes = np.bincount(values.codes)
    if sizes.max() == 1 < len(sizes):
        raise GateError(
            f"{column.where} has another value in every row. Slice by a category, not by an id "
            "or free text."
        )
    values = values.rename(
        [
            name if size >= fewest_named or name == MISSING_SLICE else RARE_SLICE
            for name, size in zip(values.names, sizes, strict=True)
        ]
    )
    return values.sorted()


def _is_continuous(numbers: Floats) -> bool:
    """Whether a numeric column holds quantities rather than codes such as a store's number."""
    distinct, sizes = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(distinct) <= MOST_UNBINNED_NUMBERS:
        return False
    whole = bool((distinct == distinct.round()).all())
    return not (whole and len(distinct) <= MOST_SLICES and sizes.min() >= FEWEST_NAMED_ROWS)
