"""The curves and histograms that reports draw. Their size is independent of the row count."""

from dataclasses import replace

import numpy as np

from steadygate.core.predictions import Design, Output, Predictions, ScoreKind
from steadygate.core.report import Curve, Density, Plots
from steadygate.measures.rows import Rows
from steadygate.metrics.scores import PROBABILITY_BINS, bin_probabilities
from steadygate.stats.arrays import Array, Bools, Floats, Ints, divide, sum_by

MOST_ROWS, MOST_CELLS = 30_000, 3_000_000
MOST_CURVE_CLASSES = 10
CELLS, BARS = 30, 41
FEWEST_BIN_ROWS = 10
# ROC curves bend early, so their steps start small.
FALSE_ALARMS, RECALLS = np.linspace(0, 1, 61) ** 2, np.linspace(0.01, 1, 67)
CUT_OFFS = np.linspace(0.02, 0.98, 49)


def gather_plots(whole: Rows) -> Plots:
    predictions = _thin_out(whole.predictions)
    weights = np.asarray(predictions.design.weights)
    curves: dict[str, Curve] = {}
    if len(known := np.flatnonzero(predictions.labelled)):
        labelled = predictions.take(known)
        for role in whole.scores:
            found = _quality_curves(
                np.asarray(labelled.truth), getattr(labelled, role), weights[known]
            )
            curves |= {f"{role}.{name}": curve for name, curve in found.items()}
    density, baseline = None, predictions.baseline
    if baseline and (kind := predictions.shared_scores) != ScoreKind.NONE:
        old, new = np.asarray(baseline.scores), np.asarray(predictions.candidate.scores)
        if old.ndim == 1:
            curves["match_rate"] = _match_rates(old, new, weights, kind)
        else:
            old, new = (scores[np.arange(len(old)), baseline.labels] for scores in (old, new))
        density = _density(old, new, weights, kind)
        if kind != ScoreKind.RAW:
            reach = float(np.quantile(np.abs(new - old), 0.999)) or 1.0
            moves = (new - old).clip(-reach, reach)
            heights, edges = np.histogram(moves, BARS, (-reach, reach), weights=weights)
            curves["differences"] = _curve((edges[1:] + edges[:-1]) / 2, heights / heights.sum())
    return Plots(len(predictions), curves, density, _count_unchanged(whole))


def _thin_out(predictions: Predictions) -> Predictions:
    """Subsample the rows, reweighted to keep curves unbiased. Binary tasks sample by class."""
    size, classes = len(predictions), len(predictions.problem.classes)
    most, rng = min(MOST_ROWS, MOST_CELLS // max(classes, 1)), np.random.default_rng(0)
    rows, factors = np.arange(min(size, most)), np.ones(min(size, most))
    if size > most:
        strata = [np.arange(size)]
        if classes == 2 and predictions.truth is not None:
            strata = [
                np.flatnonzero(predictions.truth == 1),
                np.flatnonzero(predictions.truth != 1),
            ]
        picked = [
            rng.choice(part, min(most // len(strata), len(part)), replace=False) for part in strata
        ]
        rows = np.concatenate(picked)
        factors = np.concatenate(
            [
                np.full(len(some), len(part) / max(len(some), 1))
                for some, part in zip(picked, strata, strict=True)
            ]
        )
    weights = predictions.design.weights
    return replace(
        predictions.take(rows),
        design=Design(factors if weights is None else factors * weights[rows]),
    )


def _quality_curves(truth: Array, output: Output, weights: Floats) -> dict[str, Curve]:
    scores, curves = np.asarray(output.scores), {}
    if output.kind == ScoreKind.NUMBERS:
        edges = np.quantile(scores, np.arange(1, PROBABILITY_BINS) / PROBABILITY_BINS)
        return {
            "calibration": _calibration(
                scores, 1.0 * truth, np.searchsorted(edges, scores), weights
            )
        }
    if scores.ndim == 1:
        sides, stated, right = [(scores, truth == 1)], scores, truth == 1
    else:
        largest = np.argsort(-np.bincount(truth.astype(np.intp)), kind="stable")[
            :MOST_CURVE_CLASSES
        ]
        sides = [(scores[:, label], truth == label) for label in largest]
        stated, right = scores.max(axis=1), scores.argmax(axis=1) == truth
    if traced := [_trace(*side, weights) for side in sides if 0 < side[1].sum() < len(truth)]:
        recalls, precisions = (
            np.mean([one for one, _ in traced], 0),
            np.mean([one for _, one in traced], 0),
        )
        curves = {
            "roc": _curve(np.append(0, FALSE_ALARMS), np.append(0, recalls)),
            "precision_recall": _curve(RECALLS, precisions),
        }
    if output.kind == ScoreKind.PROBABILITIES:
        curves["calibration"] = _calibration(
            stated, 1.0 * right, bin_probabilities(stated), weights
        )
    return curves


def _trace(scores: Floats, positive: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """Return the ROC curve (recall at `FALSE_ALARMS`) and the precision at `RECALLS`."""
    _, level = np.unique(-scores, return_inverse=True)
    hits, flagged = (np.cumsum(sum_by(level, terms, 0)) for terms in (weights * positive, weights))
    recall, false_alarms = hits / hits[-1], (flagged - hits) / (flagged[-1] - hits[-1])
    reached = np.searchsorted(recall, RECALLS - 1e-12)
    return np.interp(FALSE_ALARMS, np.append(0, false_alarms), np.append(0, recall)), (
        hits / flagged
    )[reached]


def _calibration(stated: Floats, actual: Floats, bins: Ints, weights: Floats) -> Curve:
    ample, totals = np.bincount(bins) >= FEWEST_BIN_ROWS, sum_by(bins, weights, 0)
    x, y = (divide(sum_by(bins, weights * values, 0), totals)[ample] for values in (stated, actual))
    return _curve(x, y)


def _match_rates(old: Floats, new: Floats, weights: Floats, kind: ScoreKind) -> Curve:
    """Return the models' agreement at each threshold, or each quantile for other scores."""
    probabilities = kind == ScoreKind.PROBABILITIES
    passed = [
        np.searchsorted(
            CUT_OFFS if probabilities else np.quantile(scores, CUT_OFFS), scores, side="right"
        )
        for scores in (old, new)
    ]
    opened, closed = (
        sum_by(end(*passed), weights, len(CUT_OFFS) + 1) for end in (np.minimum, np.maximum)
    )
    return _curve(CUT_OFFS, 1 - np.cumsum(opened - closed)[:-1] / weights.sum())


def _density(old: Floats, new: Floats, weights: Floats, kind: ScoreKind) -> Density:
    both = np.concatenate([old, new])
    edges, cells = [], []
    for scores in (old, new):
        low, high = (
            (0, 1)
            if kind == ScoreKind.PROBABILITIES
            else np.quantile(scores if kind == ScoreKind.RAW else both, [0.001, 0.999])
        )
        span = (high - low) or 1.0
        edges.append(np.linspace(low, low + span, CELLS + 1))
        cells.append(((scores - low) * (CELLS / span)).clip(0, CELLS - 1).astype(np.intp))
    shares = sum_by(cells[0] * CELLS + cells[1], weights, CELLS**2) / weights.sum()
    return Density(
        _round(edges[0]),
        _round(edges[1]),
        tuple(_round(row, 2) for row in shares.reshape(CELLS, CELLS)),
    )


def _count_unchanged(whole: Rows) -> dict[str, int]:
    if not (whole.classes and whole.predictions.baseline):
        return {}
    cells = whole.cells
    same = cells.baseline.labels == cells.candidate.labels
    counts = sum_by(cells.baseline.labels, same * np.asarray(cells.sample.rows), whole.classes)
    return dict(zip(whole.predictions.problem.classes, map(int, counts), strict=True))


def _curve(x: Floats, y: Floats) -> Curve:
    return Curve(_round(x), _round(y))


def _round(values: Floats, digits: int = 6) -> tuple[float, ...]:
    return tuple(value and float(f"{value:.{digits}g}") for value in values.tolist())
