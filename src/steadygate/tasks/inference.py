"""Tells regression from classification, and what a bare column of predictions holds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from steadygate.core.options import DataOptions
from steadygate.core.predictions import ScoreKind
from steadygate.stats.arrays import Floats
from steadygate.system.errors import GateError, quote_some
from steadygate.tables.answers import FIX_PREDICTIONS, Answers
from steadygate.tables.columns import MISSING_WORDS, Column, as_number
from steadygate.tasks import TASKS
from steadygate.tasks.alignment import Alignment
from steadygate.tasks.classification import BINARY, MULTICLASS
from steadygate.tasks.regression import REGRESSION

# Past this many distinct numbers, text among them is a stray cell and not one more class.
MOST_NUMBERS_AMONG_LABELS = 20
ROUNDING = 1e-6


def align(truth: Column | None, answers: Mapping[str, Answers], options: DataOptions) -> Alignment:
    """Line up the answers for the task that was stated, or else for the one that they imply."""
    for answer in answers.values():
        if answer.outputs and answer.kind != ScoreKind.PROBABILITIES:
            _require_class_scores(answer, truth, options)
    if options.task:
        return TASKS[options.task].align(truth, answers, options)
    # Which classification task it is becomes clear once the classes are known.
    task = REGRESSION if _is_regression(truth, list(answers.values()), options) else MULTICLASS
    return task.align(truth, answers, options)


def _require_class_scores(answers: Answers, truth: Column | None, options: DataOptions) -> None:
    """Raise unless a model's several outputs can only be per-class scores."""
    are_classes = TASKS[options.task].has_classes if options.task else truth is not None
    if are_classes and truth is not None:
        labels = {name for name in truth.categories.names if name.lower() not in MISSING_WORDS}
        are_classes = len(labels) <= len(answers.classes) and (
            answers.classes[0] == "0" or bool(labels & set(answers.classes))
        )
    if not are_classes:
        raise GateError(
            f"{answers.label} gives several outputs. Choose the one to judge with --output: "
            f"{quote_some(answers.outputs, len(answers.outputs))}. If they are the scores of "
            "classes, say --task."
        )


def _is_regression(truth: Column | None, answers: Sequence[Answers], options: DataOptions) -> bool:
    if options.threshold is not None or options.positive or options.class_order:
        return False
    if any(answer.classes for answer in answers):
        return False
    columns = [answer.column for answer in answers if answer.column is not None]
    if any(answer.regressor for answer in answers):
        return not (truth and columns and _are_margins(columns, truth))
    if any(_holds_labels(column) for column in [*columns, *filter(None, [truth])]):
        return False
    predicted = [column.require_finite(FIX_PREDICTIONS) for column in columns]
    shares = all(map(_within_unit, predicted))
    if truth is None:
        if shares:
            return False
        raise _ambiguity("With no labels, the predictions could be amounts, classes or raw scores.")
    known = truth.require_numbers()
    known = known[~np.isnan(known)]
    if not known.size or ((known == known.min()) | (known == known.max())).all():
        return False
    if not _whole(known) or not (shares or all(map(_whole, predicted))):
        return True
    raise _ambiguity(
        f"{truth.where} holds whole numbers, which could be classes, grades or amounts."
    )


def as_classifier(
    answers: Answers, truth: Column | None, options: DataOptions, cut_off: float | None
) -> Answers:
    """Decide whether a bare column holds labels or the positive class's score."""
    column = answers.column
    if column is None:
        return answers
    if not _holds_labels(column):
        numbers = column.require_finite(FIX_PREDICTIONS)
        if options.task in {None, BINARY.name} and not _are_labels(numbers, truth, cut_off):
            kind = ScoreKind.PROBABILITIES if _within_unit(numbers) else ScoreKind.RAW
            is_margin = answers.live and numbers.min() < 0 < numbers.max()
            if kind == ScoreKind.RAW and cut_off is None and not is_margin:
                raise GateError(
                    f"{answers.label} gives numbers from {numbers.min():.4g} to "
                    f"{numbers.max():.4g}, which are neither labels nor probabilities. If they are "
                    "raw scores, give their cut-off with --threshold; if amounts, say --task "
                    "regression."
                )
            return replace(answers, column=None, scores=numbers, kind=kind)
    labels = column.require_filled(FIX_PREDICTIONS)
    if (blank := labels.flag(frozenset({"nan", "<na>", "#n/a"}))).any():
        raise column.refuse(blank, "is missing", FIX_PREDICTIONS)
    return replace(answers, column=None, labels=labels)


def _are_margins(columns: Sequence[Column], truth: Column) -> bool:
    """Whether apparent regressors output raw margins, as a booster with a custom loss does.

    The labels are then two classes, and many predictions lie far below 0.
    """
    head = Column(truth.cells[:1000], truth.where)
    if any(len(set(one.categories.names) - MISSING_WORDS) > 2 for one in (head, truth)):
        return False
    return all((column.numbers_or_nan() < -0.5).mean() > 0.1 for column in columns)


def _holds_labels(column: Column) -> bool:
    """Whether the column holds text labels, as opposed to numbers with a few bad cells."""
    if column.numbers is not None:
        return False
    names = column.categories.names
    numeric = sum(as_number(name.strip("%$€£ ").replace(",", ".")) is not None for name in names)
    return numeric <= max(MOST_NUMBERS_AMONG_LABELS, len(names) // 2)


def _are_labels(numbers: Floats, truth: Column | None, cut_off: float | None) -> bool:
    if not _whole(numbers):
        known = truth.numbers if truth else None
        return known is not None and bool(
            (known == numbers[0]).any() and np.isin(numbers, known).all()
        )
    return cut_off is None or _within_unit(numbers)


def _whole(numbers: Floats) -> bool:
    return all((part == part.round()).all() for part in (numbers[:100], numbers))


def _within_unit(numbers: Floats) -> bool:
    return bool(numbers.min() >= -ROUNDING and numbers.max() <= 1 + ROUNDING)


def _ambiguity(cause: str) -> GateError:
    return GateError(f"{cause} Say which with --task {' | '.join(TASKS)}.")
