"""Refits: how the score moves when the recipes are retrained on other splits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from steadygate.measures.family import Family, Found

if TYPE_CHECKING:
    from steadygate.measures.context import Context, Inputs

from steadygate.core.options import RefitOptions, is_none
from steadygate.measures.refit.entries import ENTRIES
from steadygate.system.errors import GateError


class Refit(Family):
    entries = ENTRIES

    def measure(self, context: Context, so_far: Found) -> Found:
        if not wants_refits(context):
            return Found()
        from steadygate.measures.refit.release import Retraining

        return Retraining(context).run(so_far)


def wants_refits(context: Context) -> bool:
    """Whether the options or the policy ask for refits. Raise if so but they are impossible."""
    inputs, options = context.inputs, context.options
    required = [request.measure for request in context.requests if not request.optional]
    if not (options.refit or any(name.startswith("refit.") for name in required)):
        return False
    if reason := why_no_refit(inputs, options):
        asker, fix = (
            ("--refit", "leave out --refit")
            if options.refit
            else ("The policy", "make its refit rules optional")
        )
        raise GateError(f"{asker} asks for refits, but {reason}, or {fix}.")
    return True


def why_no_refit(inputs: Inputs, options: RefitOptions) -> str | None:
    if is_none(options.target):
        return "they need labels. Name the label column with --target"
    model = inputs.models.get("candidate")
    if options.candidate_recipe is not None or (model and model.retrainable):
        return None
    return (
        f"the candidate {'holds no recipe for training' if model else 'is only predictions'}. "
        "Name a python: factory that returns the unfitted estimator, as in --candidate-recipe "
        "python:train:make_model"
    )
