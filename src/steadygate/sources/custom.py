"""Wraps the user's custom metric function so that the gate can call it."""

import math

import numpy as np

from steadygate.core.predictions import Custom, Output, Predictions, Problem, has_label
from steadygate.sources.isolation.channels import Reply
from steadygate.sources.launch import Loading
from steadygate.stats.arrays import Array, Floats
from steadygate.system.errors import GateError

TRIAL_ROWS = 5000


def open_metric(
    source: Loading, problem: Problem, truth: Array, weights: Floats | None
) -> tuple[Custom, str]:
    """Return the metric, and a note on how it was understood."""
    (about,) = source.checked(source.replies)
    if weights is not None and not about["takes_weights"]:
        raise GateError(
            f"{source.label} cannot honour --weight. Give it a `sample_weight` argument."
        )
    task = problem.task
    by_scores = about["takes_scores"] or not task.has_classes

    def call(truth: Array, output: Output, weights: Floats | None) -> Reply:
        if by_scores and output.scores is None:
            raise GateError(f"{source.label} takes scores, and a model gives only labels.")
        predicted = output.scores if by_scores else task.spell(np.asarray(output.labels), problem)
        known = task.spell(truth, problem)
        (reply,) = source.ask("score", truth=known, predicted=predicted, weights=weights)
        return reply

    def score(predictions: Predictions, output: Output) -> float:
        reply = call(np.asarray(predictions.truth), output, predictions.design.weights)
        return float(reply["value"]) if math.isfinite(reply["value"]) else math.nan

    rows = _pick_trial_rows(truth, problem)
    shuffled = np.random.default_rng(0).permutation(truth[rows])
    perfect, chance = (
        call(truth[rows], task.imitate(guess, problem), None if weights is None else weights[rows])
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
    strata = problem.task.stratify(truth[rows])
    each_class = rows[:0] if strata is None else rows[np.unique(strata, return_index=True)[1]]
    return np.union1d(rows[:: len(rows) // TRIAL_ROWS + 1], each_class)
