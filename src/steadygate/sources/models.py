"""A loaded model, as the gate sees it: features go in, and plain answers come out."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from steadygate.answers import Answers
from steadygate.errors import GateError
from steadygate.options import Options
from steadygate.predictions import ScoreKind
from steadygate.secrets import hide_secret_settings
from steadygate.sources.artifacts import PACKAGES
from steadygate.sources.channels import Reply
from steadygate.sources.environments import release_of
from steadygate.sources.features import Features, choose_features
from steadygate.sources.launch import Loading
from steadygate.stats.arrays import Array, Bools
from steadygate.tables.columns import Column, class_name
from steadygate.tables.table import Table

REPEATED_ROWS = 1000
# Text with fewer rows for each value is free text or an id, where new values are normal.
ROWS_PER_CATEGORY = 20


@dataclass(frozen=True)
class ModelAnswers:
    """A model's answers, and what predicting showed about the model and the data.

    `unseen` marks the rows with a category that the model never saw, if it has categories.
    `repeated` marks, for a sample of rows, those that got the same answer a second time.
    """

    answers: Answers
    unseen: Bools | None
    unseen_columns: tuple[str, ...]
    repeated: Bools | None


class Model:
    """A recipe that records no features gets those of the model that it is `like`."""

    def __init__(
        self,
        source: Loading,
        data: Table,
        options: Options,
        prediction_columns: Collection[int],
        like: "Model | None" = None,
    ) -> None:
        self.role, self.label, self._source = source.role, source.label, source
        (self._about,) = source.checked(source.replies)
        self.origin = replace(
            source.origin,
            libraries=self._about["libraries"],
            settings=hide_secret_settings(self._about["settings"]) or None,
        )
        names = self._about["features"] or source.artifact.features
        about = self._about | {"features": names}
        self.features: Features = (
            like.features
            if like and not names
            else choose_features(self.role, self.label, about, data, options, prediction_columns)
        )
        self.notes = [*self._check_versions(source), *filter(None, [self.features.note])]
        self.native_classes: list[Any] = self._about["classes"]
        self.retrainable: bool = self._about["retrainable"]
        self.regressor: bool = self._about["regressor"]
        self.anonymous: bool = self._about["anonymous"]

    def start_predicting(
        self, data: Table, train: Table | None, say: Callable[[int], None]
    ) -> Callable[[], ModelAnswers]:
        """Send the work off, and return a function that waits for its result."""
        frame = self._with_training_categories(self.features.read(data, self.label), train)
        self._features_read = frame
        first = self._ask("predict", frame, inspect=True)
        again = second = None
        if self.role == "candidate":
            again = np.random.default_rng(0).permutation(len(frame))[:REPEATED_ROWS]
            second = self._ask("predict", frame.iloc[again], inspect=False)

        def collect() -> ModelAnswers:
            batches, done = [], 0
            for batch in first:
                batches.append(batch)
                say(done := done + batch["rows"])
            whole = self._join(batches)
            repeated = None
            if second is not None:
                repeated = _compare_runs(whole, self._join(list(second)), np.asarray(again))
            columns = dict.fromkeys(
                name for batch in batches for name in batch.get("unseen_columns", ())
            )
            if "unseen" not in whole and train is not None and self.role == "candidate":
                columns, whole["unseen"] = _compare_categories(
                    frame, self.features.read(train, self.label)
                )
            return ModelAnswers(
                self._to_answers(whole), whole.get("unseen"), tuple(columns), repeated
            )

        return collect

    def time_batch(self, rows: int) -> float:
        """Return the seconds that the first rows of the data take, timed where the model runs."""
        (reply,) = self._ask("time", self._features_read.iloc[:rows])
        return max(float(reply["seconds"]), 1e-9)

    def prepare_refits(self, frame: pd.DataFrame, **settings: Any) -> tuple[int, str | None]:
        """Hand over the pool. Return how many fits can run at once, and the recipe's digest."""
        (reply,) = self._ask("prepare", frame, **settings)
        return int(reply["slots"]), reply["digest"]

    def refit(self, **plan: Any) -> Iterator[tuple[Answers | str, float]]:
        """Yield each split's answers, or the text of its error, and the seconds that it took."""
        for reply in self._source.ask("refit", **plan):
            yield reply.get("error") or self._to_answers(reply), reply.get("seconds", 0.0)

    def _ask(self, request: str, frame: pd.DataFrame, **arguments: Any) -> Iterator[Reply]:
        return self._source.ask(request, features=self._source.channel.pack(frame), **arguments)

    def _check_versions(self, source: Loading) -> Iterator[str]:
        """Hold an environment that the user chose to the versions in the artifact."""
        running = {
            PACKAGES.get(module): version for module, version in self._about["libraries"].items()
        }
        for package, saved in source.artifact.versions.items():
            used = running.get(package)
            if used is None or used == saved or source.artifact.format == package:
                continue
            if release_of(used)[:2] != release_of(saved)[:2]:
                raise GateError(
                    f"{self.label} was saved under {package}=={saved} but would run under {used}, "
                    f"which can change its predictions. Install {package}=={saved} in its "
                    "environment."
                )
            yield f"The {self.role} was saved under {package} {saved} and ran under {used}."

    def _with_training_categories(self, frame: pd.DataFrame, train: Table | None) -> pd.DataFrame:
        """Supply the categories that the model does not record, in the order pandas gives."""
        if train is None or not self._about["unknown_categories"]:
            return frame
        seen = self.features.read(train, self.label)
        for name in frame.columns[self._about["unknown_categories"]]:
            known = seen[name].astype("category").dtype
            frame[name] = (
                frame[name].astype(object).where(frame[name].isin(seen[name])).astype(known)
            )
        return frame

    def _join(self, batches: list[Reply]) -> Reply:
        joined = dict(batches[0])
        for key in ("values", "labels", "scores", "unseen"):
            if key not in joined:
                continue
            shape = joined[key].shape[1:]
            if any(np.shape(batch.get(key, ())) != (batch["rows"], *shape) for batch in batches):
                raise GateError(
                    f"{self.label} must give exactly one prediction for each row it is given."
                )
            joined[key] = np.concatenate([batch[key] for batch in batches])
        return joined

    def _to_answers(self, reply: Reply) -> Answers:
        where = f"{self.label}, predictions"
        answers = Answers(self.label, regressor=self.regressor)
        if "values" in reply:
            return replace(answers, column=Column.of_array(reply["values"], where))
        classes, scores = tuple(map(class_name, reply["classes"])), reply.get("scores")
        if scores is not None and scores.shape[1:] != (len(classes),):
            raise GateError(
                f"{self.label} must give one score for each of its {len(classes)} classes."
            )
        return replace(
            answers,
            classes=classes,
            labels=Column.of_array(reply["labels"], where).require_filled("Check the model."),
            scores=scores,
            kind=ScoreKind(reply.get("kind", "none")),
            anonymous=self.anonymous and reply["classes"] == list(range(len(classes))),
        )


def _compare_categories(
    frame: pd.DataFrame, train: pd.DataFrame
) -> tuple[dict[str, None], Bools | None]:
    """Find unseen categories from the training table, for a model that does not list its own."""
    masks = {
        str(name): (~frame[name].isin(cells) & frame[name].notna()).to_numpy()
        for name, cells in train.items()
        if cells.dtype.kind == "O" and cells.nunique() * ROWS_PER_CATEGORY <= len(cells)
    }
    columns = dict.fromkeys(name for name, mask in masks.items() if mask.any())
    return columns, np.logical_or.reduce(list(masks.values())) if masks else None


def _compare_runs(first: Reply, second: Reply, rows: Array) -> Bools:
    same = np.ones(len(rows), bool)
    for key in {"values", "labels", "scores"} & first.keys() & second.keys():
        before, after = first[key][rows], second[key]
        if before.dtype.kind == after.dtype.kind == "f":
            # Summing in another order moves the last digits, even in single precision.
            tolerance = 1e-4 * float(np.abs(before[np.isfinite(before)]).max(initial=0))
            equal = np.isclose(before, after, rtol=0, atol=tolerance)
        else:
            equal = before.astype(str) == after.astype(str)
        same &= equal.reshape(len(rows), -1).all(axis=1)
    return same
