"""What the one-screen summary says, before any format lays it out."""

from collections.abc import Iterator
from dataclasses import replace

from steadygate.core.report import Outcome, Report
from steadygate.measures.catalog import FAMILIES
from steadygate.page.model import Page, Section
from steadygate.render.findings import group_by_rule, list_headline_findings, offer_waiver
from steadygate.system.errors import count, shorten

MOST_LINE = 1000
MOST_EXAMPLES = 5


def summarise(report: Report, examples: int = MOST_EXAMPLES) -> Page:
    title = f"Steadygate: {report.verdict.upper()}"
    if report.error:
        # Leave out the error's detail: it may quote the user's data, and pages get shared.
        lines = [shorten(line.strip(), MOST_LINE) for line in report.error.message.splitlines()]
        lines += ["The job's log and report.json say more."] * bool(report.error.detail)
        subject = f" ({shorten(report.name, MOST_LINE)})" if report.name else ""
        context = f"The gate could not run, so nothing was checked{subject}."
        return Page(title, context, (Section("Cause and fix", tuple(lines)),), report.verdict)
    shown = replace(report, examples=report.examples[:examples])
    sections = [family.summarise(shown) for family in FAMILIES]
    sections.append(Section("Notes", (*report.notes, *_skipped(report))))
    return Page(
        title,
        _context(report),
        tuple(part for part in sections if part and (part.lines or part.table)),
        report.verdict,
        tuple(list_headline_findings(report)),
        offer_waiver(report),
    )


def _context(report: Report) -> str:
    names = {role: shorten(origin.name, 60) for role, origin in report.inputs.items()}
    outcomes = [results[0].outcome for results in group_by_rule(report).values()]
    tally = [
        f"{number} {outcome}"
        for outcome in reversed(Outcome)
        if (number := outcomes.count(outcome))
    ]
    against = f" against {names['baseline']}" if "baseline" in names else ""
    whole = report.measures["data.rows"]
    judged = report.measures.get("data.labelled_rows", whole)
    rows = count(int(judged.value or 0), "row" if judged.value == whole.value else "labelled row")
    return (
        f"Checked {names.get('candidate')}{against} on {rows} of {names.get('data')}. Policy "
        f"{names.get('policy')}: {', '.join(tally)}."
    )


def _skipped(report: Report) -> Iterator[str]:
    """Count the inconclusive slices, and name any skipped rule that the user wrote."""
    skipped = [result for result in report.rules if result.outcome == Outcome.SKIPPED]
    if doubted := {
        result.slice
        for result in report.rules
        if result.inconclusive and result.slice and result.outcome == Outcome.PASS
    }:
        yield (
            "Inconclusive, past a block limit but within noise: "
            f"{count(len(doubted), 'slice or class', 'slices or classes')}."
        )
    for result in [result for result in skipped if result.file and not result.slice][:3]:
        yield f"Skipped {result.rule}: {result.reason}."
