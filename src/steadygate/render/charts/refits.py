"""Plots of how each model's score varies when it is retrained on different splits."""

from collections.abc import Iterator

import numpy as np

from steadygate.core.report import Refits, Report
from steadygate.metrics import METRICS
from steadygate.page.model import Figure
from steadygate.page.numbers import decimals_for, show
from steadygate.page.plots import Axes
from steadygate.system.errors import count

MOST_POINTS = 400
Scores = dict[str, list[float]]


def draw_refits(report: Report) -> Iterator[Figure]:
    if not (refits := report.refits):
        return
    by_role = {
        "baseline": [split.baseline_score for split in refits.splits],
        "candidate": [split.score for split in refits.splits],
    }
    known = {
        role: [score for score in found if score is not None] for role, found in by_role.items()
    }
    scores = {role: found for role, found in known.items() if len(found) > 1}
    if "candidate" not in scores:
        return
    title = METRICS[str(report.primary)].title
    yield _by_seed(refits, {role: by_role[role] for role in scores}, scores, title)
    yield _boxes(scores, title)
    yield _densities(scores, title, refits.two_peaks)
    yield _cumulative(scores, title, METRICS[str(report.primary)].loss)


def _by_seed(
    refits: Refits, by_role: dict[str, list[float | None]], scores: Scores, title: str
) -> Figure:
    mean, std = float(np.mean(scores["candidate"])), float(np.std(scores["candidate"], ddof=1))
    ends = 0.5, len(refits.splits) + 0.5
    axes = _start(
        scores,
        Axes(
            ends,
            [*_all(scores), mean - std, mean + std],
            ("split, in the order of splits.csv", title),
            whole=True,
        ),
    )
    axes.fill(ends, (mean - std, mean + std), "candidate", 0.14)
    axes.trace(ends, (mean, mean), "muted")
    for role, found in by_role.items():
        for place, score in list(enumerate(found, 1))[:: len(found) // MOST_POINTS + 1]:
            if score is not None:
                axes.mark(axes.x(place), axes.y(score), role, 2.6)
    odd = (
        f"{count(len(refits.outliers), 'split lies', 'splits lie')} over 3 std away."
        if refits.outliers
        else "No split lies over 3 std away."
    )
    band = f"{_show(mean, scores)} ± {_show(std, scores)}"
    return Figure(
        "Refits: score by seed",
        f"The band is the candidate's mean ± std, {band}. {odd}",
        axes.finish(),
    )


def _boxes(scores: Scores, title: str) -> Figure:
    axes = _start(scores, Axes(_all(scores), (0, len(scores)), (title, "")))
    medians: list[str] = []
    for place, (role, found) in enumerate(reversed(scores.items())):
        least, low, median, high, most = np.quantile(found, [0, 0.25, 0.5, 0.75, 1]).tolist()
        middle, ends = place + 0.5, (place + 0.3, place + 0.7)
        axes.trace((least, most), (middle, middle), role)
        axes.fill((low, high), ends, role, 0.25)
        axes.trace((median, median), ends, role)
        axes.mark(axes.x(median), axes.y(middle), role)
        medians.insert(0, f"{_show(median, scores)} for the {role}")
    sentence = (
        "Each box holds the middle half of the splits, and its line all of them. The median is "
        f"{' and '.join(medians)}."
    )
    return Figure("Refits: box plot", sentence, axes.finish())


def _densities(scores: Scores, title: str, two_peaks: bool) -> Figure:
    # Wider than Silverman's rule, or so few splits would show bumps that are only chance.
    widths = {
        role: 1.2 * np.std(found) * len(found) ** -0.2 or 1e-3 for role, found in scores.items()
    }
    grid = np.linspace(
        min(_all(scores)) - 2 * max(widths.values()),
        max(_all(scores)) + 2 * max(widths.values()),
        101,
    )
    heights = {
        role: (
            np.exp(-0.5 * ((grid[:, None] - found) / widths[role]) ** 2).mean(axis=1) / widths[role]
        ).tolist()
        for role, found in scores.items()
    }
    axes = _start(scores, Axes(grid.tolist(), [0, *_all(heights)], (title, "")))
    for role, height in heights.items():
        axes.trace(grid.tolist(), height, role)
    sentence = (
        "The candidate's scores have two peaks, which points to hidden groups or drift."
        if two_peaks
        else "A narrower curve is a steadier recipe. The candidate's shows no clear second peak."
    )
    return Figure("Refits: density", sentence, axes.finish())


def _cumulative(scores: Scores, title: str, loss: bool) -> Figure:
    axes = _start(scores, Axes(_all(scores), (0, 1), (title, "splits at or below"), shares="y"))
    for role, found in scores.items():
        kept = sorted(found)[:: len(found) // MOST_POINTS + 1]
        steps = np.repeat(np.linspace(0, 1, len(kept) + 1), 2)[1:-1]
        axes.trace(np.repeat(kept, 2).tolist(), steps.tolist(), role)
    unlucky = _show(float(np.quantile(scores["candidate"], 0.95 if loss else 0.05)), scores)
    sentence = (
        f"Further {'left' if loss else 'right'} is better. One split in twenty leaves the "
        f"candidate at {unlucky} or worse."
    )
    return Figure("Refits: cumulative distribution", sentence, axes.finish())


def _start(scores: Scores, axes: Axes) -> Axes:
    axes.key({role: role for role in scores}, 58)
    return axes


def _all(scores: Scores) -> list[float]:
    return [score for found in scores.values() for score in found]


def _show(value: float, scores: Scores) -> str:
    return show(value, decimals_for(*scores["candidate"]))
