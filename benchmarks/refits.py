"""How often the corrected interval of refits covers the recipe's true score."""

import sys
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtr
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import steadygate
from harness import print_table

# The classes' means lie at plus and minus this, in five dimensions of unit noise.
CENTRE = np.array([0.7, 0.4, 0.2, 0.0, 0.0])
TRUTH_FITS = 1500
LAX = {"rules": {"refit.primary.std": {"warn_above": 0.5}}}
CASES = {
    "300 rows, 50 splits": (300, 0.7, {"splits": 50}),
    "300 rows, early stopping": (300, 0.7, {}),
    "300 rows, 10 times 5-fold": (300, 0.8, {"scheme": "kfold", "splits": 50}),
    "2,000 rows, 50 splits": (2000, 0.7, {"splits": 50}),
    "2,000 rows, early stopping": (2000, 0.7, {}),
}


def draw(rng, rows):
    y = rng.integers(2, size=rows)
    return pd.DataFrame(rng.normal(size=(rows, 5)) + np.outer(2 * y - 1, CENTRE)).add_prefix("x"), y


@cache
def find_truth(train_rows):
    """Return the mean true accuracy of the recipe, and the mean true gain of its last features."""
    rng, accuracies = np.random.default_rng(0), []
    for _ in range(TRUTH_FITS):
        features, y = draw(rng, train_rows)
        for kept in ([0, 1, 2, 3, 4], [0, 1]):
            fit = LinearDiscriminantAnalysis().fit(features.to_numpy()[:, kept], y)
            slopes, offset = fit.coef_[0], fit.intercept_[0]
            margins = slopes @ CENTRE[kept] + np.array([offset, -offset])
            accuracies.append(ndtr(margins / np.linalg.norm(slopes)).mean())
    full, reduced = np.reshape(accuracies, (-1, 2)).mean(axis=0)
    return full, full - reduced


def simulate(name, runs):
    rows, train_share, options = CASES[name]
    (truth, gain), rng, results = (
        find_truth(round(rows * train_share)),
        np.random.default_rng(1),
        [],
    )
    for seed in range(runs):
        features, y = draw(rng, rows)
        new, old = (
            LinearDiscriminantAnalysis().fit(part, y) for part in (features, features[["x0", "x1"]])
        )
        settings = {"metric": "accuracy", "policy": LAX, "jobs": 1, "seed": seed, "segments": False}
        report = steadygate.check(
            candidate=new,
            baseline=old,
            data=features.assign(y=y),
            target="y",
            **settings,
            **options,
        )
        mean, paired, usual = (
            report.measures[f"refit.{key}"]
            for key in ("accuracy", "gain.accuracy", "accuracy.mc_margin")
        )
        covered = mean.low <= truth <= mean.high, paired.low <= gain <= paired.high
        results.append(
            (*covered, abs(mean.value - truth) <= usual.value, len(report.refits.splits))
        )
    return np.mean(results, axis=0)


def describe(name, runs):
    *shares, splits = simulate(name, runs)
    return [name, *(f"{share:.1%}" for share in shares), f"{splits:.0f}"]


if __name__ == "__main__":
    header = "Case | `refit.M` covers | `refit.gain.M` covers | Uncorrected covers | Mean splits"
    print_table(header, describe, CASES, int(sys.argv[1]) if len(sys.argv) > 1 else 300)
