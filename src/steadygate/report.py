"""The records of a finished run. Every report is rendered from a `Report` alone."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from enum import StrEnum
from functools import cache
from typing import Any

from steadygate.errors import Spot

SCHEMA_VERSION = 1
GENERATOR = "steadygate"
MARKER = f"<!-- {GENERATOR} -->"


class Outcome(StrEnum):
    """What became of one rule, from mildest to worst."""

    SKIPPED = "skipped"
    PASS = "pass"
    WARN = "warn"
    BLOCK = "block"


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

    value: float | None
    low: float | None
    high: float | None
    method: str | None
    p_value: float | None = None
    std_error: float | None = None
    rows: int | None = None
    rough: bool | None = None
    reason: str | None = None
    judged_as: float | None = None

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


@dataclass(frozen=True)
class Slice:
    """The measures of some of the rows, named like `region=north`."""

    name: str
    rows: int
    measures: Measures


@dataclass(frozen=True)
class Flip:
    """How many rows the baseline put in one class and the candidate in another."""

    baseline: str
    candidate: str
    rows: int


@dataclass(frozen=True)
class RuleResult:
    """One rule's outcome on the whole table or on one slice.

    `reason` says what was found and `advice` what to do. A result is `inconclusive` if its value
    is past the block limit without the evidence that the rule asks for.
    """

    rule: str
    measure: str
    slice: str | None
    outcome: Outcome
    reason: str
    advice: str | None = None
    value: float | None = None
    limit: float | None = None
    inconclusive: bool = False
    file: str | None = None
    line: int | None = None

    @property
    def sentence(self) -> str:
        """The reason and the advice, with the slice where the reason does not name it."""
        named = f"{self.slice}: " if self.slice and self.outcome == Outcome.SKIPPED else ""
        return f"{named}{self.reason} {self.advice or ''}".strip()


@dataclass(frozen=True)
class Split:
    """One refit: its primary score, or why it has none."""

    seed: int
    train_rows: int
    test_rows: int
    score: float | None
    error: str | None = None


@dataclass(frozen=True)
class Refits:
    """How the candidate was retrained, on which pool of rows, and how each split went."""

    scheme: str
    pool: str
    pool_rows: int
    splits: tuple[Split, ...]


@dataclass(frozen=True)
class Origin:
    """Where an input came from. `libraries` are the versions that a model ran under."""

    name: str
    sha256: str | None = None
    libraries: Mapping[str, str] | None = None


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
    spots: tuple[Spot, ...] = ()


@dataclass(frozen=True)
class Report:
    """Everything that a run found. Until it is judged, its verdict is `error`.

    `name` tells this gate from others in its repository.
    `facts` describe the run for a rule's `when`. `notes` state what was inferred or left out.
    """

    verdict: Verdict = Verdict.ERROR
    name: str | None = None
    task: str | None = None
    primary: str | None = None
    confidence: float | None = None
    measures: Measures = field(default_factory=dict)
    rules: tuple[RuleResult, ...] = ()
    error: Failure | None = None
    facts: Mapping[str, str | bool] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    slices: tuple[Slice, ...] = ()
    classes: tuple[Slice, ...] = ()
    score_bins: tuple[Slice, ...] = ()
    flips: tuple[Flip, ...] = ()
    refits: Refits | None = None
    provenance: Provenance | None = None

    def __repr__(self) -> str:
        return f"<Report {self.verdict}: {len(self.rules)} rules, {len(self.measures)} measures>"

    def to_json(self) -> str:
        """Return the text of `report.json`."""
        head = {"generator": GENERATOR, "schema_version": SCHEMA_VERSION}
        document = head | vars(self)
        return json.dumps(document, default=_record_to_dict, allow_nan=False) + "\n"


def _record_to_dict(record: Any) -> dict[str, Any]:
    required = _required_fields(record.__class__)
    return {
        key: value for key, value in vars(record).items() if value is not None or key in required
    }


@cache
def _required_fields(record: Any) -> frozenset[str]:
    return frozenset(entry.name for entry in fields(record) if entry.default is MISSING)
