"""Simulates how often intervals cover the truth, and how often the gate blocks rightly."""

import sys
from collections import Counter
from dataclasses import dataclass, replace
from multiprocessing import Pool

import numpy as np

from scenarios import SCENARIOS, Scenario
from steadygate.catalog import CATALOG
from steadygate.judge import judge
from steadygate.measure import measure
from steadygate.policy import load_policy
from steadygate.predictions import Slicing

TRUTH_CELLS = 8_000_000
TOP_SHARE = 0.05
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
        return measure(scenario.draw(rng, rows), top_k=round(rows * TOP_SHARE)).measures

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
    """Return the share of runs that the default policy's gain rules block."""
    rng, policy, blocked = np.random.default_rng(2), load_policy("default"), Counter()
    for _ in range(runs):
        parts = Slicing(
            tuple(map(str, range(slices))), rng.integers(max(slices, 1), size=scenario.rows)
        )
        report = measure(scenario.draw(rng), [parts] if slices else [])
        facts = {**report.facts, "train_data": False}
        results = judge(replace(report, facts=facts), policy).rules
        blocked[
            any(found.outcome == "block" and CATALOG[found.measure].is_gain for found in results)
        ] += 1
    return blocked[True] / runs


# The candidate of the second five-class scenario is 3 points less accurate.
RELEASES = {
    "AUC 0.85, 1,000 rows": (Scenario(1000, drop=0), Scenario(1000, drop=0.03)),
    "5 classes, 1,000 rows": (
        Scenario(1000, "multiclass", drop=0),
        Scenario(1000, "multiclass", drop=0.027),
    ),
    "regression, 1,000 rows": (
        Scenario(1000, "regression", drop=0),
        Scenario(1000, "regression", drop=0.03),
    ),
}


def describe_coverage(name, runs):
    scenario = SCENARIOS[name]
    coverage = simulate_coverage(scenario, runs if scenario.rows <= 10_000 else runs // 2)
    shares = [found.covered for found in coverage.values()]
    lowest = min(coverage, key=lambda key: coverage[key].covered)
    loudest = max(coverage, key=lambda key: coverage[key].silent)
    return (
        f"| {name} | {np.median(shares):.1%} | {coverage[lowest].covered:.1%} `{lowest}` "
        f"| {coverage[loudest].silent:.1%} `{loudest}` | "
        f"{np.mean([found.rough for found in coverage.values()]):.0%} |"
    )


def describe_blocks(name, runs):
    equal, worse = RELEASES[name]
    rates = (
        simulate_blocks(equal, runs),
        simulate_blocks(equal, runs // 2, 5),
        simulate_blocks(worse, runs // 2),
    )
    return f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |"


def main(runs, wanted):
    tables = (
        (
            describe_coverage,
            SCENARIOS,
            "Scenario | Median coverage | Lowest | Most unmarked misses | Marked rough",
        ),
        (
            describe_blocks,
            RELEASES,
            "Release | Equal, blocked | Equal with 5 slices | Worse, blocked",
        ),
    )
    with Pool() as pool:
        for describe, names, header in tables:
            print(f"\n| {header} |\n" + "| --- " * (header.count("|") + 1) + "|", flush=True)
            chosen = [name for name in names if not wanted or any(word in name for word in wanted)]
            for job in [pool.apply_async(describe, (name, runs)) for name in chosen]:
                print(job.get(), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000, sys.argv[2:])
