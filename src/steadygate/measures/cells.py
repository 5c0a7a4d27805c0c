"""The tables that every format shows, as plain text cells."""

from collections.abc import Iterable, Sequence

from steadygate.core.report import Example, Measure, Measures, Report, Slice
from steadygate.measures.catalog import CATALOG
from steadygate.metrics import METRICS
from steadygate.page.model import Grid
from steadygate.page.numbers import decimals_for, show
from steadygate.system.errors import shorten

BETTER, WORSE, ROUGH = "▲", "▼", "~"
UNDEFINED = "undefined"


def show_measure(
    measure: Measure | None,
    *,
    decimals: int | None = None,
    share: bool = False,
    signed: bool = False,
) -> str:
    """Write a value and its interval, to a precision that shows the interval's width."""
    if measure is None:
        return ""
    if measure.value is None:
        return UNDEFINED
    if decimals is None:
        decimals = 0 if isinstance(measure.value, int) else _decimals(measure)
    value, low, high = (
        missing if number is None else show(number, decimals, share=share, signed=signed)
        for number, missing in ((measure.value, ""), (measure.low, "-∞"), (measure.high, "∞"))
    )
    if measure.low is None and measure.high is None and not measure.rough:
        return value
    return f"{value} {ROUGH * bool(measure.rough)}[{low}, {high}]"


def direction(gain: Measure | None, confidence: float) -> str:
    """Return the mark of a significant change, or nothing."""
    if gain is None or not gain.value or gain.p_value is None or gain.p_value > 1 - confidence:
        return ""
    return BETTER if gain.value > 0 else WORSE


def show_gain(
    gain: Measure | None, confidence: float, *, decimals: int | None = None, share: bool = False
) -> str:
    shown = show_measure(gain, decimals=decimals, share=share, signed=True)
    return f"{shown} {direction(gain, confidence)}".strip()


def list_metrics(report: Report) -> list[str]:
    """Return the metrics that were measured, the primary one first."""
    measured = [name for name in METRICS if f"candidate.{name}" in report.measures]
    return sorted(measured, key=lambda name: name != report.primary)


def list_worse(report: Report, measures: Measures, metrics: Iterable[str]) -> list[str]:
    """Return the metrics on which the candidate is significantly worse."""
    return [
        name
        for name in metrics
        if direction(measures.get(f"gain.{name}"), report.confidence) == WORSE
    ]


def tabulate_metrics(report: Report, metrics: Iterable[str]) -> Grid:
    rows = [(METRICS[name].title, *_compare(report, report.measures, name)) for name in metrics]
    return Grid(("metric", *_columns(report)), tuple(rows))


def tabulate_parts(
    report: Report, parts: Sequence[Slice], metric: str, consistency: Sequence[str]
) -> Grid:
    """Return one metric, and some consistency measures, for each slice or class."""
    shown = [name for name in consistency if any(name in part.measures for part in parts)]
    labelled = bool(report.facts["target"])
    rows = [
        (
            shorten(part.name, 60),
            f"{part.rows:,}",
            *(_compare(report, part.measures, metric) if labelled else ()),
            *(show_measure(part.measures.get(name), share=CATALOG[name].share) for name in shown),
        )
        for part in parts
    ]
    quality = (
        [f"{column} {METRICS[metric].title}" for column in _columns(report)] if labelled else []
    )
    quality[1:] = _columns(report)[1:] * labelled
    return Grid(("", "rows", *quality, *(CATALOG[name].title for name in shown)), tuple(rows))


def tabulate_measures(report: Report, names: Iterable[str]) -> Grid:
    rows = [
        (
            CATALOG[name].title,
            show_measure(measure, share=CATALOG[name].share),
            measure.method or measure.reason or "",
        )
        for name in names
        if (measure := report.measures.get(name))
    ]
    return Grid(("measure", "value", "method"), tuple(rows))


def tabulate_examples(examples: Sequence[Example]) -> Grid:
    scores = [score for one in examples for score in (one.baseline_score, one.candidate_score)]
    decimals = decimals_for(*scores, digits=3 if examples[0].baseline else 4)

    def answer(label: str | None, score: float | None) -> str:
        number = None if score is None else show(score, decimals)
        return (
            f"{shorten(label, 24)} ({number})"
            if label and number
            else shorten(label or number or "", 24)
        )

    labelled, shown = any(one.truth for one in examples), list(examples[0].shown)
    rows = [
        (
            str(one.row),
            one.change,
            answer(one.baseline, one.baseline_score),
            answer(one.candidate, one.candidate_score),
            *[shorten(one.truth or "", 24)] * labelled,
            *(shorten(one.shown.get(name, ""), 40) for name in shown),
        )
        for one in examples
    ]
    header = (
        "row",
        "change",
        "baseline",
        "candidate",
        *["truth"] * labelled,
        *(shorten(name, 40) for name in shown),
    )
    return Grid(header, tuple(rows))


def _columns(report: Report) -> tuple[str, ...]:
    return ("baseline", "candidate", "gain") if report.facts["baseline"] else ("candidate",)


def _compare(report: Report, measures: Measures, metric: str) -> tuple[str, ...]:
    old, new, gain = (
        measures.get(f"{kind}.{metric}") for kind in ("baseline", "candidate", "gain")
    )
    decimals = _decimals(new) if new else None
    if not report.facts["baseline"]:
        return (show_measure(new),)
    places = decimals
    if decimals is not None and gain and gain.low is not None and gain.high is not None:
        places = min(max(decimals, decimals_for(gain.high - gain.low, digits=1)), decimals + 2)
    change = show_gain(gain, report.confidence, decimals=places)
    return show_measure(old, decimals=decimals), show_measure(new, decimals=decimals), change


def _decimals(measure: Measure) -> int:
    width = None if measure.low is None or measure.high is None else measure.high - measure.low
    usual = min(
        decimals_for(measure.value, width), max(decimals_for(width, digits=2), 3) if width else 12
    )
    return max(usual, min(decimals_for(width, digits=1), usual + 2)) if width else usual
