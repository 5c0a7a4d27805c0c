"""What a model and a table show about the gate that they need."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from steadygate.api import check
from steadygate.errors import GateError, quote_some
from steadygate.options import NONE, Options
from steadygate.report import Report
from steadygate.sources.features import UnnamedFeaturesError
from steadygate.sources.launch import Launcher, Loading
from steadygate.sources.models import Model
from steadygate.tables.columns import MISSING_WORDS, Column
from steadygate.tables.read import read_table
from steadygate.tables.table import Table

MOST_SLICE_VALUES = 20
MOST_SUGGESTIONS = 5
FOLLOWS_PREDICTIONS = 0.5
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


def survey(options: dict[str, str], say: Callable[[str], None]) -> Survey:
    target = options.get("target")
    data, _ = read_table(options["data"], "--data", [target] if target else [])
    target = target or _find_target(options["candidate"], data, say)
    report = check(
        **(options | {"target": target, "baseline": NONE}), policy="default", progress=say
    )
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


def _find_target(candidate: str, data: Table, say: Callable[[str], None]) -> str:
    """Return the one column that the model does not read and whose values it predicts."""
    options = Options(candidate=candidate, baseline=NONE, target=NONE)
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
        answers = model.start_predicting(data, None, lambda _: None)().answers
    read = set(map(data.find, model.features.used))
    fitting = []
    for place in data.named.keys() - read:
        if (column := data.column_at(place)).is_nested:
            continue
        if answers.column is None:
            labels = {name for name in column.categories.names if name.lower() not in MISSING_WORDS}
            fits = len(labels & set(answers.classes)) > max(1, len(labels) / 2)
        else:
            fits = _follows(column, answers.column)
        if fits or len(data.named) == len(read) + 1:
            fitting.append(data.columns[place])
    if len(fitting) != 1:
        raise GateError(
            ask, detail=f"It could be: {quote_some(sorted(fitting))}" if fitting else None
        )
    return fitting[0]


def _follows(column: Column, predicted: Column) -> bool:
    if column.numbers is None or predicted.numbers is None:
        return False
    known = np.isfinite(column.numbers)
    with np.errstate(all="ignore"):
        return bool(
            known.sum() > 2
            and np.corrcoef(column.numbers[known], predicted.numbers[known])[0, 1]
            > FOLLOWS_PREDICTIONS
        )
