"""Turns one classifier's answers into labels and scores over the run's classes."""

import numpy as np

from steadygate.core.predictions import Output, Problem, ScoreKind
from steadygate.stats.arrays import Bools, Floats, Ints
from steadygate.system.errors import GateError, count, list_some
from steadygate.tables.answers import Answers
from steadygate.tables.columns import Categories
from steadygate.tasks.classification import BINARY

DEFAULT_CUT_OFFS = {ScoreKind.PROBABILITIES: 0.5, ScoreKind.RAW: 0.0}
SINGLE_PRECISION = 1e-4
MOST_ROUNDING = 0.05


def index_labels(labels: Categories, problem: Problem) -> Ints:
    """Return each row's place among the run's classes, or -1."""
    return _places(labels.names, problem)[labels.codes]


def classify(
    answers: Answers, problem: Problem, cut_off: float | None, *, labels_only: bool
) -> Output:
    scores = _align_scores(answers, problem)
    if answers.labels is not None and (scores is None or cut_off is None):
        labels = index_labels(answers.labels, problem)
    elif problem.task is BINARY:
        if answers.kind == ScoreKind.PROBABILITIES and not 0 <= (cut_off or 0) <= 1:
            raise GateError(
                f"{answers.label} gives probabilities, so its threshold must be from 0 to 1."
            )
        if cut_off is None and answers.kind == ScoreKind.RAW and answers.classes:
            labels = _places(answers.classes, problem)[np.asarray(answers.scores).argmax(axis=1)]
        else:
            cut_off = DEFAULT_CUT_OFFS[answers.kind] if cut_off is None else cut_off
            labels = (np.asarray(scores) >= cut_off).astype(np.intp)
    else:
        labels = np.asarray(scores).argmax(axis=1)
    if labels_only:
        return Output(labels, None, ScoreKind.NONE)
    return Output(labels, scores, answers.kind)


def _align_scores(answers: Answers, problem: Problem) -> Floats | None:
    scores = answers.scores
    if scores is None:
        return None
    if scores.ndim == 2:
        _require_valid(answers, scores)
        places = _places(answers.classes, problem)
        aligned = np.zeros((len(scores), len(problem.classes)), order="F")
        if answers.kind == ScoreKind.RAW:
            # A class that the model does not know ranks below all that it does.
            aligned[:, np.setdiff1d(np.arange(len(problem.classes)), places)] = scores.min() - 1
        for column, place in enumerate(places):
            aligned[:, place] += scores[:, column]  # --label-map may have merged classes.
        scores = aligned[:, 1].copy() if problem.task is BINARY else aligned
    elif problem.task is not BINARY:
        raise GateError(
            f"{answers.label} gives one score for each row, but there are {len(problem.classes)} "
            "classes. Check the labels, or give a column for each class, as in column:p_*.",
            detail=f"The classes: {list_some(problem.classes, 12)}",
        )
    strays = answers.kind == ScoreKind.PROBABILITIES and (scores.min() < 0 or scores.max() > 1)
    return scores.clip(0, 1) if strays else scores


def _require_valid(answers: Answers, scores: Floats) -> None:
    def refuse(flagged: Bools, fault: str, fix: str) -> None:
        if (rows := np.flatnonzero(flagged)).size:
            raise GateError(
                f"{answers.label} gives {fault} in {count(len(rows), 'row')} (row "
                f"{list_some(rows[:5] + 1)}{', ...' * (len(rows) > 5)}). {fix}"
            )

    sums = scores.sum(axis=1)
    refuse(~np.isfinite(sums), "NaN or infinite scores", "Every row needs finite scores.")
    if answers.kind != ScoreKind.PROBABILITIES:
        return
    fix = "The other rows hold probabilities; give one for every class in every row."
    outside = (scores.min(axis=1) < -SINGLE_PRECISION) | (scores.max(axis=1) > 1 + SINGLE_PRECISION)
    refuse(outside, "probabilities outside 0 to 1", fix)
    refuse(np.abs(sums - 1) > _sum_tolerance(scores), "probabilities that do not sum to 1", fix)


def _sum_tolerance(scores: Floats) -> float:
    """Allow for probabilities that were saved with few decimals."""
    for decimals in range(2, 7):
        if np.allclose(scores[:1000], scores[:1000].round(decimals), rtol=0, atol=1e-12):
            return min(scores.shape[1] * 10.0**-decimals / 2, MOST_ROUNDING) + SINGLE_PRECISION
    return 10 * SINGLE_PRECISION


def _places(names: tuple[str, ...], problem: Problem) -> Ints:
    places = {name: place for place, name in enumerate(problem.classes)}
    return np.array([places.get(name, -1) for name in names], np.intp)
