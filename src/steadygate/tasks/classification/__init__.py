"""Binary, multiclass and ordinal classification."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from steadygate.core.options import DataOptions
from steadygate.core.predictions import Output, Problem, ScoreKind
from steadygate.metrics import Metric, Needs
from steadygate.metrics.views import Decisions, Forecasts, View
from steadygate.stats.arrays import Array, Floats, Ints
from steadygate.tables.answers import Answers
from steadygate.tables.columns import Column, as_labels
from steadygate.tasks.task import Task, Words

if TYPE_CHECKING:
    from steadygate.tasks.alignment import Alignment

NEARLY_SURE = 0.99


class Classification(Task):
    def align(
        self, truth: Column | None, answers: Mapping[str, Answers], options: DataOptions
    ) -> Alignment:
        from steadygate.tasks.classification.alignment import ClassAlignment

        return ClassAlignment(truth, answers, options)

    def choose_metric(self, kind: ScoreKind) -> str:
        return "roc_auc" if self is BINARY and kind != ScoreKind.NONE else "balanced_accuracy"

    def list_errors(self, output: Output, truth: Array) -> Floats:
        return np.where(truth < 0, np.nan, output.labels != truth)

    def find_changed(self, old: Output, new: Output) -> Ints:
        return np.flatnonzero(old.labels != new.labels)

    def imitate(self, truth: Array, problem: Problem) -> Output:
        size = len(problem.classes)
        scores = np.full((len(truth), size), (1 - NEARLY_SURE) / (size - 1))
        scores[np.arange(len(truth)), truth] = NEARLY_SURE
        return Output(truth, scores[:, 1] if self is BINARY else scores, ScoreKind.PROBABILITIES)

    def list_merits(self, output: Output, truth: Array, metric: Metric, view: View) -> Floats:
        merits: Floats
        if isinstance(view, Decisions):
            merits = np.asarray(output.labels == truth, float)
        elif not isinstance(view, Forecasts):
            merits = -1.0 * np.abs(output.labels - truth)
        elif view.binary and metric.needs == Needs.SCORES:
            merits = (1 - view.scores.rankings[0].places) * (2 * truth - 1)
        else:
            merits = view.on_truth
        return merits * len(truth) / np.bincount(truth)[truth] if metric.by_class else merits

    def spell(self, values: Array, problem: Problem) -> Array:
        return values if self is BINARY else as_labels(problem.classes)[values]


MULTICLASS = Classification(
    name="multiclass",
    words=Words(
        predictions="decisions",
        score="score for the baseline's class",
        changes=("broken", "fixed"),
        changes_listed="them all",
        calibration_axes=("confidence in the top class", "share that is right"),
        skill_advice="Check the model's features, its threshold and --positive.",
        curve_note=" The curve is the mean over the largest classes.",
    ),
    offers=frozenset({Needs.LABELS}),
    options=("labels_only",),
    agreement="match_rate",
    has_classes=True,
)
BINARY = replace(
    MULTICLASS,
    name="binary",
    words=replace(
        MULTICLASS.words,
        score="score",
        calibration_axes=("predicted probability", "share that is positive"),
        curve_note="",
    ),
    options=("positive", "threshold", "baseline_threshold", "labels_only"),
    ordered=True,
)
ORDINAL = replace(
    MULTICLASS,
    name="ordinal",
    offers=frozenset({Needs.LABELS, Needs.NUMBERS}),
    options=("labels_only", "class_order"),
    kappa="kappa_linear",
    ordered=True,
)
