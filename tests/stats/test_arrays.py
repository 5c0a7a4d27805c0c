import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from steadygate.stats.arrays import sort_with_order
from steadygate.stats.bins import bin_by_quantile

CLOSE = st.integers(-40, 40).map(lambda steps: 1 + steps * 2.0**-52)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | CLOSE, min_size=1))
def test_sorting_with_the_order_is_exact(numbers):
    values = np.array(numbers)
    order, ordered = sort_with_order(values)
    assert sorted(order) == list(range(len(values)))
    assert ordered.tolist() == values[order].tolist() == sorted(numbers)


def test_edges_read_well_where_many_rows_are_tied():
    names, codes = bin_by_quantile(np.repeat(np.arange(1, 11) * np.pi, 50), 5)
    assert names[1:3] == ["[9.4, 15)", "[15, 21)"]
    assert np.bincount(codes).tolist() == [100] * 5
