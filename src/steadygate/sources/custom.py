"""The user's own metric, as the gate calls it."""

import math

import numpy as np

from steadygate.core.options import Task
from steadygate.core.predictions import Custom, Output, Predictions, Problem, ScoreKind, has_label
from steadygate.sources.isolation.channels import Reply
from steadygate.sources.launch import Loading
from steadygate.stats.arrays import Array, Floats
from steadygate.system.errors import GateError
from steadygate.tables.columns import as_labels

TRIAL_ROWS = 5000
NEARLY_SURE = 0.99


def open_metric(
    source: Loading, problem: Problem, truth: Array, weights: Floats | None
) -> tuple[Custom, str]:
    """Return the metric, and a note on how it was understood."""
    (about,) = source.checked(source.replies)
    if weights is not None and not about["takes_weights"]:
        raise GateError(
            f"{source.label} cannot honour --weight. Give it a `sample_weight` argument."
        )
    by_scores = about["takes_scores"] or not problem.classes
    labels = np.arange(2) if problem.task == Task.BINARY else as_labels(problem.classes)

    def call(truth: Array, output: Output, weights: Floats | None) -> Reply:
        if by_scores and output.scores is None:
            raise GateError(f"{source.label} takes scores, and a model gives only labels.")
        predicted = output.scores if by_scores else labels[output.labels]
        known = labels[truth] if problem.classes else truth
        (reply,) = source.ask("score", truth=known, predicted=predicted, weights=weights)
        return reply

    def score(predictions: Predictions, output: Output) -> float:
        reply = call(np.asarray(predictions.truth), output, predictions.design.weights)
        return float(reply["value"]) if math.isfinite(reply["value"]) else math.nan

    rows = _pick_trial_rows(truth, problem)
    shuffled = np.random.default_rng(0).permutation(truth[rows])
    perfect, chance = (
        call(truth[rows], _predict(guess, problem), None if weights is None else weights[rows])
        for guess in (truth[rows], shuffled)
    )
    if error := chance.get("error") or (
        about["greater_is_better"] is None and perfect.get("error")
    ):
        raise GateError(
            f"{source.label} failed. It gets the true values and then the predicted ones or, if "
            "its second argument is named like y_score or y_prob, the scores.",
            detail=error,
        )
    higher = about["greater_is_better"]
    if higher is None:
        if not abs(perfect["value"] - chance["value"]) > 0:
            raise GateError(
                f"{source.label} rates perfect and random predictions alike, so it is unclear "
                "which way is better. Set its attribute `greater_is_better` to True or False."
            )
        higher = perfect["value"] > chance["value"]
    given = "scores" if about["takes_scores"] else "predictions"
    note = f"{source.label} gets {given}, and {'higher' if higher else 'lower'} is better."
    return Custom("custom" if higher else "custom_loss", score, by_scores), note


def _pick_trial_rows(truth: Array, problem: Problem) -> Array:
    rows = np.flatnonzero(has_label(truth))
    each_class = rows[np.unique(truth[rows], return_index=True)[1]] if problem.classes else rows[:0]
    return np.union1d(rows[:: len(rows) // TRIAL_ROWS + 1], each_class)


def _predict(guess: Array, problem: Problem) -> Output:
    if not problem.classes:
        # A deviance takes only positive predictions, though the truth may be 0.
        return Output(
            None, NEARLY_SURE * guess + (1 - NEARLY_SURE) * guess.mean(), ScoreKind.NUMBERS
        )
    size = len(problem.classes)
    scores = np.full((len(guess), size), (1 - NEARLY_SURE) / (size - 1))
    scores[np.arange(len(guess)), guess] = NEARLY_SURE
    return Output(guess, scores[:, 1] if size == 2 else scores, ScoreKind.PROBABILITIES)
