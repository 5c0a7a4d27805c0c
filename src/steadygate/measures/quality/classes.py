"""Each class against the rest: its recall, precision and F1, and the flips into and out of it."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from steadygate.core.report import Measure, Slice
from steadygate.measures.consistency.agreement import measure_directions
from steadygate.measures.quality.scores import measure_metric
from steadygate.measures.rows import Cells, Rows
from steadygate.metrics import METRICS
from steadygate.metrics.views import FEWEST_ROWS, OneClass
from steadygate.stats.arrays import Bools, partition

CLASS_METRICS = ("recall", "precision", "f1")


def measure_classes(rows: Rows) -> tuple[Slice, ...]:
    """Return the measures of each class that occurs, sized by its true (or else baseline) rows."""
    if not rows.classes:
        return ()
    found: dict[int, dict[str, Measure]] = {}
    if rows.labelled is not None:
        for label, cells in _one_against_rest(rows.labelled.cells):
            found[label] = {}
            for name in CLASS_METRICS:
                views = {role: cells.against_truth(role) for role in rows.outputs}
                found[label] |= measure_metric(METRICS[name], views, rows)[0]
    if rows.predictions.baseline is not None:
        for label, cells in _one_against_rest(rows.cells):
            flips = measure_directions(cells, rows.level)
            # This rate's denominator needs the true negatives, which these cells leave out.
            del flips["consistency.flip_rate_up"]
            found[label] = found.get(label, {}) | flips
    sizes = (rows.labelled.cells.truth if rows.labelled else rows.cells.baseline).rows
    names = rows.predictions.problem.classes
    return tuple(
        Slice(f"class={names[label]}", int(sizes[label]), found[label]) for label in sorted(found)
    )


def measure_recalls(rows: Rows) -> tuple[Slice, ...]:
    """Return both models' recall of each class that has rows enough to be judged."""
    if not (rows.classes and rows.labelled and rows.predictions.baseline):
        return ()
    names, sizes = rows.predictions.problem.classes, rows.labelled.cells.truth.rows
    found = []
    for label, cells in _one_against_rest(rows.labelled.cells, sizes >= FEWEST_ROWS):
        views = {role: cells.against_truth(role) for role in rows.outputs}
        measures = measure_metric(METRICS["recall"], views, rows)[0]
        found.append(Slice(f"class={names[label]}", int(sizes[label]), measures))
    return tuple(found)


def _one_against_rest(cells: Cells, among: Bools | None = None) -> Iterator[tuple[int, Cells]]:
    """Yield each class's one-vs-rest cells, without true negatives, which no measure needs."""
    size = cells.truth.size
    parts = [partition(column + 1, size + 1)[1:] for column in cells.columns]
    for label in range(size) if among is None else np.flatnonzero(among).tolist():
        entries = reduce(np.union1d, (part[label] for part in parts))
        if len(entries):
            sample = cells.sample.take(entries)
            columns = [(column[entries] == label).astype(np.intp) for column in cells.columns]
            yield label, Cells(*(OneClass(sample, column, 2) for column in columns))
