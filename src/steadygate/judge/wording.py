"""Says in a plain sentence what a rule found, and what to do about it."""

from steadygate.core.report import Measure, Report, Slice
from steadygate.judge.evidence import Trial
from steadygate.measures.catalog import CATALOG, resolve
from steadygate.measures.entry import PLAINLY, Breach, Entry
from steadygate.page.numbers import round_up, show_against, show_p
from steadygate.policy import Limit, Rule
from steadygate.system.errors import count, shorten

MOST_ROWS_TO_SETTLE = 10**8


def explain(
    rule: Rule, part: Slice, broken: Trial | None, doubt: Trial | None, report: Report
) -> tuple[str, str | None]:
    """Return the reason and advice. `doubt` is a block limit exceeded without enough evidence."""
    measure, entry = part.measures[rule.measure], _entry(rule, report)
    where = _where(part)
    if (trial := broken or doubt) is None:
        return where + _say_kept(entry, measure, rule.limits[-1]), None
    value = measure.judged_value
    numbers = show_against(value, trial.limit.value, share=entry.share, digits=entry.digits)
    finding = Breach(rule.measure, entry, part, report, *numbers)
    advice = finding.say(entry.advice)
    if not trial.past:
        return where + _worst_case(finding, trial, measure), _settle(
            trial, part, measure, "pass it"
        ) or advice
    usual_side = 1 if entry.loss else -1
    as_usual = measure.value is not None and trial.limit.side == usual_side
    reason = where + finding.say(entry.finding if as_usual else PLAINLY)
    if broken and broken.p_value is not None:
        reason += f", which noise does not explain ({show_p(broken.p_value)})"
    elif broken and not doubt and (measure.p_value or 0) > 1 - report.confidence:
        reason += ". That may be noise, but this limit does not allow for noise"
        advice = "Add validation rows to tell, or compare the two trainings."
    if doubt:
        block = show_against(value, doubt.limit.value, share=entry.share)[1]
        reason += f". Inconclusive: past the block limit of {block}, but not on enough evidence"
        advice = _settle(doubt, part, measure, "settle it") or "Add validation rows to settle it."
    return reason + ".", advice


def _where(part: Slice) -> str:
    return f"for {shorten(part.name)} ({count(part.rows, 'row')}), " if part.name else ""


def _say_kept(entry: Entry, measure: Measure, limit: Limit) -> str:
    if measure.value is None:
        return f"{entry.title} is undefined ({measure.reason}), and nothing is worse."
    value, shown = show_against(measure.value, limit.value, share=entry.share)
    if (measure.value - limit.value) * limit.side > 0 and value != shown:
        return f"{entry.title} is {value}, past the limit of {shown} only within noise."
    return f"{entry.title} is {value}, within the limit of {shown}."


def explain_undefined(rule: Rule, part: Slice, measure: Measure, report: Report) -> tuple[str, str]:
    reason = f"{_where(part)}{_entry(rule, report).title} is undefined, because {measure.reason}."
    return reason, "What cannot be checked does not pass: check the predictions and the data."


def explain_absence(rule: Rule, report: Report) -> str:
    """Say why the run does not have a rule's measure."""
    name, facts = resolve(rule.measure, report.primary), report.facts
    if rule.measure in report.measures:
        return f"{name} is not measured by {'class' if rule.classes else 'slice'}"
    scores = {"none": "only labels", "raw": "raw scores"}.get(str(facts["scores"]), facts["scores"])
    fallback = f"{name} does not apply to a {report.task} task with {scores}"
    return next((need.reason for need in CATALOG[name].needs if need.is_lacking(report)), fallback)


def _entry(rule: Rule, report: Report) -> Entry:
    """Return the measure's entry. `skill.primary` may stand for the task's default metric."""
    name = resolve(rule.measure, report.primary)
    if rule.measure == "skill.primary" and name not in report.measures:
        own = report.measures[rule.measure]
        name = next(
            key for key, one in report.measures.items() if one is own and key != rule.measure
        )
    return CATALOG[name]


def _settle(trial: Trial, part: Slice, measure: Measure, result: str) -> str | None:
    if measure.rough or trial.growth is None or part.rows * trial.growth > MOST_ROWS_TO_SETTLE:
        return None
    return (
        f"About {round_up(part.rows * trial.growth):,} rows would {result}, if the estimate holds."
    )


def _worst_case(found: Breach, trial: Trial, measure: Measure) -> str:
    end = measure.low if trial.limit.side < 0 else measure.high
    reach = (
        "is unbounded"
        if end is None
        else f"reaches {show_against(end, trial.limit.value, share=found.entry.share)[0]}"
    )
    return (
        f"{found.entry.unproven}the {found.entry.title} is {found.value}, but its interval {reach} "
        f"(limit {found.limit})."
    )
