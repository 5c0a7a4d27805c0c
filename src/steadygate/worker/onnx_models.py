"""ONNX graphs, with one input matrix or one input for each column."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .answers import Answer, from_amounts, from_output, from_outputs, plain_array
from .faults import ModelError, library
from .model import NUMBER, TEXT, Adapter

OUTLIER_CLASSES = [-1, 1]
_TYPES = {"float": "float32", "double": "float64", "string": "object"}
# Operators that rearrange or cast values without transforming them.
_MOVING = {"ArrayFeatureExtractor", "Cast", "Concat", "Flatten", "Gather", "Identity", "Reshape"}


def load_onnx(path: str) -> Adapter:
    runtime = library("onnxruntime")
    runtime.disable_telemetry_events()
    session = runtime.InferenceSession(path, providers=["CPUExecutionProvider"])
    inputs, names = session.get_inputs(), [entry.name for entry in session.get_outputs()]
    nodes = library("onnx").load(path, load_external_data=False).graph.node
    classes = _find_classes(nodes)
    regressor = classes is None and any(node.op_type.endswith("Regressor") for node in nodes)
    if regressor and any("int" in entry.type for entry in session.get_outputs()):
        classes, regressor = OUTLIER_CLASSES, False  # An isolation forest is built from regressors.
    per_column = all(list(entry.shape[1:]) in ([], [1]) for entry in inputs)
    if len(inputs) > 1 and not per_column:
        raise ModelError(
            "takes several inputs of several columns each, and does not say which. Wrap it in a "
            "python: factory that feeds them."
        )
    named = len(inputs) > 1
    width = len(inputs) if per_column else inputs[0].shape[-1]
    width = width if isinstance(width, int) else None
    fixed_rows = next((rows for rows in inputs[0].shape[:1] if isinstance(rows, int)), 0)
    behind = dict(enumerate(inputs if named else inputs * (width or 0)))
    texts = [place for place, entry in behind.items() if "string" in entry.type]
    found = {entry.name: list(dict.fromkeys(_list_levels(entry.name, nodes))) for entry in inputs}

    def run(frame: pd.DataFrame) -> list[Any]:
        parts = [frame.iloc[:, [place]] for place in range(len(inputs))] if named else [frame]
        feed = {
            entry.name: _to_tensor(part, entry, found[entry.name])
            for entry, part in zip(inputs, parts)
        }
        return list(session.run(None, feed))

    def predict(frame: pd.DataFrame) -> Answer:
        outputs = _run_in_batches(run, frame, fixed_rows) if fixed_rows > 0 else run(frame)
        return _interpret(dict(zip(names, outputs)), classes, regressor)

    return Adapter(
        predict,
        features=[entry.name for entry in inputs] if named else None,
        likely_features=[entry.name for entry in inputs],
        types={place: TEXT if place in texts else NUMBER for place in behind},
        levels={place: found[behind[place].name] for place in texts if found[behind[place].name]},
        width=width,
        regressor=regressor,
        anonymous=classes is None,
    )


def _run_in_batches(run: Any, frame: pd.DataFrame, size: int) -> list[Any]:
    """Run a graph with a fixed batch size, padding the last batch with copies of the last row."""
    batches = [
        run(frame.iloc[np.minimum(np.arange(start, start + size), len(frame) - 1)])
        for start in range(0, len(frame), size)
    ]
    return [np.concatenate(parts)[: len(frame)] for parts in zip(*batches)]


def _find_classes(nodes: Any) -> list[Any] | None:
    """Return the classes of the last node that lists any."""
    for node in reversed(nodes):
        for attribute in node.attribute:
            if attribute.name.startswith("classlabels_"):
                return [name.decode() for name in attribute.strings] or list(attribute.ints)
    return None


def _list_levels(name: str, nodes: Any) -> Iterator[str]:
    """Yield the categories of the encoders that an input reaches unchanged."""
    carriers = {name}
    for node in nodes:
        if carriers.isdisjoint(node.input):
            continue
        strings = {attribute.name: attribute.strings for attribute in node.attribute}
        if node.op_type in _MOVING or "values_strings" in strings:  # The latter is an imputer.
            carriers.update(node.output)
        else:
            known = [*strings.get("cats_strings", ()), *strings.get("keys_strings", ())]
            yield from (level.decode() for level in known)


def _to_tensor(part: pd.DataFrame, entry: Any, levels: list[str]) -> Any:
    kind = entry.type[len("tensor(") : -1]
    if kind == "string":
        # String tensors have no null, so converters store a missing category as "nan" or "".
        missing = "nan" if "nan" in levels and "" not in levels else ""
        part = part.astype(object).where(part.notna(), missing).astype(str)
    elif kind.startswith("int"):
        for name, cells in part.items():
            if not (cells.to_numpy(float) % 1 == 0).all():
                raise ModelError(f"takes whole numbers, but {name!r} has other or missing values.")
    tensor = part.to_numpy(_TYPES.get(kind, kind))
    return tensor[:, 0] if len(entry.shape) == 1 else tensor


def _interpret(outputs: dict[str, Any], classes: list[Any] | None, regressor: bool) -> Answer:
    """Find the labels and the scores by their types, since graphs list them in any order."""
    tables = {
        name: pd.DataFrame(list(output)) if isinstance(output[0], dict) else output
        for name, output in outputs.items()
    }
    scored = {name: one for name, one in tables.items() if np.asarray(one).dtype.kind == "f"}
    labels = [plain_array(one) for name, one in tables.items() if name not in scored]
    if not scored:
        return {"labels": labels[0], "classes": classes} if classes else {"values": labels[0]}
    read = from_amounts if regressor else from_output
    answers = {
        name: _pair(labels[0], output, classes) if labels and not regressor else read(output)
        for name, output in scored.items()
    }
    if len(answers) == 1:
        return answers.popitem()[1]
    return from_outputs({name: one.get("otherwise", one) for name, one in answers.items()})


def _pair(labels: Any, output: Any, classes: list[Any] | None) -> Answer:
    classes = list(output.columns) if isinstance(output, pd.DataFrame) else classes
    scores = np.asarray(output, float).reshape(len(labels), -1)
    if scores.shape[1] == 1:
        probable = classes is not OUTLIER_CLASSES and scores.min() >= 0 and scores.max() <= 1
        scores = np.column_stack([1 - scores if probable else -scores, scores])
    classes = classes or list(range(scores.shape[1]))
    if len(classes) == 2 and scores.min() < -1e-5:
        lowest = np.take(classes, scores.argmin(axis=1))
        # Some converters write the two margins the other way round.
        scores = scores[:, ::-1].copy() if (lowest == labels).mean() > 0.9 else scores
    # Converters name this output "probabilities" even for a model that has only margins.
    return {"labels": labels, "scores": scores, "kind": "probabilities", "classes": classes}
