"""Calibrates rule limits from past accepted releases, or from retraining churn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from steadygate.core.history import Run
from steadygate.core.report import Report, Verdict
from steadygate.measures.catalog import CATALOG
from steadygate.policy import load_policy
from steadygate.system.errors import GateError, count
from steadygate.tasks import TASKS
from steadygate.tasks.task import Task

FEWEST_RELEASES, MOST_RELEASES = 5, 100
# The chance that one more release like these stays inside each limit.
WARN_LEVEL, BLOCK_LEVEL = 0.975, 0.999
# A floor on the spread, since a few releases can be very similar by chance.
LEAST_LOG_STD = 0.1
LARGEST_LOG = 700  # Its exponential still fits in a float.
WARN_CHURN, BLOCK_CHURN = 1.5, 3.0
# Rule: whether it may block. Gains are absent: having accepted drops is no reason to accept more.
RULES = {
    "consistency.match_rate": False,
    "consistency.kappa": True,
    "consistency.spearman": False,
    "consistency.mad": True,
    "consistency.relative_mad": True,
    "candidate.primary.margin": False,
    "refit.primary.std": False,
    "cost.size_ratio": False,
    "cost.latency_ratio": False,
}
# The default rules that hold each slice to the same block limit as the table.
SLICE_RULES = {
    "consistency.kappa": "slice_kappa",
    "consistency.mad": "slice_mad",
    "consistency.relative_mad": "slice_mad",
}
# The distance at which a limit stops meaning anything, or passes the default's block limit.
_FARTHEST = {
    "consistency.relative_mad": math.inf,
    "candidate.primary.margin": 0.15,
    "cost.size_ratio": math.inf,
    "cost.latency_ratio": math.inf,
}


@dataclass(frozen=True)
class Limits:
    """A rule's limits, each None where it would lie out of range, and what they rest on."""

    rule: str
    side: str
    warn: float | None
    block: float | None
    basis: str


def list_accepted(runs: Sequence[Run]) -> list[Run]:
    """Return the latest run of each candidate, if it was let through and changed anything."""
    latest = {run.hashes.get("candidate"): run for run in runs}
    accepted = [
        run
        for run in latest.values()
        if run.verdict in {Verdict.PASS, Verdict.WARN}
        and run.task in TASKS
        and not run.waived  # An exception must not become the rule.
        and (run.measures.get("consistency.mad") or run.measures.get("consistency.flips"))
    ]
    if len(accepted) < FEWEST_RELEASES:
        raise GateError(
            f"The history has {count(len(accepted), 'accepted release')}, and limits need at least "
            f"{FEWEST_RELEASES}: different candidates that passed or warned without a "
            "waiver. Until then, start from retraining churn: `check --refit`, then "
            "`calibrate --report steadygate-report/report.json`."
        )
    return accepted[-MOST_RELEASES:]


def limit_by_history(accepted: Sequence[Run]) -> list[Limits]:
    """Return limits from a Student's t prediction bound on the log distance from perfect."""
    found, task = [], TASKS[str(accepted[-1].task)]
    for rule, name in _list_rules(task).items():
        values = [run.measures[name] for run in accepted if name in run.measures]
        distances = np.array([_distance(rule, value) for value in values])
        if len(values) < FEWEST_RELEASES or distances.max() <= 0:
            continue
        # Floor near-zero distances, whose logarithms would inflate the spread.
        logs = np.log(np.maximum(distances, np.median(distances[distances > 0]) / 3))
        spread = max(logs.std(ddof=1), LEAST_LOG_STD) * math.sqrt(1 + 1 / len(logs))
        warn, block = (
            math.exp(min(logs.mean() + stdtrit(len(logs) - 1, level) * spread, LARGEST_LOG))
            for level in (WARN_LEVEL, BLOCK_LEVEL)
        )
        worst = 1.01 * math.exp(min(logs.max(), LARGEST_LOG))
        basis = f"{len(values)} releases showed {min(values):.4g} to {max(values):.4g}"
        found.append(_place(rule, max(warn, worst), max(block, 1.25 * worst), basis))
    return _widen_slice_rules(found, task)


def limit_by_churn(report: Report) -> list[Limits]:
    found, task = [], TASKS[str(report.task)]
    for rule, name in _list_rules(task).items():
        churn = report.measures.get(name.replace("consistency.", "refit."))
        if not (rule.startswith("consistency.") and churn and churn.value is not None):
            continue
        if (
            edge := max(
                _distance(rule, end)
                for end in (churn.low, churn.value, churn.high)
                if end is not None
            )
        ) > 0:
            basis = f"two retrainings of the baseline showed {churn.value:.4g}"
            found.append(_place(rule, WARN_CHURN * edge, BLOCK_CHURN * edge, basis))
    if not found:
        raise GateError(
            "The report shows no retraining churn. Run `check --refit` with a baseline that can be "
            "retrained, and for k-fold two repeats or more, and name that report."
        )
    return _widen_slice_rules(found, task)


def _widen_slice_rules(found: list[Limits], task: Task) -> list[Limits]:
    """Add the slice rules that would still block what the table's new limits allow."""
    defaults = {
        rule.name: rule.limits[0]
        for rule in load_policy("default").rules_for(task.name)
        if rule.limits
    }
    return found + [
        Limits(SLICE_RULES[one.rule], one.side, None, one.block, f"as wide as {one.rule}")
        for one in found
        if one.block is not None
        and (usual := defaults.get(SLICE_RULES.get(one.rule, "")))
        and (one.block - usual.value) * usual.side > 0
    ]


def _list_rules(task: Task) -> dict[str, str]:
    """Return each rule with its measure. A task has limits on one of the two distances."""
    idle = {"consistency.mad", "consistency.relative_mad"} - {f"consistency.{task.distance}"}
    measures = {rule: rule for rule in RULES if rule not in idle}
    return measures | {"consistency.kappa": f"consistency.{task.kappa}"}


def _distance(rule: str, value: float) -> float:
    return value if CATALOG[rule].loss else 1 - value


def _place(rule: str, warn: float, block: float, basis: str) -> Limits:
    def limit(distance: float) -> float | None:
        unit = 10.0 ** (math.floor(math.log10(distance)) - 1)
        rounded = math.ceil(distance / unit) * unit
        return round(_distance(rule, rounded), 12) if rounded < _FARTHEST.get(rule, 1) else None

    side = "above" if CATALOG[rule].loss else "below"
    return Limits(rule, side, limit(warn), limit(block) if RULES[rule] else None, basis)
