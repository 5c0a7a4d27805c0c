"""Tells regression from classification, and what a bare column of predictions holds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from steadygate.core.options import Options, Task
from steadygate.core.predictions import ScoreKind
from steadygate.stats.arrays import Floats
from steadygate.system.errors import GateError, quote_some
from steadygate.tables.answers import Answers
from steadygate.tables.columns import MISSING_WORDS, Column, as_number

FIX_PREDICTIONS = "Every row needs a finite prediction."
# Past this many distinct numbers, text among them is a stray cell and not one more class.
MOST_NUMBERS_AMONG_LABELS = 20
ROUNDING = 1e-6
# The variance of a larger amount's square is past what a float can hold.
LARGEST_AMOUNT = 1e100


def is_regression(truth: Column | None, answers: Sequence[Answers], options: Options) -> bool:
    if options.task:
        return options.task == Task.REGRESSION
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
    answers: Answers, truth: Column | None, options: Options, cut_off: float | None
) -> Answers:
    """Decide whether a bare column holds labels or the positive class's score."""
    column = answers.column
    if column is None:
        return answers
    if not _holds_labels(column):
        numbers = column.require_finite(FIX_PREDICTIONS)
        if options.task in {None, Task.BINARY} and not _are_labels(numbers, truth, cut_off):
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


def read_amounts(answers: Answers) -> Floats:
    if answers.column is None:
        raise GateError(
            f"{answers.label} is a classifier, so it cannot be judged as regression. For ordered "
            "classes say --task ordinal.",
            detail=f"Its classes: {quote_some(answers.classes)}",
        )
    amounts = answers.column.require_finite(FIX_PREDICTIONS)
    if max(amounts.max(), -amounts.min()) > LARGEST_AMOUNT:
        raise answers.column.refuse(np.abs(amounts) > LARGEST_AMOUNT, "overflows", FIX_PREDICTIONS)
    return amounts


def _are_margins(columns: Sequence[Column], truth: Column) -> bool:
    """Whether would-be regressors give margins, as a booster with a custom loss does.

    The labels are then two classes, and many predictions lie far below 0.
    """
    head = Column(truth.cells[:1000], truth.where)
    if any(len(set(one.categories.names) - MISSING_WORDS) > 2 for one in (head, truth)):
        return False
    return all((column.numbers_or_nan() < -0.5).mean() > 0.1 for column in columns)


def _holds_labels(column: Column) -> bool:
    """Whether the column is text by intent, and not numbers with a stray cell."""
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
    return GateError(f"{cause} Say which with --task {' | '.join(Task)}.")
