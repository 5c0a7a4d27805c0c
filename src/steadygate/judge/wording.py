"""Says in a plain sentence what a rule found, and what to do about it."""

from collections.abc import Callable
from dataclasses import dataclass

from steadygate.core.report import Measure, Report, Slice
from steadygate.judge.evidence import Trial, judged_value
from steadygate.measures.catalog import CATALOG, Entry, resolve
from steadygate.metrics import METRICS
from steadygate.page.numbers import decimals_for, round_up, show, show_against, show_p, show_share
from steadygate.policy import Limit, Rule
from steadygate.system.errors import count, shorten
from steadygate.tasks import TASKS

MOST_FLIPS_NAMED = 2
MOST_ROWS_TO_SETTLE = 10**8
_OF_LABELS = ("data.smallest_class", "data.labelled_rows", "data.unlabelled_rate")


@dataclass(frozen=True)
class Finding:
    """A broken limit, with its numbers written out."""

    rule: Rule
    entry: Entry
    part: Slice
    report: Report
    value: str
    limit: str

    @property
    def against(self) -> str:
        return f"({self.entry.title} {self.value}, limit {self.limit})"

    @property
    def metric(self) -> str:
        return METRICS[str(self.entry.metric)].title

    @property
    def detail(self) -> str:
        """What the measure itself says of its value, such as the columns that it counts."""
        return self.part.measures[self.rule.measure].reason or ""

    def get(self, name: str) -> float:
        return judged_value(self.part.measures[name])


def explain(
    rule: Rule, part: Slice, broken: Trial | None, doubt: Trial | None, report: Report
) -> tuple[str, str | None]:
    """Return the reason and the advice. `doubt` is a block limit passed without the evidence."""
    measure, entry = part.measures[rule.measure], _entry(rule, report)
    where = _where(part)
    if (trial := broken or doubt) is None:
        return where + _say_kept(entry, measure, rule.limits[-1]), None
    value = judged_value(measure)
    numbers = show_against(
        value, trial.limit.value, share=entry.share, digits=2 if "kappa" in entry.family else 3
    )
    finding = Finding(rule, entry, part, report, *numbers)
    describe, advice = _WORDS.get(entry.family) or _WORDS[entry.family.split(".")[0]]
    if entry.family.startswith("skill."):
        advice = TASKS[str(report.task)].words.skill_advice
    if not trial.past:
        return where + _worst_case(finding, trial, measure), _settle(
            trial, part, measure, "pass it"
        ) or advice
    usual_side = 1 if entry.loss else -1
    as_usual = measure.value is not None and trial.limit.side == usual_side
    reason = where + (describe if as_usual else _plainly)(finding)
    if broken and broken.p_value is not None:
        reason += f", which noise does not explain ({show_p(broken.p_value)})"
    elif broken and not doubt and (measure.p_value or 0) > 1 - report.confidence:
        reason += ". That may be noise, but this limit does not allow for noise"
        advice = "Add validation rows to tell, or compare the two trainings."
    if entry.family.startswith("consistency.") and _is_better(report):
        advice = _ACCEPT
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
    kind = name.split(".")[0]
    labelled = (
        kind in {"gain", "relative_gain", "skill", "refit"}
        or CATALOG[name].metric
        or "tive_flip" in name
    )
    causes = (
        (
            kind in {"baseline", "gain", "relative_gain", "consistency"} and not facts["baseline"],
            "there is no baseline",
        ),
        (
            (labelled or name in _OF_LABELS) and not facts["target"],
            "there are no labels",
        ),
        (kind == "refit" and report.refits is None, "refits were not run"),
        (
            rule.needs_baseline_refits and "refit.baseline.primary" not in report.measures,
            "the baseline was not retrained (--baseline-recipe can name a python: factory for it)",
        ),
        (name == "cost.size_ratio", "it needs two model files"),
        (name == "cost.latency_ratio", "it needs two models, not their predictions"),
        (name == "data.groups", "no --group was given"),
        (name == "data.unchecked_rows", "no --slice was given"),
        (name == "candidate.is_copy", "there is no baseline"),
        (name.endswith("_features"), "it needs a model, not its predictions"),
        (
            name == "baseline.score_shift",
            "no --history holds this baseline's release on these rows",
        ),
        (name == "data.overlap_rate", "no --train-data was given"),
        (
            name == "data.unseen_category_rate",
            "the candidate lists no categories, and no --train-data shows any",
        ),
        (name == "candidate.repeat_match_rate", "the candidate is only predictions"),
        (
            rule.measure in report.measures,
            f"{name} is not measured by {'class' if rule.classes else 'slice'}",
        ),
    )
    scores = {"none": "only labels", "raw": "raw scores"}.get(str(facts["scores"]), facts["scores"])
    fallback = f"{name} does not apply to a {report.task} task with {scores}"
    return next((reason for applies, reason in causes if applies), fallback)


def _entry(rule: Rule, report: Report) -> Entry:
    """Return the measure's entry. `skill.primary` may stand for the task's default metric."""
    name = resolve(rule.measure, report.primary)
    if rule.measure == "skill.primary" and name not in report.measures:
        own = report.measures[rule.measure]
        name = next(
            key for key, one in report.measures.items() if one is own and key != rule.measure
        )
    return CATALOG[name]


def _is_better(report: Report) -> bool:
    gain = report.measures.get("gain.primary")
    return gain is not None and gain.low is not None and gain.low > 0


def _settle(trial: Trial, part: Slice, measure: Measure, result: str) -> str | None:
    if measure.rough or trial.growth is None or part.rows * trial.growth > MOST_ROWS_TO_SETTLE:
        return None
    return (
        f"About {round_up(part.rows * trial.growth):,} rows would {result}, if the estimate holds."
    )


def _worst_case(found: Finding, trial: Trial, measure: Measure) -> str:
    end = measure.low if trial.limit.side < 0 else measure.high
    reach = (
        "is unbounded"
        if end is None
        else f"reaches {show_against(end, trial.limit.value, share=found.entry.share)[0]}"
    )
    opening = (
        "the candidate is not shown to beat a constant guess: "
        if found.entry.family.startswith("skill.")
        else ""
    )
    return (
        f"{opening}the {found.entry.title} is {found.value}, but its interval {reach} (limit "
        f"{found.limit})."
    )


def _plainly(found: Finding) -> str:
    return f"the {found.entry.title} is {found.value} (limit {found.limit})"


def _changed_decisions(found: Finding) -> str:
    changed = show_share(1 - found.get("consistency.match_rate"))
    flips = () if found.part.name else found.report.flips
    named = [
        f"{flip.rows:,} from {shorten(flip.baseline, 30)} to {shorten(flip.candidate, 30)}"
        for flip in flips[:MOST_FLIPS_NAMED]
    ]
    if others := sum(flip.rows for flip in flips[MOST_FLIPS_NAMED:]):
        named.append(f"{others:,} other")
    return f"the candidate changes {changed} of decisions {found.against}" + (
        f": {', '.join(named)}" if named else ""
    )


def _matched(found: Finding) -> str:
    text = f"the models agree on {found.value} of decisions (limit {found.limit})"
    if "consistency.negative_flips" not in found.part.measures:
        return text
    broken, fixed = (
        int(found.get(f"consistency.{kind}_flips")) for kind in ("negative", "positive")
    )
    return f"{text}; the candidate breaks {count(broken, 'row')} and fixes {fixed:,}"


def _moved(found: Finding) -> str:
    noun = "probabilities" if found.report.facts["scores"] == "probabilities" else "predictions"
    if found.entry.family == "consistency.mad":
        text = f"{noun} move by {found.value} on average (MAD, limit {found.limit})"
    else:
        mad = found.get("consistency.mad")
        text = f"{noun} move by {show(mad, decimals_for(mad))} on average {found.against}"
    bins = [part for part in found.report.score_bins if part.rows >= 10 and not found.part.name]
    if len(bins) < 2:
        return text
    worst = max(bins, key=lambda part: judged_value(part.measures["consistency.mad"]))
    return f"{text}, most where the baseline gives {worst.name.partition('=')[2]}"


def _dropped(found: Finding) -> str:
    old, new = (found.get(f"{role}.{found.entry.metric}") for role in ("baseline", "candidate"))
    decimals = max(decimals_for(old, new), decimals_for(new - old, digits=1))
    verb = "falls" if new < old else "rises" if new > old else "goes"
    change = "relative gain" if found.entry.share else "gain"
    return (
        f"{found.metric} {verb} from {show(old, decimals)} to {show(new, decimals)} ({change} "
        f"{found.value}, limit {found.limit})"
    )


def _unskilled(found: Finding) -> str:
    how = "no better than" if found.get(found.rule.measure) <= 0 else "too close to"
    return (
        f"the candidate's {found.metric} is {how} a constant guess's (skill {found.value}, limit "
        f"{found.limit})"
    )


def _saying(template: str) -> Callable[[Finding], str]:
    return lambda found: template.format(found=found)


_REVIEW = "If the change is intended, waive this rule; if not, compare the two trainings."
_ACCEPT = "The candidate is better, but different. To accept that, waive this rule."
_FIX_MODEL = "Check what changed in the training data, the features or the settings."
_MORE_ROWS = "Add validation rows: four times as many halve it."
# A measure's family, or else its first word: how to describe it, and what to do.
_WORDS: dict[str, tuple[Callable[[Finding], str], str]] = {
    **{
        f"consistency.kappa{kind}": (_changed_decisions, _REVIEW)
        for kind in ("", "_linear", "_quadratic", "_balanced")
    },
    "consistency.match_rate": (_matched, _REVIEW),
    "consistency.mad": (
        _moved,
        "If only the order of the scores matters, use --policy ranking; if not, review the shift.",
    ),
    "consistency.relative_mad": (_moved, _REVIEW),
    "consistency.scaled_mad": (_moved, _REVIEW),
    "consistency.spearman": (
        _saying("the candidate ranks rows in another order {found.against}"),
        _REVIEW,
    ),
    "consistency": (_plainly, _REVIEW),
    "gain.M": (_dropped, _FIX_MODEL),
    "relative_gain.M": (_dropped, _FIX_MODEL),
    "gain.M.detectable": (_plainly, _MORE_ROWS),
    "skill.M": (_unskilled, "Check the model's features, its threshold and --positive."),
    "skill.spearman": (
        _saying("the candidate's order of the rows is no better than chance {found.against}"),
        _FIX_MODEL,
    ),
    "candidate.overshoot": (
        _saying(
            "predictions lie up to {found.value} ranges outside all labels and baseline "
            "predictions (limit {found.limit}), in {found.detail}"
        ),
        "Look at those rows' features, or bound the model's output.",
    ),
    "candidate.is_copy": (
        _saying("the candidate gives the baseline's predictions on every row, so it is a copy"),
        "Check that the paths name the new model and the old one.",
    ),
    "candidate.lost_probabilities": (
        _saying(
            "the baseline gives probabilities and the candidate only raw scores, so its "
            "calibration went unchecked"
        ),
        "Have it give probabilities or, if only the order matters, use --policy ranking.",
    ),
    "data.unchecked_rows": (
        _saying(
            "{found.value} rows went unchecked, in slices that are too thin, pooled or without "
            "labels: {found.detail}"
        ),
        "Add rows, or slice by a coarser column. --show judges each rare value of 10 rows or more.",
    ),
    "data.unlabelled_rate": (
        _saying(
            "{found.value} of rows have no label, so no score covers them (limit {found.limit})"
        ),
        "Label them, or leave them out if that is expected.",
    ),
    "data.rows": (
        _saying("{found.value} rows are too few to vouch for a model (limit {found.limit})"),
        "Add validation rows.",
    ),
    "candidate.M.margin": (
        _saying(
            "the candidate's {found.metric} is known only to ±{found.value} (limit {found.limit})"
        ),
        _MORE_ROWS,
    ),
    "candidate.repeat_match_rate": (
        _saying(
            "the candidate repeats only {found.value} of its own predictions on a second run "
            "(limit {found.limit})"
        ),
        "Remove randomness, and any dependence on other rows, from its predictions.",
    ),
    "candidate": (_plainly, _FIX_MODEL),
    "baseline": (_plainly, "Check that the baseline and the data are the right ones."),
    "refit.M.std": (
        _saying(
            "{found.metric} varies by {found.value} from one refit to the next (std, limit "
            "{found.limit})"
        ),
        "Give refits more rows (--train-data), or make the recipe simpler.",
    ),
    "refit.failed_rate": (
        _saying("{found.value} of the refits failed (limit {found.limit})"),
        "Each seed's error is in splits.csv.",
    ),
    "refit": (_plainly, _FIX_MODEL),
    "data.overlap_rate": (
        _saying(
            "{found.value} of the validation rows are also in the training data (limit "
            "{found.limit})"
        ),
        "They were left out here; remove them from one of the tables.",
    ),
    "data.unseen_category_rate": (
        _saying(
            "{found.value} of rows have a category that the candidate never saw (limit "
            "{found.limit})"
        ),
        "Check the export's spelling and spaces, or retrain on newer data.",
    ),
    "data.constant_features": (
        _saying("a model relies on features that are constant or empty here: {found.detail}"),
        "Fix the step that writes them, or give the baseline its own with --baseline-data.",
    ),
    "data.changed_features": (
        _saying("the baseline got features that have changed since its release: {found.detail}"),
        "Give it its own for these rows with --baseline-data.",
    ),
    "data.guessed_features": (
        _saying(
            "a model records no feature names, so it got these in the table's order: {found.detail}"
        ),
        "Confirm the order with --candidate-features or --baseline-features.",
    ),
    "baseline.score_shift": (
        _saying("the baseline no longer scores as it did when released: its {found.detail}"),
        "Give it the code, table and cut-off of its release: --baseline-code, --baseline-data, "
        "--baseline-threshold.",
    ),
    "cost.size_ratio": (
        _saying("the candidate is {found.value} times the baseline's size (limit {found.limit})"),
        "Compress or prune the model, or save both the same way.",
    ),
    "cost.latency_ratio": (
        _saying("the candidate takes {found.value} times as long to predict (limit {found.limit})"),
        "Make the model smaller, or its preprocessing cheaper.",
    ),
    "data": (_plainly, "Add validation rows."),
}
