"""The rows whose prediction changed: a table of them all, and a few examples."""

from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from steadygate.core.predictions import Output, Predictions
from steadygate.core.report import Example
from steadygate.measures.context import Inputs
from steadygate.metrics.agreement import distances
from steadygate.stats.arrays import Floats, Ints, find_largest
from steadygate.system.errors import shorten
from steadygate.tables.columns import to_arrow

MOST_EXAMPLES = 10


def list_changes(
    inputs: Inputs, id_column: str | None, show: tuple[str, ...]
) -> tuple[Any, tuple[Example, ...]]:
    """Return an Arrow table and the examples. Ids are in the table only."""
    predictions, data = inputs.predictions, inputs.tables[0]
    new, old = predictions.candidate, predictions.baseline
    if old is None:
        return None, ()
    rows = predictions.problem.task.find_changed(old, new)
    changed, before = replace(predictions, baseline=None).take(rows), old.take(rows)
    kinds, sizes = _classify(changed, before)
    in_table = rows if len(predictions) == data.rows else np.flatnonzero(inputs.kept)[rows]
    columns = _tabulate(changed, before, kinds, in_table)
    places = [data.require(name, "--show") for name in (id_column, *show) if name]
    cells = {
        data.columns[place].strip(): data.column_at(place).take(in_table).texts()
        for place in places
    }
    shown = [data.columns[place].strip() for place in places[bool(id_column) :]]

    ranked = [
        find_largest(sizes, np.flatnonzero(kinds == kind), MOST_EXAMPLES).tolist()
        for kind in range(3)
    ]
    telling = [place for place in chain(*zip_longest(*ranked[:2]), ranked[2]) if place is not None]
    examples = []
    for place in telling[:MOST_EXAMPLES]:
        found = {name: column[place].as_py() for name, column in columns.items()}
        truth = found.pop("truth", "")
        truth = truth if isinstance(truth, str) else "" if np.isnan(truth) else f"{truth:.6g}"
        texts = {name: shorten(cells[name][place].as_py()) for name in shown}
        examples.append(Example(**found, truth=truth or None, shown=texts))
    names = [*columns, *(f"{name} (data)" if name in columns else name for name in cells)]
    return pa.Table.from_arrays([*columns.values(), *cells.values()], names), tuple(examples)


def _classify(changed: Predictions, old: Output) -> tuple[Ints, Floats]:
    """Return each row's kind of change (0 worse, 1 better, 2 neither), and the change's size."""
    new, truth = changed.candidate, changed.truth
    sizes = np.zeros(len(changed))
    if old.scores is not None and new.scores is not None:
        sizes = distances(old.scores, new.scores)
    if truth is None:
        return np.full(len(changed), 2), sizes
    task = changed.problem.task
    growth = task.list_errors(new, truth) - task.list_errors(old, truth)
    if task.proportional_errors:
        sizes = np.where(np.isnan(growth), sizes, np.abs(growth))
    return np.select([growth > 0, growth < 0], [0, 1], 2), sizes


def _tabulate(changed: Predictions, old: Output, kinds: Ints, in_table: Ints) -> dict[str, Any]:
    classes, outputs = changed.problem.classes, {"baseline": old, "candidate": changed.candidate}
    names = to_arrow(("", *classes))
    columns = {
        "row": to_arrow(in_table + 1),
        "change": to_arrow((*changed.problem.task.words.changes, "changed")).take(to_arrow(kinds)),
    }
    for role, output in outputs.items():
        if output.labels is not None:
            columns[role] = names.take(to_arrow(output.labels + 1))
    for role, output in outputs.items():
        if (scores := output.scores) is not None:
            own = scores if scores.ndim == 1 else scores[np.arange(len(scores)), output.labels]
            columns[f"{role}_score"] = to_arrow(own)
    if changed.truth is not None:
        columns["truth"] = (
            names.take(to_arrow(changed.truth + 1)) if classes else to_arrow(changed.truth)
        )
    return columns
