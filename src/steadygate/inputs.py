"""Reads the tables, gets both models' answers, and aligns them: all that measuring needs."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from steadygate.core.options import Options, flag_for, is_function, is_none
from steadygate.core.predictions import Custom, Design, Predictions, ScoreKind
from steadygate.core.report import ROLES, Origin
from steadygate.measures.context import Inputs
from steadygate.metrics.agreement import distances
from steadygate.sources.custom import open_metric
from steadygate.sources.launch import Launcher, Loading, Stored
from steadygate.sources.source import Sources
from steadygate.sources.stored import read_stored
from steadygate.stats.arrays import Array, Bools, Ints
from steadygate.system.errors import GateError, count
from steadygate.system.hashes import join_halves
from steadygate.system.progress import Progress
from steadygate.tables.answers import Answers
from steadygate.tables.overlap import find_overlap
from steadygate.tables.read import read_table
from steadygate.tables.roles import read_design, read_slicings, refuse_repeated_ids, role_columns
from steadygate.tables.table import Table
from steadygate.tasks.alignment import Alignment
from steadygate.tasks.inference import align

if TYPE_CHECKING:
    from steadygate.sources.models import Model

# On a second run, smaller moves than these are rounding, as in a quantised model.
MOVED_PROBABILITY, MOVED_STD = 0.05, 0.1


def read_inputs(
    opened: Sequence[Stored | Loading], launcher: Launcher, options: Options, progress: Progress
) -> Inputs:
    columns = [one.pattern for one in opened if isinstance(one, Stored) and one.table is None]
    tables, origins = read_tables(options, list(filter(None, columns)))
    data = tables[0]
    truth = None if is_none(options.target) else data.column(options.target, "--target")
    refuse_repeated_ids(data, options)
    design, slicings = read_design([data], options), read_slicings(data, options)

    sources = _ask_sources(opened, tables, options, progress)
    by_role, candidate = sources.by_role, sources.by_role["candidate"]
    origins |= {**{role: source.origin for role, source in by_role.items()}, **sources.origins}
    notes = [note for table in tables for note in table.notes]
    notes += [note for source in by_role.values() for note in source.notes]
    alignment = align(truth, {role: source.answers for role, source in by_role.items()}, options)

    leaked = find_leaked(tables, candidate.model, sources.prediction_columns, options)
    kept = _keep_rows(data, design, leaked, notes)
    predictions = aligned = replace(alignment.align(), design=design)
    if not kept.all():
        rows = np.flatnonzero(kept)
        predictions = predictions.take(rows)
        slicings = [replace(slicing, codes=slicing.codes[rows]) for slicing in slicings]
    _require_measurable(predictions, options)
    predictions = replace(predictions, identical=_are_identical(predictions, origins))
    if predictions.identical and sources.is_left_alone():
        notes.append("The change leaves the model as it was.")
    # Arrow keeps what parsing freed, and NumPy could not reuse it.
    pa.default_memory_pool().release_unused()
    notes += [*_describe_rows(predictions), *sources.notes]
    repeats = _flag_repeats(candidate.repeated, aligned, alignment) if candidate.repeated else None
    metric: str | Custom | None = None if is_function(options.metric) else options.metric
    if is_function(options.metric) and predictions.truth is not None:
        code, weights = launcher.open_code(options.metric, "metric"), predictions.design.weights
        metric, note = open_metric(code, alignment.problem, predictions.truth, weights)
        notes.append(note)
    inferred = [f"Inferred: {'; '.join(alignment.inferred)}."] if alignment.inferred else []
    return Inputs(
        predictions=predictions,
        slicings=slicings,
        flags={
            "data.overlap_rate": leaked,
            "data.unseen_category_rate": candidate.unseen,
            "candidate.repeat_match_rate": repeats,
        },
        origins=_fingerprint(origins, aligned, options),
        notes=[*inferred, *alignment.notes, *notes],
        kept=kept,
        tables=tables,
        alignment=alignment,
        sources=sources,
        metric=metric,
    )


def read_tables(
    options: Options, expected: Sequence[str] = ()
) -> tuple[list[Table], dict[str, Origin]]:
    """Return the validation table and any training table, and their origins."""
    read = {
        name: read_table(source, flag_for(name), [*role_columns(options), *expected])
        for name in ("data", "train_data")
        if (source := getattr(options, name)) is not None
    }
    return [table for table, _ in read.values()], {name: pair[1] for name, pair in read.items()}


def find_leaked(
    tables: Sequence[Table], model: "Model | None", taken: set[int], options: Options
) -> Bools | None:
    """Mark the validation rows that are also training rows: the same features and label."""
    if len(tables) < 2:
        return None
    data, train = tables
    if model is not None:
        names = [*model.features.used, options.target, options.group, options.time]
        compared = {place for name in names if name and (place := data.find(name)) is not None}
    else:
        others = {data.find(name) for name in (options.id, options.weight) if name}
        compared = data.named.keys() - taken - others
    return find_overlap(data, train, options.id, compared)


def _ask_sources(
    opened: Sequence[Stored | Loading], tables: list[Table], options: Options, progress: Progress
) -> Sources:
    stored = {
        one.role: read_stored(one, tables[0], options) for one in opened if isinstance(one, Stored)
    }
    ready = Sources(stored, tables)
    if not (loading := [one for one in opened if isinstance(one, Loading)]):
        if options.output:
            raise GateError(
                "--output applies to models. Name the column of stored predictions instead."
            )
        return ready
    # This imports pandas, which stored predictions do not need.
    from steadygate.sources.running import run_models

    run = run_models(loading, tables, ready.prediction_columns, options, progress)
    both = {**stored, **run.by_role}
    return replace(run, by_role={one.role: both[one.role] for one in opened})


def _keep_rows(data: Table, design: Design, leaked: Bools | None, notes: list[str]) -> Bools:
    kept = np.ones(data.rows, bool)
    if leaked is not None and leaked.any():
        kept &= ~leaked
        notes.append(f"Left out: {count(int(leaked.sum()), 'row')} found in the training data.")
    if design.weights is not None and not design.weights.all():
        kept &= design.weights > 0
        notes.append(f"Left out: {count(int((design.weights == 0).sum()), 'row')} of weight 0.")
    if not kept.any():
        raise GateError(
            f"Every row of {data.name} is also in the training data, so nothing can be measured. "
            "Use held-out rows; if the two tables only number their rows alike, leave out --id."
        )
    return kept


def _require_measurable(predictions: Predictions, options: Options) -> None:
    design = predictions.design
    for option, values in (("group", design.groups), ("time", design.times)):
        if values is not None and values.min() == values.max():
            raise GateError(
                f"--{option}: column {getattr(options, option)!r} has one value in every row, so "
                "random error cannot be measured. Check the column."
            )
    if predictions.truth is not None:
        known = predictions.truth[predictions.labelled]
        if not known.size or known.min() == known.max():
            raise GateError(
                "--target: the rows to be measured have no two different values of "
                f"{options.target!r}, so no model can be told from a constant. Use a fuller table, "
                "or say --target none."
            )


def _are_identical(predictions: Predictions, origins: dict[str, Origin]) -> bool:
    new, old = predictions.candidate, predictions.baseline
    if old is None or not all(
        ours is theirs or np.array_equal(np.asarray(ours), np.asarray(theirs))
        for ours, theirs in ((new.labels, old.labels), (new.scores, old.scores))
    ):
        return False
    ours, theirs = origins["candidate"], origins["baseline"]
    same = ours.sha256 == theirs.sha256 if ours.sha256 and ours.libraries else ours == theirs
    # Equal labels may be luck on these rows; equal scores are not.
    return same or new.scores is not None


def _fingerprint(
    origins: dict[str, Origin], predictions: Predictions, options: Options
) -> dict[str, Origin]:
    """Know a source without a file by its predictions, and the validation set by its labels."""

    def digest(*arrays: Array | None) -> str:
        first = next(array for array in arrays if array is not None)
        return hashlib.sha256(np.ascontiguousarray(first).data).hexdigest()

    found = dict(origins)
    for role in ROLES:
        # A factory may read anything, so only its predictions cover all that decides them.
        if (output := getattr(predictions, role)) and _lacks_file(origin := origins[role]):
            answered = digest(output.scores, output.labels)
            found[role] = replace(origin, sha256=join_halves(answered, origin.sha256 or answered))
    if (weights := predictions.design.weights) is not None:
        found["weights"] = Origin(str(options.weight), digest(weights))
    if (truth := predictions.truth) is not None:
        found["labels"] = Origin(
            options.target, digest(truth.astype(np.int16) if truth.dtype.kind == "i" else truth)
        )
    return found


def _flag_repeats(
    repeated: tuple[Ints, Answers], first: Predictions, alignment: Alignment
) -> Bools:
    """Mark the rows that kept their decision on a second run, and whose score hardly moved."""
    rows, answers = repeated
    before, after = first.candidate.take(rows), alignment.output("candidate", answers)
    same = np.ones(len(rows), bool) if before.labels is None else before.labels == after.labels
    if before.scores is not None and after.scores is not None:
        probabilities = before.kind == ScoreKind.PROBABILITIES
        matters = MOVED_PROBABILITY if probabilities else MOVED_STD * before.scores.std()
        same &= (
            distances(before.scores, after.scores) <= matters + 1e-6 * np.abs(before.scores).max()
        )
    return same


def _lacks_file(origin: Origin) -> bool:
    return not origin.sha256 or origin.name.startswith("python:")


def _describe_rows(predictions: Predictions) -> list[str]:
    unlabelled = len(predictions) - int(predictions.labelled.sum())
    if predictions.truth is None or not unlabelled:
        return []
    use = "used for consistency only" if predictions.baseline else "left out"
    return [f"{count(unlabelled, 'row has', 'rows have')} no label: {use}."]
