"""Converts a model's output to an `Answer`: a dict of plain arrays to send to the gate."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .faults import ModelError

# An answer has `labels`, `scores` of some `kind`, and the `classes` of their columns. One with only
# `values` leaves it to the gate to say what they mean. A model that gives several things for each
# row has an answer for each under `outputs`, until one is chosen.
Answer = dict[str, Any]
MOST_CHOICES_SHOWN = 20


def from_scores(
    scores: Any, classes: list[Any] | None = None, kind: str = "probabilities"
) -> Answer:
    """Build an answer from per-class scores. A 1-D array is the second class's score."""
    scores = np.asarray(scores, float)
    if scores.ndim == 1:
        scores = np.column_stack([1 - scores if kind == "probabilities" else -scores, scores])
    classes = classes or list(range(scores.shape[1]))
    labels = np.asarray(classes)[scores.argmax(axis=1)]
    return {"labels": labels, "scores": scores, "kind": kind, "classes": classes}


def from_output(output: Any) -> Answer:
    """Build an answer from output that could be labels, scores or regression values."""
    parts = _split(output)
    if len(parts) == 1:
        return {"values": plain_array(*parts.values())}
    answer = from_outputs({name: {"values": plain_array(part)} for name, part in parts.items()})
    if all(np.asarray(part).dtype.kind in "fiu" for part in parts.values()):
        # Only the gate has the labels to tell class scores from multi-output regression.
        scores = np.column_stack([np.asarray(part, float) for part in parts.values()])
        answer["otherwise"] = from_scores(scores, plain_list(parts), "unknown")
    return answer


def from_amounts(output: Any, quantiles: Sequence[float] = ()) -> Answer:
    """Build a regressor's answer. Several outputs are named after its `quantiles`, if any."""
    parts = _split(output)
    if len(parts) == 1:
        return from_output(output)
    are_quantiles = len(quantiles) == len(parts)
    names = [f"{level:g}" for level in quantiles] if are_quantiles else list(parts)
    answers = [{"values": plain_array(part)} for part in parts.values()]
    return from_outputs(dict(zip(names, answers)), one_target=are_quantiles)


def from_outputs(outputs: Mapping[Any, Answer], *, one_target: bool = False) -> Answer:
    named = {str(name): answer for name, answer in outputs.items()}
    return {"outputs": named, "one_target": one_target}


def choose_output(answer: Answer, wanted: str | None) -> Answer:
    """Return the output of this name or number, if the answer has several."""
    if "outputs" not in answer:
        return answer
    names = list(answer["outputs"])
    if wanted is None and "otherwise" in answer:
        return {**answer["otherwise"], "choices": names[:MOST_CHOICES_SHOWN]}
    chosen = {**{str(place): name for place, name in enumerate(names)}, **dict(zip(names, names))}
    if wanted and wanted not in chosen and re.fullmatch(r"0?\.\d+", wanted):
        wanted = f"{float(wanted):g}"
    if wanted not in chosen:
        fault = "gives several outputs" if wanted is None else f"has no output {wanted!r}"
        shown = ", ".join(map(repr, names[:MOST_CHOICES_SHOWN]))
        raise ModelError(f"{fault}. Choose the one to judge with --output: {shown}.")
    return {**answer["outputs"][chosen[wanted]], "chosen": True, "one_target": answer["one_target"]}


def plain_array(values: Any) -> Any:
    """Return one value for each row, in an array that holds no Python objects."""
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ModelError(
            f"gives an array of shape {array.shape}, and must give one value, or one row of "
            "values, for each row. Reshape it in a python: factory."
        )
    if array.dtype.hasobject or array.dtype.kind == "S":
        return np.where(pd.isna(array), "", array).astype(str)
    return array


def plain_list(values: Any) -> list[Any]:
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _split(output: Any) -> dict[Any, Any]:
    """Return the columns of a table, a mapping or an array."""
    if hasattr(output, "detach"):
        output = output.detach().cpu()
    if isinstance(output, list) and output and isinstance(output[0], Mapping):
        output = pd.DataFrame(output)
    if isinstance(output, (pd.DataFrame, Mapping)):
        return dict(output.items())
    values = np.asarray(output)
    return dict(enumerate(values.T)) if values.ndim == 2 else {0: values}
