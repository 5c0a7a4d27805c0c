import numpy as np
import pytest
from scipy.stats import kendalltau

from steadygate.stats.trend import rising_trend_p


@pytest.mark.parametrize("size", [5, 8, 12])
def test_the_p_value_is_kendalls(size):
    for values in np.random.default_rng(0).normal(np.arange(size) / 3, size=(20, size)):
        expected = kendalltau(range(size), values, method="exact", alternative="greater").pvalue
        assert rising_trend_p(values.tolist()) == pytest.approx(expected)
