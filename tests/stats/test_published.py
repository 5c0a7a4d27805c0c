"""Printed figures: Newcombe 1998, Tango 1998, Fagerland et al. 2014, and SAS and R output."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from kit import check
from steadygate.stats.level import Level
from steadygate.stats.proportions import mcnemar, tango, wilson


@pytest.mark.parametrize(
    ("hits", "rows", "expected"),
    [
        (81, 263, (0.2553, 0.3662)),
        (15, 148, (0.0624, 0.1605)),
        (0, 20, (0, 0.1611)),
        (1, 29, (0.0061, 0.1718)),
    ],
)
def test_wilson(hits, rows, expected):
    assert wilson(hits / rows, rows, Level(0.95).z) == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("won", "lost", "rows", "level", "expected"),
    [
        (1, 7, 21, 0.95, (-0.517, -0.026)),
        (9, 3, 32, 0.95, (-0.027, 0.390)),
        (0, 1, 44, 0.90, (-0.096, 0.037)),
        (6, 16, 161, 0.95, (-0.124, -0.0054)),
        (3, 0, 3, 0.95, (-0.123, 1)),
    ],
)
def test_tango(won, lost, rows, level, expected):
    assert tango(won, lost, rows, Level(level).z) == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(("won", "lost"), [(6, 16), (0, 5), (7, 7), (300, 240)])
def test_mcnemar_is_the_exact_binomial_test(won, lost):
    assert mcnemar(won, lost) == pytest.approx(stats.binomtest(won, won + lost).pvalue)


@pytest.mark.parametrize(
    ("table", "name", "kappa", "std_error"),
    [
        ([[88, 10, 2], [14, 40, 6], [18, 10, 12]], "kappa", 0.49153, 0.05100),
        ([[0, 4, 1], [0, 8, 0], [0, 1, 5]], "kappa", 0.4842, 0.1380),
        ([[0, 4, 1], [0, 8, 0], [0, 1, 5]], "kappa_linear", 0.4701, 0.1457),
    ],
)
def test_kappa_and_its_standard_error(table, name, kappa, std_error):
    old, new = np.divmod(np.repeat(np.arange(9), np.ravel(table)), 3)
    report = check(pd.DataFrame({"old": old, "new": new}), target="none", task="ordinal")
    measure = report.measures[f"consistency.{name}"]
    assert (measure.value, measure.std_error) == pytest.approx((kappa, std_error), abs=6e-5)
