"""The requests that a worker answers. Each yields its replies as they become ready."""

from __future__ import annotations

import platform
import sys
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from .estimators import classes_of, shape_input
from .faults import EXTRAS, ModelError, describe, explain_missing_module
from .frames import unpack_frame
from .loaders import load_function, load_model
from .model import Model
from .pipelines import find_unseen, widest_input
from .recipes import list_settings
from .refit import Trainer
from .scoring import apply_metric, describe_metric

Replies = Iterator[dict[str, Any]]
BATCH_CELLS = 8_000_000
FEWEST_BATCH_ROWS, MOST_BATCH_ROWS = 64, 65_536
UNKNOWN_WIDTH = 1000
_FAILURES = {
    "load": (
        "cannot be loaded. Check that the file is complete, and that it loads where it was saved."
    ),
    "predict": (
        "failed to predict. Check that the table's columns and types are those of training; "
        "Parquet keeps types that CSV loses."
    ),
}


class Host:
    """Holds the loaded models and metrics, each in a slot of its own."""

    def __init__(self) -> None:
        self._models: dict[str, Model] = {}
        self._trainers: dict[str, Trainer] = {}
        self._metrics: dict[str, Any] = {}

    def answer(self, request: str, slot: str, arguments: dict[str, Any]) -> Replies:
        """Yield a request's replies; a failure ends them with one that has the key `fault`."""
        try:
            yield from getattr(self, request)(slot, **arguments)
            return
        except ModelError as error:
            fault = error
        except ModuleNotFoundError as error:
            fault = explain_missing_module(error)
        except SystemExit as error:
            fault = ModelError(
                f"called exit({error.code!r}) when asked to {request}. Remove that call."
            )
        except Exception as error:
            fault = ModelError(_FAILURES.get(request, f"failed to {request}."), describe(error))
        yield {"fault": fault.message, "detail": fault.detail}

    def close(self) -> None:
        for trainer in self._trainers.values():
            trainer.close()

    def load(self, slot: str, spec: dict[str, Any]) -> Replies:
        if spec["purpose"] == "metric":
            self._metrics[slot] = load_function(spec)
            yield describe_metric(self._metrics[slot])
            return
        model = self._models[slot] = load_model(spec)
        loaded = [name for name in ("numpy", "pandas", *EXTRAS) if name in sys.modules]
        libraries = {name: str(getattr(sys.modules[name], "__version__", "")) for name in loaded}
        yield {
            "features": model.features,
            "width": model.width,
            "unused": list(model.unused),
            "unknown_categories": [at for at, known in model.categories.items() if known is None],
            "texts": [
                *model.texts,
                *(
                    at
                    for at, known in model.categories.items()
                    if known and isinstance(known[0], str)
                ),
            ],
            "likely_features": list(model.likely_features),
            "regressor": model.regressor,
            "anonymous": model.anonymous,
            "retrainable": model.estimator is not None,
            "classes": classes_of(model.estimator) or [],
            "settings": list_settings(model.estimator),
            "libraries": {"python": platform.python_version(), **libraries},
        }

    def predict(self, slot: str, features: Any, inspect: bool) -> Replies:
        """Predict in batches, so that memory follows the batch and not the table."""
        model, frame = self._models[slot], _to_frame(features)
        width = max(widest_input(model.estimator) or model.width or UNKNOWN_WIDTH, frame.shape[1])
        size = min(max(BATCH_CELLS // width, FEWEST_BATCH_ROWS), MOST_BATCH_ROWS)
        for start in range(0, len(frame), size):
            batch = frame.iloc[start : start + size].reset_index(drop=True)
            unseen = _find_unseen(model, batch) if inspect else {}
            # A model may change its input, which must not reach the other model.
            answer = model.predict(model.prepare(batch).copy())
            yield {**answer, "rows": len(batch), **unseen}

    def time(self, slot: str, features: Any) -> Replies:
        model = self._models[slot]
        batch = model.prepare(_to_frame(features)).copy()
        started = perf_counter()
        model.predict(batch)
        yield {"seconds": perf_counter() - started}

    def prepare(self, slot: str, features: Any, **settings: Any) -> Replies:
        model, frame = self._models[slot], _to_frame(features)
        for place in model.categories:
            name = frame.columns[place]
            frame[name] = frame[name].astype("category")
        trainer = self._trainers[slot] = Trainer(model.estimator, frame, **settings)
        yield {"slots": trainer.slots, "digest": trainer.digest}

    def refit(self, slot: str, **plan: Any) -> Replies:
        yield from self._trainers[slot].refit(**plan)

    def score(self, slot: str, **arrays: Any) -> Replies:
        yield apply_metric(self._metrics[slot], **arrays)


def _to_frame(features: Any) -> pd.DataFrame:
    return (
        features.copy(deep=False) if isinstance(features, pd.DataFrame) else unpack_frame(features)
    )


def _find_unseen(model: Model, batch: pd.DataFrame) -> dict[str, Any]:
    masks = [
        (str(batch.columns[place]), (~cells.isin(known) & cells.notna()).to_numpy())
        for place, known in model.categories.items()
        if known is not None
        for cells in [batch.iloc[:, place]]
    ]
    for place in model.texts if model.vocabulary else ():
        cells = batch.iloc[:, place]
        masks.append((str(cells.name), (~cells.isin(model.vocabulary) & cells.notna()).to_numpy()))
    if model.estimator is not None:
        masks += list(find_unseen(model.estimator, shape_input(model.estimator, batch)))
    if not masks:
        return {}
    return {
        "unseen": np.logical_or.reduce([mask for _, mask in masks]),
        "unseen_columns": [name for name, mask in masks if mask.any()],
    }
