"""A quick, seeded part of `make calibration`. Its bounds allow for so few runs."""

from dataclasses import replace

import numpy as np
import pytest

import calibration
import planted
import refits
from scenarios import SCENARIOS


@pytest.mark.parametrize(
    "name",
    [
        "binary, 1,000 rows",
        "40 groups of 25 rows",
        "weights, 1,000 rows",
        "regression, t(5) errors, 2,000 rows",
    ],
)
def test_intervals_cover_the_truth(name, monkeypatch):
    monkeypatch.setattr(calibration, "TRUTH_CELLS", 400_000)
    coverage = calibration.simulate_coverage(SCENARIOS[name], 200).values()
    assert 0.93 <= np.median([found.covered for found in coverage]) <= 0.975
    assert max(found.silent for found in coverage) <= 0.11


@pytest.mark.parametrize("name", ["AUC 0.85, 1,000 rows", "RMSE, 3,000 rows"])
def test_noise_is_seldom_blocked_and_a_real_drop_is(name):
    worse = calibration.RELEASES[name]
    assert calibration.simulate_blocks(replace(worse, drop=0), 150) <= 0.06
    assert calibration.simulate_blocks(worse, 60) >= 0.9


def test_a_planted_regression_is_blocked_and_found():
    blocked, found, accused, _ = planted.simulate("weaker signal, noise correlated 0.9", 10)
    assert min(blocked, found) >= 0.9
    assert accused <= 0.1


def test_the_corrected_interval_covers_where_the_usual_one_does_not(monkeypatch):
    monkeypatch.setattr(refits, "TRUTH_FITS", 100)
    corrected, paired, usual, _ = refits.simulate("300 rows, early stopping", 40)
    assert min(corrected, paired) >= 0.85 > 0.7 > usual
