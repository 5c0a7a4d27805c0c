"""The labelled rows that splits are drawn from, and the scheme that splits them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from steadygate.core.options import Options, Scheme
from steadygate.core.predictions import Custom, Design, Output, Predictions, has_label
from steadygate.measures.refit.readings import score_split
from steadygate.stats.arrays import Array, Bools, Floats, Ints
from steadygate.stats.splits import TEST, TRAIN, Splitter, Windows
from steadygate.system.errors import GateError
from steadygate.tables.roles import read_design
from steadygate.tables.table import Table
from steadygate.tasks.alignment import Alignment

WINDOWS = 10
# Splits are sent in batches of at most this many splits times rows, to bound memory.
ROUND_CELLS = 200_000_000


@dataclass(frozen=True)
class Draw:
    """One split: its seed, and each pool row's `side`, such as TRAIN or TEST."""

    seed: int
    side: Array

    def rows(self, side: int) -> Ints:
        return np.flatnonzero(self.side == side)

    @property
    def predicted(self) -> Ints:
        return np.flatnonzero(self.side > TRAIN)


@dataclass(frozen=True)
class Pool:
    """The labelled rows that refits split. `rows` index the concatenated `tables`."""

    name: str
    tables: list[Table]
    rows: Ints
    truth: Array
    design: Design
    alignment: Alignment
    custom: Custom | None = None

    @staticmethod
    def gather(alignment: Alignment, tables: list[Table], kept: Bools, options: Options) -> "Pool":
        """Join the `kept` rows of the validation table with the training table, if there is one."""
        columns = [table.column(options.target, "--target") for table in tables]
        truth = np.concatenate([alignment.read_truth(column) for column in columns])
        design = read_design(tables, options)
        usable = has_label(truth)
        usable[: len(kept)] &= kept
        if design.weights is not None:
            usable &= design.weights > 0
        rows = np.flatnonzero(usable)
        name = "validation and training rows" if len(tables) > 1 else "validation rows"
        return Pool(name, tables, rows, truth[rows], design.take(rows), alignment)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.alignment.problem.classes

    def plan_splits(self, options: Options) -> Splitter:
        splitter = Splitter(
            len(self.rows),
            options.splits or options.max_splits,
            options.test_size,
            options.seed,
            self.alignment.problem.task.stratify(self.truth),
            self.design.groups,
        )
        if self.design.times is not None:
            rolling = options.scheme == Scheme.ROLLING
            windows = Windows(self.design.times, options.first_window, options.gap, rolling)
            count = options.splits or min(WINDOWS, options.max_splits)
            return replace(splitter, count=count, windows=windows)
        if options.scheme == Scheme.KFOLD:
            count = math.ceil(splitter.count / options.folds) * options.folds
            return replace(splitter, count=count, folds=options.folds)
        return splitter

    def predictions(self, rows: Ints, output: Output, other: Output | None = None) -> Predictions:
        weights = None if self.design.weights is None else self.design.weights[rows]
        return Predictions(self.alignment.problem, self.truth[rows], output, other, Design(weights))

    def score(self, draw: Draw, output: Output, among: Bools | None = None) -> dict[str, Floats]:
        """Return each metric's reading for a fit on its test rows, or on those `among` them."""
        rows = draw.predicted
        scored = (draw.side == TEST if among is None else among)[rows]
        if len(self.classes) > 2:
            # A class that this fit never saw would score 0 through no fault of the recipe.
            taught = scored & np.isin(self.truth[rows], self.truth[draw.rows(TRAIN)])
            scored = taught if taught.any() else scored
        places = np.flatnonzero(scored)
        readings = score_split(self.predictions(rows[places], output.take(places)), self.custom)
        for reading in readings.values():
            # Time windows are not stratified: their scores already include class-balance noise.
            reading[1:] *= math.sqrt(len(places) / len(self.rows)) * (self.design.times is None)
        return readings

    def count_classes(self, draw: Draw, side: int) -> Ints:
        labels = self.truth[draw.rows(side)] if self.classes else self.rows[:0]
        return np.bincount(labels, minlength=len(self.classes))


def draw_rounds(splitter: Splitter, size: int | None = None) -> Iterator[list[Draw]]:
    """Yield the splits that have rows on both sides, in rounds of up to `size`."""
    size = min(size or splitter.count, max(ROUND_CELLS // splitter.rows, 1))
    found = 0
    for start in range(0, splitter.count, size):
        places = range(start, min(start + size, splitter.count))
        draws = [Draw(splitter.seeds[place], splitter.split(place)) for place in places]
        if draws := [draw for draw in draws if TRAIN in draw.side and TEST in draw.side]:
            found += len(draws)
            yield draws
    if found < 2:
        raise GateError(
            "Refits need at least two splits, and the rows, groups or times are too few for that. "
            "Add rows with --train-data, or lower any --gap."
        )
