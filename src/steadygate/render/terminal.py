"""The summary for a terminal or a CI log."""

import textwrap
from collections.abc import Iterator

import click

from steadygate.render.escape import for_log
from steadygate.render.summary import summarise
from steadygate.render.tables import BETTER, WORSE, Table
from steadygate.report import Report

COLOURS = {
    "PASS": "green",
    "WARN": "yellow",
    "BLOCK": "red",
    "NOTE": "cyan",
    BETTER: "green",
    WORSE: "red",
}


def render_terminal(report: Report, width: int = 100) -> str:
    """Return the summary with colour codes, which `click.echo` drops where they do not belong."""
    summary = summarise(report)
    lines = []
    for finding in summary.findings:
        first, *rest = _wrap(
            f"{finding.label}: {finding.text}" + f" [{finding.source}]" * bool(finding.rule),
            width,
            "",
            "  ",
        )
        label = click.style(f"{finding.label}:", COLOURS[finding.label], bold=True)
        lines += [label + first.partition(":")[2], *rest]
        lines += _wrap(finding.advice or "", width, "  → ", "    ")
    lines += ["", *_wrap(summary.context, width, "", "")]
    for section in summary.sections:
        lines += ["", click.style(section.title, bold=True)]
        lines += _lay_out(section.table) if section.table else []
        lines += [part for line in section.lines for part in _wrap(line, width, "  ", "    ")]
    return "\n".join(lines)


def _wrap(text: str, width: int, first: str, later: str) -> list[str]:
    return textwrap.wrap(
        for_log(text),
        width,
        initial_indent=first,
        subsequent_indent=later,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _lay_out(table: Table) -> Iterator[str]:
    rows = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        line = (
            "  "
            + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        )
        yield line[:-1] + click.style(line[-1], COLOURS[line[-1]]) if line[-1] in COLOURS else line
