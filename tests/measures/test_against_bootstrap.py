"""The influence function behind each interval, against plain resampling of the rows."""

import numpy as np
import pytest

from scenarios import Scenario
from steadygate.measures.collect import measure_rows
from steadygate.measures.resampled import Resampling
from steadygate.measures.rows import Rows
from steadygate.stats.level import Level


def measure(predictions):
    return measure_rows(Rows(predictions, Level()), None, Resampling(), 150)


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario(1500, weighted=True),
        Scenario(1000, "multiclass", classes=3),
        Scenario(1500, "regression"),
    ],
    ids=lambda scenario: scenario.task,
)
def test_standard_errors_match_the_bootstrap(scenario):
    rng = np.random.default_rng(0)
    predictions = scenario.draw(rng)
    rows = len(predictions)
    resamples = [measure(predictions.take(rng.integers(rows, size=rows))) for _ in range(300)]
    for name, found in measure(predictions).items():
        # These are not smooth, so the bootstrap is no reference; coverage is tested instead.
        if found.std_error and "ece" not in name and "top_k" not in name:
            spread = np.std([resample[name].value for resample in resamples])
            assert found.std_error == pytest.approx(spread, rel=0.16), name
