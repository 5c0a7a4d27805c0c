"""Inspects and calls a custom metric function."""

from __future__ import annotations

import inspect
import warnings
from typing import Any

from .faults import ModelError, describe

_SCORE_WORDS = ("score", "prob")


def describe_metric(function: Any) -> dict[str, Any]:
    """Return whether a metric takes scores and sample weights, and whether greater is better."""
    try:
        signature = inspect.signature(function)
        second = list(signature.bind(None, None).arguments)[-1]
    except (TypeError, ValueError) as error:
        raise ModelError("must be a function of the true values and the predictions.") from error
    direction = getattr(function, "greater_is_better", None)
    return {
        "takes_scores": any(word in second.lower() for word in _SCORE_WORDS),
        "takes_weights": "sample_weight" in signature.parameters,
        "greater_is_better": None if direction is None else bool(direction),
    }


def apply_metric(function: Any, truth: Any, predicted: Any, weights: Any) -> dict[str, Any]:
    extra = {} if weights is None else {"sample_weight": weights.copy()}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return {"value": float(function(truth.copy(), predicted.copy(), **extra))}
    except Exception as error:
        return {"value": float("nan"), "error": describe(error)}
