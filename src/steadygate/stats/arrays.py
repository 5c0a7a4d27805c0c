"""Array types, and the few array operations that the statistics share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
Array = NDArray[Any]


def dot(left: Array, right: Array) -> float:
    # BLAS would sum in an order that depends on the number of cores.
    return float(np.einsum("i,i", left, right))


def sum_by(bins: Ints, terms: Array | None, size: int) -> Floats:
    """Sum the terms, or count the entries, in each of `size` bins."""
    return np.bincount(bins, terms, size).astype(np.float64, copy=False)


def divide(top: Array, bottom: Array) -> Floats:
    """Divide, giving 0 where there is nothing to divide by."""
    quotient: Floats = np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom != 0)
    return quotient


def renumber(keys: Ints) -> tuple[Ints, Ints]:
    """Return the sorted distinct keys (all non-negative), and each entry's index into them."""
    if keys.size == 0 or keys.max() > 4 * keys.size:
        return np.unique(keys, return_inverse=True)
    occupied = np.bincount(keys) > 0
    return np.flatnonzero(occupied), (np.cumsum(occupied) - 1)[keys]


def count_within(sizes: Ints) -> Ints:
    """Return each entry's index within its run: sizes [2, 3] give [0, 1, 0, 1, 2]."""
    places: Ints = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return places


def partition(bins: Ints, size: int) -> list[Ints]:
    """Return the entries of each bin, in their original order."""
    # NumPy sorts 16-bit keys in linear time.
    order = np.argsort(bins.astype(np.min_scalar_type(size)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(bins, minlength=size))[:-1])


def sort_with_order(values: Floats) -> tuple[Ints, Floats]:
    """Return the order that sorts finite values, and the sorted values.

    NumPy sorts several times faster than it argsorts, so each value carries its own index through
    the sort, in place of its last bits.
    """
    index_mask = (1 << len(values).bit_length()) - 1
    bits = np.ascontiguousarray(values).view(np.int64)
    # Flipping a negative number's other bits makes the integers sort as the floats do.
    keys = (bits >> 63) & np.iinfo(np.int64).max
    keys ^= bits
    keys &= ~index_mask
    keys |= np.arange(len(values))
    keys.sort()
    keys &= index_mask
    ordered = values[keys]
    if (ordered[1:] >= ordered[:-1]).all():
        return keys, ordered
    # Values that differ only in those bits may be out of order; a stable sort fixes so few quickly.
    fix = np.argsort(ordered, kind="stable")
    return keys[fix], ordered[fix]


def find_largest(sizes: Floats, among: Ints, most: int) -> Ints:
    """Return the `most` indices in `among` with the largest sizes, largest first."""
    if len(among) > most:
        among = np.sort(among[np.argpartition(-sizes[among], most)[:most]])
    return among[np.argsort(-sizes[among], kind="stable")]
