"""A history as a page."""

from collections import Counter
from collections.abc import Iterator, Sequence

from steadygate.core.history import History, Run
from steadygate.core.report import Verdict
from steadygate.measures.catalog import CATALOG
from steadygate.page.model import Figure, Grid, Page, Section
from steadygate.page.numbers import decimals_for, show, show_p
from steadygate.page.plots import Axes
from steadygate.studies.trends import FEWEST_RUNS, RECENT_RUNS, Trend, count_candidates, find_trends
from steadygate.system.errors import count

BARS = "▁▂▃▄▅▆▇█"
SPARK_RUNS, LISTED_RUNS, PLOTTED_RUNS = 24, 10, 200
WORN_CANDIDATES = 20


def present_history(history: History, name: str | None, measures: Sequence[str]) -> Page:
    sections = []
    for title, runs in history.list_gates(name).items():
        trends = find_trends(runs, measures)
        lines = (*_describe_trends(trends, runs), *_describe_wear(runs[-1], history))
        rows = [
            (CATALOG[trend.name].title, _spark(trend), *_ends(trend), "worsening ▼" * trend.worsens)
            for trend in trends
        ]
        table = Grid(("measure", "recent runs", "first", "latest", "trend"), tuple(rows))
        figures = tuple(_plot(trend, runs) for trend in trends)
        sections += [
            Section(f"Trends of {title}", lines, table, count(len(runs), "different run"), figures),
            Section(f"Latest runs of {title}", (), _tabulate_runs(runs[-LISTED_RUNS:], trends[:4])),
        ]
    tally = Counter(run.verdict for run in history.runs)
    verdicts = ", ".join(f"{tally[verdict]:,} {verdict}" for verdict in Verdict if tally[verdict])
    context = (
        f"Read {count(len(history.runs), 'run')} from {history.name}: {verdicts}. {history.damage}"
    )
    return Page("History", context.strip(), tuple(sections))


def _describe_trends(trends: list[Trend], runs: list[Run]) -> Iterator[str]:
    for trend in trends:
        if trend.worsens:
            recent = trend.known[-RECENT_RUNS:]
            yield (
                f"The {CATALOG[trend.name].title} worsens steadily: from {_show(trend, recent[0])} "
                "to "
                f"{_show(trend, recent[-1])} over the last {len(recent)} runs "
                f"({show_p(trend.p_value or 0)})."
            )
    if not any(trend.worsens for trend in trends):
        few = len(runs) <= FEWEST_RUNS
        yield "Too few runs to tell a trend." if few else "No measure worsens steadily."


def _describe_wear(latest: Run, history: History) -> Iterator[str]:
    if (judged := count_candidates(latest, history.runs)) is not None:
        advice = " The best of so many wins partly by luck, so draw a fresh set." * (
            judged >= WORN_CANDIDATES
        )
        yield f"This validation set has judged {count(judged, 'different candidate')}.{advice}"


def _tabulate_runs(runs: list[Run], trends: list[Trend]) -> Grid:
    rows = [
        (
            run.time[:16].replace("T", " "),
            (run.commit or "")[:7],
            run.hashes.get("candidate", "")[:7],
            run.verdict + " (waived)" * bool(run.waived),
            *(_show(trend, run.measures.get(trend.name)) for trend in trends),
        )
        for run in runs
    ]
    titles = (
        CATALOG[trend.name].title.removeprefix("candidate's ").split(" in ")[0].split(" of ")[0]
        for trend in trends
    )
    return Grid(("time (UTC)", "commit", "candidate", "verdict", *titles), tuple(rows))


def _spark(trend: Trend) -> str:
    values = trend.known[-SPARK_RUNS:]
    least, span = min(values), max(values) - min(values) or 1
    return "".join(BARS[round((value - least) / span * (len(BARS) - 1))] for value in values)


def _ends(trend: Trend) -> tuple[str, str]:
    values = trend.known
    return _show(trend, values[0]), _show(trend, values[-1])


def _show(trend: Trend, value: float | None) -> str:
    decimals = decimals_for(*trend.values[-SPARK_RUNS:])
    return (
        ""
        if value is None
        else show(
            value, max(decimals, 3 * CATALOG[trend.name].share), share=CATALOG[trend.name].share
        )
    )


def _plot(trend: Trend, runs: list[Run]) -> Figure:
    entry = CATALOG[trend.name]
    points = [(place, value) for place, value in enumerate(trend.values, 1) if value is not None][
        -PLOTTED_RUNS:
    ]
    places, values = zip(*points, strict=True)
    period = f"run, from {runs[places[0] - 1].time[:10]} to {runs[places[-1] - 1].time[:10]}"
    axes = Axes(
        places, values, (period, entry.title), shares="y" * entry.share, whole=True, pad=0.05
    )
    axes.trace(places, values, "candidate")
    for place, value in points:
        axes.mark(
            axes.x(place),
            axes.y(value),
            "bad" if runs[place - 1].verdict == "block" else "candidate",
            2.4,
        )
    sentence = "It worsens steadily." if trend.worsens else "It shows no steady worsening."
    better = "Lower" if entry.loss else "Higher"
    return Figure(
        entry.title[0].upper() + entry.title[1:],
        f"{sentence} {better} is better; a triangle is a blocked run.",
        axes.finish(),
    )
