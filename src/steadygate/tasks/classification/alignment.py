"""Settles the classes of a run, which the data and each model may spell differently."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from steadygate.core.options import DataOptions, flag_for
from steadygate.core.predictions import Output, Predictions, Problem, ScoreKind
from steadygate.stats.arrays import Array
from steadygate.system.errors import GateError, count, quote_some
from steadygate.tables.answers import Answers
from steadygate.tables.columns import MISSING_WORDS, Column, as_number, class_name
from steadygate.tables.privacy import has_long_number
from steadygate.tables.roles import FEWEST_NAMED_ROWS
from steadygate.tasks.alignment import Alignment, no_labels
from steadygate.tasks.classification import BINARY, MULTICLASS, classes
from steadygate.tasks.classification.classes import Vocabulary
from steadygate.tasks.classification.outputs import classify, index_labels
from steadygate.tasks.inference import as_classifier

DATA = "data"
FEWEST_ROWS_OF_KNOWN_CLASS = 5


class ClassAlignment(Alignment):
    def __init__(
        self, truth: Column | None, answers: Mapping[str, Answers], options: DataOptions
    ) -> None:
        self._truth, self._options = truth, options
        self._renames: dict[str, dict[str, str]] = {role: {} for role in (DATA, *answers)}
        answers = {role: self._interpret(role, answer) for role, answer in answers.items()}
        problem, known = self._settle_classes(answers)
        super().__init__(problem, truth, answers, options)
        self._note_classes(known, answers)
        if problem.task is MULTICLASS and self.inferred and all(map(str.isdigit, problem.classes)):
            self.inferred[0] += " (if the classes are ordered, say --task ordinal)"
        if problem.task is BINARY and not options.positive:
            self.inferred.append(f"the positive class is {problem.classes[1]}")

    def align(self) -> Predictions:
        aligned = super().align()
        self._compare_kinds(aligned.candidate, aligned.baseline)
        outputs = filter(None, (aligned.candidate, aligned.baseline))
        self.shown_classes = self._hide_rare_classes(aligned.truth, outputs)
        return replace(aligned, problem=replace(self.problem, classes=self.shown_classes))

    def _hide_rare_classes(self, truth: Array | None, outputs: Iterable[Output]) -> tuple[str, ...]:
        """Return the class names for reports, hiding rare ones, which could be private text."""
        names, options = self.problem.classes, self._options
        if self.problem.task is not MULTICLASS or options.target in options.show:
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
            is_rare = max(rows) < fewest and (as_number(name) is None or has_long_number(name))
            is_rare |= "@" in name and name not in declared
            shown.append(f"(rare class {next(hidden)})" if is_rare else name)
        return tuple(shown)

    def output(self, role: str, answers: Answers, names: Mapping[str, str] | None = None) -> Output:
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

    def convert_truth(self, column: Column) -> Array:
        labels = column.categories
        labels = labels.rename([self.name_of(DATA, name) for name in labels.names])
        names = [name for name in labels.names if name.lower() not in MISSING_WORDS]
        if not set(names) <= set(self.problem.classes):
            raise classes.mismatch(column.where, names, "this run", self.problem.classes)
        return index_labels(labels, self.problem)

    def name_of(self, role: str, label: object) -> str:
        name = class_name(label)
        return self._renames[role].get(name, name)

    def _cut_off(self, role: str) -> float | None:
        own = self._options.baseline_threshold if role == "baseline" else None
        return self._options.threshold if own is None else own

    def _interpret(self, role: str, answers: Answers) -> Answers:
        return as_classifier(answers, self._truth, self._options, self._cut_off(role))

    def _settle_classes(
        self, answers: Mapping[str, Answers]
    ) -> tuple[Problem, dict[str, Vocabulary]]:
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
        listed = next(
            (role for role in answers if len(answers[role].classes) == 2 and answers[role].labels),
            None,
        )
        second = listed and self.name_of(listed, answers[listed].classes[1])
        options = self._options
        if options.positive:
            options = replace(options, positive=self.name_of(DATA, options.positive))
        names = {name for vocabulary in vocabularies for name in vocabulary.shares}
        return classes.settle_problem(names, second, options), known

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
            raise no_labels(truth)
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

    def _refuse_idle_options(self) -> None:
        super()._refuse_idle_options()
        options, answers = self._options, self._answers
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


def _pair_up(model: Vocabulary, data: Vocabulary, *, anonymous: bool) -> dict[str, str]:
    """Map a model's 0/1 to False/True or back or, if `anonymous`, to any conventional pair."""
    ours, theirs = classes.as_pair(model.shares), classes.as_pair(data.shares)
    if not (ours and theirs) or model.shares.keys() <= data.shares.keys():
        return {}
    if anonymous or {ours, theirs} == {("0", "1"), ("False", "True")}:
        return dict(zip(ours, theirs, strict=True))
    return {}
