"""Bins feature columns into integer codes for the segment search, and describes code ranges."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from steadygate.stats.arrays import Array, Ints
from steadygate.stats.bins import count_passed, find_edges
from steadygate.stats.search import MOST_CODES
from steadygate.system.errors import shorten
from steadygate.tables.columns import Column
from steadygate.tables.privacy import is_plain_category, is_plain_quantity
from steadygate.tables.roles import FEWEST_NAMED_ROWS

GLANCED_ROWS = 2000


@dataclass(frozen=True)
class Coding:
    """One binning of a column: by numeric `edges`, by text `values`, or else by missingness.

    `discrete` lists the column's values if each bin holds exactly one.
    """

    name: str
    column: Column
    edges: tuple[float, ...] = ()
    values: tuple[str, ...] = ()
    discrete: tuple[float, ...] = ()

    def encode(self, column: Column) -> Array:
        if self.edges:
            numbers = column.numbers_or_nan()
            codes = count_passed(numbers, np.array(self.edges))
            codes[np.isnan(numbers)] = MOST_CODES
            return codes
        if not self.values:
            return np.where(np.isnan(column.numbers_or_nan()), 0, MOST_CODES).astype(np.uint8)
        places = {value: place for place, value in enumerate(self.values)}
        found = column.categories
        return np.array([places.get(name, MOST_CODES) for name in found.names], np.uint8)[
            found.codes
        ]

    @property
    def may_be_shown(self) -> bool:
        """Whether its values can stand in a report, though the user did not name the column."""
        if self.edges:
            return is_plain_quantity(self.name, self.edges, self.discrete)
        return not self.values or is_plain_category(self.name, self.column.categories.names)

    def describe(self, low: int, high: int) -> str:
        if not self.edges:
            value = shorten(self.values[low], 40) if self.values else ""
            return f"{self.name} = {value}" if value else f"{self.name} is missing"
        if self.discrete and high == low + 1:
            return f"{self.name} = {self.discrete[low]:.15g}"
        if high > len(self.edges):
            return f"{self.name} ≥ {self.edges[low - 1]:.15g}" if low else f"{self.name} is present"
        upper = f"{self.name} < {self.edges[high - 1]:.15g}"
        return f"{self.edges[low - 1]:.15g} ≤ {upper}" if low else upper


def code_column(name: str, whole: Column, rows: Ints | None) -> Iterator[tuple[Coding, Array]]:
    """Yield each binning of a column with the codes of `rows`. IDs and free text yield none."""
    if whole.is_nested:
        return
    # A CSV file's cells are all text, so only their content tells numbers from categories.
    head = Column(whole.cells[:GLANCED_ROWS], whole.where)
    if head.numbers is None and len(head.categories.names) > max(len(head.cells) / 2, MOST_CODES):
        return
    column = whole if rows is None else whole.take(rows)
    cut = _cut_text if column.numbers is None else _cut_numbers
    for coding in cut(name, whole, column):
        yield coding, coding.encode(column)


def _cut_numbers(name: str, whole: Column, column: Column) -> Iterator[Coding]:
    numbers = column.require_numbers()
    if np.count_nonzero(np.isnan(numbers)) >= FEWEST_NAMED_ROWS:
        yield Coding(name, whole)
    known = numbers[np.isfinite(numbers)]
    if len(known) < FEWEST_NAMED_ROWS:
        return
    if (
        len(np.unique(known[:GLANCED_ROWS])) <= MOST_CODES
        and len(distinct := np.unique(known)) <= MOST_CODES
    ):
        edges, discrete = distinct[1:], tuple(distinct.tolist())
    else:
        edges, discrete = find_edges(known[:: len(known) // (2 * GLANCED_ROWS) + 1], MOST_CODES), ()
    if len(edges):
        yield Coding(name, whole, tuple(edges.tolist()), discrete=discrete)


def _cut_text(name: str, whole: Column, column: Column) -> Iterator[Coding]:
    found = column.categories
    common = [
        found.names[place]
        for place in np.flatnonzero(np.bincount(found.codes) >= FEWEST_NAMED_ROWS)
    ]
    for start in range(0, len(common), MOST_CODES):
        yield Coding(name, whole, values=tuple(common[start : start + MOST_CODES]))
