"""The summary as Markdown, with the detail folded away."""

from collections.abc import Iterator

from steadygate.catalog import CATALOG
from steadygate.errors import shorten
from steadygate.render.escape import for_markdown
from steadygate.render.summary import summarise, worst_first
from steadygate.render.tables import (
    Table,
    list_metrics,
    show_measure,
    tabulate_measures,
    tabulate_metrics,
    tabulate_parts,
)
from steadygate.report import MARKER, Outcome, Report

MOST_LINE = 1000
ICONS = {"pass": "✅", "warn": "⚠️", "block": "⛔", "error": "❌"}
MOST_TABLE_ROWS = 50


def render_markdown(report: Report, most_bytes: int = 1_000_000) -> str:
    """Return the report, leaving out blocks from the end until it fits."""
    title = f"## {ICONS[report.verdict]} Steadygate: {report.verdict.upper()}"
    if report.error:
        # The detail may quote cells, and this file may be posted.
        lines = [
            f"- {_list_item(shorten(line, MOST_LINE))}"
            for line in report.error.message.splitlines()
        ]
        lines += ["- The job's log and report.json say more."] * bool(report.error.detail)
        subject = f" ({for_markdown(shorten(report.name, MOST_LINE))})" if report.name else ""
        blocks = [
            title,
            f"The gate could not run, so nothing was checked{subject}.",
            "\n".join(lines),
        ]
    else:
        blocks = [title, *_summary(report), *_details(report)]
    ending = [MARKER]
    while len(text := "\n\n".join(blocks + ending).encode()) >= most_bytes and len(blocks) > 1:
        blocks.pop()
        ending = ["Shortened to fit; the rest is in report.json.", MARKER]
    return text.decode() + "\n"


def _summary(report: Report) -> Iterator[str]:
    summary = summarise(report)
    yield "\n".join(
        f"- **{finding.label}:** {for_markdown(finding.text)}"
        + f" {for_markdown(finding.advice or '')}".rstrip()
        + f" <sub>{for_markdown(finding.source)}</sub>" * bool(finding.rule)
        for finding in summary.findings
    )
    yield f"Checked {for_markdown(summary.context)}"
    for section in summary.sections:
        title, _, legend = section.title.partition(" (")
        yield f"### {title}"
        if section.table:
            yield from (
                _table(section.table),
                f"<sub>{for_markdown(legend.removesuffix(')'))}</sub>",
            )
        yield "\n".join(f"- {_list_item(line)}" for line in section.lines)


def _details(report: Report) -> Iterator[str]:
    primary = str(report.primary)
    consistency = [name for name in CATALOG if name.startswith("consistency.")]
    refits = [
        f"refit.{primary}{part}"
        for part in ("", ".std", ".mc_margin", ".min", ".p05", ".p10", ".median", ".max")
    ]
    flips = ["consistency.flips_down", "consistency.flips_up"]
    classes = tabulate_parts(report, worst_first(report.classes, "recall"), "recall", flips)
    renamed = {"flips down": "flips out", "flips up": "flips in"}
    tables = {
        "Every metric": tabulate_metrics(report, list_metrics(report)),
        "Every consistency measure": tabulate_measures(report, consistency),
        "MAD by the baseline's score": Table(
            ("score", "rows", "MAD"),
            tuple(
                (
                    part.name.partition("=")[2],
                    f"{part.rows:,}",
                    show_measure(part.measures["consistency.mad"]),
                )
                for part in report.score_bins
            ),
        ),
        "Slices, worst first": tabulate_parts(
            report,
            worst_first(report.slices, primary),
            primary,
            ["consistency.match_rate", "consistency.mad"],
        ),
        "Classes, worst first": Table(
            tuple(renamed.get(title, title) for title in classes.header), classes.rows
        ),
        "Refits": tabulate_measures(report, [*refits, "refit.failed_rate"]),
        "Every rule": _rules(report),
    }
    for title, table in tables.items():
        if table.rows:
            yield f"<details><summary>{title}</summary>\n\n{_table(table)}\n\n</details>"


def _rules(report: Report) -> Table:
    ordered = sorted(
        report.rules,
        key=lambda result: (
            result.outcome not in {Outcome.BLOCK, Outcome.WARN},
            bool(result.slice),
            -list(Outcome).index(result.outcome),
        ),
    )
    rows = [(result.rule, result.outcome.value, result.sentence) for result in ordered]
    return Table(("rule", "outcome", "reason"), tuple(rows))


def _table(table: Table) -> str:
    rows = [table.header, ("---",) * len(table.header), *table.rows[:MOST_TABLE_ROWS]]
    lines = ["| " + " | ".join(map(for_markdown, row)) + " |" for row in rows]
    if (rest := len(table.rows) - MOST_TABLE_ROWS) > 0:
        lines.append(f"\n{rest:,} more are in report.json.")
    return "\n".join(lines)


def _list_item(text: str) -> str:
    """Escape text that starts a block, where it could open a heading, a list or a quick action."""
    escaped = for_markdown(text.strip())
    return escaped if escaped[:1].isalpha() else "\u200b" + escaped
