"""Rank statistics (ROC AUC, average precision, Spearman, top-k) and their influence values."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steadygate.stats.arrays import Bools, Floats, Ints, dot, sort_with_order, sum_by
from steadygate.stats.sample import Sample
from steadygate.stats.statistic import Statistic, UndefinedError


@dataclass(frozen=True)
class Ranking:
    """Each row's dense rank (`level`, 0 for the highest score), and the weight at each rank."""

    sample: Sample
    level: Ints
    weights: Floats

    @staticmethod
    def of(scores: Floats, sample: Sample) -> Ranking:
        order, ordered = sort_with_order(-scores)
        steps = np.zeros(len(scores), np.intp)
        np.cumsum(ordered[1:] != ordered[:-1], out=steps[1:])
        level = np.empty_like(steps)
        level[order] = steps
        weights = sum_by(steps, None if sample.weight is None else sample.weight[order], 0)
        return Ranking(sample, level, weights)

    @property
    def places(self) -> Floats:
        """The share of the weight that is ahead of each row, counting ties as half."""
        places: Floats = (_above(self.weights) / self.sample.whole.value)[self.level]
        return places

    def totals(self, terms: Floats) -> Floats:
        return sum_by(self.level, self.sample.weigh(terms), len(self.weights))

    def average_over_places(self, accumulated: Callable[[Floats], Floats], last: float) -> Floats:
        """Return a function of rank position for each row, averaged over tied rows.

        `accumulated` is the function's integral. The function is 0 beyond position `last`.
        """
        ends = np.cumsum(self.weights)
        reached = int(np.searchsorted(ends, last)) + 1
        means = np.zeros(min(reached, len(ends)) + 1)
        gained = np.diff(accumulated(np.minimum(ends[:reached], last)), prepend=0.0)
        means[:-1] = gained / self.weights[:reached]
        return means.take(self.level, mode="clip")


@dataclass(frozen=True)
class CutOffs:
    """One-vs-rest ROC and precision-recall statistics, over every score threshold."""

    ranking: Ranking
    positive: Bools

    @cached_property
    def _positive_rows(self) -> tuple[Ints, Ints]:
        rows = np.flatnonzero(self.positive)
        return rows, self.ranking.level[rows]

    def _positive_weights(self) -> Floats:
        rows, levels = self._positive_rows
        weight = self.ranking.sample.weight
        return sum_by(levels, None if weight is None else weight[rows], len(self.ranking.weights))

    def _by_row(self, if_positive: Floats, if_negative: Floats) -> Floats:
        rows, levels = self._positive_rows
        values = if_negative[self.ranking.level]
        values[rows] = if_positive[levels]
        return values

    def roc_auc(self) -> tuple[float, Floats]:
        """Return the area and the placement values of DeLong et al. (1988), scaled as influence."""
        positives = self._positive_weights()
        negatives = self.ranking.weights - positives
        positive_total, negative_total = positives.sum(), negatives.sum()
        beaten_by = _above(positives) / positive_total
        beats = 1 - _above(negatives) / negative_total
        area = min(max(dot(positives, beats) / positive_total, 0.0), 1.0)
        positive_count = len(self._positive_rows[0])
        negative_count = len(self.positive) - positive_count
        return area, self._by_row(
            (beats - area) * (_bessel(positive_count) / positive_total),
            (beaten_by - area) * (_bessel(negative_count) / negative_total),
        )

    def average_precision(self) -> tuple[float, Floats]:
        positives = self._positive_weights()
        positive_total = positives.sum()
        flagged = np.cumsum(self.ranking.weights)
        precision = np.cumsum(positives) / flagged
        area = min(dot(positives, precision) / positive_total, 1.0)
        # A row moves the precision at its own cut-off and at every lower one.
        pull = positives / flagged
        diluted = np.cumsum((pull * precision)[::-1])[::-1]
        enriched = np.cumsum(pull[::-1])[::-1]
        return area, self._by_row(
            (precision - area + enriched - diluted) / positive_total, diluted / -positive_total
        )


def spearman(first: Ranking, second: Ranking) -> tuple[float, Floats]:
    """Return Spearman's correlation and its influence values, which include shifts in rank."""
    if min(len(first.weights), len(second.weights)) < 2:
        raise UndefinedError("one model gives every row the same score")
    sample = first.sample
    total = sample.whole.value
    centred = [(_above(side.weights) / total - 0.5)[side.level] for side in (first, second)]
    influence = centred[0] * centred[1]
    covariance = sample.add_up(influence) / total
    scale = 1.0
    for side, others in ((first, centred[1]), (second, centred[0])):
        squares = (side.weights / total) ** 2
        variance = (1 - dot(squares, side.weights) / total) / 12
        pushed_down = _above(side.totals(others)) / -total
        influence += (pushed_down + squares * (covariance / (8 * variance)))[side.level]
        scale *= math.sqrt(variance)
    influence -= sample.add_up(influence) / total
    influence /= scale * total
    return min(max(covariance / scale, -1.0), 1.0), influence


def top_overlap(first: Ranking, second: Ranking, top: float) -> Statistic:
    """Return the share of the `top` highest-ranked rows that the two rankings have in common."""
    sample = first.sample
    inside = [side.average_over_places(lambda place: place, top) for side in (first, second)]
    influence = np.minimum(*inside)
    overlap = min(sample.add_up(influence) / top, 1.0)
    # A row that enters one list pushes out a row at its edge, which the other list may hold.
    near, far = 0.75 * top, min(1.25 * top, sample.whole.value)
    for side, own, other in zip((first, second), inside, inside[::-1], strict=True):
        edge = side.average_over_places(lambda place: np.maximum(place - near, 0.0), far)
        influence -= own * (sample.add_up(edge * other) / (far - near))
    influence -= sample.add_up(influence) / sample.whole.value
    return Statistic.linearised(overlap, influence / top)


def top_ndcg(ideal: Ranking, actual: Ranking, relevance: Floats, top: float) -> Statistic:
    """Return NDCG at `top`: the discounted cumulative gain, divided by that of the ideal order."""
    sample = ideal.sample
    places = np.arange(math.ceil(top) + 1)
    accumulated = np.concatenate([[0.0], np.cumsum(1 / np.log2(places[1:] + 1))])
    best, got = (
        side.average_over_places(lambda place: np.interp(place, places, accumulated), top)
        for side in (ideal, actual)
    )
    listed = best > 0
    if not relevance[listed].any():
        raise UndefinedError("the baseline gives every row the same score")
    # Both orders use the same discounts, so subtracting the lowest listed relevance keeps the
    # total, and makes each row's influence relative to the row that it displaces.
    regret = (best - got) * (relevance - relevance[listed].min())
    return 1.0 - sample.total(regret) / sample.total(best * relevance)


def _above(weights: Floats) -> Floats:
    """Return the weight ahead of each level, counting ties as half."""
    ahead = np.cumsum(weights)
    ahead -= 0.5 * weights
    return ahead


def _bessel(rows: int) -> float:
    return math.sqrt(rows / max(rows - 1, 1))
