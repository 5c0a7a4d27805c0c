"""Measures the two models' sizes and times."""

import math
import time
from collections.abc import Collection

import numpy as np

from steadygate.core.report import ROLES, Measure
from steadygate.measures.context import Inputs
from steadygate.measures.record import record
from steadygate.stats.intervals import Interval
from steadygate.stats.level import Level

TIMED_ROWS = 1000
FEWEST_ROUNDS, MOST_ROUNDS, BUDGET_SECONDS = 8, 50, 2.0
# Each model goes first as often as second, so that neither gains from drift or a warm cache.
ORDER = ("baseline", "candidate", "candidate", "baseline")


def measure_costs(inputs: Inputs, wanted: Collection[str], level: Level) -> dict[str, Measure]:
    """Return the size and latency ratios. Latency is slow to measure, so only if `wanted`."""
    if len(inputs.models) < 2:
        return {}
    measures = {}
    new, old = (inputs.origins[role].bytes for role in ROLES)
    if new and old:
        measures["cost.size_ratio"] = Measure.plain(new / old, "bytes as stored")
    if "cost.latency_ratio" in wanted:
        measures["cost.latency_ratio"] = _measure_latency(inputs, level)
    return measures


def _measure_latency(inputs: Inputs, level: Level) -> Measure:
    """Return the geometric mean of the rounds' ratios, with Student's interval."""
    logs: list[float] = []
    deadline = time.monotonic() + BUDGET_SECONDS
    while len(logs) < FEWEST_ROUNDS or (len(logs) < MOST_ROUNDS and time.monotonic() < deadline):
        seconds = dict.fromkeys(ORDER, 0.0)
        for role in ORDER:
            seconds[role] += inputs.models[role].time_batch(TIMED_ROWS)
        logs.append(math.log(seconds["candidate"] / seconds["baseline"]))
    mean, std_error = np.mean(logs), np.std(logs, ddof=1) / math.sqrt(len(logs))
    ratio, arm = math.exp(mean), math.exp(level.t(len(logs) - 1) * std_error)
    method = f"{len(logs)} alternating rounds"
    interval = Interval(ratio, ratio / arm, ratio * arm, method, ratio * std_error)
    return record(interval, min(TIMED_ROWS, inputs.tables[0].rows))
