"""The records of a finished run. Every report is rendered from a `Report` alone."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from enum import StrEnum
from functools import cache
from pkgutil import resolve_name
from typing import Any

from steadygate.system.errors import PolicyMistake

SCHEMA_VERSION = 1
GENERATOR = "steadygate"
MARKER = f"<!-- {GENERATOR} -->"
ROLES = ("candidate", "baseline")
# The statistical power that every sample size estimate aims for.
POWER = 0.8
PRESETS = ("default", "strict", "lenient", "ranking")


class Outcome(StrEnum):
    """What became of one rule, from mildest to worst."""

    SKIPPED = "skipped"
    PASS = "pass"
    WAIVED = "waived"
    WARN = "warn"
    BLOCK = "block"


TRIPPED = frozenset({Outcome.BLOCK, Outcome.WARN, Outcome.WAIVED})


class Verdict(StrEnum):
    PASS = "pass"
    WARN = "warn"
    BLOCK = "block"
    ERROR = "error"


@dataclass(frozen=True)
class Measure:
    """A value with its interval.

    An undefined value is None, with a `reason`; `judged_as` is the number that rules use if its
    meaning is clear all the same. An end is None where the measure has no interval or the data
    cannot bound it. `rows` is how many rows it rests on (the smallest class, for a metric that
    needs each class), and `rough` says that these are too few to vouch for the interval's level.
    """

    value: int | float | None
    low: float | None
    high: float | None
    method: str | None
    p_value: float | None = None
    std_error: float | None = None
    rows: int | None = None
    rough: bool | None = None
    reason: str | None = None
    judged_as: float | None = None

    @property
    def judged_value(self) -> float:
        """The number that rules compare with their limits. It must be defined."""
        value = self.judged_as if self.value is None else self.value
        if value is None or math.isnan(value):
            raise ValueError("an undefined measure cannot be compared with a limit")
        return value

    def is_apart_from(self, other: Measure) -> bool:
        """Whether both have intervals, and these do not meet."""
        pairs = ((self.high, other.low), (other.high, self.low))
        return any(high is not None and low is not None and high < low for high, low in pairs)

    @staticmethod
    def plain(value: float, method: str, rows: int | None = None) -> Measure:
        return Measure(value, None, None, method, rows=rows)

    @staticmethod
    def undefined(reason: str, *, judged_as: float | None = None) -> Measure:
        return Measure(None, None, None, None, reason=reason, judged_as=judged_as)


Measures = Mapping[str, Measure]
Facts = Mapping[str, str | bool]


@dataclass(frozen=True)
class Slice:
    """The measures of some of the rows, named like `region=north`, and of their `classes`."""

    name: str
    rows: int
    measures: Measures
    classes: tuple[Slice, ...] | None = None

    @property
    def value(self) -> str:
        """What follows the first `=` of its name: the class, or the range of scores."""
        return self.name.partition("=")[2]


@dataclass(frozen=True)
class Flip:
    """How many rows the baseline put in one class and the candidate in another."""

    baseline: str
    candidate: str
    rows: int


@dataclass(frozen=True)
class Example:
    """A row whose prediction changed. `row` counts from 1, and `shown` holds the --show columns.

    A score is the positive class's, the predicted amount, or with more classes that of the label.
    """

    row: int
    change: str
    baseline: str | None = None
    candidate: str | None = None
    baseline_score: float | None = None
    candidate_score: float | None = None
    truth: str | None = None
    shown: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Curve:
    x: tuple[float, ...]
    y: tuple[float, ...]


@dataclass(frozen=True)
class Density:
    """The share of rows in each cell, by the baseline's score (`x` edges) and the candidate's."""

    x: tuple[float, ...]
    y: tuple[float, ...]
    shares: tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Plots:
    """What the plots need beside the measures, taken from a sample of so many `rows`.

    `unchanged` counts, on all rows, those that both models put in each class.
    """

    rows: int
    curves: Mapping[str, Curve]
    density: Density | None
    unchanged: Mapping[str, int]


@dataclass(frozen=True)
class RuleResult:
    """One rule's outcome on the whole table or on one slice.

    `reason` says what was found and `advice` what to do. A result is `inconclusive` if its value
    is past the block limit without the evidence that the rule asks for. A waived result
    keeps its reason, and its advice quotes the waiver.
    """

    rule: str
    measure: str
    slice: str | None
    outcome: Outcome
    reason: str
    advice: str | None = None
    value: int | float | None = None
    limit: int | float | None = None
    inconclusive: bool = False
    file: str | None = None
    line: int | None = None

    @property
    def waivable(self) -> bool:
        """Whether it tripped on a value. What could not be checked cannot be waived."""
        return self.outcome in {Outcome.WARN, Outcome.BLOCK} and self.limit is not None

    @property
    def sentence(self) -> str:
        """The reason and the advice, with the slice where the reason does not name it."""
        named = f"{self.slice}: " if self.slice and self.outcome == Outcome.SKIPPED else ""
        return f"{named}{self.reason} {self.advice or ''}".strip()


@dataclass(frozen=True)
class Split:
    """One split: each recipe's primary score on it, or why it has none."""

    seed: int
    train_rows: int
    test_rows: int
    score: float | None
    error: str | None = None
    baseline_score: float | None = None
    baseline_error: str | None = None


@dataclass(frozen=True)
class Refits:
    """How the models were retrained, on which pool of rows, and how each split went.

    `outliers` are the seeds of splits far from the mean.
    """

    scheme: str
    pool: str
    pool_rows: int
    splits: tuple[Split, ...]
    stopped_early: bool = False
    outliers: tuple[int, ...] = ()
    two_peaks: bool = False


@dataclass(frozen=True)
class Origin:
    """Where an input came from. A model has the `libraries` that it ran under, and `settings`."""

    name: str
    sha256: str | None = None
    libraries: Mapping[str, str] | None = None
    settings: Mapping[str, str] | None = None
    bytes: int | None = None


@dataclass(frozen=True)
class Provenance:
    """What is needed to repeat the run."""

    inputs: Mapping[str, Origin]
    seed: int
    libraries: Mapping[str, str]
    created: str
    seconds: float


@dataclass(frozen=True)
class Failure:
    """Why the gate could not run. `detail` may quote cells, so it is never posted."""

    message: str
    detail: str | None = None
    spots: tuple[PolicyMistake, ...] = ()


@dataclass(frozen=True)
class Report:
    """Everything that a run found. Until it is judged, its verdict is `error`.

    `name` tells this gate from others in its repository.
    `facts` describe the run for a rule's `when`. `notes` state what was inferred or left out.
    `segments` is None if none were searched for. `changes` is an Arrow table of every changed row;
    it holds ids, so it is the one field that is not stored.
    """

    verdict: Verdict = Verdict.ERROR
    name: str | None = None
    task: str | None = None
    primary: str | None = None
    confidence: float = 0.95
    measures: Measures = field(default_factory=dict)
    rules: tuple[RuleResult, ...] = ()
    error: Failure | None = None
    facts: Facts = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    slices: tuple[Slice, ...] = ()
    classes: tuple[Slice, ...] = ()
    score_bins: tuple[Slice, ...] = ()
    flips: tuple[Flip, ...] = ()
    segments: tuple[Slice, ...] | None = None
    examples: tuple[Example, ...] = ()
    plots: Plots | None = None
    refits: Refits | None = None
    provenance: Provenance | None = None
    changes: Any = field(default=None, compare=False)

    def __repr__(self) -> str:
        return f"<Report {self.verdict}: {len(self.rules)} rules, {len(self.measures)} measures>"

    @property
    def inputs(self) -> Mapping[str, Origin]:
        return self.provenance.inputs if self.provenance else {}

    @property
    def waived(self) -> tuple[str, ...]:
        """The names of the rules that were waived, in order."""
        return tuple(sorted({one.rule for one in self.rules if one.outcome == Outcome.WAIVED}))

    def _repr_html_(self) -> str:
        page: str = resolve_name("steadygate.render.html:render_for_notebook")(self)
        return page

    def to_json(self) -> str:
        """Return the text of `report.json`."""
        head = {"generator": GENERATOR, "schema_version": SCHEMA_VERSION}
        document = head | vars(self)
        del document["changes"]
        return json.dumps(document, default=_record_to_dict, allow_nan=False) + "\n"


def _record_to_dict(record: Any) -> dict[str, Any]:
    required = _required_fields(record.__class__)
    return {
        key: value for key, value in vars(record).items() if value is not None or key in required
    }


@cache
def _required_fields(record: Any) -> frozenset[str]:
    return frozenset(
        entry.name for entry in fields(record) if entry.default is entry.default_factory is MISSING
    )
