"""Gives every rule an outcome, and the run its verdict. What cannot be checked never passes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from steadygate.core.report import Facts, Measure, Outcome, Report, RuleResult, Slice, Verdict
from steadygate.judge import wording
from steadygate.judge.evidence import Trial, try_limit
from steadygate.judge.waivers import apply_waivers
from steadygate.measures.catalog import CATALOG, explain_out_of_range, resolve
from steadygate.metrics import UNIT
from steadygate.policy import Evidence, Policy, Rule
from steadygate.policy.rules import EACH
from steadygate.system.errors import GateError, suggest

FEWEST_SLICE_ROWS = 10
WHOLE = ""


class _UnavailableError(Exception):
    """The run does not have what a rule needs. The message says why."""


def judge(report: Report, policy: Policy) -> Report:
    results: list[RuleResult] = []
    faults = []
    for rule in policy.rules_for(str(report.task)):
        try:
            results += _judge_rule(rule, report)
        except _UnavailableError as error:
            if rule.optional:
                results.append(_result(rule, None, Outcome.SKIPPED, str(error)))
            else:
                faults.append(
                    f"{_name(rule)} cannot be checked: {error}. Supply that, or give the rule "
                    "`optional: true` or a `when`."
                )
    if faults:
        raise GateError("\n".join(faults))
    results, notes = apply_waivers(results, policy.waivers, report)
    worst = max((result.outcome for result in results), key=list(Outcome).index)
    if worst == Outcome.SKIPPED:
        raise GateError(
            f"No rule could be judged, so nothing was checked ({results[0].rule}: "
            f"{results[0].reason}). "
            "Add a rule that applies to this run."
        )
    verdict = Verdict.PASS if worst == Outcome.WAIVED else Verdict(worst)
    return replace(report, verdict=verdict, rules=tuple(results), notes=(*notes, *report.notes))


def list_applicable(policy: Policy, facts: Facts) -> list[Rule]:
    """Return the rules whose conditions this run meets."""
    rules = policy.rules_for(str(facts["task"]))
    return [rule for rule in rules if not _why_not_applicable(rule, facts)]


def _judge_rule(rule: Rule, report: Report) -> list[RuleResult]:
    if reason := _why_not_applicable(rule, report.facts):
        return [_result(rule, None, Outcome.SKIPPED, reason)]
    parts = _select_parts(rule, report)
    if rule.segments and not parts and rule.measure.replace("scaled_", "") in report.measures:
        return [_result(rule, None, Outcome.PASS, "no segment was found to be worse.")]
    if not any(rule.measure in part.measures for part in parts):
        raise _UnavailableError(wording.explain_absence(rule, report))
    _require_reachable_limits(rule, report)
    settled = {part.name: _settle_without_trial(rule, part, report) for part in parts}
    tried = [part for part in parts if settled[part.name] is None]
    measures = [part.measures[rule.measure] for part in tried]
    trials = [try_limit(limit, measures, report.confidence) for limit in rule.limits]
    if not tried and EACH in (rule.slices, rule.classes) and not rule.optional:
        raise _UnavailableError("every slice or class is too thin for it, or leaves it undefined")
    for part, own in zip(tried, zip(*trials, strict=True), strict=True):
        settled[part.name] = _conclude(rule, part, list(own), report)
    return [result for result in settled.values() if result]


def _why_not_applicable(rule: Rule, facts: Facts) -> str | None:
    for fact, wanted in rule.when.items():
        if facts[fact] not in wanted:
            allowed = " or ".join(str(value).lower() for value in wanted)
            return (
                f"it applies when {fact} is {allowed}, and here that is {str(facts[fact]).lower()}"
            )
    return None if rule.limits else f"it has no limit for a {facts['task']} task"


def _select_parts(rule: Rule, report: Report) -> list[Slice]:
    if rule.segments:
        if report.segments is None:
            raise _UnavailableError(
                "the segment search needs --segments, a baseline, feature columns, and 120 rows in "
                "20 groups"
            )
        return list(report.segments)
    parts = [Slice(WHOLE, int(report.measures["data.rows"].judged_value), report.measures)]
    if rule.slices:
        parts = _pick(rule, rule.slices, report.slices, "no --slice was given")
    if not rule.classes:
        return parts
    wanted = rule.classes if rule.classes == EACH else [f"class={name}" for name in rule.classes]
    classes = _pick(rule, wanted, report.classes, f"a {report.task} task has no classes")
    if not rule.slices:
        return classes
    names = {part.name for part in classes}
    return [
        replace(one, name=f"{part.name} & {one.name}")
        for part in parts
        for one in part.classes or ()
        if one.name in names
    ]


def _pick(rule: Rule, wanted: str | list[str], offered: Sequence[Slice], lack: str) -> list[Slice]:
    if not offered:
        raise _UnavailableError(lack)
    if wanted == EACH:
        return list(offered)
    by_name = {part.name: part for part in offered}
    if unknown := [name for name in wanted if name not in by_name]:
        raise GateError(
            f"{_name(rule)} names {unknown[0]!r}, which this run does not "
            f"have.{suggest(unknown[0], by_name)}"
        )
    return [by_name[name] for name in dict.fromkeys(wanted)]


def _require_reachable_limits(rule: Rule, report: Report) -> None:
    """Raise if a limit is outside its measure's range in this run, since it could never trip."""
    name = resolve(rule.measure, report.primary)
    of_probabilities = name == "consistency.mad" and report.facts["scores"] == "probabilities"
    for limit in rule.limits:
        if fault := explain_out_of_range(
            name, limit.value, UNIT if of_probabilities else CATALOG[name].bounds
        ):
            raise GateError(f"{_name(rule)}, {limit.key}: {fault}")


def _settle_without_trial(rule: Rule, part: Slice, report: Report) -> RuleResult | None:
    """Return the outcome of a measure that is undefined or has too few rows, else None."""
    measure = part.measures.get(rule.measure, Measure.undefined("it has no labelled rows"))
    undefined = measure.value is None and measure.judged_as is None
    worse_than_zero = measure.value is None and (measure.judged_as or 0) < 0
    if worse_than_zero or (undefined and part.name == WHOLE):
        reason, advice = wording.explain_undefined(rule, part, measure, report)
        return replace(_result(rule, part, rule.limits[0].tier, reason), advice=advice)
    if part.name == WHOLE:
        return None
    if undefined:
        return _result(rule, part, Outcome.SKIPPED, f"undefined: {measure.reason}")
    if measure.rows is not None and measure.rows < FEWEST_SLICE_ROWS:
        return _result(
            rule,
            part,
            Outcome.SKIPPED,
            f"too thin: it rests on under {FEWEST_SLICE_ROWS} rows of a class",
        )
    needs_spread = any(
        limit.evidence in {Evidence.SIGNIFICANT, Evidence.PROVEN} for limit in rule.limits
    )
    if needs_spread and measure.rough and measure.std_error is None:
        return _result(
            rule, part, Outcome.SKIPPED, "too thin: its rows are all of one group or time"
        )
    return None


def _conclude(rule: Rule, part: Slice, trials: list[Trial], report: Report) -> RuleResult:
    trials = list(_apply_needs(rule, part, trials))
    broken = next((trial for trial in trials if trial.broken), None)
    doubt = next(
        (t for t in trials if t.limit.tier == Outcome.BLOCK and t.past and not t.broken), None
    )
    if broken and broken.limit.tier == Outcome.BLOCK:
        doubt = None
    reason, advice = wording.explain(rule, part, broken, doubt, report)
    return replace(
        _result(rule, part, broken.limit.tier if broken else Outcome.PASS, reason),
        advice=advice,
        value=part.measures[rule.measure].value,
        limit=(broken or doubt or trials[-1]).limit.value,
        inconclusive=doubt is not None,
    )


def _apply_needs(rule: Rule, part: Slice, trials: list[Trial]) -> Iterator[Trial]:
    """Withhold a block until each count in `block_needs` is reached."""
    shortfall = 1.0
    for name, least in rule.block_needs.items():
        found = part.measures.get(name)
        if found is not None and found.value is not None and found.value < least:
            shortfall = max(shortfall, least / found.value if found.value > 0 else least + 1)
    for trial in trials:
        if trial.limit.tier == Outcome.BLOCK and shortfall > 1:
            yield replace(trial, broken=False, growth=max(trial.growth or 1.0, shortfall))
        else:
            yield trial


def _result(rule: Rule, part: Slice | None, outcome: Outcome, reason: str) -> RuleResult:
    name = part.name if part and part.name != WHOLE else None
    return RuleResult(
        rule.name, rule.measure, name, outcome, reason, file=rule.file, line=rule.line
    )


def _name(rule: Rule) -> str:
    return f"Rule {rule.name!r}" + (f" ({rule.file}, line {rule.line})" if rule.line else "")
