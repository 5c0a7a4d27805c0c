"""The plots of how the candidate's answers differ from the baseline's."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import product

from steadygate.core.report import Curve, Density, Plots, Report
from steadygate.measures.cells import show_measure
from steadygate.page.model import Figure
from steadygate.page.numbers import decimals_for, show, show_share
from steadygate.page.plots import Axes, ForestRow, draw_forest, draw_matrix
from steadygate.system.errors import count, shorten
from steadygate.tasks import TASKS

MOST_CLASSES = 7
FEWEST_BIN_ROWS = 10


def draw_consistency(report: Report) -> Iterator[Figure]:
    if not (plots := report.plots):
        return
    if plots.unchanged:
        yield _flips(report, plots)
    noun = TASKS[str(report.task)].words.score
    if plots.density:
        yield _density(report, plots.density, noun)
    if "differences" in plots.curves:
        yield _differences(plots.curves["differences"], noun)
    if "match_rate" in plots.curves:
        yield _match_rates(plots.curves["match_rate"], report.facts["scores"] == "probabilities")
    if any(part.rows for part in report.score_bins):
        yield _score_bins(report)


def _flips(report: Report, plots: Plots) -> Figure:
    moved: Counter[str] = Counter(dict.fromkeys(plots.unchanged, 0))
    for flip in report.flips:
        moved.update({flip.baseline: flip.rows, flip.candidate: flip.rows})
    busiest = {name for name, _ in moved.most_common(MOST_CLASSES)}
    names = [name for name in plots.unchanged if name in busiest]
    flips = {(flip.baseline, flip.candidate): flip.rows for flip in report.flips}
    largest, cells = max(flips.values(), default=1), {}
    for (row, old), (column, new) in product(enumerate(names), repeat=2):
        rows = plots.unchanged[old] if old == new else flips.get((old, new), 0)
        words = f"{rows / 1000:.0f}k" if rows >= 10_000 and len(names) > 4 else f"{rows:,}"
        cells[row, column] = words, (old != new) * rows / largest
    sentence = "No decision changes."
    if report.flips:
        top = report.flips[0]
        sentence = (
            "Cells off the diagonal are changed decisions. The most common is "
            f"{shorten(top.baseline, 40)} to {shorten(top.candidate, 40)}, in "
            f"{count(top.rows, 'row')}."
        )
    some = f", for the {len(names)} classes with the most" * (len(names) < len(plots.unchanged))
    return Figure(
        f"Flips{some}", sentence, draw_matrix(names, names, cells, ("baseline", "candidate"))
    )


def _density(report: Report, density: Density, noun: str) -> Figure:
    axes = Axes(density.x, density.y, ("baseline", "candidate"), pad=0)
    shares = {
        (x, y): share
        for x, column in enumerate(density.shares)
        for y, share in enumerate(column)
        if share > 0
    }
    least, most = min(shares.values(), default=1), max(shares.values(), default=1)
    for (x, y), share in shares.items():
        heat = math.log(share / least) / math.log(most / least) if most > least else 1
        axes.fill(
            (density.x[x], density.x[x + 1]),
            (density.y[y], density.y[y + 1]),
            "candidate",
            0.15 + 0.85 * heat,
        )
    sentence = "Stronger cells hold more rows, on a log scale."
    if report.facts["scores"] != "raw":
        axes.diagonal()
        sentence = f"Rows on the diagonal are unchanged. {sentence}"
    if (spearman := report.measures.get("consistency.spearman")) and spearman.value is not None:
        sentence += f" The rank correlation is {show(spearman.value, 3)}."
    return Figure(f"Old against new {noun}", sentence, axes.finish())


def _differences(curve: Curve, noun: str) -> Figure:
    half = (curve.x[1] - curve.x[0]) / 2
    axes = Axes(
        [curve.x[0] - half, curve.x[-1] + half],
        [0, *curve.y],
        ("candidate minus baseline", "rows"),
        shares="y",
    )
    bars = list(zip(curve.x, curve.y, strict=True))
    for x, y in bars:
        axes.fill((x - 0.9 * half, x + 0.9 * half), (0, y), "candidate", 0.85)
    axes.trace((0, 0), (0, max(curve.y)), "muted")
    up, down = (sum(y for x, y in bars if sign * x > half) for sign in (1, -1))
    return Figure(
        f"Change in each {noun}",
        f"{up:.0%} of rows rise and {down:.0%} fall by more than "
        f"{show(half, decimals_for(half, digits=1))}. "
        "A lopsided shape is a shift; long tails are a few rows that moved far.",
        axes.finish(),
    )


def _match_rates(curve: Curve, probabilities: bool) -> Figure:
    title = "cut-off" if probabilities else "share of rows below the cut-off"
    axes = Axes(
        (0, 1), (*curve.y, 1, 0.99), (title, "match rate"), shares="y" if probabilities else "xy"
    )
    axes.trace(curve.x, curve.y, "candidate")
    lowest, where = min(zip(curve.y, curve.x, strict=True))
    at = f"a cut-off of {where:g}" if probabilities else f"{where:.0%}"
    sentence = (
        f"The models would agree least at {at}, on {show_share(lowest)} of rows."
        if lowest < 1 - 1e-6
        else "The models would agree at every cut-off."
    )
    return Figure("Match rate across cut-offs", sentence, axes.finish())


def _score_bins(report: Report) -> Figure:
    bins = [
        (part.value, part.rows, part.measures["consistency.mad"])
        for part in report.score_bins
        if part.rows
    ]
    estimates = [
        ForestRow(f"{name}, {count(rows, 'row')}", show_measure(mad), {"candidate": mad})
        for name, rows, mad in bins
    ]
    worst = max(bins, key=lambda one: (one[1] >= FEWEST_BIN_ROWS, one[2].value or 0))
    reach = [
        0,
        *(
            mad.high if rows >= FEWEST_BIN_ROWS and not mad.rough else mad.value
            for _, rows, mad in bins
        ),
    ]
    sentence = (
        f"Predictions move most where the baseline gives {worst[0]}."
        if worst[2].value
        else "No prediction moves."
    )
    return Figure("MAD by the baseline's score", sentence, draw_forest(estimates, {}, reach))
