import numpy as np
import pytest

from steadygate.stats.splits import TEST, TRAIN, Splitter

RNG = np.random.default_rng(0)
GROUPS, TIMES = RNG.integers(30, size=600), RNG.integers(50, size=600)


def test_each_class_is_held_out_in_proportion_and_on_both_sides():
    strata = np.repeat([0, 1, 2, 3], [500, 100, 2, 1])
    side = Splitter(603, 5, 0.3, strata).split(0, seed=1)
    assert np.bincount(strata[side == TEST], minlength=4).tolist() == [150, 30, 1, 0]
    assert np.bincount(strata[side == TRAIN]).tolist() == [350, 70, 1, 1]


@pytest.mark.parametrize("times", [None, TIMES])
def test_no_group_is_on_both_sides(times):
    splitter = Splitter(600, 5, 0.3, groups=GROUPS, times=times)
    for index in range(5):
        side = splitter.split(index, seed=index)
        assert set(GROUPS[side == TRAIN]).isdisjoint(GROUPS[side == TEST])
        assert TEST in side


@pytest.mark.parametrize("groups", [None, GROUPS])
def test_training_ends_before_testing_begins(groups):
    splitter = Splitter(600, 5, 0.3, groups=groups, times=TIMES)
    for index in range(5):
        side = splitter.split(index, seed=index)
        assert TIMES[side == TRAIN].max() < TIMES[side == TEST].min()
