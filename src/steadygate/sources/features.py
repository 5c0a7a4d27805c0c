"""Decides which of a table's columns a model gets, and in what order."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from steadygate.core.options import LoadingOptions, is_none
from steadygate.sources.readings import Cells, Reading
from steadygate.system.errors import GateError, count, quote_some
from steadygate.tables.roles import role_columns, slice_columns
from steadygate.tables.table import Table

FEWEST_NUMBERED_ROWS = 20


@dataclass(frozen=True)
class Features:
    """The names that a model knows its features by, and the columns that hold them.

    The model ignores its `unused` features, so a table may lack them. The columns are `guessed` if
    the model records no names and the user listed none. `readings` type the features as they were
    in training.
    """

    names: tuple[str, ...]
    columns: tuple[str, ...]
    unused: frozenset[str] = frozenset()
    guessed: bool = False
    readings: Mapping[str, Reading] = field(default_factory=dict)

    @property
    def used(self) -> list[str]:
        pairs = zip(self.names, self.columns, strict=True)
        return [column for name, column in pairs if name not in self.unused]

    def find_cells(self, table: Table, label: str) -> dict[str, Cells]:
        """Return the table's cells for each feature that the model uses."""
        places = {
            name: table.find(column)
            for name, column in zip(self.names, self.columns, strict=True)
            if name not in self.unused
        }
        found = {name: place for name, place in places.items() if place is not None}
        if len(found) < len(places):
            missing = [column for column in self.used if table.find(column) is None]
            raise GateError(
                f"{label} needs {count(len(missing), 'column')} that {table.name} lacks: "
                f"{quote_some(missing)}. Add them, or check the header."
            )
        for place in found.values():
            table.refuse_error_cells(place)
        usual = table.frame(list(found.values()))
        return {
            name: Cells(series, table, place)
            for (name, place), (_, series) in zip(found.items(), usual.items(), strict=True)
        }

    def arrange(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Add the unused features, which the model still expects to find."""
        return frame.reindex(columns=list(self.names), fill_value=np.nan) if self.unused else frame

    def assemble(self, columns: Mapping[str, Cells]) -> pd.DataFrame:
        typed = {
            name: self.readings[name].read(cells) if name in self.readings else cells.usual
            for name, cells in columns.items()
        }
        return self.arrange(pd.DataFrame(typed, copy=False))

    def read(self, table: Table, label: str) -> pd.DataFrame:
        return self.assemble(self.find_cells(table, label))


def choose_features(
    role: str,
    label: str,
    about: Mapping[str, Any],
    data: Table,
    options: LoadingOptions,
    prediction_columns: Collection[int],
) -> Features:
    """Return the columns to give a model. `about` is the worker's description of it."""
    listed, width = getattr(options, f"{role}_features"), about["width"]
    recorded = about["features"] or _find_likely(about, data)
    if listed and width not in {None, len(listed)}:
        raise GateError(
            f"{label} takes {width} features, but --{role}-features lists {len(listed)}."
        )
    if listed and recorded and set(listed) == set(recorded):
        listed = ()  # The model's own order is the right one.
    if listed or recorded:
        features = Features(
            tuple(recorded or listed), tuple(listed or recorded), frozenset(about["unused"])
        )
    else:
        features = _infer(role, label, width, data, options, prediction_columns)
    target = None if is_none(options.target) else data.find(options.target)
    if target is not None and target in map(data.find, features.used):
        raise GateError(
            f"{label} takes the label column {options.target!r} as a feature, so its score would "
            "mean nothing. Retrain it without that column, or check --target."
        )
    return features


def refuse_strays(
    role: str, label: str, features: Features, data: Table, others: Collection[Sequence[str]]
) -> None:
    """Raise if the columns guessed for a model without feature names look wrong.

    `others` are the features of other models, and the columns of the training table.
    """
    ours = [data.find(column) for column in features.columns]
    fix = f"List its features in training order with --{role}-features a,b,c."
    for place in ours:
        if place is not None and _numbers_the_rows(data, place):
            raise GateError(
                f"{label} records no feature names, and would get {data.columns[place]!r}, which "
                f"only numbers the rows. {fix}"
            )
    for names in others:
        theirs = [data.find(name) for name in names]
        shared = [place for place in theirs if place in ours]
        if (len(theirs) == len(ours) and theirs != ours) or shared != sorted(
            shared, key=ours.index
        ):
            raise GateError(
                f"{label} records no feature names. {data.name} offers "
                f"{quote_some(features.columns)}, but the other model or the training table has "
                f"{quote_some(names)}. {fix}"
            )


def list_free_columns(table: Table, options: LoadingOptions) -> list[str]:
    roles = {table.find(name) for name in role_columns(options)}
    return [name for place, name in table.named.items() if place not in roles]


def _numbers_the_rows(data: Table, place: int) -> bool:
    column = data.column_at(place)
    numbers = None if column.is_nested or data.rows < FEWEST_NUMBERED_ROWS else column.numbers
    return numbers is not None and bool((np.diff(np.sort(numbers)) == 1).all())


def _find_likely(about: Mapping[str, Any], data: Table) -> Sequence[str]:
    """Return the feature names that may be auto-generated, if the table has such columns."""
    for names in (about["likely_features"], [str(place) for place in range(about["width"] or 0)]):
        if len(names) == about["width"] and set(names) <= set(data.columns):
            return list(names)
    return ()


def _infer(
    role: str,
    label: str,
    width: int | None,
    data: Table,
    options: LoadingOptions,
    taken: Collection[int],
) -> Features:
    """Guess the features: the columns without a role, plus slice columns if the count fits."""
    slices = {data.find(name) for name in slice_columns(options)}
    roles = {data.find(name) for name in role_columns(options)}
    if not is_none(options.target):
        slices.discard(data.find(options.target))
    for excluded in (roles - slices, roles):
        columns = tuple(
            name
            for place, name in data.named.items()
            if place not in excluded and place not in taken
        )
        if columns and width in {None, len(columns)}:
            return Features(columns, columns, guessed=True)
    raise UnnamedFeaturesError(
        f"{label} records no feature names and takes {width or 'some'} features, but {data.name} "
        f"offers {len(columns)}: {quote_some(columns)}. List them in training order with "
        f"--{role}-features a,b,c."
    )


class UnnamedFeaturesError(GateError):
    """A model takes its features by position, and the table's columns do not fit."""
