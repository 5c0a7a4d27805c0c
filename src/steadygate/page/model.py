"""The content of a page, independent of output format. Its text is unescaped."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Grid:
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Figure:
    """A plot as SVG, with a sentence that says what to see in it."""

    title: str
    sentence: str
    svg: str


@dataclass(frozen=True)
class Finding:
    """A rule's outcome, for display. `label` is PASS, BLOCK, WARN, WAIVED, NOTE or ERROR."""

    label: str
    text: str
    advice: str | None = None
    rule: str = ""
    file: str | None = None
    line: int | None = None

    @property
    def source(self) -> str:
        return f"{self.rule}, {self.file}:{self.line}" if self.line else self.rule


@dataclass(frozen=True)
class Section:
    """A titled part of a page. `legend` explains the table; `details` are collapsible tables."""

    title: str
    lines: tuple[str, ...] = ()
    table: Grid | None = None
    legend: str = ""
    figures: tuple[Figure, ...] = ()
    details: Mapping[str, Grid] = field(default_factory=dict)


@dataclass(frozen=True)
class Page:
    """A whole report. `context` names the inputs, and `waiver` holds lines of YAML to paste."""

    title: str
    context: str
    sections: tuple[Section, ...]
    verdict: str = ""
    findings: tuple[Finding, ...] = ()
    waiver: tuple[str, ...] = ()
