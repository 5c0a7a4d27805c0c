"""ONNX graphs, with one input matrix or one input for each column."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .faults import ModelError, library
from .model import Answer, Model, from_output, plain_array

_TYPES = {"float": "float32", "double": "float64", "string": "object"}


def load_onnx(path: str) -> Model:
    runtime = library("onnxruntime")
    runtime.disable_telemetry_events()
    session = runtime.InferenceSession(path, providers=["CPUExecutionProvider"])
    inputs = session.get_inputs()
    nodes = library("onnx").load(path, load_external_data=False).graph.node
    classes = _find_classes(nodes)
    per_column = all(list(entry.shape[1:]) in ([], [1]) for entry in inputs)
    if len(inputs) > 1 and not per_column:
        raise ModelError(
            "takes several inputs of several columns each, and does not say which. Wrap it in a "
            "python: factory that feeds them."
        )
    named = len(inputs) > 1
    width = len(inputs) if per_column else inputs[0].shape[-1]

    def run(frame: pd.DataFrame) -> list[Any]:
        parts = [frame.iloc[:, [place]] for place in range(len(inputs))] if named else [frame]
        feed = {entry.name: _to_tensor(part, entry) for entry, part in zip(inputs, parts)}
        return list(session.run(None, feed))

    def predict(frame: pd.DataFrame) -> Answer:
        if inputs[0].shape[:1] != [1]:
            return _interpret(run(frame), classes)
        # The graph was exported for one row at a time.
        rows = [run(frame.iloc[[row]]) for row in range(len(frame))]
        return _interpret([np.concatenate(parts) for parts in zip(*rows)], classes)

    return Model(
        predict,
        features=[entry.name for entry in inputs] if named else None,
        likely_features=[entry.name for entry in inputs],
        texts=[
            place for place, entry in enumerate(inputs) if per_column and "string" in entry.type
        ],
        vocabulary=frozenset(
            name.decode()
            for node in nodes
            for attribute in node.attribute
            if attribute.name in {"cats_strings", "keys_strings"}
            for name in attribute.strings
        ),
        width=width if isinstance(width, int) else None,
        regressor=classes is None and any(node.op_type.endswith("Regressor") for node in nodes),
        anonymous=classes is None,
    )


def _find_classes(nodes: Any) -> list[Any] | None:
    """Return the classes of the last node that lists any."""
    for node in reversed(nodes):
        for attribute in node.attribute:
            if attribute.name.startswith("classlabels_"):
                return [name.decode() for name in attribute.strings] or list(attribute.ints)
    return None


def _to_tensor(part: pd.DataFrame, entry: Any) -> Any:
    kind = entry.type[len("tensor(") : -1]
    if kind == "string":
        part = part.astype(object).fillna("").astype(str)
    elif kind.startswith("int") and not (part.to_numpy(float) % 1 == 0).all():
        raise ModelError(f"takes whole numbers for {entry.name!r}, but the table has other values.")
    tensor = part.to_numpy(_TYPES.get(kind, kind))
    return tensor[:, 0] if len(entry.shape) == 1 else tensor


def _interpret(outputs: list[Any], classes: list[Any] | None) -> Answer:
    if len(outputs) == 1:
        answer = from_output(outputs[0])
        return (
            {"labels": answer["values"], "classes": classes}
            if classes and "values" in answer
            else answer
        )
    labels, scores = outputs[:2]
    if isinstance(scores[0], dict):
        classes = list(scores[0])
        scores = [[row[name] for name in classes] for row in scores]
    scores, labels = np.asarray(scores, float).reshape(len(labels), -1), plain_array(labels)
    if scores.shape[1] == 1:
        scores = np.column_stack([-scores, scores])
    classes = classes or list(range(scores.shape[1]))
    # Converters name this output "probabilities" even for a model that has only margins.
    probable = scores.min() >= -1e-5 and np.allclose(scores.sum(axis=1), 1, atol=1e-3)
    kind = "probabilities" if probable else "raw"
    if (
        not probable
        and len(classes) == 2
        and (np.take(classes, scores.argmin(axis=1)) == labels).mean() > 0.9
    ):
        scores = scores[
            :, ::-1
        ].copy()  # Some converters write the two margins the other way round.
    return {"labels": labels, "scores": scores, "kind": kind, "classes": classes}
