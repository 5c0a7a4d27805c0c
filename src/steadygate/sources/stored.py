"""Predictions that are already in a table."""

import os
import re

import numpy as np

from steadygate.core.options import LoadingOptions
from steadygate.core.predictions import ScoreKind
from steadygate.core.report import Origin
from steadygate.sources.launch import Stored
from steadygate.sources.source import Source
from steadygate.system.errors import GateError, count, quote_some
from steadygate.system.hashes import extend_hash, require_pinned_files, require_pinned_whole
from steadygate.tables.answers import Answers
from steadygate.tables.columns import Column, class_name
from steadygate.tables.read import read_table
from steadygate.tables.roles import match_ids, role_columns
from steadygate.tables.table import Table

_ROLE_WORDS = frozenset({"label", "class", "score", "proba", "probability"})
RAW_SHARE = 0.1
FIX = "Check the step that writes the predictions."


def read_stored(source: Stored, data: Table, options: LoadingOptions) -> Source:
    role, option = source.role, f"--{source.role}"
    if source.table is None:
        named = _match_columns(data, source.pattern or "", option)
        if data.find(options.target) in named.values():
            raise GateError(
                f"{option} names the label column itself. Name the {role}'s predictions."
            )
        origin = Origin(f"column:{source.pattern}")
        for place in named.values():
            data.refuse_error_cells(place)
        columns = {name: data.column_at(place) for name, place in named.items()}
        return Source(_answer(role, origin, columns), origin, places=tuple(named.values()))
    expected = [name for name in (options.id, source.pattern) if name]
    table, origin = read_table(source.table, option, expected)
    if source.pattern:
        named = _match_columns(table, source.pattern, option)
    else:
        named = _guess_columns(table, options, option)
    if own := origin.sha256:
        whole = extend_hash(
            own, [table.columns[place] for place in named.values() if source.pattern]
        )
        pin = getattr(options, f"{role}_sha256")
        require_pinned_files(role, origin.name, pin, own)
        require_pinned_whole(role, origin.name, pin, own, whole)
        origin = Origin(getattr(options, role) if source.pattern else origin.name, whole)
    for place in named.values():
        table.refuse_error_cells(place)
    columns = {name: table.column_at(place) for name, place in named.items()}
    notes: tuple[str, ...] = ()
    if options.id and (isinstance(source.table, str) or table.find(options.id) is not None):
        rows = match_ids(data.column(options.id, "--id"), table.column(options.id, "--id"))
        columns = {name: column.take(rows) for name, column in columns.items()}
        if table.rows > data.rows:
            notes = (
                f"{table.name} has {count(table.rows - data.rows, 'id')} that the data lacks.",
            )
    else:
        _require_same_rows(table, data, set(named.values()))
        notes = (f"Without --id, {table.name} is matched to the data by row order.",)
    return Source(_answer(role, origin, columns), origin, notes=(*table.notes, *notes))


def _answer(role: str, origin: Origin, columns: dict[str, Column]) -> Answers:
    label = f"The {role} {origin.name}"
    if len(columns) == 1:
        return Answers(label, column=next(iter(columns.values())))
    scores = np.stack([column.require_finite(FIX) for column in columns.values()]).T
    classes = tuple(map(class_name, columns))
    # Rounding or scaling would not make this many probabilities negative, so they are logits.
    raw = (scores[:1000].min(axis=1) < 0).mean() > RAW_SHARE
    kind = ScoreKind.RAW if raw else ScoreKind.PROBABILITIES
    return Answers(label, classes=classes, scores=scores, kind=kind)


def _match_columns(table: Table, pattern: str, option: str) -> dict[str, int]:
    """Return the one column of this name, or a column for each class that `*` stands for."""
    if pattern.count("*") != 1 or pattern in table.columns:
        return {pattern: table.require(pattern, option)}
    fitting = re.compile(re.escape(pattern).replace(r"\*", "(.+)"), re.DOTALL)
    matches = [(fitting.fullmatch(name.strip()), place) for place, name in enumerate(table.columns)]
    named = {
        found[1]: table.require(table.columns[place], option) for found, place in matches if found
    }
    if len(named) < 2:
        raise GateError(
            f"{option}: {pattern!r} must match a column for each class, but it matches "
            f"{len(named)} in {table.name}. For a single score, name its column in full.",
            detail=f"Its columns: {quote_some(table.columns, 20)}",
        )
    return named


def _guess_columns(table: Table, options: LoadingOptions, option: str) -> dict[str, int]:
    """Guess which columns of a predictions file hold the predictions."""
    places = [place for place in table.named if not options.id or place != table.find(options.id)]
    # A lone column named like the target holds predictions; beside others, it holds the truth.
    roles = {table.find(name) for name in role_columns(options)}
    places = [place for place in places if place not in roles] or places
    names = [table.columns[place].strip() for place in places]
    if len(places) == 1:
        return {names[0]: places[0]}
    prefix = re.sub(r"[^\W_]*$", "", os.path.commonprefix(names))  # noqa: RUF071 - not paths
    numeric = all(table.column_at(place).numbers is not None for place in places)
    if (
        len(places) > 1
        and numeric
        and (prefix or all(name.isdigit() for name in names))
        and not _ROLE_WORDS & {name.removeprefix(prefix).lower() for name in names}
    ):
        return {name.removeprefix(prefix): place for name, place in zip(names, places, strict=True)}
    fix = "" if options.id else " If one of them identifies the rows, name it with --id."
    raise GateError(
        f"{option}: it is unclear which columns of {table.name} hold the predictions. Add the "
        f"column's name, as in preds.csv:score, or a pattern such as 'preds.csv:p_*'.{fix}",
        detail=f"Its columns: {quote_some(table.columns, 20)}",
    )


def _require_same_rows(table: Table, data: Table, predictions: set[int]) -> None:
    if table.rows != data.rows:
        raise GateError(
            f"{table.name} has {count(table.rows, 'row')} and {data.name} has {data.rows:,}. Name "
            "the column that joins them with --id."
        )
    if _is_reordered(table.row_labels(), data.row_labels()):
        raise GateError(
            f"The row index of {table.name} is that of {data.name} in another order. Sort them "
            "alike, or name the column that joins them with --id."
        )
    for place, name in table.named.items():
        shared = (
            None if place in predictions or table.column_at(place).is_nested else data.find(name)
        )
        if shared is not None and not _agree(table.column_at(place), data.column_at(shared)):
            raise GateError(
                f"{table.name} and {data.name} differ in their column {name!r}, so their rows are "
                "not in the same order. Name the column that joins them with --id."
            )


def _agree(first: Column, second: Column) -> bool:
    if first.numbers is not None and second.numbers is not None:
        return np.allclose(first.numbers, second.numbers, rtol=1e-12, atol=0, equal_nan=True)
    ours, theirs = first.categories, second.categories
    return ours.names == theirs.names and np.array_equal(ours.codes, theirs.codes)


def _is_reordered(predicted: Column | None, given: Column | None) -> bool:
    # Predictions that are simply numbered from 0 say nothing about their order.
    if not (predicted and given) or np.array_equal(
        np.asarray(predicted.numbers), np.arange(len(predicted.cells))
    ):
        return False
    return not _agree(predicted, given) and set(predicted.categories.names) == set(
        given.categories.names
    )
