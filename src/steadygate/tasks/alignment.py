"""One reading of the task, which the validation rows and any refits then share."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from steadygate.core.options import Options, Task, flag_for
from steadygate.core.predictions import Output, Predictions, Problem, ScoreKind, has_label
from steadygate.stats.arrays import Array
from steadygate.system.errors import GateError, count, quote_some
from steadygate.tables.answers import Answers
from steadygate.tables.columns import MISSING_WORDS, Column, as_number, class_name
from steadygate.tables.roles import FEWEST_NAMED_ROWS
from steadygate.tasks.classification import classes
from steadygate.tasks.classification.classes import Vocabulary
from steadygate.tasks.classification.outputs import classify, index_labels
from steadygate.tasks.inference import as_classifier, is_regression, read_amounts

DATA = "data"
FEWEST_ROWS_OF_KNOWN_CLASS = 5
_BINARY_ONLY = ("positive", "threshold", "baseline_threshold")


class Alignment:
    """Settles the task and classes from the truth and each role's answers.

    `notes` say what was inferred.
    """

    def __init__(
        self, truth: Column | None, answers: Mapping[str, Answers], options: Options
    ) -> None:
        self._options = options
        self._truth = truth
        self._renames: dict[str, dict[str, str]] = {role: {} for role in (DATA, *answers)}
        self.notes: list[str] = []
        if is_regression(truth, list(answers.values()), options):
            self.problem = Problem(Task.REGRESSION)
        else:
            answers = {role: self._interpret(role, answer) for role, answer in answers.items()}
            self.problem = self._settle_classes(answers)
        self._answers = answers
        self.shown_classes = self.problem.classes
        self._note_task()

    def align(self) -> Predictions:
        """Return the candidate's and any baseline's answers, row by row beside the truth."""
        self._refuse_idle_options(self._answers)
        outputs = {role: self.output(role, answer) for role, answer in self._answers.items()}
        truth = self.read_truth(self._truth) if self._truth else None
        self._compare_kinds(outputs["candidate"], outputs.get("baseline"))
        self.shown_classes = self._hide_rare_classes(truth, outputs.values())
        shown = replace(self.problem, classes=self.shown_classes)
        return Predictions(shown, truth, outputs["candidate"], outputs.get("baseline"))

    def _hide_rare_classes(self, truth: Array | None, outputs: Iterable[Output]) -> tuple[str, ...]:
        """Return the classes as reports name them. A stray cell of text could be anything."""
        names, options = self.problem.classes, self._options
        if self.problem.task != Task.MULTICLASS or options.target in options.show:
            return names
        columns = [truth[truth >= 0]] if truth is not None else []
        columns += [np.asarray(output.labels) for output in outputs]
        counts = [np.bincount(column, minlength=len(names)) for column in columns]
        declared = {
            self.name_of(role, name) for role, one in self._answers.items() for name in one.classes
        }
        shown, hidden = [], itertools.count(1)
        for place, name in enumerate(names):
            rows = [int(count[place]) for count in counts]
            is_known = name in declared or sum(map(bool, rows)) > 1
            fewest = FEWEST_ROWS_OF_KNOWN_CLASS if is_known else FEWEST_NAMED_ROWS
            is_rare = max(rows) < fewest and as_number(name) is None
            shown.append(f"(rare class {next(hidden)})" if is_rare else name)
        return tuple(shown)

    def output(self, role: str, answers: Answers, names: Mapping[str, str] | None = None) -> Output:
        """`names` gives the run's name for each class, where the role's own spelling does not."""
        if self.problem.task == Task.REGRESSION:
            return Output(None, read_amounts(answers), ScoreKind.NUMBERS)
        answers = self._interpret(role, answers)
        renames = self._renames[role] if names is None else names

        def rename(labels: Iterable[str]) -> list[str]:
            return [renames.get(name, name) for name in map(class_name, labels)]

        answers = replace(
            answers,
            classes=tuple(rename(answers.classes)),
            labels=answers.labels and answers.labels.rename(rename(answers.labels.names)),
        )
        return classify(
            answers, self.problem, self._cut_off(role), labels_only=self._options.labels_only
        )

    def read_truth(self, column: Column) -> Array:
        """Return each row's class or amount: -1 or NaN where it has no label."""
        truth: Array
        if self.problem.task == Task.REGRESSION:
            truth = column.require_numbers()
            if np.isinf(truth).any():
                raise column.refuse(
                    np.isinf(truth), "is infinite", "Correct it, or leave it empty."
                )
        else:
            labels = column.categories
            labels = labels.rename([self.name_of(DATA, name) for name in labels.names])
            names = [name for name in labels.names if name.lower() not in MISSING_WORDS]
            if not set(names) <= set(self.problem.classes):
                raise classes.mismatch(column.where, names, "this run", self.problem.classes)
            truth = index_labels(labels, self.problem)
        if not has_label(truth).any():
            raise _no_labels(column)
        return truth

    def name_of(self, role: str, label: object) -> str:
        """Return the run's name for a class as this role spells it."""
        name = class_name(label)
        return self._renames[role].get(name, name)

    def _cut_off(self, role: str) -> float | None:
        own = self._options.baseline_threshold if role == "baseline" else None
        return self._options.threshold if own is None else own

    def _interpret(self, role: str, answers: Answers) -> Answers:
        return as_classifier(answers, self._truth, self._options, self._cut_off(role))

    def _settle_classes(self, answers: Mapping[str, Answers]) -> Problem:
        known = {
            role: Vocabulary.of(f"the {role}", answer.classes, answer.labels)
            for role, answer in answers.items()
            if answer.classes or answer.labels
        }
        if self._truth is not None:
            known = {DATA: self._read_labels(self._truth, list(known.values())), **known}
        for vocabulary in known.values():
            classes.require_few_enough(vocabulary.owner, len(vocabulary.shares))
        observed = {name for vocabulary in known.values() for name in vocabulary.shares}
        mapping = classes.parse_label_map(self._options.label_map, observed)
        for role, vocabulary in known.items():
            self._renames[role] = classes.applicable_map(
                mapping, vocabulary.shares, is_data=role == DATA
            )
            known[role] = vocabulary.renamed(self._renames[role])
        for role in [role for role in answers if {role, DATA} <= known.keys()]:
            if pairing := _pair_up(known[role], known[DATA], anonymous=answers[role].anonymous):
                self._renames[role], known[role] = pairing, known[role].renamed(pairing)
        vocabularies = list(known.values())
        for other in vocabularies[1:]:
            classes.require_matching(vocabularies[0], other, is_data=DATA in known)
        declared = [self.name_of(role, name) for role in answers for name in answers[role].classes]
        classes.require_distinct(vocabularies, declared)
        if DATA in known and not self._options.task:
            classes.require_no_strays(known[DATA], declared)
        self._note_classes(known, answers)
        listed = next(
            (role for role in answers if len(answers[role].classes) == 2 and answers[role].labels),
            None,
        )
        second = listed and self.name_of(listed, answers[listed].classes[1])
        options = self._options
        if options.positive:
            options = replace(options, positive=self.name_of(DATA, options.positive))
        names = {name for vocabulary in vocabularies for name in vocabulary.shares}
        return classes.settle_problem(names, second, options)

    def _read_labels(self, truth: Column, predicted: list[Vocabulary]) -> Vocabulary:
        """Return the data's classes. A word such as NA is one only if a model predicts it."""
        found = Vocabulary.of(truth.where, (), truth.categories).shares
        mapping = classes.parse_label_map(self._options.label_map, found)
        claimed = {name for other in predicted for name in other.shares} | mapping.keys()
        shares = {
            name: share
            for name, share in found.items()
            if name.lower() not in MISSING_WORDS or name in claimed
        }
        classes.refuse_doubtful_words(truth.where, found, shares)
        if not shares:
            raise _no_labels(truth)
        if len(shares) == 1:
            raise GateError(
                f"{truth.where} holds only one class, so no model can be told from a constant. "
                "Use a table that has every class, or say --target none.",
                detail=f"The class: {quote_some(shares)}",
            )
        return Vocabulary(truth.where, shares)

    def _note_classes(self, known: dict[str, Vocabulary], answers: Mapping[str, Answers]) -> None:
        for role, answer in answers.items():
            if not (answer.classes and DATA in known):
                continue
            if set(self._renames[role]) - set(self._renames[role].values()):
                read = (f"{name} as {self.name_of(role, name)}" for name in answer.classes)
                self.notes.append(f"The {role}'s classes were read: {', '.join(list(read)[:4])}.")
            if strange := len(known[DATA].shares.keys() - known[role].shares.keys()):
                self.notes.append(
                    f"The {role} never predicts {count(strange, 'class', 'classes')} of the data "
                    f"({known[DATA].share_outside(known[role]):.2%} of rows), which it does not "
                    "know."
                )

    def _refuse_idle_options(self, answers: Mapping[str, Answers]) -> None:
        """Refuse a setting that would have no effect, since the user expects one."""
        options, task = self._options, self.problem.task
        idle = (
            []
            if task == Task.BINARY
            else [name for name in _BINARY_ONLY if getattr(options, name) is not None]
        )
        idle += ["labels_only"] * (options.labels_only and task == Task.REGRESSION)
        idle += ["class_order"] * (bool(options.class_order) and task != Task.ORDINAL)
        if idle:
            raise GateError(
                f"{flag_for(idle[0])} does not apply to a {task} task. Remove it, or check --task."
            )
        scored = {role for role, answer in answers.items() if answer.scores is not None}
        for name, roles in (("threshold", set(answers)), ("baseline_threshold", {"baseline"})):
            if getattr(options, name) is not None and not scored & roles:
                raise GateError(
                    f"{flag_for(name)} needs scores, and there are only labels. Remove it."
                )

    def _compare_kinds(self, new: Output, old: Output | None) -> None:
        if old is None or old.kind == new.kind:
            return
        if new.kind == ScoreKind.NONE:
            raise GateError(
                "The baseline gives scores and the candidate only labels, so most rules could not "
                "be checked. Give the candidate's scores, or say --labels-only."
            )
        shared_cut_off = (
            self._options.threshold is not None and self._options.baseline_threshold is None
        )
        if shared_cut_off and old.kind != ScoreKind.NONE:
            raise GateError(
                "One model gives raw scores and the other probabilities, so one cut-off cannot "
                "serve both. Give the baseline's with --baseline-threshold."
            )
        words = {
            ScoreKind.NONE: "only labels",
            ScoreKind.RAW: "raw scores",
            ScoreKind.PROBABILITIES: "probabilities",
        }
        self.notes.append(
            f"The baseline gives {words[old.kind]} and the candidate {words[new.kind]}, so they "
            "are compared only on what both give."
        )

    def _note_task(self) -> None:
        options, problem = self._options, self.problem
        inferred = [] if options.task else [f"the task is {problem.task}"]
        if problem.task == Task.MULTICLASS and inferred and all(map(str.isdigit, problem.classes)):
            inferred[0] += " (if the classes are ordered, say --task ordinal)"
        if problem.task == Task.BINARY and not options.positive:
            inferred.append(f"the positive class is {problem.classes[1]}")
        if inferred:
            self.notes.insert(0, f"Inferred: {'; '.join(inferred)}.")


def _pair_up(model: Vocabulary, data: Vocabulary, *, anonymous: bool) -> dict[str, str]:
    """Match 0 and 1 with False and True or, if they are mere numbers, with any usual pair."""
    ours, theirs = classes.as_pair(model.shares), classes.as_pair(data.shares)
    if not (ours and theirs) or model.shares.keys() <= data.shares.keys():
        return {}
    if anonymous or {ours, theirs} == {("0", "1"), ("False", "True")}:
        return dict(zip(ours, theirs, strict=True))
    return {}


def _no_labels(column: Column) -> GateError:
    return GateError(f"{column.where} holds no labels. Check it, or say --target none.")
