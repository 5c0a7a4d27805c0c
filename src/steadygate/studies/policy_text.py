"""Calibrated limits as a complete policy."""

import textwrap
from collections.abc import Sequence

from steadygate.page.escape import for_log
from steadygate.studies.limits import (
    BLOCK_CHURN,
    BLOCK_LEVEL,
    RULES,
    WARN_CHURN,
    WARN_LEVEL,
    Limits,
)

_GAINS = "The rules on gains, skill and the data stay as the default preset has them."


def write_from_history(limits: Sequence[Limits], releases: int, gate: str) -> str:
    return _write(
        limits,
        f"Limits from {releases} accepted releases of {gate}. One more release like them stays "
        f"inside each warn limit {WARN_LEVEL:.1%} of the time, and inside each block limit "
        f"{BLOCK_LEVEL:.1%}. Few releases give wide limits, so calibrate again as they add up.",
    )


def write_from_churn(limits: Sequence[Limits], pool: str) -> str:
    return _write(
        limits,
        f"Limits from retraining the baseline on {pool}. A release warns at {WARN_CHURN:g} times "
        f"the change that retraining alone may bring, and blocks at {BLOCK_CHURN:g} times. Refits "
        "on fewer rows than the real training churn more, which --train-data avoids.",
    )


def _write(limits: Sequence[Limits], opening: str) -> str:
    lines = [f"# {line}" for line in textwrap.wrap(for_log(f"{opening} {_GAINS}"), 96)]
    lines += ["version: 1", "extends: default", "rules:" if limits else "rules: {}"]
    for one in limits:
        if one.rule in RULES and (one.warn is None or (RULES[one.rule] and one.block is None)):
            lines.append(f"  # {one.rule} keeps its default: {one.basis}, too varied to bound.")
            continue
        lines.append(f"  {one.rule}: # {one.basis}")
        for tier, limit in (("warn", one.warn), ("block", one.block)):
            if limit is not None:
                lines.append(f"    {tier}_{one.side}: {limit:.12g}")
        lines += ["    optional: true"] * one.rule.startswith("cost.")
    return "\n".join(lines) + "\n"
