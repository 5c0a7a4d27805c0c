"""A loaded model, as the gate sees it: features go in, and plain answers come out."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from packaging.version import Version

from steadygate.core.options import LoadingOptions
from steadygate.sources.artifacts import PACKAGES
from steadygate.sources.features import Features, choose_features
from steadygate.sources.feeding import Feed, find_unseen_by_training, prepare_feed
from steadygate.sources.isolation.channels import Reply
from steadygate.sources.launch import Loading
from steadygate.sources.replies import join_batches, to_answers
from steadygate.stats.arrays import Bools, Ints
from steadygate.system.errors import GateError
from steadygate.system.secrets import hide_secret_settings
from steadygate.tables.answers import Answers
from steadygate.tables.table import Table

REPEATED_ROWS = 1000


@dataclass(frozen=True)
class ModelAnswers:
    """A model's answers, and what predicting showed about the model and the data.

    `unseen` marks the rows with a category that the model never saw, if it has categories, and
    `unseen_counts` counts them by column. They are `recorded` by the model, or else come from the
    training table. `repeated` holds a sample of rows, and their answers on a second run.
    `chosen` says that --output picked one of several.
    """

    answers: Answers
    unseen: Bools | None
    unseen_counts: Counter[str]
    recorded: bool
    repeated: tuple[Ints, Answers] | None
    chosen: bool


class Model:
    """A model loaded in a worker. If it records no features, it takes those of `like`."""

    def __init__(
        self,
        source: Loading,
        data: Table,
        options: LoadingOptions,
        prediction_columns: Collection[int],
        like: "Model | None" = None,
    ) -> None:
        self.role, self.label, self.source = source.role, source.label, source
        self._options = options
        (about,) = source.checked(source.replies)
        self.origin = replace(
            source.origin,
            libraries=about["libraries"],
            settings=hide_secret_settings(about["settings"]) or None,
        )
        lacking = {name for name in source.artifact.optional if data.find(name) is None}
        signed = [name for name in source.artifact.signature if name not in lacking]
        self._about: Reply = about | {"features": about["features"] or signed}
        self.features: Features = (
            choose_features(self.role, self.label, self._about, data, options, prediction_columns)
            if self._about["features"] or not like
            else like.features
        )
        if like and self.features is not like.features:
            self.features = replace(self.features, readings=like.features.readings)
        self.notes = list(self._check_versions(source))
        self.native_classes: list[Any] = about["classes"]
        self.retrainable: bool = about["retrainable"]
        self.regressor: bool = about["regressor"]
        self.anonymous: bool = about["anonymous"]

    def feed(self, data: Table, train: Table | None) -> Feed:
        """Read the features as the model had them in training. Call it before predicting."""

        def attempt(frame: pd.DataFrame) -> Reply:
            (reply,) = self._ask("predict", frame, inspect=True, on_trial=True)
            return reply

        signature = self.source.artifact.signature
        self._feed = prepare_feed(
            self.label, self.features, self._about, signature, data, train, attempt
        )
        self.features = self._feed.features
        return self._feed

    def start_predicting(
        self, train: Table | None, say: Callable[[int], None]
    ) -> Callable[[], ModelAnswers]:
        """Send the work off, and return a function that waits for its result."""
        frame = self._feed.frame
        first = self._ask("predict", frame, inspect=True)
        again = second = None
        if self.role == "candidate":
            again = np.random.default_rng(0).permutation(len(frame))[:REPEATED_ROWS]
            second = self._ask("predict", frame.iloc[again], inspect=False)

        def collect() -> ModelAnswers:
            batches, done, counts = [], 0, Counter[str]()
            for batch in self._feed.explaining(first):
                batches.append(batch)
                counts.update(batch.get("unseen_counts", {}))
                say(done := done + batch["rows"])
            whole = join_batches(self.label, batches)
            answers = replace(self._to_answers(whole), outputs=tuple(whole.get("choices", ())))
            # A multi-output model cannot be retrained: the table holds only one of its targets.
            self.retrainable &= whole.get("one_target", True)
            repeated = None
            if second is not None:
                repeated = (
                    np.asarray(again),
                    self._to_answers(join_batches(self.label, list(second))),
                )
            unseen = whole.get("unseen")
            if unseen is None and train is not None and self.role == "candidate":
                counts, unseen = find_unseen_by_training(
                    frame, self.features.read(train, self.label)
                )
            return ModelAnswers(
                answers, unseen, +counts, "unseen" in whole, repeated, "chosen" in whole
            )

        return collect

    def list_used_files(self) -> set[Path]:
        """Return the project files that the model has used, excluding the model's own files."""
        if self.source.code is None:
            return set()
        (reply,) = self.source.ask("list_used")
        own = Path(self.source.artifact.path)
        return {path for path in map(Path, reply["files"]) if not path.is_relative_to(own)}

    def time_batch(self, rows: int) -> float:
        """Return the seconds that the first rows of the data take, timed where the model runs."""
        (reply,) = self._ask("time", self._feed.frame.iloc[:rows])
        return max(float(reply["seconds"]), 1e-9)

    def prepare_refits(self, frame: pd.DataFrame, **settings: Any) -> tuple[int, str | None]:
        """Send the refit data. Return how many fits can run in parallel, and the recipe's hash."""
        (reply,) = self._ask("prepare", frame, **settings)
        return int(reply["slots"]), reply["digest"]

    def refit(self, **plan: Any) -> Iterator[tuple[Answers | str, float]]:
        """Yield each split's answers, or the text of its error, and the seconds that it took."""
        for reply in self.source.ask("refit", **plan):
            yield reply.get("error") or self._to_answers(reply), reply.get("seconds", 0.0)

    def _ask(self, request: str, frame: pd.DataFrame, **arguments: Any) -> Iterator[Reply]:
        return self.source.ask(request, features=self.source.channel.pack(frame), **arguments)

    def _to_answers(self, reply: Reply) -> Answers:
        outline = Answers(self.label, regressor=self.regressor, anonymous=self.anonymous, live=True)
        return to_answers(reply, outline)

    def _check_versions(self, source: Loading) -> Iterator[str]:
        """Yield a note for each library that differs by a patch release. Raise if by more."""
        running = {
            PACKAGES.get(module): version for module, version in self._about["libraries"].items()
        }
        for package, saved in source.artifact.versions.items():
            used = running.get(package)
            if used is None or used == saved or source.artifact.format == package:
                continue
            if Version(used).release[:2] != Version(saved).release[:2]:
                raise GateError(
                    f"{self.label} was saved under {package}=={saved} but would run under {used}, "
                    f"which can change its predictions. Install {package}=={saved} in its "
                    "environment."
                )
            yield f"The {self.role} was saved under {package} {saved} and ran under {used}."
