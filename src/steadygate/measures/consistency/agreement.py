"""How far the candidate's decisions and scores are from the baseline's."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from steadygate.core.predictions import ScoreKind
from steadygate.core.report import Flip, Measure, Measures, Slice
from steadygate.measures.catalog import CATALOG
from steadygate.measures.record import record, take_measure
from steadygate.measures.rows import Cells, Rows
from steadygate.metrics import SIGNED, UNIT, agreement
from steadygate.metrics.scores import PROBABILITY_BINS, bin_probabilities
from steadygate.metrics.views import Decisions, Scores
from steadygate.stats import ranking
from steadygate.stats.arrays import Bools, Floats, partition, renumber, sum_by
from steadygate.stats.bins import bin_by_quantile
from steadygate.stats.intervals import Scale, estimate
from steadygate.stats.level import Level
from steadygate.stats.sample import Sample
from steadygate.stats.statistic import Statistic

# In a shorter list, the few rows at its very top decide NDCG.
TRUSTED_TOP = 200
Statistics = dict[str, Callable[[], Statistic]]


def measure_consistency(rows: Rows, top_k: int | None) -> dict[str, Measure]:
    if rows.predictions.baseline is None:
        return {}
    measures = _measure_order(rows, top_k) | _measure_distance(rows)
    if rows.classes:
        ordered = rows.predictions.problem.task.ordered
        cells, level = rows.cells, rows.level
        measures |= _measure_agreement(cells, level, ordered=ordered)
        if ordered:
            measures |= measure_directions(cells, level)
        if rows.labelled is not None:
            measures |= _measure_repairs(rows.labelled.cells, level)
    return measures


def measure_directions(cells: Cells, level: Level) -> dict[str, Measure]:
    """Return the flips up and down, each also as a share of the rows that could go that way."""
    sample, old, new = cells.sample, cells.baseline.labels, cells.candidate.labels
    top = cells.baseline.size - 1
    empty = "the baseline puts no row in the class that it leaves"
    rates: Statistics = {
        "flip_rate_up": partial(sample.share, new > old, old < top, empty=empty),
        "flip_rate_down": partial(sample.share, new < old, old > 0, empty=empty),
    }
    counts = {"flips_up": new > old, "flips_down": new < old}
    return _count(counts, sample, level) | _take(rates, sample, level)


def relate_to_table(part: dict[str, Measure], whole: Measures) -> dict[str, Measure]:
    """Add a part's MAD over the baseline's spread, on the whole table or in the part if wider.

    A tiny spread inside a slice would make any move look large, and so would the table's spread in
    a slice of its largest amounts.
    """
    relative = whole.get("consistency.relative_mad")
    if relative is None or relative.value is None:
        return part
    pairs = [
        (one["consistency.relative_mad"].value, one["consistency.mad"].value)
        for one in (whole, part)
    ]
    scale = min((ratio / mad for ratio, mad in pairs if ratio and mad), default=0.0)
    own = part["consistency.mad"]
    numbers: dict[str, Any] = {
        name: getattr(own, name) for name in ("value", "low", "high", "std_error")
    }
    scaled = {name: number and number * scale for name, number in numbers.items()}
    return part | {"consistency.scaled_mad": replace(own, **scaled)}


def list_flips(rows: Rows) -> tuple[Flip, ...]:
    """Return every change of class that occurs, the most common first."""
    if rows.predictions.baseline is None or not rows.classes:
        return ()
    cells, names = rows.cells, rows.predictions.problem.classes
    pairs, pair = renumber(cells.baseline.labels * rows.classes + cells.candidate.labels)
    counts = sum_by(pair, cells.sample.rows, len(pairs))
    flips = [
        Flip(names[old], names[new], int(count))
        for old, new, count in zip(*np.divmod(pairs, rows.classes), counts, strict=True)
        if old != new
    ]
    return tuple(sorted(flips, key=lambda flip: -flip.rows))


def measure_score_bins(rows: Rows) -> tuple[Slice, ...]:
    """Return the MAD in each range of the baseline's score, or of its highest probability."""
    kind = rows.predictions.shared_scores
    if rows.predictions.baseline is None or kind in {ScoreKind.NONE, ScoreKind.RAW}:
        return ()
    old = rows.scores["baseline"].values
    moved = agreement.distances(old, rows.scores["candidate"].values)
    if kind == ScoreKind.PROBABILITIES:
        bins = bin_probabilities(old if old.ndim == 1 else old.max(axis=1))
        edges = [f"{step / PROBABILITY_BINS:g}" for step in range(PROBABILITY_BINS + 1)]
        names = [f"[{low}, {high})" for low, high in pairwise(edges)]
        names[-1] = names[-1].replace(")", "]")
    else:
        names, bins = bin_by_quantile(old, PROBABILITY_BINS)
    slices = []
    for name, part in zip(names, partition(bins, len(names)), strict=True):
        measures = {"consistency.mad": Measure.undefined("no row has such a score")}
        if len(part):
            measures = _measure_mad(rows.sample.take(part), moved[part], rows)
        slices.append(Slice(f"baseline={name}", len(part), measures))
    return tuple(slices)


def _measure_agreement(cells: Cells, level: Level, *, ordered: bool) -> dict[str, Measure]:
    view, sample = Decisions(cells.baseline, cells.candidate), cells.sample
    kappas: Statistics = {"kappa": partial(agreement.kappa, view)}
    if ordered:
        kappas["kappa_linear"] = partial(agreement.kappa, view, 1)
        kappas["kappa_quadratic"] = partial(agreement.kappa, view, 2)
    support = max(view.truth.support, view.predicted.support)
    measures = _take(kappas, sample, level, support, textbook="delta")
    scale = Scale(
        SIGNED, view.truth.support, grain=2 * view.truth.grain, thin=view.truth.has_tiny_class
    )
    measures["consistency.kappa_balanced"] = take_measure(
        partial(agreement.kappa_balanced, view), sample, scale, level
    )
    if view.right.all():
        # Kappa may be 0 / 0 here, but nothing changed.
        measures = {
            name: replace(kappa, judged_as=1.0) if kappa.value is None else kappa
            for name, kappa in measures.items()
        }
    shares: Statistics = {
        "match_rate": partial(sample.share, view.right),
        "flip_rate": partial(sample.share, ~view.right),
    }
    match = _take(shares, sample, level)
    return match | measures | _count({"flips": ~view.right}, sample, level)


def _measure_repairs(cells: Cells, level: Level) -> dict[str, Measure]:
    was, is_now = (cells.against_truth(role).right for role in ("baseline", "candidate"))
    counts = {"negative_flips": was & ~is_now, "positive_flips": ~was & is_now}
    rate: Statistics = {"negative_flip_rate": partial(cells.sample.share, was & ~is_now)}
    return _count(counts, cells.sample, level) | _take(rate, cells.sample, level)


def _measure_order(rows: Rows, top_k: int | None) -> dict[str, Measure]:
    if rows.predictions.problem.grades is not None:
        old, new = (Scores(rows.sample, grades) for grades in _grade(rows))
    elif rows.predictions.shared_scores == ScoreKind.NONE:
        return {}
    else:
        old, new = rows.scores["baseline"], rows.scores["candidate"]
    sample, level = rows.sample, rows.level
    measures = _take({"spearman": partial(agreement.spearman, old, new)}, sample, level)
    if old.values.ndim > 1:
        return measures
    size = sample.size
    top = min(top_k or max(size // 100, min(100, size // 10), 1), size)
    probabilities = rows.classes == 2 and rows.outputs["baseline"].kind == ScoreKind.PROBABILITIES
    relevance = old.values if probabilities else old.values - old.values.min()
    pair = old.rankings[0], new.rankings[0]
    lists: Statistics = {
        "top_k_overlap": partial(ranking.top_overlap, *pair, top),
        "top_k_ndcg": partial(ranking.top_ndcg, *pair, relevance, top),
    }
    measures |= _take(lists, sample, level, top)
    ndcg = measures["consistency.top_k_ndcg"]
    if ndcg.value is not None and top < TRUSTED_TOP:
        measures["consistency.top_k_ndcg"] = replace(ndcg, rough=True)
    return measures


def _measure_distance(rows: Rows) -> dict[str, Measure]:
    if rows.predictions.shared_scores in {ScoreKind.PROBABILITIES, ScoreKind.NUMBERS}:
        old, new = rows.scores["baseline"].values, rows.scores["candidate"].values
    elif rows.predictions.problem.grades is not None:
        old, new = _grade(rows)
    else:
        return {}
    moved = agreement.distances(old, new)
    relative: Statistics = {
        "relative_mad": partial(agreement.relative_mad, Scores(rows.sample, old), moved)
    }
    return _measure_mad(rows.sample, moved, rows) | _take(relative, rows.sample, rows.level)


def _measure_mad(sample: Sample, moved: Floats, rows: Rows) -> dict[str, Measure]:
    scale = Scale(UNIT, sample.size)
    if rows.predictions.shared_scores != ScoreKind.PROBABILITIES:
        scale = Scale(CATALOG["consistency.mad"].bounds, sample.size, float(moved.max()) or 1.0)
    mad = take_measure(partial(sample.mean, moved), sample, scale, rows.level)
    return {"consistency.mad": mad}


def _grade(rows: Rows) -> list[Floats]:
    """Return the baseline's and the candidate's expected grades, or else their predicted ones."""
    grades = np.asarray(rows.predictions.problem.grades)
    if rows.predictions.shared_scores == ScoreKind.PROBABILITIES:
        old, new = rows.scores["baseline"].values, rows.scores["candidate"].values
        return [np.einsum("ij,j", probabilities, grades) for probabilities in (old, new)]
    return [grades[rows.outputs["baseline"].labels], grades[rows.outputs["candidate"].labels]]


def _take(
    statistics: Statistics,
    sample: Sample,
    level: Level,
    support: int | None = None,
    textbook: str | None = None,
) -> dict[str, Measure]:
    support = sample.row_count if support is None else support
    measures = {}
    for short, compute in statistics.items():
        name = f"consistency.{short}"
        scale = Scale(CATALOG[name].bounds, support, textbook=textbook)
        measures[name] = take_measure(compute, sample, scale, level)
    return measures


def _count(flags: dict[str, Bools], sample: Sample, level: Level) -> dict[str, Measure]:
    """Count the flagged rows, unweighted. The interval is the share's, scaled to a count."""
    sample = sample.unweighted()
    size = sample.row_count
    measures = {}
    for short, flagged in flags.items():
        share = estimate(sample.share(flagged), sample, Scale(UNIT, size), level)
        measure = record(share.scaled(size), size)
        measures[f"consistency.{short}"] = replace(measure, value=sample.count_rows(flagged))
    return measures
