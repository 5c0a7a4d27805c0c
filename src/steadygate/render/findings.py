"""The verdict in words: each rule that tripped, and the waiver that would lift a block."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from steadygate.core.report import PRESETS, TRIPPED, Outcome, Report, RuleResult
from steadygate.measures.cells import BETTER, WORSE, direction
from steadygate.metrics import METRICS
from steadygate.page.model import Finding
from steadygate.system.errors import count, list_some

MOST_FINDINGS = 8
WAIVER_DAYS = 30
MOST_WAIVED_SLICES = 2


def group_by_rule(report: Report) -> dict[str, list[RuleResult]]:
    """Return each rule's results, the worst first."""
    groups: dict[str, list[RuleResult]] = {}
    for result in report.rules:
        groups.setdefault(result.rule, []).append(result)
    return {rule: sorted(results, key=_severity) for rule, results in groups.items()}


def list_findings(report: Report) -> list[Finding]:
    """Return a PASS finding if the run passed, and one for each tripped or inconclusive rule."""
    findings = [Finding("PASS", _say_pass(report))] if report.verdict == "pass" else []
    groups = group_by_rule(report).values()
    # A rule that is waived in one slice and not in another gets two findings.
    waived = [[one for one in group if one.outcome == Outcome.WAIVED] for group in groups]
    standing = [[one for one in group if one.outcome != Outcome.WAIVED] for group in groups]
    for worst, *others in sorted(
        filter(None, standing + waived), key=lambda group: _severity(group[0])[0]
    ):
        if worst.outcome in TRIPPED or (worst.inconclusive and not worst.slice):
            more = [other.slice for other in others if other.outcome in TRIPPED]
            text = worst.reason + f" Also: {list_some(more, 3)}." * bool(more)
            label = worst.outcome.upper() if worst.outcome in TRIPPED else "NOTE"
            findings.append(Finding(label, text, worst.advice, worst.rule, worst.file, worst.line))
    return findings


def list_headline_findings(report: Report) -> Iterator[Finding]:
    findings, advised = list_findings(report), set()
    for finding in findings[:MOST_FINDINGS]:
        yield (
            replace(finding, advice=None)
            if finding.advice in advised and finding.label != "WAIVED"
            else finding
        )
        advised.add(finding.advice)
    if rest := [finding.rule for finding in findings[MOST_FINDINGS:]]:
        yield Finding("NOTE", f"{count(len(rest), 'more rule')} tripped: {list_some(rest)}.")


def _severity(result: RuleResult) -> tuple[int, float]:
    return -list(Outcome).index(result.outcome), -abs((result.value or 0) - (result.limit or 0))


def _say_pass(report: Report) -> str:
    gain, title = report.measures.get("gain.primary"), METRICS[str(report.primary)].title
    if waived := report.waived:
        return (
            f"the candidate passes only because {count(len(waived), 'rule is', 'rules are')} "
            "waived."
        )
    if not report.facts["target"]:
        return (
            "the candidate behaves like the baseline. Without labels, its quality was not checked."
        )
    if gain is None:
        return "the candidate meets every rule that applies to a first release."
    changes = {
        BETTER: "is better than the baseline's",
        WORSE: "is worse than the baseline's, but within the limits",
    }
    change = changes.get(direction(gain, report.confidence), "shows no significant change")
    return f"the candidate breaks no rule, and its {title} {change}."


def offer_waiver(report: Report) -> tuple[str, ...]:
    """Return YAML that lifts each block for this candidate alone, if all can be lifted."""
    blocks = [result for result in report.rules if result.outcome == Outcome.BLOCK]
    if not (blocks and report.provenance and all(result.waivable for result in blocks)):
        return ()
    inputs, today = report.provenance.inputs, datetime.fromisoformat(report.provenance.created)
    rest = (
        f"candidate: {_quote((inputs['candidate'].sha256 or '')[:12])}, "
        f'expires: {today.date() + timedelta(WAIVER_DAYS)}, reason: ""'
    )
    policy = inputs["policy"].name
    lines = ["# To accept this candidate as it is, write a reason and add to the policy:"]
    if policy in PRESETS:
        lines = [
            "# To accept this candidate as it is, write a reason and save as steadygate.yml:",
            "version: 1",
            f"extends: {policy}",
        ]
    lines.append("waivers:")
    for rule in dict.fromkeys(result.rule for result in blocks):
        parts = [result.slice for result in blocks if result.rule == rule]
        for part in parts if len(parts) <= MOST_WAIVED_SLICES else [None]:
            where = f"slice: {_quote(part)}, " if part else ""
            lines.append(f"  - {{rule: {_quote(rule)}, {where}{rest}}}")
    return tuple(lines)


def _quote(text: str) -> str:
    """Quote for YAML, escaping special characters that a CI log or Markdown could act on."""
    plain = json.dumps(text, ensure_ascii=False)
    return re.sub(
        r"[^\w\\\" .,=&()\[\]+-]",
        lambda found: (
            f"\\U{ord(found[0]):08x}" if ord(found[0]) > 0xFFFF else f"\\u{ord(found[0]):04x}"
        ),
        plain,
    )
