"""The requests that a worker answers. Each yields its replies as they become ready."""

from __future__ import annotations

import contextlib
import platform
import sys
from collections import defaultdict
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from .answers import Answer, choose_output
from .estimators import classes_of
from .faults import EXTRAS, ModelError, describe, explain_missing_module
from .frames import pack_cell, unpack_frame
from .loaders import load_function, load_model
from .model import Adapter
from .pipelines import widest_input
from .project import Project, enter_project
from .recipes import list_settings
from .refit import Trainer
from .scoring import apply_metric, describe_metric

Replies = Iterator[dict[str, Any]]
BATCH_CELLS = 8_000_000
FEWEST_BATCH_ROWS, MOST_BATCH_ROWS = 64, 65_536
UNKNOWN_WIDTH = 1000


class Host:
    """Holds the loaded models and metrics, each under a name called its `slot`."""

    def __init__(self) -> None:
        self._models: dict[str, Adapter] = {}
        self._trainers: dict[str, Trainer] = {}
        self._metrics: dict[str, Any] = {}
        self._outputs: dict[str, str | None] = {}
        self._project: Project | None = None
        self._opened: dict[str, dict[str, bool]] = defaultdict(dict)

    def answer(self, request: str, slot: str, arguments: dict[str, Any]) -> Replies:
        """Yield a request's replies; a failure ends them with one that has the key `fault`."""
        try:
            if place := arguments.get("spec", {}).get("place"):
                self._project = enter_project(*place)
            project = self._project
            with project.watching(self._opened[slot]) if project else contextlib.nullcontext():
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
        except MemoryError:
            fault = ModelError(f"ran out of memory when asked to {request}. Use a larger machine.")
        except Exception as error:
            yield {"fault": f"failed to {request}.", "detail": describe(error), "unexplained": True}
            return
        yield {"fault": fault.message, "detail": fault.detail}

    def close(self) -> None:
        for trainer in self._trainers.values():
            trainer.close()

    def load(self, slot: str, spec: dict[str, Any]) -> Replies:
        spec = {**spec, "project": self._project}
        self._outputs[slot] = spec.get("output")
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
            "types": list(model.types.items()),
            "levels": [(at, _pack_levels(known)) for at, known in model.levels.items()],
            "loose_levels": [(name, _pack_levels(known)) for name, known in model.loose_levels],
            "unknown_categories": [at for at in model.categoricals if at not in model.levels],
            "likely_features": list(model.likely_features),
            "regressor": model.regressor,
            "anonymous": model.anonymous,
            "retrainable": model.estimator is not None,
            "classes": classes_of(model.estimator) or [],
            "settings": list_settings(model.estimator),
            "libraries": {"python": platform.python_version(), **libraries},
        }

    def predict(self, slot: str, features: Any, inspect: bool, on_trial: bool = False) -> Replies:
        """Predict in batches, to bound memory use.

        `on_trial` tests a guess at the feature types, so a failure is returned and not raised.
        """
        model, frame = self._models[slot], _to_frame(features)
        if on_trial:
            try:
                yield self._answer_batch(slot, frame, inspect)
            except Exception as error:
                yield {"error": describe(error)}
            return
        width = max(widest_input(model.estimator) or model.width or UNKNOWN_WIDTH, frame.shape[1])
        size = min(max(BATCH_CELLS // width, FEWEST_BATCH_ROWS), MOST_BATCH_ROWS)
        for start in range(0, len(frame), size):
            batch = frame.iloc[start : start + size].reset_index(drop=True)
            yield self._answer_batch(slot, batch, inspect)

    def list_used(self, slot: str) -> Replies:
        """Name the project's files that the model has used so far."""
        yield {"files": self._project.list_used(self._opened[slot]) if self._project else []}

    def _answer_batch(self, slot: str, batch: pd.DataFrame, inspect: bool) -> Answer:
        model = self._models[slot]
        # A model may change its input, which must not reach the other model.
        answer = choose_output(model.predict(model.prepare(batch).copy()), self._outputs[slot])
        answer["rows"] = len(batch)
        if inspect and (masks := model.find_unseen(batch.copy())):
            answer["unseen"] = np.logical_or.reduce(list(masks.values()))
            answer["unseen_counts"] = {name: int(mask.sum()) for name, mask in masks.items()}
        return answer

    def time(self, slot: str, features: Any) -> Replies:
        model = self._models[slot]
        batch = model.prepare(_to_frame(features)).copy()
        started = perf_counter()
        model.predict(batch)
        yield {"seconds": perf_counter() - started}

    def prepare(self, slot: str, features: Any, **settings: Any) -> Replies:
        model, frame = self._models[slot], _to_frame(features)
        for place in model.categoricals:
            name = frame.columns[place]
            frame[name] = frame[name].astype("category")
        settings.update(output=self._outputs[slot], project=self._project)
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


def _pack_levels(levels: list[Any]) -> list[Any]:
    try:
        return [pack_cell(level) for level in levels]
    except TypeError:  # No table can hold such values, so there is nothing to match them with.
        return []
