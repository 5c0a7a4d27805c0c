"""What each split of a release's refits showed, kept as they come in."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from steadygate.measure.primary import name_primary
from steadygate.measure.refits import score_churn, summarise_refits
from steadygate.metrics import METRICS
from steadygate.refit.pool import Draw, Pool
from steadygate.refit.recipe import Fit
from steadygate.report import CHURN, Measure, Split
from steadygate.stats.arrays import Floats
from steadygate.stats.level import Level
from steadygate.stats.proportions import wilson
from steadygate.stats.repeated import has_two_peaks
from steadygate.stats.splits import TEST, TRAIN

FEWEST_SHARED_ROWS = 10


class Ledger:
    """`lag` is how many splits lie between two fits of the baseline that are compared."""

    def __init__(self, pool: Pool, primary: str, lag: int, level: Level) -> None:
        self._pool, self._primary, self._level = pool, primary, level
        self.splits: list[Split] = []
        self.one_sided = np.zeros(len(pool.classes), bool)
        self._values: list[dict[str, float]] = []
        self._churn: list[dict[str, float]] = []
        self._shared_ratios: list[float] = []
        self._recent: deque[tuple[Draw, Fit]] = deque(maxlen=lag)

    def add(self, draw: Draw, fit: Fit, baseline: Fit | None) -> None:
        new, score, error = self._score(draw, fit)
        split = Split(draw.seed, len(draw.rows(TRAIN)), len(draw.rows(TEST)), score, error)
        values = {f"refit.{name}": value for name, value in new.items()}
        if baseline:
            old, score, error = self._score(draw, baseline)
            split = replace(split, baseline_score=score, baseline_error=error)
            for name, value in old.items():
                values[f"refit.baseline.{name}"] = value
                if name in new:
                    gain = new[name] - value
                    values[f"refit.gain.{name}"] = -gain if METRICS[name].loss else gain
            self._add_churn(draw, baseline)
        self.splits.append(split)
        self._values.append(values)
        train, test = (self._pool.count_classes(draw, side) for side in (TRAIN, TEST))
        self.one_sided |= (train > 0) != (test > 0)

    @property
    def series(self) -> dict[str, Floats]:
        """Each measure's value on each split, or on each pair of splits, with NaN for none."""
        return {
            name: np.array([found.get(name, np.nan) for found in rows])
            for rows in (self._values, self._churn)
            for name in dict.fromkeys(name for found in rows for name in found)
        }

    @property
    def scores(self) -> Floats:
        return np.array([split.score for split in self.splits if split.score is not None])

    @property
    def two_peaks(self) -> bool:
        one_row = float(np.abs(self.scores).mean()) / min(split.test_rows for split in self.splits)
        return has_two_peaks(self.scores, one_row)

    def measure(self, series: Mapping[str, Floats]) -> dict[str, Measure]:
        usual = float(np.mean([split.test_rows / split.train_rows for split in self.splits]))
        ratios = dict.fromkeys(series, usual)
        if self._churn:
            ratios |= {f"refit.{name}": float(np.mean(self._shared_ratios)) for name in CHURN}
        failed = sum(split.score is None for split in self.splits) / len(self.splits)
        rate = Measure(failed, *wilson(failed, len(self.splits), self._level.z), "wilson")
        measures = {"refit.failed_rate": rate} | summarise_refits(series, ratios, self._level)
        return name_primary(measures, self._primary, self._primary)

    def _score(self, draw: Draw, fit: Fit) -> tuple[dict[str, float], float | None, str | None]:
        if fit.output is None:
            return {}, None, fit.error
        scores = self._pool.score(draw, fit.output)
        if math.isnan(score := scores.get(self._primary, math.nan)):
            return scores, None, f"{self._primary} is undefined on this split's test rows"
        return scores, score, None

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
                churn = score_churn(replace(pair, truth=None))
                self._churn.append({f"refit.{name}": value for name, value in churn.items()})
                self._shared_ratios.append(len(rows) / len(draw.rows(TRAIN)))
        self._recent.append((draw, fit))
