"""The one shape that every model format is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .faults import ModelError

# What a model answers: `labels`, `scores` of some `kind`, and the `classes` of their columns.
# An answer with only `values` leaves it to the gate to say what they mean.
Answer = dict[str, Any]
SEVERAL_TARGETS = (
    "predicts several values for each row. Steadygate judges one target at a time: wrap the model "
    "in a python: factory that returns one of them."
)


@dataclass
class Model:
    """A loaded model.

    `features` are the names that it was trained on, if it records them, and `width` is their
    number. `unused` features may be absent. `categories` gives the training categories of the
    features, by place, that must arrive as categoricals; None where the model does not say.
    `texts` are the places that it knows as text, from a `vocabulary` if it has just one, and
    `numbers` those where it would take a categorical's codes for values.
    Classes are `anonymous` if they are only the numbers of a score's columns.
    """

    predict: Callable[[pd.DataFrame], Answer]
    features: list[str] | None = None
    width: int | None = None
    unused: Sequence[str] = ()
    categories: dict[int, list[Any] | None] = field(default_factory=dict)
    texts: Sequence[int] = ()
    numbers: Sequence[int] = ()
    vocabulary: frozenset[str] = frozenset()
    likely_features: Sequence[str] = ()
    estimator: Any = None
    regressor: bool = False
    anonymous: bool = False

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Make categoricals of just the features that were categoricals in training."""
        frame = frame.copy(deep=False)
        for name in frame.columns[sorted(set(self.numbers) - set(self.categories))]:
            if isinstance(frame[name].dtype, pd.CategoricalDtype):
                frame[name] = np.asarray(frame[name])
        for place, known in self.categories.items():
            name = frame.columns[place]
            if known is not None:
                cells = frame[name].astype(object)
                frame[name] = pd.Categorical(cells.where(cells.isin(known)), known)
            elif not isinstance(frame[name].dtype, pd.CategoricalDtype):
                raise ModelError(
                    f"does not record the categories of {name!r}, and guessing them would give "
                    "wrong predictions. Name the training table with --train-data, or give --data "
                    "as Parquet with the training categories."
                )
        return frame


def from_probabilities(probabilities: Any) -> Answer:
    """Answer for a model that gives only the second class's probability, or one for each class."""
    scores = np.asarray(probabilities, float)
    if scores.ndim == 1:
        scores = np.column_stack([1 - scores, scores])
    classes = list(range(scores.shape[1]))
    labels = scores.argmax(axis=1)
    return {"labels": labels, "scores": scores, "kind": "probabilities", "classes": classes}


def from_output(output: Any) -> Answer:
    """Answer for a function that says nothing about what it returns."""
    if hasattr(output, "detach"):
        output = output.detach().cpu()
    values = np.asarray(output)
    if values.ndim == 2 and values.shape[1] > 1:
        answer = from_probabilities(values)
        if isinstance(output, pd.DataFrame):
            answer["classes"] = plain_list(output.columns)
            answer["labels"] = plain_array(output.columns)[answer["labels"]]
        return answer
    return {"values": plain_array(values)}


def plain_array(values: Any) -> Any:
    """Return one value for each row, in an array that holds no Python objects."""
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ModelError(SEVERAL_TARGETS)
    if array.dtype.hasobject or array.dtype.kind == "S":
        return np.where(pd.isna(array), "", array).astype(str)
    return array


def plain_list(values: Any) -> list[Any]:
    return [value.item() if isinstance(value, np.generic) else value for value in values]
