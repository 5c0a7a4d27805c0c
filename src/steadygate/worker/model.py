"""`Adapter`, the common interface to every model format."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .answers import Answer
from .faults import ModelError

# Feature types, used alongside NumPy dtype names. Unlike TEXT, a CATEGORY is matched whole.
NUMBER, TEXT, CATEGORY, DATE = "number", "text", "category", "date"
# Each column's name, with a mask of the rows whose category the model never saw.
Unseen = Iterable[tuple[str, Any]]


@dataclass
class Adapter:
    """A loaded model's predict function, and what the model records about its features.

    `features` are their names, if known, and `width` is their number. `unused` ones may be absent.
    `types` and `levels` give the training type and categories, by column index. `categoricals` must
    be passed as pandas categoricals of exactly those levels. `loose_levels` are (name or None,
    categories) pairs whose column is unknown. `anonymous` means that classes are only column
    indices.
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
        """Cast the features to the numeric and categorical types that they had in training."""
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
        """Return, for each categorical column, a mask of the rows with an unseen category."""
        # Prefer a pipeline's own encoders, since earlier steps may change the values.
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
