"""Builds the frame that a model is given, with each feature as it was in training."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from steadygate.sources.features import Features
from steadygate.sources.isolation.channels import Reply
from steadygate.sources.launch import UnexplainedError
from steadygate.sources.readings import AS_USUAL, Cells, Choices, as_categorical, list_choices
from steadygate.sources.trials import STRANGE_NUMBER, Probe, Readings
from steadygate.stats.arrays import Bools
from steadygate.system.errors import GateError, quote_some
from steadygate.tables.table import Table
from steadygate.worker.frames import unpack_cell
from steadygate.worker.model import CATEGORY, NUMBER, flag_unseen

# Text with fewer rows for each value is free text or an id, where new values are normal.
ROWS_PER_CATEGORY = 20
MOST_PROBED_CONSTANTS = 50


@dataclass(frozen=True)
class Feed:
    """A model's features from one table.

    It takes them `by_position` if their names were guessed and their order matters. `constant`
    lists the columns that it responds to and that have at most one value here.
    """

    features: Features
    table: Table
    frame: pd.DataFrame
    by_position: bool
    constant: tuple[str, ...]

    def explaining(self, replies: Iterator[Reply]) -> Iterator[Reply]:
        """Yield the replies. If the model fails obscurely, name its text and missing inputs."""
        try:
            yield from replies
        except UnexplainedError as error:
            used = self.frame.drop(columns=list(self.features.unused))
            texts = [name for name, cells in used.items() if cells.dtype.kind == "O"]
            gaps = [name for name, cells in used.items() if cells.hasnans]
            facts = [
                f"{quote_some(names)} {state}"
                for names, state in ((texts, "as text"), (gaps, "with missing cells"))
                if names and (names is gaps or not self.table.keeps_dates)
            ]
            given = f" From {self.table.name} it got {', and '.join(facts)}." if facts else ""
            raise GateError(error.message + given, detail=error.detail) from error


def prepare_feed(
    label: str,
    features: Features,
    about: Mapping[str, Any],
    signature: Mapping[str, str],
    data: Table,
    train: Table | None,
    attempt: Callable[[pd.DataFrame], Reply],
) -> Feed:
    """Build a model's input. `about` is the worker's description; `attempt` predicts a sample."""
    names, columns = features.names, features.find_cells(data, label)
    types = {names[place]: kind for place, kind in about["types"]} | dict(signature)
    levels = {names[place]: list(map(unpack_cell, known)) for place, known in about["levels"]}
    taught = _learn_categories(
        [names[at] for at in about["unknown_categories"]], features, train, label
    )
    levels |= {name: list(dtype.categories) for name, dtype in taught.items()}
    for name in (names[place] for place, kind in about["types"] if kind == NUMBER):
        if name in columns and data.is_text and columns[name].usual.dtype.kind == "O":
            _require_numbers(label, columns[name])
    choices = {
        name: Choices((AS_USUAL,))
        if types.get(name) == NUMBER
        else list_choices(cells, types.get(name), levels.get(name, ()))
        for name, cells in columns.items()
    }

    for name, known, is_direct in _place_levels(about["loose_levels"], columns):
        usual, categorical = choices[name], as_categorical(known)
        choices[name] = (
            Choices((categorical,))
            if is_direct
            else Choices(usual.rivals, (categorical, *usual.fallbacks))
        )

    def finish(frame: pd.DataFrame) -> pd.DataFrame:
        return features.arrange(frame).assign(
            **{
                name: frame[name].where(frame[name].isin(dtype.categories)).astype(dtype)
                for name, dtype in taught.items()
            }
        )

    @cache
    def trial() -> Probe:
        return Probe(columns, choices, lambda frame: attempt(finish(frame)))

    readings: Readings = {name: one.rivals[0] for name, one in choices.items()}
    if any(len(one.rivals) + len(one.fallbacks) > 1 for one in choices.values()):
        exact = {name for name, kind in types.items() if kind == CATEGORY}
        readings = trial().settle(label, exact=exact)
    features = replace(features, readings=readings)
    frame = finish(features.assemble(columns))
    takes_any = features.guessed and about["width"] is None

    def responds_to(name: str) -> bool:
        if name in levels:
            return len(levels[name]) > 1
        if takes_any:
            return trial().notices(readings, lambda rows: rows.drop(columns=name))
        numeric = frame[name].dtype.kind in "biuf"
        return not numeric or trial().notices(readings, partial(_spread, name))

    constant = [name for name in columns if _is_constant(frame[name])]
    by_position = (
        features.guessed
        and len(names) > 1
        and (not takes_any or trial().notices(readings, lambda rows: rows.iloc[:, ::-1]))
    )
    relied_on = [
        data.columns[columns[name].place]
        for place, name in enumerate(constant)
        if place >= MOST_PROBED_CONSTANTS or responds_to(name)
    ]
    return Feed(features, data, frame, by_position, tuple(relied_on))


def find_unseen_by_training(
    frame: pd.DataFrame, train: pd.DataFrame
) -> tuple[Counter[str], Bools | None]:
    """Find unseen categories from the training table, for a model that does not list its own."""
    masks = {
        str(name): flag_unseen(frame[name], cells)
        for name, cells in train.items()
        if pd.api.types.infer_dtype(cells) in {"string", "categorical"}
        and cells.nunique() * ROWS_PER_CATEGORY <= len(cells)
    }
    counts = Counter({name: int(mask.sum()) for name, mask in masks.items()})
    return counts, np.logical_or.reduce(list(masks.values())) if masks else None


def _place_levels(
    loose: list[tuple[str | None, list[Any]]], columns: Mapping[str, Cells]
) -> Iterator[tuple[str, list[Any], bool]]:
    """Match a booster's category lists to columns, where the worker could not.

    They have a name if other steps come first. Otherwise the booster takes the column directly, and
    it is the only one that holds those values.
    """
    for name, packed in loose:
        known = list(map(unpack_cell, packed))
        reading = as_categorical(known)
        fitting = (
            [name]
            if name
            else [one for one, cells in columns.items() if _fits(reading.read(cells), cells.usual)]
        )
        if len(fitting) == 1 and fitting[0] in columns:
            yield fitting[0], known, name is None


def _fits(categorical: pd.Series, usual: pd.Series) -> bool:
    return bool(categorical.notna().sum() >= 0.9 * usual.notna().sum() > 0)


def _learn_categories(
    names: list[str], features: Features, train: Table | None, label: str
) -> dict[str, pd.CategoricalDtype]:
    """Return the training table's categories for features whose model does not record them."""
    if train is None or not names:
        return {}
    seen = features.read(train, label)
    return {
        name: pd.CategoricalDtype(seen[name].astype("category").cat.categories) for name in names
    }


def _require_numbers(label: str, cells: Cells) -> None:
    if pd.api.types.infer_dtype(cells.usual) != "boolean":
        try:
            cells.table.column_at(cells.place).require_numbers()
        except GateError as error:
            message = f"{label} takes numbers. {error.message}"
            raise GateError(message, detail=error.detail) from error


def _is_constant(cells: pd.Series) -> bool:
    """Whether a column has one value, or none. Missing cells beside one value make two."""
    try:
        return len(cells) > 1 and all(
            part.nunique(dropna=False) == 1 for part in (cells[:50], cells)
        )
    except TypeError:  # Lists cannot be counted.
        return False


def _spread(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**{name: np.resize([STRANGE_NUMBER, -STRANGE_NUMBER, 1.0], len(rows))})
