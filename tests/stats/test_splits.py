import numpy as np
import pytest

from steadygate.stats.repeated import find_outliers, has_two_peaks
from steadygate.stats.splits import TEST, TRAIN, Splitter, Windows

RNG = np.random.default_rng(0)
GROUPS, TIMES = RNG.integers(30, size=600), RNG.integers(50, size=600)
STRATA = np.repeat([0, 1, 2, 3], [497, 100, 2, 1])


def test_each_class_is_held_out_in_proportion_and_on_both_sides():
    side = Splitter(600, 5, 0.3, strata=STRATA).split(0)
    assert np.bincount(STRATA[side == TEST], minlength=4).tolist() == [149, 30, 1, 0]
    assert np.bincount(STRATA[side == TRAIN]).tolist() == [348, 70, 1, 1]


@pytest.mark.parametrize("groups", [None, GROUPS])
def test_each_repeat_of_k_fold_tests_every_row_once(groups):
    splitter = Splitter(600, 10, 0.3, strata=STRATA, groups=groups, folds=5)
    tested = np.array([splitter.split(index) == TEST for index in range(10)])
    assert (tested[:5].sum(axis=0) == 1).all()
    assert (tested[5:].sum(axis=0) == 1).all()
    assert (tested[:5] != tested[5:]).any()
    if groups is None:
        assert set(tested[:, STRATA == 1].sum(axis=1)) == {20}


@pytest.mark.parametrize("scheme", [{}, {"folds": 5}, {"windows": Windows(TIMES)}])
def test_no_group_is_on_both_sides(scheme):
    splitter = Splitter(600, 5, 0.3, groups=GROUPS, **scheme)
    for side in map(splitter.split, range(5)):
        assert set(GROUPS[side == TRAIN]).isdisjoint(GROUPS[side >= TEST])
        assert TEST in side


def test_a_class_that_lies_in_few_groups_is_on_both_sides():
    rare = (GROUPS < 4).astype(np.intp)
    for side in map(Splitter(600, 20, 0.3, strata=rare, groups=GROUPS).split, range(20)):
        assert set(side[rare == 1]) == {TRAIN, TEST}


@pytest.mark.parametrize("groups", [None, GROUPS])
@pytest.mark.parametrize("rolling", [False, True])
@pytest.mark.parametrize("gap", [0, 3])
def test_training_ends_the_gap_before_testing_begins(groups, rolling, gap):
    splitter = Splitter(600, 5, 0.3, groups=groups, windows=Windows(TIMES, 0.5, gap, rolling))
    for side in map(splitter.split, range(5)):
        between = TIMES[side == TEST].min() - TIMES[side == TRAIN].max() - 1
        assert between == gap if groups is None else between >= gap


def test_a_rolling_window_keeps_its_length():
    splitter = Splitter(100, 3, 0.3, windows=Windows(np.arange(100), 0.4, rolling=True))
    trained = [
        np.flatnonzero(splitter.split(index) == TRAIN)[[0, -1]].tolist() for index in range(3)
    ]
    assert trained == [[0, 39], [20, 59], [40, 79]]


@pytest.mark.parametrize("size", [10, 20, 50])
def test_two_peaks_are_flagged_and_one_seldom_is(size):
    single = np.random.default_rng(1).normal(size=(500, size))
    assert np.mean([has_two_peaks(scores, 0) for scores in single]) < 0.02
    assert all(has_two_peaks(scores + 15 * (np.arange(size) % 3 == 0), 0) for scores in single)
    assert not has_two_peaks(np.resize([0.99, 1.0], size), grain=0.01)


def test_an_outlier_lies_over_three_stds_out():
    assert find_outliers(np.append(np.linspace(-1, 1, 30), 5)).tolist() == [30]
