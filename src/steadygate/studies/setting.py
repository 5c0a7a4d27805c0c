"""Shared setup for `compare` and `diagnose`: the options, the recipes and the pool of rows."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from steadygate.core.options import NONE, STUDY_OPTIONS, Options, is_function, is_none
from steadygate.core.predictions import ScoreKind
from steadygate.core.resolve_options import settle_options
from steadygate.inputs import find_leaked, read_tables
from steadygate.measures.primary import primary_metrics, require_known_metric
from steadygate.measures.refit.pool import Pool
from steadygate.measures.refit.recipe import Recipe
from steadygate.metrics import Metric
from steadygate.policy.load import PolicySource, load_policy
from steadygate.sources.custom import open_metric
from steadygate.sources.launch import Launcher
from steadygate.sources.models import Model
from steadygate.stats.splits import Splitter
from steadygate.system.errors import GateError
from steadygate.tables.answers import Answers
from steadygate.tables.columns import MISSING_WORDS, Categories, Column, class_name, sort_names
from steadygate.tasks.inference import align


@dataclass(frozen=True)
class Setting:
    recipes: list[Recipe]
    pool: Pool
    splitter: Splitter
    options: Options

    def choose_metric(self, kinds: set[ScoreKind]) -> Metric:
        """Return the metric to report, given the kinds of scores that the fits gave."""
        least = min(kinds, key=list(ScoreKind).index)
        chosen = self.pool.custom or self.options.metric
        return primary_metrics(self.pool.alignment.problem.task, least, chosen)[0]

    def describe(self, splits: int) -> str:
        rows = (
            self.pool.name.removeprefix("validation ")
            if len(self.pool.tables) == 1
            else self.pool.name
        )
        return f"{splits} {self.splitter.scheme} of {self.splitter.rows:,} {rows}"


def settle_study(policy: PolicySource, given: Mapping[str, Any]) -> Options:
    """Return a study's options. Of the policy's, only `STUDY_OPTIONS` are inherited."""
    stated = load_policy(policy).options
    inherited = {name: value for name, value in stated.items() if name in STUDY_OPTIONS}
    if is_none(given.get("target") or inherited.get("target")):
        raise GateError("Retraining needs labels. Name the label column with --target.")
    options = settle_options(inherited, {**given, "candidate": "recipes", "baseline": NONE})
    require_known_metric(options.metric)
    return options


def open_setting(sources: Sequence[Any], launcher: Launcher, options: Options) -> Setting:
    named = [os.fspath(one) if isinstance(one, os.PathLike) else one for one in sources]
    loading = [launcher.open_code(source, "recipe") for source in named]
    tables, _ = read_tables(options)
    data = tables[0]
    truth = data.column(options.target, "--target")
    models = {
        f"recipe {place}": Model(source, data, options, ())
        for place, source in enumerate(loading, 1)
    }
    answers = {role: _outline(model, truth) for role, model in models.items()}
    alignment = align(truth, answers, options)
    leaked = find_leaked(tables, models["recipe 1"], set(), options)
    kept = np.ones(data.rows, bool) if leaked is None else ~leaked
    pool = Pool.gather(alignment, tables, kept, options)
    if is_function(options.metric):
        metric = launcher.open_code(options.metric, "metric")
        pool = replace(
            pool, custom=open_metric(metric, alignment.problem, pool.truth, pool.design.weights)[0]
        )
    recipes = [Recipe(model, role, pool, options) for role, model in models.items()]
    return Setting(recipes, pool, pool.plan_splits(options), options)


def _outline(model: Model, truth: Column) -> Answers:
    """Return placeholder answers for an unfitted recipe, with its classes or else the data's."""
    if model.regressor or not model.retrainable:
        return Answers(model.label, regressor=True)
    found = (name for name in truth.categories.names if name.lower() not in MISSING_WORDS)
    classes = tuple(map(class_name, model.native_classes)) or sort_names(found)
    labels = Categories(np.arange(len(classes)), classes)
    return Answers(model.label, classes=classes, labels=labels, anonymous=model.anonymous)
