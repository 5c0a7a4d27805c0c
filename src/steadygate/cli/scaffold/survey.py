"""Inspects a model and a table to suggest the target, role and slice columns for `init`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from steadygate.api import check
from steadygate.core.options import NONE, Options
from steadygate.core.report import Report
from steadygate.inputs import read_tables
from steadygate.sources.features import UnnamedFeaturesError
from steadygate.sources.launch import Launcher, Loading
from steadygate.sources.models import Model
from steadygate.system.errors import GateError, quote_some
from steadygate.tables.answers import Answers
from steadygate.tables.columns import Column
from steadygate.tables.table import Table

MOST_SLICE_VALUES = 20
MOST_SUGGESTIONS = 5
FOLLOWS_PREDICTIONS = 0.5
# An unrelated column explains this multiple of its expected variance share in 1 of 10,000 tables.
CHANCE_MULTIPLE = 15
_ROLE_HINTS = {
    "time": r"(^|[\W_])(date|time|timestamp)$|day$|_at$",
    "group": r"(user|customer|patient|subject|account|session)[\W_]*(id|#)?$",
    "weight": r"^(sample[\W_]?)?weights?$",
}


@dataclass(frozen=True)
class Survey:
    """A trial run without a baseline, and the columns that look as if they had a role."""

    target: str
    report: Report
    roles: dict[str, str]
    slices: list[str]


def survey(options: dict[str, Any], say: Callable[[str], None]) -> Survey:
    target = options.get("target")
    (data,), _ = read_tables(Options(data=options["data"], target=target or NONE))
    target = target or _find_target(options, data, say)
    try:
        report = check(
            **(options | {"target": target, "baseline": NONE}), policy="default", progress=say
        )
    except GateError as error:
        if options.get("target"):
            raise
        guess = f"Column {target!r} was taken for the labels; --target names another."
        raise GateError(f"{error.message} {guess}", detail=error.detail) from error
    others = {place: name for place, name in data.named.items() if place != data.find(target)}
    roles = {
        role: name
        for name in reversed(others.values())
        for role, hint in _ROLE_HINTS.items()
        if re.search(hint, name.strip(), re.IGNORECASE)
    }
    slices = [name for place, name in others.items() if _is_category(data.column_at(place))]
    return Survey(target, report, roles, slices[:MOST_SUGGESTIONS])


def _is_category(column: Column) -> bool:
    return (
        not column.is_nested
        and column.numbers is None
        and 1 < len(column.categories.names) <= MOST_SLICE_VALUES
    )


def _find_target(given: dict[str, Any], data: Table, say: Callable[[str], None]) -> str:
    """Return the one column that the model does not read, and that its predictions follow."""
    options = replace(Options(**given), baseline=NONE, target=NONE)
    ask = "It is unclear which column holds the labels. Name it with --target."
    with Launcher(options, say) as launcher:
        (source,) = launcher.open_models()
        if not isinstance(source, Loading):
            raise GateError(ask)
        try:
            model = Model(source, data, options, ())
        except UnnamedFeaturesError as error:
            raise GateError(ask, detail=error.message) from None
        model.feed(data, None)
        answers = model.start_predicting(None, lambda _: None)().answers
    read = set(map(data.find, model.features.used))
    unread = {
        data.columns[place]: data.column_at(place)
        for place in data.named.keys() - read - {data.find(options.id or "")}
        if not data.column_at(place).is_nested
    }
    fitting = [
        name for name, column in unread.items() if len(unread) == 1 or _follows(column, answers)
    ]
    if len(fitting) != 1:
        raise GateError(
            ask, detail=f"It could be: {quote_some(sorted(fitting))}" if fitting else None
        )
    return fitting[0]


def _follows(column: Column, answers: Answers) -> bool:
    """Whether the predictions are associated with a column beyond chance, whatever its labels."""
    predicted = answers.scores
    if answers.column is not None:
        predicted = answers.column.numbers
    elif predicted is None and answers.labels is not None:
        predicted = np.eye(len(answers.labels.names))[answers.labels.codes]
    if predicted is None or not np.ptp(predicted):
        return False
    predicted, labels = predicted.reshape(len(predicted), -1), column.categories
    if answers.column is not None and column.numbers is not None and len(labels.names) > 2:
        known = np.isfinite(column.numbers)
        return bool(
            known.sum() > 2
            and np.corrcoef(column.numbers[known], predicted[known, 0])[0, 1] > FOLLOWS_PREDICTIONS
        )
    if answers.regressor or not 1 < len(labels.names) <= max(len(answers.classes), 2) + 1:
        return False
    # The share of the predictions' variance that lies between the column's values.
    centred, sizes = predicted - predicted.mean(axis=0), np.bincount(labels.codes)
    between = sum((np.bincount(labels.codes, one) ** 2 / sizes).sum() for one in centred.T)
    return bool(between / (centred**2).sum() > CHANCE_MULTIPLE * (len(sizes) - 1) / len(centred))
