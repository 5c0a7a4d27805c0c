"""Simulated releases whose true measures are known from a very large draw."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, logit, ndtri, softmax

from steadygate.core.predictions import Design, Output, Predictions, Problem, ScoreKind
from steadygate.tasks import TASKS


@dataclass(frozen=True)
class Scenario:
    """Two models with correlated noise. `drop` is how much worse the candidate truly is."""

    rows: int
    task: str = "binary"
    prevalence: float = 0.3
    auc: float = 0.85
    classes: int = 5
    drop: float = 0.01
    correlation: float = 0.9
    decimals: int | None = None
    tail: float | None = None
    group_size: int | None = None
    persistence: float | None = None
    weighted: bool = False

    def draw(self, rng, rows=None):
        rows = rows or self.rows
        groups = np.arange(rows) // self.group_size if self.group_size else None
        design = Design(
            weights=rng.lognormal(0, 0.75, rows) if self.weighted else None,
            groups=groups,
            times=np.arange(rows) if self.persistence else None,
        )

        def noise(*columns):
            values = rng.standard_normal((rows, *columns))
            if groups is not None:
                shared = rng.standard_normal((groups[-1] + 1, *columns))[groups]
                return np.sqrt(0.7) * values + np.sqrt(0.3) * shared
            if self.persistence:
                gain = np.sqrt(1 - self.persistence**2)
                values[0] /= gain
                return lfilter([gain], [1, -self.persistence], values, axis=0)
            return values

        def paired_noise(*columns):
            old = noise(*columns)
            return old, self.correlation * old + np.sqrt(1 - self.correlation**2) * noise(*columns)

        draw = getattr(self, f"_draw_{self.task}")
        return replace(draw(rng, noise, paired_noise), design=design)

    def _draw_binary(self, rng, noise, paired_noise):
        truth = (noise() < ndtri(self.prevalence)).astype(np.intp)
        outputs = []
        for auc, error in zip((self.auc, self.auc - self.drop), paired_noise(), strict=True):
            gap = np.sqrt(2) * ndtri(auc)
            scores = expit(gap * (gap * (truth - 0.5) + error) + logit(self.prevalence))
            scores = scores if self.decimals is None else scores.round(self.decimals)
            labels = (scores >= min(0.5, 5 * self.prevalence)).astype(np.intp)
            outputs.append(Output(labels, scores, ScoreKind.PROBABILITIES))
        return Predictions(Problem(TASKS["binary"], ("0", "1")), truth, outputs[1], outputs[0])

    def _draw_multiclass(self, rng, noise, paired_noise):
        truth = (noise(self.classes) + np.linspace(0.6, 0, self.classes)).argmax(axis=1)
        outputs = []
        for gap, error in zip((2, 2 - 4 * self.drop), paired_noise(self.classes), strict=True):
            scores = softmax(gap * (gap * np.eye(self.classes)[truth] + error), axis=1)
            outputs.append(Output(scores.argmax(axis=1), scores, ScoreKind.PROBABILITIES))
        problem = Problem(TASKS["multiclass"], tuple(map(str, range(self.classes))))
        return Predictions(problem, truth, outputs[1], outputs[0])

    def _draw_regression(self, rng, noise, paired_noise):
        truth = 20 + 2 * noise()
        size = np.sqrt(self.tail / rng.chisquare(self.tail, len(truth))) if self.tail else 1.0
        old, new = (
            Output(None, truth + factor * size * error, ScoreKind.NUMBERS)
            for factor, error in zip((1, 1 + self.drop), paired_noise(), strict=True)
        )
        return Predictions(Problem(TASKS["regression"]), truth, new, old)


SCENARIOS = {
    "binary, 100 rows": Scenario(100),
    "binary, 1,000 rows": Scenario(1000),
    "binary, 10,000 rows": Scenario(10_000),
    "1% positives, 5,000 rows": Scenario(5000, prevalence=0.01),
    "AUC 0.99, 300 rows": Scenario(300, auc=0.99, drop=0.002),
    "AUC 0.99, 3,000 rows": Scenario(3000, auc=0.99, drop=0.002),
    "scores in tenths, 1,000 rows": Scenario(1000, decimals=1),
    "weights, 1,000 rows": Scenario(1000, weighted=True),
    "40 groups of 25 rows": Scenario(1000, group_size=25),
    "autocorrelation 0.8, 2,000 rows": Scenario(2000, persistence=0.8),
    "binary, 100,000 rows": Scenario(100_000),
    "AUC 0.99, 3% positives, 1,000 rows": Scenario(1000, prevalence=0.03, auc=0.99, drop=0.002),
    "10 groups of 100 rows": Scenario(1000, group_size=100),
    "autocorrelation 0.95, 500 rows": Scenario(500, persistence=0.95),
    "5 classes, 1,000 rows": Scenario(1000, "multiclass"),
    "20 classes, 500 rows": Scenario(500, "multiclass", classes=20),
    "regression, 100 rows": Scenario(100, "regression"),
    "regression, t(5) errors, 100 rows": Scenario(100, "regression", tail=5),
    "regression, t(5) errors, 2,000 rows": Scenario(2000, "regression", tail=5),
    "regression, t(3) errors, 1,000 rows": Scenario(1000, "regression", tail=3),
    "regression, 40 groups of 25 rows": Scenario(1000, "regression", group_size=25),
}
