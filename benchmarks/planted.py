"""How often a regression planted in 3% of the rows is caught, and a healthy model accused."""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

import steadygate
from harness import print_table

ROWS, SHARE, PREVALENCE = 5000, 0.03, 0.3
# The correlation of the two models' noise: outside the planted rows, and inside them.
CASES = {
    "weaker signal, noise correlated 0.99": (0.99, 0.99),
    "weaker signal, noise correlated 0.9": (0.9, 0.9),
    "added noise, correlated 0.99 elsewhere": (0.99, None),
}


def draw(rng, case, planted_auc=0.70):
    """Return a table with ten features. The rows of one of six plans may have a lower AUC."""
    y = (rng.random(ROWS) < PREVALENCE).astype(int)
    plan = rng.choice(list("abcdef"), ROWS, p=[SHARE, *[(1 - SHARE) / 5] * 5])
    gap, planted_gap = np.sqrt(2) * ndtri([0.85, planted_auc])
    outside, inside = CASES[case]
    # Noise that is added to the baseline's own score dilutes its signal and its noise alike.
    correlation = np.where(plan == "a", inside or outside * planted_gap / gap, outside)
    noise = rng.normal(size=ROWS)
    other = correlation * noise + np.sqrt(1 - correlation**2) * rng.normal(size=ROWS)
    new_gap = np.where(plan == "a", planted_gap, gap)
    table = pd.DataFrame(rng.normal(size=(ROWS, 8))).add_prefix("x")
    return table.assign(
        plan=plan,
        shop=[f"s{shop}" for shop in rng.integers(50, size=ROWS)],
        y=y,
        old=expit(gap * (gap * (y - 0.5) + noise) + logit(PREVALENCE)),
        new=expit(gap * (new_gap * (y - 0.5) + other) + logit(PREVALENCE)),
    )


def check(data, **options):
    return steadygate.check(
        candidate="column:new", baseline="column:old", data=data, target="y", **options
    )


def simulate(case, runs):
    rng, results = np.random.default_rng(0), []
    for _ in range(runs):
        named = check(draw(rng, case), slice="plan")
        healthy = check(draw(rng, case, 0.85), slice="shop")
        results.append(
            (
                any(one.outcome == "block" and one.slice == "plan=a" for one in named.rules),
                any("plan = a" in part.name for part in named.segments),
                healthy.verdict == "block",
                bool(healthy.segments),
            )
        )
    return np.mean(results, axis=0)


def describe(case, runs):
    return [case, *(f"{share:.1%}" for share in simulate(case, runs))]


if __name__ == "__main__":
    header = (
        "Planted by | Named, blocked | Unnamed, found | 50 healthy slices, blocked | Healthy, a "
        "segment shown"
    )
    print_table(header, describe, CASES, int(sys.argv[1]) if len(sys.argv) > 1 else 200)
