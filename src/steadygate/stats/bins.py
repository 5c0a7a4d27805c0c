"""Quantile binning, with the bin edges rounded to short numbers."""

from decimal import ROUND_FLOOR, ROUND_HALF_EVEN, Context
from itertools import pairwise, product

import numpy as np

from steadygate.stats.arrays import Array, Floats, Ints


def bin_by_quantile(values: Floats, bins: int) -> tuple[list[str], Ints]:
    """Return the ranges' names, such as `[2.5, 4)`, and each value's range."""
    edges = find_edges(values, bins)
    texts = ["-inf", *(f"{edge:.15g}" for edge in edges), "inf"]
    names = [f"[{low}, {high})" for low, high in pairwise(texts)]
    return names, count_passed(values, edges).astype(np.intp)


def count_passed(values: Floats, edges: Floats) -> Array:
    """Return each value's bin index. With few edges, this is faster than `searchsorted`."""
    codes = np.zeros(len(values), np.uint8)
    for edge in edges:
        codes += values >= edge
    return codes


def find_edges(values: Floats, bins: int) -> Floats:
    ordered = np.sort(values)
    cuts = np.unique(ordered[np.arange(1, bins) * len(values) // bins])
    if cuts.size and cuts[0] == ordered[0]:
        # The lowest value fills a range by itself, so that range must end after it.
        after = ordered[np.searchsorted(ordered, ordered[0], side="right") :][:1]
        cuts = np.union1d(after, cuts[1:])
    return _shorten(cuts, ordered)


def _shorten(cuts: Floats, ordered: Floats) -> Floats:
    """Round each cut to the fewest digits that move only a few rows."""
    places, edges, pending = np.searchsorted(ordered, cuts), cuts.copy(), np.ones(len(cuts), bool)
    # Rounding down moves none of the rows that are tied at a cut.
    for digits, rounding in product(range(2, 16), (ROUND_HALF_EVEN, ROUND_FLOOR)):
        if not pending.any():
            break
        context = Context(digits, rounding)
        rounded = np.array([float(context.create_decimal(repr(cut))) for cut in cuts.tolist()])
        close = pending & (
            np.abs(np.searchsorted(ordered, rounded) - places) <= len(ordered) // 100
        )
        edges[close], pending = rounded[close], pending & ~close
    return np.unique(edges)
