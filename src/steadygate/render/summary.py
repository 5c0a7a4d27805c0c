"""What the one-screen summary says, before any format lays it out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from steadygate.catalog import CATALOG
from steadygate.errors import count, list_some, shorten
from steadygate.metrics import METRICS
from steadygate.numerals import decimals_for, show
from steadygate.render.tables import (
    BETTER,
    ROUGH,
    WORSE,
    Table,
    direction,
    list_metrics,
    show_measure,
    tabulate_metrics,
)
from steadygate.report import Outcome, Report, RuleResult, Slice

TRIPPED = frozenset({Outcome.BLOCK, Outcome.WARN})
MOST_FINDINGS = 8
MOST_METRICS = 6
FEWEST_ROWS_TO_NAME = 10
HEADLINE_METRICS = (
    "balanced_accuracy",
    "accuracy",
    "recall",
    "precision",
    "brier",
    "rmse",
    "mae",
    "r2",
)
HEADLINE_CONSISTENCY = (
    ("match_rate", "kappa", "kappa_linear"),
    ("spearman", "mad", "relative_mad", "top_k_overlap"),
    ("flips", "negative_flips", "positive_flips"),
)


@dataclass(frozen=True)
class Finding:
    """One tripped rule. `label` is BLOCK, WARN or NOTE."""

    label: str
    text: str
    advice: str | None = None
    rule: str = ""
    file: str | None = None
    line: int | None = None

    @property
    def source(self) -> str:
        return f"{self.rule}, {self.file}:{self.line}" if self.line else self.rule


@dataclass(frozen=True)
class Section:
    title: str
    lines: tuple[str, ...]
    table: Table | None = None


@dataclass(frozen=True)
class Summary:
    """`findings` opens with the verdict. `context` names the inputs and counts the rules."""

    findings: tuple[Finding, ...]
    context: str
    sections: tuple[Section, ...]


def summarise(report: Report) -> Summary:
    sections = (
        _random_error(report),
        _consistency(report),
        Section("Notes", (*report.notes, *_skipped(report))),
    )
    return Summary(
        tuple(_findings(report)), _context(report), tuple(part for part in sections if part.lines)
    )


def worst_first(parts: Sequence[Slice], metric: str) -> list[Slice]:
    """Order by the evidence of a drop or, without gains, by the score or the agreement."""

    def badness(part: Slice) -> tuple[bool, float]:
        gain, score = (part.measures.get(f"{kind}.{metric}") for kind in ("gain", "candidate"))
        if gain is not None:
            measure, standing = gain, gain.value
        elif score is not None:
            measure, standing = (
                score,
                score.value and score.value * (-1 if METRICS[metric].loss else 1),
            )
        elif kept := part.measures.get("consistency.match_rate"):
            measure, standing = kept, kept.value
        elif moved := part.measures.get("consistency.mad") or part.measures.get(
            "consistency.flip_rate_down"
        ):
            measure, standing = moved, moved.value and -moved.value
        else:
            return True, 0.0
        return standing is None or (measure.rows or 0) < FEWEST_ROWS_TO_NAME, standing or 0.0

    return sorted(parts, key=badness)


def group_by_rule(report: Report) -> dict[str, list[RuleResult]]:
    """Return each rule's results, the worst first."""
    groups: dict[str, list[RuleResult]] = {}
    for result in report.rules:
        groups.setdefault(result.rule, []).append(result)
    return {rule: sorted(results, key=_severity) for rule, results in groups.items()}


def list_findings(report: Report) -> list[Finding]:
    """Return the verdict of a pass, and each rule that tripped or was inconclusive."""
    findings = [Finding("PASS", _say_pass(report))] if report.verdict == "pass" else []
    groups = sorted(group_by_rule(report).values(), key=lambda group: _severity(group[0])[0])
    for worst, *others in groups:
        if worst.outcome in TRIPPED or (worst.inconclusive and not worst.slice):
            more = [other.slice for other in others if other.outcome in TRIPPED]
            text = worst.reason + f" Also: {list_some(more, 3)}." * bool(more)
            label = worst.outcome.upper() if worst.outcome in TRIPPED else "NOTE"
            findings.append(Finding(label, text, worst.advice, worst.rule, worst.file, worst.line))
    return findings


def _findings(report: Report) -> Iterator[Finding]:
    findings, advised = list_findings(report), set()
    for finding in findings[:MOST_FINDINGS]:
        yield replace(finding, advice=None) if finding.advice in advised else finding
        advised.add(finding.advice)
    if rest := [finding.rule for finding in findings[MOST_FINDINGS:]]:
        yield Finding("NOTE", f"{count(len(rest), 'more rule')} tripped: {list_some(rest)}.")


def _severity(result: RuleResult) -> tuple[int, float]:
    return -list(Outcome).index(result.outcome), -abs((result.value or 0) - (result.limit or 0))


def _say_pass(report: Report) -> str:
    gain, title = report.measures.get("gain.primary"), METRICS[str(report.primary)].title
    if not report.facts["target"]:
        return (
            "the candidate behaves like the baseline. Without labels, its quality was not checked."
        )
    if gain is None:
        return "the candidate meets every rule that applies to a first release."
    changes = {
        BETTER: "is better than the baseline's",
        WORSE: "is below the baseline's, within the limits",
    }
    change = changes.get(direction(gain, report.confidence or 0.95), "shows no significant change")
    return f"the candidate breaks no rule, and its {title} {change}."


def _context(report: Report) -> str:
    inputs = report.provenance.inputs if report.provenance else {}
    names = {role: shorten(origin.name, 60) for role, origin in inputs.items()}
    outcomes = [results[0].outcome for results in group_by_rule(report).values()]
    tally = [
        f"{number} {outcome}"
        for outcome in reversed(Outcome)
        if (number := outcomes.count(outcome))
    ]
    against = f" against {names['baseline']}" if "baseline" in names else ""
    rows = count(int(report.measures["data.rows"].value or 0), "row")
    return (
        f"{names.get('candidate')}{against} on {rows} of {names.get('data')}. Policy "
        f"{names.get('policy')}: {', '.join(tally)}."
    )


def _random_error(report: Report) -> Section:
    metrics, confidence = list_metrics(report), report.confidence or 0.95
    if not metrics:
        return Section("Random error", ())
    worse = [
        name
        for name in metrics
        if direction(report.measures.get(f"gain.{name}"), confidence) == WORSE
    ]
    usual = [name for name in HEADLINE_METRICS if name in metrics]
    chosen = list(dict.fromkeys([metrics[0], *worse[:3], *usual]))[:MOST_METRICS]
    table = tabulate_metrics(report, [name for name in metrics if name in chosen])
    legend = [f"{confidence * 100:g}% intervals"]
    legend += [f"{BETTER} better, {WORSE} worse beyond noise"] * bool(report.facts["baseline"])
    legend += [f"{ROUGH} too little data to trust"] * any(
        ROUGH in cell for row in table.rows for cell in row
    )
    lines = (
        *_worst(report, report.slices, metrics[0], "slice", "slices"),
        *_worst(report, report.classes, "recall", "class", "classes"),
        _refits(report),
    )
    return Section(f"Random error ({'; '.join(legend)})", lines, table)


def _worst(
    report: Report, parts: Sequence[Slice], metric: str, noun: str, plural: str
) -> Iterator[str]:
    if not parts:
        return
    part = worst_first(parts, metric)[0]
    gain = part.measures.get(f"gain.{metric}")
    what = f"gain in {METRICS[metric].title}" if gain else METRICS[metric].title
    shown = show_measure(gain or part.measures.get(f"candidate.{metric}"), signed=gain is not None)
    yield (
        f"Worst of {count(len(parts), noun, plural)}: {shorten(part.name, 50)} "
        f"({count(part.rows, 'row')}), {what} {shown}."
    )


def _refits(report: Report) -> str:
    refits, metric = report.refits, str(report.primary)
    if refits is None:
        how = (
            "Add --refit"
            if report.facts["retrainable"]
            else "Give a model that can be retrained, and --refit,"
        )
        return f"Refits were not run. {how} to see how the score moves with the split."
    trained = sum(split.train_rows for split in refits.splits) // len(refits.splits)
    mean, *others = (
        report.measures[f"refit.{metric}{part}"] for part in ("", ".std", ".min", ".max")
    )
    text = f"Refits: {METRICS[metric].title} {show_measure(mean)}"
    if mean.value is not None:
        std, least, most = (show(other.value or 0, decimals_for(mean.value)) for other in others)
        text += f", std {std}, from {least} to {most}"
    return (
        f"{text}, over {len(refits.splits)} {refits.scheme} of {refits.pool_rows:,} {refits.pool} "
        f"(training on {trained:,})."
    )


def _consistency(report: Report) -> Section:
    lines = []
    for row in HEADLINE_CONSISTENCY:
        names = [
            f"consistency.{name}"
            for name in row
            if name != "kappa_linear" or report.task == "ordinal"
        ]
        names = [
            name
            for name in names
            if name != "consistency.relative_mad" or report.task == "regression"
        ]
        cells = [
            f"{CATALOG[name].title} "
            f"{show_measure(report.measures[name], share=CATALOG[name].share)}"
            for name in names
            if name in report.measures
        ]
        lines += ["; ".join(cells)] * bool(cells)
    if report.slices and not report.facts["target"]:
        part = worst_first(report.slices, str(report.primary))[0]
        name = "consistency.mad" if report.task == "regression" else "consistency.match_rate"
        shown = show_measure(part.measures[name], share=CATALOG[name].share)
        lines.append(
            f"Worst of {count(len(report.slices), 'slice')}: {shorten(part.name, 50)}, "
            f"{CATALOG[name].title} {shown}."
        )
    return Section("Consistency", tuple(lines))


def _skipped(report: Report) -> Iterator[str]:
    """Count the thin slices, and name any skipped rule that the user wrote."""
    skipped = [result for result in report.rules if result.outcome == Outcome.SKIPPED]
    if thin := {result.slice for result in skipped if result.slice}:
        yield (
            "Too thin or undefined, so not judged: "
            f"{count(len(thin), 'slice or class', 'slices or classes')}."
        )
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
