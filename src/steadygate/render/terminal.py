"""A page for a terminal or a CI log."""

import textwrap
from collections.abc import Iterator

import click

from steadygate.page.escape import for_log, measure_width
from steadygate.page.model import Grid, Page

COLOURS = {
    "PASS": "green",
    "WARN": "yellow",
    "BLOCK": "red",
    "WAIVED": "magenta",
    "NOTE": "cyan",
    "▲": "green",
    "▼": "red",
}


def render_terminal(page: Page, width: int = 100) -> str:
    """Return the text with colour codes, which `click.echo` drops where they do not belong."""
    lines = []
    for finding in page.findings:
        text = f"{finding.label}: {finding.text}" + f" [{finding.source}]" * bool(finding.rule)
        first, *rest = _wrap(text, width, "", "  ")
        label = click.style(f"{finding.label}:", COLOURS[finding.label], bold=True)
        lines += [label + first.partition(":")[2], *rest]
        lines += _wrap(finding.advice or "", width, "  → ", "    ")
    lines += [*[""] * bool(lines), *_wrap(page.context, width, "", "")]
    for section in page.sections:
        legend = f" ({section.legend})" * bool(section.legend)
        lines += ["", click.style(for_log(section.title), bold=True) + for_log(legend)]
        lines += _lay_out(section.table) if section.table else []
        lines += [part for line in section.lines for part in _wrap(line, width, "  ", "    ")]
    return "\n".join([*lines, *[""] * bool(page.waiver), *page.waiver])


def _wrap(text: str, width: int, first: str, later: str) -> list[str]:
    return textwrap.wrap(
        for_log(text),
        width,
        initial_indent=first,
        subsequent_indent=later,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _lay_out(table: Grid) -> Iterator[str]:
    rows = [list(map(for_log, row)) for row in (table.header, *table.rows)]
    widths = [max(map(measure_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell + " " * (width - measure_width(cell))
            for cell, width in zip(row, widths, strict=True)
        )
        line = "  " + "  ".join(cells).rstrip()
        yield line[:-1] + click.style(line[-1], COLOURS[line[-1]]) if line[-1] in COLOURS else line
