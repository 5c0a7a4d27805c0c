"""Decides which of a table's columns a model gets, and in what order."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from steadygate.errors import GateError, count, quote_some
from steadygate.options import Options, is_none
from steadygate.tables.roles import role_columns, slice_columns
from steadygate.tables.table import Table


@dataclass(frozen=True)
class Features:
    """The names that a model knows its features by, and the columns that hold them.

    The model ignores its `unused` features, so a table may lack them. It knows the features at
    the places in `texts` as text, even where this table's cells all look like numbers.
    """

    names: tuple[str, ...]
    columns: tuple[str, ...]
    unused: frozenset[str] = frozenset()
    note: str | None = None
    texts: tuple[int, ...] = ()

    @property
    def used(self) -> list[str]:
        pairs = zip(self.names, self.columns, strict=True)
        return [column for name, column in pairs if name not in self.unused]

    def read(self, table: Table, label: str) -> pd.DataFrame:
        places = {column: table.find(column) for column in self.columns}
        if missing := [column for column in self.used if places[column] is None]:
            raise GateError(
                f"{label} needs {count(len(missing), 'column')} that {table.name} lacks: "
                f"{quote_some(missing)}. Add them, or check the header."
            )
        present = {
            name: place
            for name, column in zip(self.names, self.columns, strict=True)
            if (place := places[column]) is not None
        }
        frame = table.frame(list(present.values())).set_axis(list(present), axis=1)
        for name in present.keys() & {self.names[place] for place in self.texts}:
            if (
                frame[name].dtype.kind in "biuf"
                and (cells := table.as_written(present[name])) is not None
            ):
                frame[name] = pd.Series(cells, dtype=object).where(frame[name].notna())
        return frame.reindex(columns=list(self.names), fill_value=np.nan)


def choose_features(
    role: str,
    label: str,
    about: Mapping[str, Any],
    data: Table,
    options: Options,
    prediction_columns: Collection[int],
) -> Features:
    """`about` is the worker's description of the model."""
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
    return replace(features, texts=tuple(about["texts"]))


def _find_likely(about: Mapping[str, Any], data: Table) -> Sequence[str]:
    """Return names that a library may have made up, if the table shows that they are real."""
    for names in (about["likely_features"], [str(place) for place in range(about["width"] or 0)]):
        if len(names) == about["width"] and set(names) <= set(data.columns):
            return list(names)
    return ()


def _infer(
    role: str, label: str, width: int | None, data: Table, options: Options, taken: Collection[int]
) -> Features:
    """Take the columns that have no other role, and the slice columns if the model has room."""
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
            note = (
                f"The {role} records no feature names, so it got {count(len(columns), 'column')} "
                f"in the table's order ({quote_some(columns, 3)}); --{role}-features overrides "
                "that."
            )
            return Features(columns, columns, note=note)
    raise GateError(
        f"{label} records no feature names and takes {width or 'some'} features, but {data.name} "
        f"offers {len(columns)}. List them in training order with --{role}-features a,b,c."
    )
