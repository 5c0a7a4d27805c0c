"""Retrains the candidate on repeated splits of the labelled rows, and measures the results."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from steadygate.align.alignment import Alignment
from steadygate.answers import Answers
from steadygate.errors import GateError, count, quote_some
from steadygate.measure.primary import name_primary
from steadygate.measure.refits import measure_refits, score_split
from steadygate.options import Options
from steadygate.predictions import Design, Predictions, has_label
from steadygate.report import Refits, Report, Split
from steadygate.secrets import redact
from steadygate.sources.models import Model
from steadygate.stats.arrays import Array, Bools
from steadygate.stats.splits import TEST, TRAIN, Splitter
from steadygate.tables.columns import as_number
from steadygate.tables.roles import read_design
from steadygate.tables.table import Table

SPLITS, TIMED_SPLITS = 50, 10
# Splits are sent in rounds, so that memory does not follow their number times the rows.
ROUND_CELLS = 200_000_000


@dataclass(frozen=True)
class Pool:
    """The labelled rows that splits are drawn from."""

    name: str
    features: pd.DataFrame
    truth: Array
    design: Design


def gather_pool(
    model: Model, alignment: Alignment, tables: list[Table], kept: Bools, options: Options
) -> Pool:
    """Join the `kept` rows of the validation table with the training table, if there is one."""
    truth = np.concatenate(
        [alignment.read_truth(table.column(options.target, "--target")) for table in tables]
    )
    design = read_design(tables, options)
    usable = has_label(truth)
    usable[: len(kept)] &= kept
    if design.weights is not None:
        usable &= design.weights > 0
    rows = np.flatnonzero(usable)
    features = pd.concat(
        [model.features.read(table, model.label) for table in tables], ignore_index=True
    )
    name = "validation and training rows" if len(tables) > 1 else "validation rows"
    return Pool(name, features.iloc[rows].reset_index(drop=True), truth[rows], design.take(rows))


def retrain(
    report: Report,
    model: Model,
    alignment: Alignment,
    pool: Pool,
    options: Options,
    say: Callable[[int, int], None],
) -> Report:
    """Return the report with the refit measures and each split's result."""
    primary, problem = str(report.primary), alignment.problem
    splitter = Splitter(
        len(pool.truth),
        options.splits or (SPLITS if pool.design.times is None else TIMED_SPLITS),
        options.test_size,
        pool.truth if problem.classes else None,
        pool.design.groups,
        pool.design.times,
    )
    seeds = (np.random.SeedSequence(options.seed).generate_state(splitter.count) >> 1).tolist()
    targets = _native_labels(model, alignment)[pool.truth] if problem.classes else pool.truth
    splits: list[Split] = []
    scores: list[dict[str, float]] = []
    one_sided = np.zeros(len(problem.classes), bool)
    per_round = max(ROUND_CELLS // splitter.rows, 1)
    for start in range(0, splitter.count, per_round):
        drawn = {
            seed: splitter.split(index, seed)
            for index, seed in list(enumerate(seeds))[start : start + per_round]
        }
        sides = {seed: side for seed, side in drawn.items() if TRAIN in side and TEST in side}
        if not sides:
            continue
        plan = {
            "truth": targets,
            "groups": pool.design.groups,
            "seeds": list(sides),
            "sides": np.stack(list(sides.values())),
            "jobs": options.jobs,
        }
        for (seed, side), answers in zip(
            sides.items(), model.refit(pool.features, **plan), strict=True
        ):
            split, found = _score(seed, side, answers, pool, alignment, primary)
            splits.append(split)
            scores.append(found)
            if problem.classes:
                sizes = [
                    np.bincount(pool.truth[side == part], minlength=len(one_sided))
                    for part in (TRAIN, TEST)
                ]
                one_sided |= (sizes[0] > 0) != (sizes[1] > 0)
            say(len(splits), splitter.count)
    _require_results(splits, model)
    measures = measure_refits(splits, scores, alignment.predictions, options.confidence)
    notes = list(report.notes)
    if rare := [name for name, flagged in zip(problem.classes, one_sided, strict=True) if flagged]:
        notes.append(
            f"Too rare to be on both sides of every refit split: class {quote_some(rare, 4)}."
        )
    shipped, again = report.measures["candidate.primary"], measures[f"refit.{primary}"]
    if shipped.is_apart_from(again):
        notes.append(
            "The refits score unlike the model as shipped. They train on other rows, and without "
            "arguments to `fit` such as sample weights."
        )
    return replace(
        report,
        measures={**report.measures, **name_primary(measures, primary, primary)},
        refits=Refits(splitter.scheme, pool.name, splitter.rows, tuple(splits)),
        notes=tuple(notes),
    )


def _score(
    seed: int, side: Array, answers: Answers | str, pool: Pool, alignment: Alignment, primary: str
) -> tuple[Split, dict[str, float]]:
    test = np.flatnonzero(side == TEST)
    split = Split(seed, int((side == TRAIN).sum()), len(test), None)
    if isinstance(answers, str):
        return replace(split, error=redact(answers)), {}
    try:
        output = alignment.output("candidate", answers)
    except GateError as error:
        return replace(split, error=error.message), {}
    design = Design(pool.design.take(test).weights)
    predictions = Predictions(alignment.problem, pool.truth[test], output, design=design)
    if len(alignment.problem.classes) > 2:
        # A class that this fit never saw would score 0 through no fault of the recipe.
        taught = np.isin(pool.truth[test], pool.truth[side == TRAIN])
        predictions = predictions.take(np.flatnonzero(taught)) if taught.any() else predictions
    scores = score_split(predictions)
    if primary not in scores:
        return replace(split, error=f"{primary} is undefined on this split's test rows"), scores
    return replace(split, score=scores[primary]), scores


def _native_labels(model: Model, alignment: Alignment) -> Array:
    """Return each class as the candidate spells it, since its settings may name classes."""
    native: dict[str, Any] = {
        alignment.name_of("candidate", label): label for label in model.native_classes
    }
    textual = any(isinstance(label, str) for label in native.values())
    labels = []
    for name in alignment.problem.classes:
        number = None if textual else as_number(name)
        fallback = name if number is None else int(number) if number.is_integer() else number
        labels.append(native.get(name, fallback))
    return np.array(labels)


def _require_results(splits: list[Split], model: Model) -> None:
    if len(splits) < 2:
        raise GateError(
            "Refits need at least two splits, and the rows, groups or times are too few for that."
        )
    if all(split.score is None for split in splits):
        raise GateError(
            f"{model.label} failed in all {count(len(splits), 'refit')}. Its recipe must be able "
            "to train on the table's columns alone; fix that, or leave out --refit.",
            detail=splits[0].error,
        )
