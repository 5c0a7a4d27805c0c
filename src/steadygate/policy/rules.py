"""The records of a loaded policy."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any

from steadygate.core.report import Origin, Outcome

DEFAULT_ALPHA = 0.025
OTHER_TASKS = "other"
EACH = "each"


class Evidence(StrEnum):
    ESTIMATE = "estimate"
    SIGNIFICANT = "significant"
    PROVEN = "proven"
    WORST_CASE = "worst_case"


@dataclass(frozen=True)
class Limit:
    """One limit of a rule. A value breaks it by lying on its `side`: -1 below, +1 above."""

    tier: Outcome
    side: int
    value: float
    evidence: Evidence
    alpha: float

    @property
    def key(self) -> str:
        return f"{self.tier}_{'below' if self.side < 0 else 'above'}"


@dataclass(frozen=True)
class Rule:
    """A rule as it stands for one task, with its block limits first."""

    name: str
    measure: str
    limits: tuple[Limit, ...]
    when: Mapping[str, list[Any]]
    optional: bool
    slices: str | list[str] | None
    classes: str | list[str] | None
    segments: str | None
    block_needs: Mapping[str, float]
    file: str | None
    line: int | None


@dataclass(frozen=True)
class Waiver:
    """Waives one rule through the day it `expires`. `candidate` is a prefix of the model's hash."""

    rule: str
    reason: str
    expires: date
    slice: str | None = None
    candidate: str | None = None


@dataclass(frozen=True)
class Policy:
    """A loaded policy. `places` gives the file and line where the user last set each rule."""

    origin: Origin
    options: Mapping[str, Any]
    rules: Mapping[str, Mapping[str, Any]]
    places: Mapping[str, tuple[str, int | None]]
    waivers: tuple[Waiver, ...] = ()

    def rules_for(self, task: str) -> list[Rule]:
        return [
            build_rule(name, settings, task, *self.places.get(name, (None, None)))
            for name, settings in self.rules.items()
        ]


def build_rule(
    name: str,
    settings: Mapping[str, Any],
    task: str,
    file: str | None = None,
    line: int | None = None,
) -> Rule:
    def for_task(key: str) -> Any:
        value = settings.get(key)
        return value.get(task, value.get(OTHER_TASKS)) if isinstance(value, Mapping) else value

    alpha = settings.get("alpha", DEFAULT_ALPHA)
    demands = {
        Outcome.BLOCK: (Evidence(for_task("evidence") or Evidence.ESTIMATE), alpha),
        Outcome.WARN: (
            Evidence(for_task("warn_evidence") or Evidence.ESTIMATE),
            settings.get("warn_alpha", alpha),
        ),
    }
    limits = [
        Limit(tier, side, float(value), *demand)
        for tier, demand in demands.items()
        for word, side in (("below", -1), ("above", 1))
        if (value := for_task(f"{tier}_{word}")) is not None
    ]
    when = {
        fact: wanted if isinstance(wanted, list) else [wanted]
        for fact, wanted in settings.get("when", {}).items()
    }
    return Rule(
        name,
        for_task("measure") or name,
        tuple(limits),
        when,
        settings.get("optional", False),
        settings.get("slices"),
        settings.get("classes"),
        settings.get("segments"),
        settings.get("block_needs", {}),
        file,
        line,
    )
