"""Accumulates the scores of each refit split as it finishes."""

import math
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from steadygate.core.report import Measure, Split
from steadygate.measures.primary import name_primary
from steadygate.measures.refit.pool import Draw, Pool
from steadygate.measures.refit.readings import score_churn, summarise_series
from steadygate.measures.refit.recipe import Fit
from steadygate.metrics import METRICS
from steadygate.stats.arrays import Floats
from steadygate.stats.level import Level
from steadygate.stats.proportions import wilson
from steadygate.stats.repeated import Series, has_two_peaks
from steadygate.stats.splits import TEST, TRAIN

FEWEST_SHARED_ROWS = 10
# Past this share, the splits that are left say too little about the gain.
MOST_BASELINE_FAILURES = 0.1


class SplitScores:
    """The refit scores so far. Churn compares baseline fits that are `lag` splits apart."""

    def __init__(self, pool: Pool, primary: str, lag: int, level: Level) -> None:
        self._pool, self._primary, self._level = pool, primary, level
        self.splits: list[Split] = []
        self.one_sided = np.zeros(len(pool.classes), bool)
        self.failed: Counter[str] = Counter()
        self._readings: dict[str, list[dict[str, Floats]]] = {"candidate": [], "baseline": []}
        self._churn: list[dict[str, Floats]] = []
        self._shared_ratios: list[float] = []
        self._recent: deque[tuple[Draw, Fit]] = deque(maxlen=lag)

    def add(self, draw: Draw, fit: Fit, baseline: Fit | None) -> None:
        sizes = len(draw.rows(TRAIN)), len(draw.rows(TEST))
        readings = self._read(draw, fit)
        split = Split(draw.seed, *sizes, *self._enter("candidate", draw, fit, readings))
        if baseline:
            readings = readings if baseline is fit else self._read(draw, baseline)
            score, error = self._enter("baseline", draw, baseline, readings)
            split = replace(split, baseline_score=score, baseline_error=error)
            self._add_churn(draw, baseline)
        self.splits.append(split)
        train, test = (self._pool.count_classes(draw, side) for side in (TRAIN, TEST))
        self.one_sided |= (train > 0) != (test > 0)

    @property
    def series(self) -> dict[str, Series]:
        """Each measure on each split or, for churn, on each pair of splits."""

        def stack(readings: list[dict[str, Floats]], ratios: list[float]) -> dict[str, Series]:
            return {
                name: Series.of(
                    [one.get(name) for one in readings],
                    float(np.mean(ratios)),
                    len(self._pool.rows),
                )
                for name in dict.fromkeys(name for one in readings for name in one)
            }

        ratios = [split.test_rows / split.train_rows for split in self.splits]
        new, old = (stack(readings, ratios) for readings in self._readings.values())
        found = new | stack(self._churn, self._shared_ratios)
        for name, series in old.items():
            found[f"baseline.{name}"] = series
            if name in new:
                found[f"gain.{name}"] = new[name].gain_over(series, loss=METRICS[name].loss)
        return {f"refit.{name}": series for name, series in found.items()}

    @property
    def has_churn(self) -> bool:
        return len(self._churn) > 1

    @property
    def scores(self) -> Floats:
        return np.array([split.score for split in self.splits if split.score is not None])

    @property
    def two_peaks(self) -> bool:
        one_row = float(np.abs(self.scores).mean()) / min(split.test_rows for split in self.splits)
        return has_two_peaks(self.scores, one_row)

    def measure(self, series: Mapping[str, Series]) -> dict[str, Measure]:
        done = len(self.splits)
        failed = self.failed["candidate"] / done
        measures = {
            "refit.failed_rate": Measure(failed, *wilson(failed, done, self._level.z), "wilson")
        }
        for name, one in series.items():
            measures |= summarise_series(name, one, self._level)
        if (lost := self.failed["baseline"]) > MOST_BASELINE_FAILURES * done:
            unknown = Measure.undefined(f"the baseline failed in {lost} of {done} refits")
            measures |= {name: unknown for name in measures if name.startswith("refit.gain.")}
        return name_primary(measures, self._primary, self._primary)

    def _read(self, draw: Draw, fit: Fit) -> dict[str, Floats]:
        return self._pool.score(draw, fit.output) if fit.output else {}

    def _enter(
        self, role: str, draw: Draw, fit: Fit, readings: dict[str, Floats]
    ) -> tuple[float | None, str | None]:
        """Keep the readings, and return the primary score or why there is none."""
        self._readings[role].append(readings)
        if self._primary in readings and not math.isnan(score := readings[self._primary][0]):
            return float(score), None
        if fit.output and np.ptp(self._pool.truth[draw.rows(TEST)]) == 0:
            return None, "its test rows all have one label"  # That is no fault of the recipe.
        self.failed[role] += 1
        return None, fit.error or f"{self._primary} is undefined on this split's test rows"

    def _add_churn(self, draw: Draw, fit: Fit) -> None:
        if len(self._recent) == self._recent.maxlen:
            earlier, other = self._recent[0]
            rows, ours, theirs = np.intersect1d(
                draw.predicted, earlier.predicted, assume_unique=True, return_indices=True
            )
            if fit.output and other.output and len(rows) >= FEWEST_SHARED_ROWS:
                pair = self._pool.predictions(
                    rows, fit.output.take(ours), other.output.take(theirs)
                )
                self._churn.append(score_churn(replace(pair, truth=None)))
                self._shared_ratios.append(len(rows) / len(draw.rows(TRAIN)))
        self._recent.append((draw, fit))
