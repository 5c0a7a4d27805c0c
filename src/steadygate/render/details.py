"""The report's detail tables, grouped by the title of their section."""

from steadygate.core.report import TRIPPED, Outcome, Report
from steadygate.measures.catalog import CATALOG
from steadygate.measures.cells import (
    list_metrics,
    show_measure,
    tabulate_measures,
    tabulate_metrics,
    tabulate_parts,
)
from steadygate.measures.consistency.section import CONSISTENCY
from steadygate.measures.quality.section import RANDOM_ERROR
from steadygate.measures.segments.section import title_segments
from steadygate.measures.worst import choose_slice_metric, worst_first
from steadygate.page.model import Grid
from steadygate.system.errors import shorten

RECORD = "Rules and inputs"


def list_details(report: Report) -> dict[str, dict[str, Grid]]:
    primary, agreement = str(report.primary), ["consistency.match_rate", "consistency.mad"]
    sliced = choose_slice_metric(report)
    flips = {"consistency.flips_down": "flips out", "consistency.flips_up": "flips in"}
    classes = tabulate_parts(report, worst_first(report.classes, "recall"), "recall", list(flips))
    renamed = {CATALOG[name].title: title for name, title in flips.items()}
    refits = [
        name
        for name, entry in CATALOG.items()
        if name.startswith("refit.") and entry.metric in {None, primary}
    ]
    by_score = [
        (
            part.value,
            f"{part.rows:,}",
            show_measure(part.measures["consistency.mad"]),
        )
        for part in report.score_bins
    ]
    sections = {
        title_segments(report): {
            "Segments, measured on the half of their rows that did not find them": tabulate_parts(
                report, report.segments or (), primary, agreement
            )
        },
        RANDOM_ERROR: {
            "Every metric": tabulate_metrics(report, list_metrics(report)),
            "Classes, worst first": Grid(
                tuple(renamed.get(title, title) for title in classes.header), classes.rows
            ),
            "Slices, worst first": tabulate_parts(
                report, worst_first(report.slices, sliced), sliced, agreement
            ),
            "Refits": tabulate_measures(report, refits),
        },
        CONSISTENCY: {
            "Every consistency measure": tabulate_measures(report, _starting("consistency.")),
            "MAD by the baseline's score": Grid(("score", "rows", "MAD"), tuple(by_score)),
        },
        RECORD: {
            "Data and cost": tabulate_measures(
                report,
                _starting(
                    "data.", "cost.", "candidate.repeat", "candidate.overshoot", "baseline.score"
                ),
            ),
            "Every rule": _rules(report),
            "Inputs": tabulate_inputs(report),
        },
    }
    return {
        section: {title: table for title, table in tables.items() if table.rows}
        for section, tables in sections.items()
    }


def tabulate_inputs(report: Report) -> Grid:
    rows = [
        (role.replace("_", " "), shorten(origin.name, 200), origin.sha256 or "")
        for role, origin in report.inputs.items()
    ]
    return Grid(("input", "name", "SHA-256"), tuple(rows))


def _starting(*prefixes: str) -> list[str]:
    return [name for name in CATALOG if name.startswith(prefixes)]


def _rules(report: Report) -> Grid:
    ordered = sorted(
        report.rules,
        key=lambda result: (
            result.outcome not in TRIPPED,
            bool(result.slice),
            -list(Outcome).index(result.outcome),
        ),
    )
    rows = [
        (shorten(result.rule), result.outcome.value, shorten(result.sentence, 600))
        for result in ordered
    ]
    return Grid(("rule", "outcome", "reason"), tuple(rows))
