"""A page as one HTML file that needs no network and runs no script."""

import re
from html import escape
from pathlib import Path

from steadygate.core.report import MARKER, Report
from steadygate.page.escape import one_line
from steadygate.page.model import Figure, Finding, Grid, Page, Section
from steadygate.render.document import compose

STYLE = Path(__file__).with_name("page.css")
SIGNS = {"pass": "✓", "warn": "!", "block": "✕", "error": "?"}
_INTERVAL = re.compile(r"(\S+) (~?\[\S+, \S+\])( [▲▼])?")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def render_html(report: Report) -> str:
    return lay_out(compose(report))


def render_for_notebook(report: Report) -> str:
    """Return the page in a frame, so that its styles and the notebook's stay apart."""
    return (
        f'<iframe sandbox title="Steadygate report" srcdoc="{escape(render_html(report))}" '
        'style="width:100%;height:640px;border:0;resize:vertical"></iframe>'
    )


def lay_out(page: Page) -> str:
    sign = (
        f'<span class="sign" aria-hidden="true">{SIGNS[page.verdict]}</span>'
        if page.verdict
        else ""
    )
    waiver = _fold("Waiver to fill in", f"<pre>{'&#10;'.join(map(_text, page.waiver))}</pre>")
    return f"""<!DOCTYPE html>
{MARKER}
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
{_tag("title", page.title)}
<style>{STYLE.read_text("utf-8")}</style>
</head>
<body>
<header class="{page.verdict}"><h1>{sign}{_text(page.title)}</h1>{_tag("p", page.context)}</header>
<main>
{"".join(map(_finding, page.findings))}{waiver * bool(page.waiver)}
{"".join(map(_section, page.sections))}
</main>
</body>
</html>
"""


def _finding(finding: Finding) -> str:
    advice = _tag("p", finding.advice or "", "advice") + _tag("p", finding.source, "source")
    return (
        f'<div class="finding {finding.label.lower()}">{_tag("b", finding.label)}'
        f"<div>{_tag('p', finding.text)}{advice}</div></div>\n"
    )


def _section(section: Section) -> str:
    parts = (
        _tag("h2", section.title),
        _table(section.table) if section.table else "",
        _tag("p", section.legend, "legend"),
        f"<ul>{''.join(_tag('li', line) for line in section.lines)}</ul>" * bool(section.lines),
        f'<div class="figures">{"".join(map(_figure, section.figures))}</div>'
        * bool(section.figures),
        *(_fold(title, _table(table)) for title, table in section.details.items()),
    )
    return f"<section>{''.join(parts)}</section>\n"


def _figure(figure: Figure) -> str:
    caption = f"<figcaption>{_tag('h3', figure.title)}{_tag('p', figure.sentence)}</figcaption>"
    picture = f'<div role="img" aria-label="{_text(figure.title)}">{figure.svg}</div>'
    return f"<figure>{caption}{picture}</figure>\n"


def _table(table: Grid) -> str:
    def cells(tag: str, row: tuple[str, ...]) -> str:
        return "".join(_cell(tag, cell) for cell in row)

    body = "".join(f"<tr>{cells('td', row)}</tr>" for row in table.rows)
    content = f"<thead><tr>{cells('th', table.header)}</tr></thead><tbody>{body}</tbody>"
    return f'<div class="scroll" tabindex="0"><table>{content}</table></div>'


def _cell(tag: str, text: str) -> str:
    if found := _INTERVAL.fullmatch(text):
        value, interval, mark = map(_text, found.groups(""))
        return f'<{tag} class="value">{value}{mark} <span>{interval}</span></{tag}>'
    return _tag(tag, text or " ", "long" * (len(text) > 24))


def _fold(title: str, content: str) -> str:
    return f"<details>{_tag('summary', title)}{content}</details>"


def _tag(name: str, text: str, kind: str = "") -> str:
    opening = f'{name} class="{kind}"' if kind else name
    return f"<{opening}>{_text(text)}</{name}>" if text else ""


def _text(text: str) -> str:
    return escape(one_line(text))
