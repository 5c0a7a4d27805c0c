"""What a page holds, before a format lays it out. Every text in it is plain."""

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
    """What became of a rule. `label` is PASS, BLOCK, WARN, WAIVED, NOTE or ERROR."""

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
    """`legend` explains the table. The `details` are folded away where a format can."""

    title: str
    lines: tuple[str, ...] = ()
    table: Grid | None = None
    legend: str = ""
    figures: tuple[Figure, ...] = ()
    details: Mapping[str, Grid] = field(default_factory=dict)


@dataclass(frozen=True)
class Page:
    """`context` names the inputs. `waiver` is YAML to paste, line by line."""

    title: str
    context: str
    sections: tuple[Section, ...]
    verdict: str = ""
    findings: tuple[Finding, ...] = ()
    waiver: tuple[str, ...] = ()
