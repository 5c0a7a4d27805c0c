"""Regression: the prediction of amounts."""

from collections.abc import Mapping

import numpy as np

from steadygate.core.options import DataOptions
from steadygate.core.predictions import Output, Problem, ScoreKind
from steadygate.metrics import Needs
from steadygate.stats.arrays import Array, Floats, Ints, find_largest
from steadygate.system.errors import GateError, quote_some
from steadygate.tables.answers import FIX_PREDICTIONS, Answers
from steadygate.tables.columns import Column
from steadygate.tasks.alignment import Alignment
from steadygate.tasks.task import Task, Words

# Every amount changes a little, so only the largest moves are listed.
MOST_MOVES = 1000
# Measures of a larger amount would overflow a float.
LARGEST_AMOUNT = 1e100


class AmountAlignment(Alignment):
    def output(self, role: str, answers: Answers, names: Mapping[str, str] | None = None) -> Output:
        if (column := answers.column) is None:
            raise GateError(
                f"{answers.label} is a classifier, so it cannot be judged as regression. For "
                "ordered classes say --task ordinal.",
                detail=f"Its classes: {quote_some(answers.classes)}",
            )
        amounts = column.require_finite(FIX_PREDICTIONS)
        if max(amounts.max(), -amounts.min()) > LARGEST_AMOUNT:
            raise column.refuse(np.abs(amounts) > LARGEST_AMOUNT, "overflows", FIX_PREDICTIONS)
        return Output(None, amounts, ScoreKind.NUMBERS)

    def convert_truth(self, column: Column) -> Array:
        truth = column.require_numbers()
        if np.isinf(truth).any():
            raise column.refuse(np.isinf(truth), "is infinite", "Correct it, or leave it empty.")
        return truth


class Regression(Task):
    def align(
        self, truth: Column | None, answers: Mapping[str, Answers], options: DataOptions
    ) -> Alignment:
        return AmountAlignment(Problem(self), truth, answers, options)

    def choose_metric(self, kind: ScoreKind) -> str:
        return "rmse"

    def list_errors(self, output: Output, truth: Array) -> Floats:
        errors: Floats = np.abs(output.scores - truth)
        return errors

    def find_changed(self, old: Output, new: Output) -> Ints:
        moved = np.abs(np.asarray(new.scores) - np.asarray(old.scores))
        return np.sort(find_largest(moved, np.flatnonzero(moved), MOST_MOVES))

    def imitate(self, truth: Array, problem: Problem) -> Output:
        # A deviance takes only positive predictions, though the truth may be 0.
        return Output(None, 0.99 * truth + 0.01 * truth.mean(), ScoreKind.NUMBERS)


REGRESSION = Regression(
    name="regression",
    words=Words(
        predictions="predictions",
        score="prediction",
        changes=("worse", "better"),
        changes_listed="the largest moves",
        calibration_axes=("mean prediction, by tenths", "mean true value"),
        skill_advice="Check that the model gets its features, and predicts in the labels' unit.",
    ),
    offers=frozenset({Needs.NUMBERS, Needs.AMOUNTS}),
    agreement="mad",
    distance="relative_mad",
    proportional_errors=True,
)
