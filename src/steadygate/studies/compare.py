"""Several recipes, or one with and without a feature, on the same splits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from steadygate.core.predictions import ScoreKind
from steadygate.core.report import Measure
from steadygate.judge.evidence import holm
from steadygate.measures.refit.pool import draw_rounds
from steadygate.measures.refit.readings import summarise_series
from steadygate.measures.refit.recipe import Recipe
from steadygate.metrics import Metric
from steadygate.policy.load import PolicySource
from steadygate.sources.launch import Launcher
from steadygate.stats.arrays import Floats
from steadygate.stats.level import Level
from steadygate.stats.repeated import Series
from steadygate.stats.splits import TEST, TRAIN
from steadygate.studies.results import Comparison, Difference, Standing
from steadygate.studies.setting import open_setting, settle_study
from steadygate.system.errors import GateError, suggest
from steadygate.system.progress import Progress

MOST_ENTRANTS = 50


@dataclass
class _Contender:
    name: str
    recipe: Recipe
    blank: tuple[str, ...] = ()
    scores: list[dict[str, Floats]] = field(default_factory=list)
    error: str | None = None


def compare(
    *recipes: Any,
    without: str | Sequence[str] = (),
    policy: PolicySource = None,
    progress: Callable[[str], None] | None = None,
    **given: Any,
) -> Comparison:
    """Retrain the recipes on the same splits, and compare every pair.

    With `without`, one recipe is compared with itself less each of those features. The other
    keywords are the options of `steadygate compare`.
    """
    without = [without] if isinstance(without, str) else list(dict.fromkeys(without))
    if (len(recipes) != 1) if without else (len(recipes) < 2):
        raise GateError("Name two or more recipes, or one recipe and a feature with --without.")
    if len(recipes) + len(without) > MOST_ENTRANTS:
        raise GateError(f"At most {MOST_ENTRANTS} recipes can be compared at once. Name fewer.")
    options, news = settle_study(policy, given), Progress(progress)
    kinds: set[ScoreKind] = set()
    ratios = []
    with Launcher(options, news.say) as launcher:
        setting = open_setting(recipes, launcher, options)
        entrants = _enter(setting.recipes, without)
        for draws in draw_rounds(setting.splitter):
            ratios += [len(draw.rows(TEST)) / len(draw.rows(TRAIN)) for draw in draws]
            for entrant in entrants:
                for draw, fit in zip(draws, entrant.recipe.fit(draws, entrant.blank), strict=True):
                    entrant.scores.append(
                        setting.pool.score(draw, fit.output) if fit.output else {}
                    )
                    entrant.error = entrant.error or fit.error
                    kinds |= {fit.output.kind} if fit.output else set()
                    done = sum(len(other.scores) for other in entrants)
                    news.advance("Refits", done, setting.splitter.count * len(entrants))
                if not any(entrant.scores):
                    raise entrant.recipe.refuse(entrant.error)
    metric, ratio = setting.choose_metric(kinds), float(np.mean(ratios))
    series = {
        entrant.name: Series.of(
            [found.get(metric.name) for found in entrant.scores], ratio, len(setting.pool.rows)
        )
        for entrant in entrants
    }
    standings = [_rate(name, values, metric, options.confidence) for name, values in series.items()]
    standings.sort(key=lambda one: (one.mean.value or 0) * (1 if metric.loss else -1))
    pairs = list(combinations([standing.name for standing in standings], 2))
    if without:
        pairs = [(entrants[0].name, entrant.name) for entrant in entrants[1:]]
    differences = _differ(pairs, series, metric, options.confidence)
    return Comparison(
        metric.name,
        options.confidence,
        setting.describe(len(ratios)),
        tuple(standings),
        differences,
    )


def _enter(recipes: list[Recipe], without: list[str]) -> list[_Contender]:
    names = [recipe.model.origin.name for recipe in recipes]
    entrants = [
        _Contender(f"{name} ({place})" if names.count(name) > 1 else name, recipe)
        for place, (name, recipe) in enumerate(zip(names, recipes, strict=True), 1)
    ]
    features = recipes[0].model.features
    known = dict(zip(features.columns, features.names, strict=True))
    for entry in without:
        columns = [entry] if entry in known else [part.strip() for part in entry.split(",")]
        if unknown := [column for column in columns if column not in features.used]:
            raise GateError(
                f"--without: the recipe has no feature {unknown[0]!r}."
                f"{suggest(unknown[0], features.used)}"
            )
        entrants.append(
            _Contender(f"without {entry}", recipes[0], tuple(known[column] for column in columns))
        )
    return entrants


def _rate(name: str, series: Series, metric: Metric, confidence: float) -> Standing:
    key = f"refit.{metric.name}"
    found = summarise_series(key, series, Level(confidence))
    if (std := found[f"{key}.std"].value) is None:
        raise GateError(
            f"{metric.name} is undefined on nearly every split of {name}. Choose another --metric."
        )
    return Standing(name, found[key], std, len(series.values) - len(series.known))


def _differ(
    pairs: list[tuple[str, str]],
    series: dict[str, Series],
    metric: Metric,
    confidence: float,
) -> tuple[Difference, ...]:
    """Return each pair's gain, with Bonferroni intervals and Holm-adjusted p-values."""
    key, level = f"refit.gain.{metric.name}", Level(1 - (1 - confidence) / len(pairs))
    gains: list[Measure] = [
        summarise_series(key, series[name].gain_over(series[other], loss=metric.loss), level)[key]
        for name, other in pairs
    ]
    adjusted = holm([1.0 if gain.p_value is None else gain.p_value for gain in gains])
    return tuple(
        Difference(*pair, replace(gain, p_value=p_value))
        for pair, gain, p_value in zip(pairs, gains, adjusted, strict=True)
    )
