"""Applies waivers to broken rules, and explains why any matching waiver does not count."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from steadygate.core.report import Outcome, Report, RuleResult
from steadygate.policy import Waiver
from steadygate.system.errors import shorten


def apply_waivers(
    results: Sequence[RuleResult], waivers: Sequence[Waiver], report: Report
) -> tuple[list[RuleResult], list[str]]:
    """Return the results with waivers applied, and notes on matching waivers that were invalid."""
    if not waivers or report.provenance is None:
        return list(results), []
    today = datetime.fromisoformat(report.provenance.created).date()
    digest = report.provenance.inputs["candidate"].sha256 or ""

    def why_not(waiver: Waiver, result: RuleResult) -> str | None:
        if not digest.startswith((waiver.candidate or "").lower()):
            return "is for another candidate"
        if waiver.expires < today:
            return f"expired on {waiver.expires}"
        return None if result.waivable else "cannot lift what could not be checked"

    judged = []
    notes: dict[str, None] = {}
    for result in results:
        tripped = result.outcome in {Outcome.WARN, Outcome.BLOCK}
        named = [
            one
            for one in waivers
            if tripped and one.rule == result.rule and one.slice in {None, result.slice}
        ]
        if valid := next((one for one in named if not why_not(one, result)), None):
            advice = (
                f"This {result.outcome} is waived until {valid.expires}: "
                f"{shorten(valid.reason.strip(), 300)}"
            )
            result = replace(result, outcome=Outcome.WAIVED, advice=advice)
        elif named:
            notes[f"The waiver of {result.rule} {why_not(named[-1], result)}."] = None
        judged.append(result)
    return judged, list(notes)
