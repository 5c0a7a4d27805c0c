"""Figures that `reference/make.R` computed in R, with pROC, vcd and PropCIs."""

import json
from pathlib import Path

import numpy as np
import pytest

from kit import check
from steadygate.stats.level import Level
from steadygate.stats.repeated import Series, corrected_mean, monte_carlo_margin

FOLDER = Path(__file__).with_name("reference")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize(
    ("table", "task"), [("scores", "binary"), ("tied_scores", "binary"), ("grades", "ordinal")]
)
def test_measures_match_r(table, task):
    measures = check(str(FOLDER / f"{table}.csv"), task=task).measures
    for name, figures in EXPECTED[table].items():
        found = vars(measures[name]) | {"ends": [measures[name].low, measures[name].high]}
        for key, figure in figures.items():
            # PropCIs finds the ends of Tango's interval only to 1e-7.
            slack = 2e-7 if (name, key) == ("gain.accuracy", "ends") else 0
            assert found[key] == pytest.approx(figure, rel=1e-6, abs=slack), (name, key)


def test_the_corrected_t_test_matches_r():
    case = EXPECTED["corrected_t_test"]
    gains = np.array(case["gains"])
    found = corrected_mean(Series.of(gains[:, None], case["test_per_train"], 100), (-1, 1), Level())
    assert [found.std_error, found.p_value, found.low, found.high] == pytest.approx(
        [case["std_error"], case["p_value"], *case["ends"]]
    )
    assert monte_carlo_margin(gains, Level()) == pytest.approx(case["uncorrected_margin"])
