"""Converts labels and predictions to one encoding, shared by validation and refits."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from steadygate.core.options import TASK_OPTIONS, DataOptions, flag_for
from steadygate.core.predictions import Output, Predictions, Problem, has_label
from steadygate.stats.arrays import Array
from steadygate.system.errors import GateError
from steadygate.tables.answers import Answers
from steadygate.tables.columns import Column, class_name


class Alignment(ABC):
    """Turns the truth and each role's answers into arrays that can be compared.

    `inferred` lists what the user left unsaid, and `shown_classes` are the names for reports.
    """

    def __init__(
        self,
        problem: Problem,
        truth: Column | None,
        answers: Mapping[str, Answers],
        options: DataOptions,
    ) -> None:
        self.problem, self.shown_classes = problem, problem.classes
        self._truth, self._answers, self._options = truth, answers, options
        self.inferred = [] if options.task else [f"the task is {problem.task.name}"]
        self.notes: list[str] = []

    @abstractmethod
    def output(self, role: str, answers: Answers, names: Mapping[str, str] | None = None) -> Output:
        """Convert one model's answers. `names` overrides how the role's classes are renamed."""

    @abstractmethod
    def convert_truth(self, column: Column) -> Array:
        """Return each row's true value: -1 or NaN where it has no label."""

    def read_truth(self, column: Column) -> Array:
        if not has_label(truth := self.convert_truth(column)).any():
            raise no_labels(column)
        return truth

    def name_of(self, role: str, label: object) -> str:
        """Return the run's name for a class as this role spells it."""
        return class_name(label)

    def align(self) -> Predictions:
        """Return the candidate's and any baseline's answers, row by row beside the truth."""
        self._refuse_idle_options()
        outputs = {role: self.output(role, answer) for role, answer in self._answers.items()}
        truth = self.read_truth(self._truth) if self._truth else None
        return Predictions(self.problem, truth, outputs["candidate"], outputs.get("baseline"))

    def _refuse_idle_options(self) -> None:
        """Raise if an option was given that does not apply to this task."""
        task = self.problem.task
        for name in TASK_OPTIONS:
            value = getattr(self._options, name)
            if name not in task.options and value is not False and value not in (None, ()):
                raise GateError(
                    f"{flag_for(name)} does not apply to a {task.name} task. Remove it, or check "
                    "--task."
                )


def no_labels(column: Column) -> GateError:
    return GateError(f"{column.where} holds no labels. Check it, or say --target none.")
