"""The full report as one page, which HTML and PDF both lay out."""

from dataclasses import replace

from steadygate.core.report import Report
from steadygate.measures.consistency.section import CONSISTENCY
from steadygate.measures.quality.section import RANDOM_ERROR
from steadygate.page.model import Grid, Page, Section
from steadygate.render.charts.consistency import draw_consistency
from steadygate.render.charts.quality import draw_quality
from steadygate.render.charts.refits import draw_refits
from steadygate.render.details import RECORD, list_details
from steadygate.render.summary import summarise

MOST_TABLE_ROWS = 100


def compose(report: Report) -> Page:
    page = summarise(report, examples=len(report.examples))
    if report.error:
        return page
    figures = {
        RANDOM_ERROR: (*draw_quality(report), *draw_refits(report)),
        CONSISTENCY: tuple(draw_consistency(report)),
    }
    details = list_details(report)
    sections = tuple(
        replace(
            section,
            figures=figures.get(section.title, section.figures),
            details=dict(
                _shorten(*pair) for pair in details.get(section.title, section.details).items()
            ),
        )
        for section in (*page.sections, Section(RECORD, _describe_run(report)))
    )
    return replace(page, sections=sections)


def _shorten(title: str, table: Grid) -> tuple[str, Grid]:
    if len(table.rows) <= MOST_TABLE_ROWS:
        return title, table
    more = f"the first {MOST_TABLE_ROWS} of {len(table.rows):,}; report.json has all"
    return f"{title} ({more})", Grid(table.header, table.rows[:MOST_TABLE_ROWS])


def _describe_run(report: Report) -> tuple[str, ...]:
    lines = []
    if run := report.provenance:
        version = run.libraries.get("steadygate")
        lines.append(f"Judged at {run.created} by Steadygate {version}, with seed {run.seed}.")
    if report.plots and report.plots.rows < (report.measures["data.rows"].value or 0):
        lines.append(f"Curves and histograms are drawn from {report.plots.rows:,} sampled rows.")
    if report.segments == ():
        lines.append(
            "A search of the features confirmed no segment where the candidate stands out."
        )
    return tuple(lines)
