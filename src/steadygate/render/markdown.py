"""The summary as Markdown, with the detail folded away."""

from collections.abc import Iterator

from steadygate.core.report import MARKER, Report
from steadygate.page.escape import for_markdown
from steadygate.page.model import Grid, Page
from steadygate.render.details import list_details
from steadygate.render.summary import summarise

ICONS = {"pass": "✅", "warn": "⚠️", "block": "⛔", "error": "❌"}
MOST_TABLE_ROWS = 50


def render_markdown(report: Report, most_bytes: int = 1_000_000) -> str:
    """Return the report, leaving out blocks from the end until it fits."""
    blocks = list(lay_out(summarise(report)))
    for tables in () if report.error else list_details(report).values():
        blocks += [_fold(title, _table(table)) for title, table in tables.items()]
    ending = [MARKER]
    while len(text := "\n\n".join(blocks + ending).encode()) >= most_bytes and len(blocks) > 1:
        blocks.pop()
        ending = ["Shortened to fit; the rest is in report.json.", MARKER]
    return text.decode() + "\n"


def lay_out(page: Page) -> Iterator[str]:
    yield f"## {ICONS[page.verdict]} {page.title}" if page.verdict else f"## {page.title}"
    if page.findings:
        yield "\n".join(
            f"- **{finding.label}:** {for_markdown(finding.text)}"
            + f" {for_markdown(finding.advice or '')}".rstrip()
            + f" <sub>{for_markdown(finding.source)}</sub>" * bool(finding.rule)
            for finding in page.findings
        )
    if page.waiver:
        yield _fold("Waiver to fill in", "\n".join(["```yaml", *page.waiver, "```"]))
    yield for_markdown(page.context)
    for section in page.sections:
        yield f"### {section.title}"
        if section.table:
            yield _table(section.table)
        if section.legend:
            yield f"<sub>{for_markdown(section.legend)}</sub>"
        if section.lines:
            yield "\n".join(f"- {_list_item(line)}" for line in section.lines)


def _fold(title: str, content: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{content}\n\n</details>"


def _table(table: Grid) -> str:
    rows = [table.header, ("---",) * len(table.header), *table.rows[:MOST_TABLE_ROWS]]
    lines = ["| " + " | ".join(map(for_markdown, row)) + " |" for row in rows]
    if (rest := len(table.rows) - MOST_TABLE_ROWS) > 0:
        lines.append(f"\n{rest:,} more are in report.json.")
    return "\n".join(lines)


def _list_item(text: str) -> str:
    """Escape a list item, so that it cannot start a heading, a list or a GitLab quick action."""
    escaped = for_markdown(text.strip())
    return escaped if escaped[:1].isalpha() else "\u200b" + escaped
