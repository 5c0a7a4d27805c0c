"""What the one-screen summary says, before any format lays it out."""

from collections.abc import Iterator, Sequence

from steadygate.core.report import Outcome, Report, Slice
from steadygate.measures.catalog import CATALOG, resolve
from steadygate.measures.cells import (
    BETTER,
    ROUGH,
    WORSE,
    list_metrics,
    list_worse,
    show_gain,
    show_measure,
    tabulate_examples,
    tabulate_metrics,
)
from steadygate.metrics import METRICS
from steadygate.page.model import Page, Section
from steadygate.page.numbers import decimals_for, show, show_share
from steadygate.render.findings import TRIPPED, group_by_rule, list_headline_findings, offer_waiver
from steadygate.system.errors import count, shorten
from steadygate.tasks import TASKS

RANDOM_ERROR, CONSISTENCY = "Random error", "Consistency"
MOST_LINE = 1000
MOST_EXAMPLES = 5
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


def summarise(report: Report, examples: int = MOST_EXAMPLES) -> Page:
    title = f"Steadygate: {report.verdict.upper()}"
    if report.error:
        # The detail may quote cells, and a page may be passed around.
        lines = [shorten(line.strip(), MOST_LINE) for line in report.error.message.splitlines()]
        lines += ["The job's log and report.json say more."] * bool(report.error.detail)
        subject = f" ({shorten(report.name, MOST_LINE)})" if report.name else ""
        context = f"The gate could not run, so nothing was checked{subject}."
        return Page(title, context, (Section("Cause and fix", tuple(lines)),), report.verdict)
    words = TASKS[str(report.task)].words
    sections = (
        Section(title_segments(report), tuple(_segments(report))),
        _random_error(report),
        _consistency(report),
        Section(
            f"Changed {words.predictions}",
            table=tabulate_examples(report.examples[:examples])
            if report.examples and examples
            else None,
            legend=f"the most telling; the changes report has {words.changes_listed}",
        ),
        Section("Notes", (*report.notes, *_skipped(report))),
    )
    return Page(
        title,
        _context(report),
        tuple(part for part in sections if part.lines or part.table),
        report.verdict,
        tuple(list_headline_findings(report)),
        offer_waiver(report),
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


def choose_slice_metric(report: Report) -> str:
    """Return the metric that slices are shown by: one on which some tripped, or the primary one."""
    names = {part.name for part in report.slices}
    tripped = [
        CATALOG[name].metric
        for result in report.rules
        if result.slice in names
        and result.outcome in TRIPPED
        and (name := resolve(result.measure, report.primary)) in CATALOG
    ]
    return next(filter(None, tripped), str(report.primary))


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


def title_segments(report: Report) -> str:
    return "Where it is worse" if report.facts["target"] else "Where it differs most"


def _segments(report: Report) -> Iterator[str]:
    for part in report.segments or ():
        if report.facts["target"]:
            usual = (str(report.primary), "brier", "balanced_accuracy")
            metric = (list_worse(report, part.measures, usual) or usual)[0]
            gain = show_measure(part.measures.get(f"gain.{metric}"), signed=True)
            shown = f"gain in {METRICS[metric].title} {gain}"
        else:
            name = next(filter(part.measures.get, ("consistency.mad", "consistency.match_rate")))
            entry = CATALOG[name]
            shown = f"{entry.title} {show_measure(part.measures[name], share=entry.share)}"
        yield f"{shorten(part.name, 160)}: {count(part.rows, 'row')}, {shown}"


def _random_error(report: Report) -> Section:
    metrics, confidence = list_metrics(report), report.confidence
    if not metrics:
        return Section(RANDOM_ERROR, ("Without labels there is no score, so none was measured.",))
    worse = list_worse(report, report.measures, metrics)
    usual = [name for name in HEADLINE_METRICS if name in metrics]
    chosen = list(dict.fromkeys([metrics[0], *worse[:3], *usual]))[:MOST_METRICS]
    table = tabulate_metrics(report, [name for name in metrics if name in chosen])
    legend = [f"{confidence * 100:g}% intervals"]
    legend += [f"{BETTER} better, {WORSE} worse beyond noise"] * bool(report.facts["baseline"])
    legend += [f"{ROUGH} too little data to trust"] * any(
        ROUGH in cell for row in table.rows for cell in row
    )
    lines = (
        *_worst(report, report.slices, choose_slice_metric(report), "slice", "slices"),
        *_worst(report, report.classes, "recall", "class", "classes"),
        *describe_refits(report),
    )
    return Section(RANDOM_ERROR, lines, table, "; ".join(legend))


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


def describe_refits(report: Report) -> Iterator[str]:
    refits, metric = report.refits, str(report.primary)
    if refits is None:
        how = (
            "Add --refit" if report.facts["retrainable"] else "Add --refit and a --candidate-recipe"
        )
        yield f"Refits were not run. {how} to see how the score moves with the split."
        return
    trained = sum(split.train_rows for split in refits.splits) // len(refits.splits)
    mean, *others = (
        report.measures[f"refit.{metric}{part}"] for part in ("", ".std", ".min", ".max")
    )
    text = f"Refits: {METRICS[metric].title} {show_measure(mean)}"
    if mean.value is not None:
        std, least, most = (show(other.value or 0, decimals_for(mean.value)) for other in others)
        text += f", std {std}, from {least} to {most}"
    yield (
        f"{text}, over {len(refits.splits)} {refits.scheme} of {refits.pool_rows:,} {refits.pool} "
        f"(training on {trained:,}{'; stopped once settled' * refits.stopped_early})."
    )
    gain = report.measures.get(f"refit.gain.{metric}")
    if gain and gain.low == gain.high == 0:
        yield "The baseline's recipe scores the same on every split."
    elif gain:
        shown = show_gain(gain, report.confidence)
        yield f"The recipe's gain over the baseline's, on the same splits: {shown}."


def _churn(report: Report) -> Iterator[str]:
    name = TASKS[str(report.task)].agreement
    alone, release = (report.measures.get(f"{kind}.{name}") for kind in ("refit", "consistency"))
    if not (alone and release) or alone.value is None or release.value is None:
        return
    if name == "mad":
        usual, own = (
            show(value, decimals_for(alone.value, release.value))
            for value in (alone.value, release.value)
        )
        yield f"Retraining alone moves predictions by {usual}; this release moves them by {own}."
    else:
        usual, own = show_share(1 - alone.value), show_share(1 - release.value)
        yield f"Retraining alone changes {usual} of decisions; this release changes {own}."


def _consistency(report: Report) -> Section:
    task, lines = TASKS[str(report.task)], []
    for row in (
        ("match_rate", "kappa", task.kappa),
        ("spearman", "mad", task.distance, "top_k_overlap"),
        ("flips", "negative_flips", "positive_flips"),
    ):
        names = dict.fromkeys(f"consistency.{name}" for name in row)
        cells = [
            f"{CATALOG[name].title} "
            f"{show_measure(report.measures[name], share=CATALOG[name].share)}"
            for name in names
            if name in report.measures
        ]
        lines += ["; ".join(cells)] * bool(cells)
    if report.slices and not report.facts["target"]:
        part = worst_first(report.slices, str(report.primary))[0]
        name = f"consistency.{task.agreement}"
        shown = show_measure(part.measures[name], share=CATALOG[name].share)
        lines.append(
            f"Worst of {count(len(report.slices), 'slice')}: {shorten(part.name, 50)}, "
            f"{CATALOG[name].title} {shown}."
        )
    return Section(CONSISTENCY, (*lines, *_churn(report)))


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
