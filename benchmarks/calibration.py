"""Simulates how often intervals cover the truth, and how often the gate blocks rightly."""

import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import steadygate
from harness import print_table
from scenarios import SCENARIOS, Scenario
from steadygate.measures.collect import measure_rows
from steadygate.measures.resampled import Resampling
from steadygate.measures.rows import Rows
from steadygate.stats.level import Level

TRUTH_CELLS = 8_000_000
TOP_SHARE = 0.05
FEATURES = 5
# Counts follow the rows, and `primary` repeats another measure.
NOT_ESTIMATES = ("flips", "primary")
# The top list's discounts change with its length, so this one is held to its own mean.
SIZE_DEPENDENT = "consistency.top_k_ndcg"


@dataclass(frozen=True)
class Coverage:
    """The share of runs that covered the truth, were marked rough, or missed it unmarked."""

    covered: float
    rough: float
    silent: float


def simulate_coverage(scenario, runs):
    rng = np.random.default_rng(1)

    def take(rows):
        drawn = Rows(scenario.draw(rng, rows), Level())
        return measure_rows(drawn, None, Resampling(), round(rows * TOP_SHARE))

    rows = TRUTH_CELLS // (scenario.classes if scenario.task == "multiclass" else 1)
    truth = {
        name: found.value
        for name, found in take(min(rows, 4000 * scenario.rows)).items()
        if found.low is not None and not any(word in name for word in NOT_ESTIMATES)
    }
    samples = [take(scenario.rows) for _ in range(runs)]
    if SIZE_DEPENDENT in truth:
        truth[SIZE_DEPENDENT] = np.mean([sample[SIZE_DEPENDENT].value for sample in samples])
    coverage = {}
    for name, value in truth.items():
        found = [sample[name] for sample in samples if sample[name].value is not None]
        low, high, rough = np.array(
            [(each.low, each.high, bool(each.rough)) for each in found], float
        ).T
        missed = (low > value) | (high < value)
        coverage[name] = Coverage(1 - missed.mean(), rough.mean(), (missed & (rough == 0)).mean())
    return coverage


def simulate_blocks(scenario, runs, slices=0):
    """Return the share of runs that the whole default policy blocks.

    The table has features of pure noise, so that the search for segments can raise false alarms.
    """
    rng, blocked = np.random.default_rng(2), 0
    for _ in range(runs):
        drawn = scenario.draw(rng)
        data = pd.DataFrame(rng.normal(size=(scenario.rows, FEATURES))).add_prefix("x")
        report = steadygate.check(
            candidate=drawn.candidate.scores,
            baseline=drawn.baseline.scores,
            data=data.assign(y=drawn.truth, part=rng.integers(slices or 1, size=scenario.rows)),
            target="y",
            task=scenario.task,
            slice=["part"] if slices else [],
        )
        blocked += report.verdict == "block"
    return blocked / runs


# Each release with its true drop. That of the five classes is 3 points of accuracy.
RELEASES = {
    "AUC 0.85, 1,000 rows": Scenario(1000, drop=0.03),
    "5 classes, 1,000 rows": Scenario(1000, "multiclass", drop=0.0303),
    "5 classes, 1,200 rows": Scenario(1200, "multiclass", drop=0.0303),
    "RMSE, 1,000 rows": Scenario(1000, "regression", drop=0.03),
    "RMSE, 1,000 rows, errors correlated 0.97": Scenario(
        1000, "regression", drop=0.03, correlation=0.97
    ),
    "RMSE, 3,000 rows": Scenario(3000, "regression", drop=0.03),
}


def describe_coverage(name, runs):
    scenario = SCENARIOS[name]
    coverage = simulate_coverage(scenario, runs if scenario.rows <= 10_000 else runs // 2)
    # A measure that is mostly marked rough claims no level.
    claimed = {key: found.covered for key, found in coverage.items() if found.rough < 0.5}
    loudest = max(coverage, key=lambda key: coverage[key].silent)
    shares = np.array(list(claimed.values()))
    return [
        name,
        f"{len(claimed)} of {len(coverage)}",
        f"{np.median(shares):.1%}" if claimed else "",
        f"{np.sum(shares < 0.93)}, {np.sum(shares > 0.97)}",
        f"{coverage[loudest].silent:.1%} `{loudest}`",
    ]


def describe_blocks(name, runs):
    worse, equal = RELEASES[name], replace(RELEASES[name], drop=0)
    rates = (
        simulate_blocks(equal, runs // 2),
        simulate_blocks(equal, runs // 4, 5),
        simulate_blocks(worse, runs // 4),
    )
    return [name, *(f"{rate:.1%}" for rate in rates)]


def main(runs, wanted):
    for describe, cases, header in (
        (
            describe_coverage,
            SCENARIOS,
            "Scenario | Not marked rough | Their median | Under 93%, over 97% | Most unmarked "
            "misses",
        ),
        (
            describe_blocks,
            RELEASES,
            "Release | Equal, blocked | Equal with 5 slices | Worse, blocked",
        ),
    ):
        chosen = [name for name in cases if not wanted or any(word in name for word in wanted)]
        print_table(header, describe, chosen, runs)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000, sys.argv[2:])
