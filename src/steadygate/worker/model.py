"""The one shape that every model format is given."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .answers import Answer
from .faults import ModelError

# What a model may record of a feature, beside a NumPy dtype. A category is matched as a whole.
NUMBER, TEXT, CATEGORY, DATE = "number", "text", "category", "date"
# Each column's name, with a mask of the rows whose category the model never saw.
Unseen = Iterable[tuple[str, Any]]


@dataclass
class Adapter:
    """A loaded model, and all that it records about its features.

    `features` are their names, if known, and `width` is their number. `unused` ones may be absent.
    By place, `types` says what a feature was in training and `levels` which values it had. The
    `categoricals` must arrive as pandas categoricals of just those levels. `loose_levels` are a
    booster's categories whose place is unknown, with their name there if that is known.
    Classes are `anonymous` if they are only the numbers of a score's columns.
    """

    predict: Callable[[pd.DataFrame], Answer]
    features: list[str] | None = None
    width: int | None = None
    unused: Sequence[str] = ()
    types: dict[int, str] = field(default_factory=dict)
    levels: dict[int, list[Any]] = field(default_factory=dict)
    categoricals: Sequence[int] = ()
    loose_levels: Sequence[tuple[str | None, list[Any]]] = ()
    likely_features: Sequence[str] = ()
    find_inner_unseen: Callable[[pd.DataFrame], Unseen] = lambda _: ()
    estimator: Any = None
    regressor: bool = False
    anonymous: bool = False

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Make categoricals of just the features that were categoricals in training."""
        frame = frame.copy(deep=False)
        for place, kind in self.types.items():
            name = frame.columns[place]
            if kind == NUMBER and frame[name].dtype.kind == "O":
                # A booster would take a categorical's codes for its values.
                with contextlib.suppress(TypeError, ValueError):
                    frame[name] = np.asarray(frame[name], float)
        for place in self.categoricals:
            name, known = frame.columns[place], self.levels.get(place)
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

    def find_unseen(self, frame: pd.DataFrame) -> dict[str, Any]:
        """Return, for each column that has categories, which rows have one that is new."""
        # An encoder inside a pipeline knows best, since earlier steps may change the cells.
        inner = list(self.find_inner_unseen(frame))
        masks = {
            str(frame.columns[place]): flag_unseen(frame.iloc[:, place], known)
            for place, known in self.levels.items()
            if str(frame.columns[place]) not in dict(inner)
        }
        for name, mask in inner:
            masks[name] = masks.get(name, False) | mask
        return masks


def flag_unseen(cells: pd.Series, known: Any) -> Any:
    return (~cells.isin(known) & cells.notna()).to_numpy()
