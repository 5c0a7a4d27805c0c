"""Looks inside scikit-learn's composite estimators."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .model import flag_unseen

_TAKE_ANYTHING = ("Dummy", "FunctionTransformer", "SimpleImputer", "MissingIndicator")


def package_of(thing: Any) -> str:
    return type(thing).__module__.split(".")[0]


def unwrap(estimator: Any) -> Any:
    """Return the fitted estimator inside a search, a calibrator or a target transformer."""
    for attribute in ("best_estimator_", "regressor_"):
        if hasattr(estimator, attribute):
            return unwrap(getattr(estimator, attribute))
    if hasattr(estimator, "calibrated_classifiers_"):
        return unwrap(getattr(estimator.calibrated_classifiers_[0], "estimator", None))
    if type(estimator).__name__ == "FrozenEstimator":
        return unwrap(estimator.estimator)
    if type(estimator).__name__.endswith(("ThresholdClassifier", "ThresholdClassifierCV")):
        return unwrap(getattr(estimator, "estimator_", estimator.estimator))
    return estimator


def first_step(estimator: Any) -> Any:
    estimator = unwrap(estimator)
    steps = _steps(estimator)
    return first_step(steps[0]) if steps else estimator


def last_step(estimator: Any) -> Any:
    estimator = unwrap(estimator)
    steps = _steps(estimator)
    return last_step(steps[-1]) if steps else estimator


def takes_text(estimator: Any) -> bool:
    """Whether it takes one column of documents, and not a table."""
    first = first_step(estimator)
    return hasattr(first, "build_analyzer") or any(map(takes_text, _members(first)))


def takes_numbers(estimator: Any) -> bool:
    """Whether it is one of scikit-learn's own estimators that take nothing but numbers."""
    if package_of(estimator) != "sklearn" or type(estimator).__name__.startswith(_TAKE_ANYTHING):
        return False
    parts = ("steps", "transformers", "transformer_list", "estimators", "categories", "input_type")
    if any(hasattr(estimator, name) for name in parts):
        return False
    inner = getattr(estimator, "estimator", None)
    return inner is None or takes_numbers(inner)


def find_readers(estimator: Any, names: list[Any]) -> Iterator[tuple[Any, list[Any]]]:
    """Yield each inner estimator that gets raw columns, with each input's entry in `names`."""
    estimator = unwrap(estimator)
    steps = [step for step in _steps(estimator) if type(step).__name__ != "SimpleImputer"]
    if steps:
        yield from find_readers(steps[0], names)
        if len(steps) > 1 and hasattr(steps[0], "output_indices_"):
            yield from find_readers(steps[1], _pass_through(steps[0], names))
        return
    yield estimator, list(names)
    for member in _members(estimator):
        yield from find_readers(member, names)
    for branch, columns in _branches(estimator):
        known = getattr(estimator, "feature_names_in_", range(len(names)))
        yield from find_readers(
            branch, _select(pd.DataFrame([names], columns=known), columns).iloc[0].tolist()
        )


def _pass_through(transformer: Any, names: list[str]) -> list[Any]:
    """Return the name behind each output of a ColumnTransformer, or None if it was transformed."""
    places = transformer.output_indices_
    outputs = [None] * max(place.stop for place in places.values())
    declared = {name: part for name, part, _ in transformer.transformers}
    row = pd.DataFrame(
        [names], columns=getattr(transformer, "feature_names_in_", range(len(names)))
    )
    for name, _, columns in transformer.transformers_:
        if declared.get(name, transformer.remainder) == "passthrough" and len(columns):
            outputs[places[name]] = _select(row, columns).iloc[0].tolist()
    return outputs


def list_unused(estimator: Any) -> list[str]:
    """Return the training columns that a leading ColumnTransformer drops."""
    first = first_step(estimator)
    if not (hasattr(first, "transformers_") and hasattr(first, "feature_names_in_")):
        return []
    names = pd.DataFrame(columns=first.feature_names_in_)
    used = {name for _, columns in _branches(first) for name in _select(names, columns).columns}
    return [name for name in names.columns if name not in used]


def widest_input(estimator: Any) -> int:
    """Return the most columns that any step receives."""
    estimator = unwrap(estimator)
    widths = [widest_input(part) for part in _steps(estimator) + _members(estimator)]
    return max([int(getattr(estimator, "n_features_in_", 0) or 0), *widths])


def find_unseen(estimator: Any, features: Any) -> Iterator[tuple[str, Any]]:
    """Yield each encoded column's name, and a mask of the rows whose category is new to it."""
    estimator = unwrap(estimator)
    if is_encoder(estimator):
        frame = pd.DataFrame(features)
        for (name, cells), known in zip(frame.items(), estimator.categories_):
            yield str(name), flag_unseen(cells, known)
    elif steps := _steps(estimator):
        while steps and not _has_encoder(steps[-1]):
            steps.pop()
        for step in steps:
            yield from find_unseen(step, features)
            if step is not steps[-1] and hasattr(step, "transform"):
                features = _keep_names(step, features, step.transform(features))
    else:
        for branch, columns in _branches(estimator):
            if _has_encoder(branch):
                yield from find_unseen(branch, _select(features, columns))
        for member in _members(estimator):
            yield from find_unseen(member, features)


def _keep_names(step: Any, before: Any, after: Any) -> Any:
    """Put the names back after an imputer, so that a finding can name its column."""
    imputed = type(step).__name__ == "SimpleImputer" and isinstance(after, np.ndarray)
    if imputed and isinstance(before, pd.DataFrame) and before.shape == after.shape:
        return pd.DataFrame(after, columns=before.columns)
    return after


def is_encoder(estimator: Any) -> bool:
    return isinstance(getattr(estimator, "categories_", None), list)


def _has_encoder(estimator: Any) -> bool:
    estimator = unwrap(estimator)
    parts = _steps(estimator) + _members(estimator) + [part for part, _ in _branches(estimator)]
    return is_encoder(estimator) or any(map(_has_encoder, parts))


def _steps(estimator: Any) -> list[Any]:
    steps = getattr(estimator, "steps", None)
    pairs = steps if isinstance(steps, list) else []
    return [step for _, step in pairs if step is not None and not isinstance(step, str)]


def _members(estimator: Any) -> list[Any]:
    """Return the parts that each receive all of the estimator's input."""
    if hasattr(estimator, "transformer_list"):
        return [part for _, part in estimator.transformer_list]
    if hasattr(estimator, "named_estimators_"):
        return list(estimator.named_estimators_.values())
    if type(estimator).__name__.startswith(("OneVsRest", "OneVsOne", "MultiOutput")):
        return list(estimator.estimators_[:1])
    # Histogram gradient boosting encodes its own categoricals.
    encoder = getattr(estimator, "_preprocessor", None)
    return [] if encoder is None else [encoder]


def _branches(estimator: Any) -> list[tuple[Any, Any]]:
    return [
        (part, columns)
        for _, part, columns in getattr(estimator, "transformers_", [])
        if part != "drop" and (isinstance(columns, (str, int, slice)) or len(columns))
    ]


def _select(features: Any, columns: Any) -> pd.DataFrame:
    frame = pd.DataFrame(features)
    if isinstance(columns, slice):
        by_name = isinstance(columns.start, str) or isinstance(columns.stop, str)
    else:
        columns = [columns] if isinstance(columns, (str, int)) else list(columns)
        by_name = isinstance(columns[0], str)
    selected: pd.DataFrame = frame.loc[:, columns] if by_name else frame.iloc[:, columns]
    return selected
