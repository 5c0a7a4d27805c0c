"""Sample size planning: the rows needed for a margin of error, or to detect a drop."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from steadygate.core.report import POWER, Report
from steadygate.metrics import METRICS
from steadygate.system.errors import GateError, suggest

# The normal approximation needs at least this many rows of the rarer outcome.
FEWEST_EVENTS = 5
_quantile = NormalDist().inv_cdf


@dataclass(frozen=True)
class RowsNeeded:
    """The rows needed for one goal. `rarest` is the rarest class's part of them, if known."""

    goal: str
    rows: int
    basis: str
    rarest: int | None = None
    rough: bool = False


@dataclass(frozen=True)
class Guess:
    """The user's estimates for planning. `flip_rate` is for proportions, `correlation` for AUC."""

    metric: str = "accuracy"
    score: float | None = None
    prevalence: float | None = None
    flip_rate: float | None = None
    correlation: float | None = None


def plan_by_formula(
    guess: Guess, margin: float | None, drop: float | None, confidence: float
) -> list[RowsNeeded]:
    if guess.metric not in {"accuracy", "recall", "specificity", "roc_auc"}:
        raise GateError(
            "There are formulas for accuracy (or any proportion), recall, specificity and roc_auc. "
            f"For {guess.metric}, name the report.json of an earlier run."
        )
    _require_in_range(guess.metric, margin, drop)
    z, needs = _quantile((1 + confidence) / 2), []

    rarer = min(guess.score, 1 - guess.score) if guess.score else 0.5
    counted = min(guess.prevalence, 1 - guess.prevalence) if guess.prevalence else 1
    fewest = math.ceil(FEWEST_EVENTS / (rarer * counted) - 1e-9)

    def need(goal: str, rows: float, basis: str) -> RowsNeeded:
        whole = max(math.ceil(rows - 1e-9), fewest)
        rarest = guess.prevalence and round(whole * min(guess.prevalence, 1 - guess.prevalence))
        return RowsNeeded(goal, whole, basis, rarest or None)

    if margin is not None:
        basis = f"{guess.metric} is near {guess.score}"
        needs.append(
            need(
                _margin_goal(margin, guess.metric, confidence),
                z**2 * _variance(guess) / margin**2,
                basis,
            )
        )
    if drop is not None:
        if guess.metric == "roc_auc":
            correlation = _given(
                guess.correlation, "correlation", "how closely the two models' AUCs move together"
            )
            paired, basis = (
                2 * _variance(guess) * (1 - correlation),
                f"the models correlate at {correlation}",
            )
        else:
            flips = _given(
                guess.flip_rate, "flip-rate", "the share of decisions on which the models differ"
            )
            if flips < drop:
                raise GateError("A drop cannot be larger than --flip-rate. Check both.")
            paired, basis = (
                flips / _counted_share(guess),
                f"the models differ on {flips:.1%} of rows",
            )
        rows = (z + _quantile(POWER)) ** 2 * paired / drop**2
        needs.append(need(_drop_goal(drop, guess.metric), rows, basis))
    return needs


def plan_from_report(
    report: Report, metric: str | None, margin: float | None, drop: float | None
) -> list[RowsNeeded]:
    """Return the rows needed, scaling a report's interval widths by 1 / sqrt(rows)."""
    metric, measures = metric or str(report.primary), report.measures
    if f"candidate.{metric}" not in measures:
        names = [name.split(".")[1] for name in measures if name.startswith("candidate.")]
        raise GateError(
            f"The report has no metric {metric!r}.{suggest(metric, names)} Name the report of a "
            "finished run with labels."
        )
    _require_in_range(report.primary if metric == "primary" else metric, margin, drop)
    rows, needs = measures["data.rows"].value or 0, []
    wishes = (
        (
            margin,
            f"candidate.{metric}",
            "margin",
            _margin_goal(margin or 0, metric, report.confidence),
        ),
        (drop, f"gain.{metric}", "detectable", _drop_goal(drop or 0, metric)),
    )
    for wanted, source, suffix, goal in wishes:
        if wanted is None:
            continue
        if not ((found := measures.get(f"{source}.{suffix}")) and found.value):
            raise GateError(
                f"The report has no {source}.{suffix} above 0 to scale. Name the report of a run "
                "with more rows" + " and two different models." * (suffix == "detectable")
            )
        growth, smallest = (found.value / wanted) ** 2, measures.get("data.smallest_class")
        basis = f"they are like the report's {rows:,} rows, which gave {found.value:.3g}"
        rarest = round((smallest.value or 0) * growth) if smallest else None
        needs.append(
            RowsNeeded(
                goal,
                math.ceil(rows * growth),
                basis,
                rarest,
                bool(measures[source].rough) or (rarest or rows * growth) < 4 * FEWEST_EVENTS,
            )
        )
    return needs


def _require_in_range(metric: str | None, *wanted: float | None) -> None:
    known = METRICS.get(str(metric))
    for number in filter(None, wanted):
        if known and number >= (known.bounds[1] - known.bounds[0]) / 2:
            raise GateError(
                f"{number:g} is too large for {metric}. For {number:g}%, write {number / 100:g}."
            )


def _variance(guess: Guess) -> float:
    """Return the score's variance times the rows. That of AUC is Hanley and McNeil's (1982)."""
    score = _given(guess.score, "score", "the score that you expect")
    if guess.metric != "roc_auc":
        return score * (1 - score) / _counted_share(guess)
    positives = _prevalence(guess)
    return (score / (2 - score) - score**2) / (1 - positives) + (
        2 * score**2 / (1 + score) - score**2
    ) / positives


def _counted_share(guess: Guess) -> float:
    if guess.metric == "accuracy":
        return 1.0
    return _prevalence(guess) if guess.metric == "recall" else 1 - _prevalence(guess)


def _prevalence(guess: Guess) -> float:
    return _given(guess.prevalence, "prevalence", "the positive class's share of the rows")


def _given(value: float | None, option: str, meaning: str) -> float:
    if value is None:
        raise GateError(f"Give --{option}, {meaning}; or name the report.json of an earlier run.")
    return value


def _margin_goal(margin: float, metric: str, confidence: float) -> str:
    return f"give {metric} a {confidence * 100:g}% margin of ±{margin:g}"


def _drop_goal(drop: float, metric: str) -> str:
    return f"reveal a drop of {drop:g} in {metric} {POWER:.0%} of the time"
