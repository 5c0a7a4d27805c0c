"""The refits of a release: both recipes on the same splits, until the verdict is settled."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from steadygate.core.options import is_none
from steadygate.core.report import Measures, Origin, Refits
from steadygate.measures.context import Context
from steadygate.measures.family import Found
from steadygate.measures.refit.entries import QUANTILES
from steadygate.measures.refit.pool import Draw, Pool, draw_rounds
from steadygate.measures.refit.recipe import Fit, Recipe
from steadygate.measures.refit.split_scores import SplitScores
from steadygate.measures.refit.stopping import CHECK_EVERY, may_stop
from steadygate.sources.models import Model
from steadygate.stats.repeated import OUTLIER_STDS, find_outliers
from steadygate.system.errors import GateError, count, list_some, quote_some

# A rule on a tail quantile turns off early stopping: one more outlier could change its outcome.
_TAILS = tuple(f".{name}" for name in QUANTILES if name != "median")


class Retraining:
    """A run's refits: the pool, its splits, and the candidate's and any baseline's recipe."""

    def __init__(self, context: Context) -> None:
        inputs, options = context.inputs, context.options
        self._context, self._inputs, self._options = context, inputs, options
        pool = Pool.gather(inputs.alignment, inputs.tables, inputs.kept, options)
        self.pool = replace(pool, custom=inputs.custom)
        self.splitter = self.pool.plan_splits(options)
        self.notes: list[str] = []
        self.origins: dict[str, Origin] = {}
        self.recipes = {"candidate": self._open("candidate")}
        if options.baseline_recipe is not None:
            self.recipes["baseline"] = self._open("baseline")
        elif (baseline := inputs.models.get("baseline")) and baseline.retrainable:
            try:
                self.recipes["baseline"] = self._open("baseline")
            except GateError as error:
                self.notes.append(f"The baseline was not retrained. {error.message}")
        elif not is_none(options.baseline):
            self.notes.append(
                "The baseline holds no recipe, so it was not retrained. Name a python: factory "
                "for it with --baseline-recipe."
            )

    @property
    def distinct(self) -> dict[str, Recipe]:
        """The recipes to fit. If both models have the same recipe, it is fitted only once."""
        new, old = self.recipes["candidate"], self.recipes.get("baseline")
        same = old and new.digest and new.digest == old.digest
        return (
            {"candidate": new}
            if same and self._options.baseline_threshold is None
            else self.recipes
        )

    @property
    def stops_early(self) -> bool:
        tails = any(
            request.measure.endswith(_TAILS)
            or (request.measure.endswith(".std") and request.may_block)
            for request in self._context.requests
        )
        return not (self._options.splits or self.splitter.windows or tails)

    def run(self, shipped: Found) -> Found:
        """Return the refit measures and each split's result."""
        context, pool, splitter, early = self._context, self.pool, self.splitter, self.stops_early
        scored = SplitScores(pool, str(context.facts["metric"]), splitter.lag, context.whole.level)
        progress, stopped = context.progress, False

        def outcomes(measures: Measures) -> object:
            return context.foresee(shipped | Found(measures))

        who = " and the ".join(self.distinct)
        progress.say(f"Retraining the {who} on splits of {splitter.rows:,} {pool.name}.")
        for draw, new, old in self._fit(
            early, lambda done: progress.advance("Refits", done, splitter.count)
        ):
            scored.add(draw, new, old)
            if stopped := early and may_stop(scored, splitter, outcomes):
                break
        if not len(scored.scores):
            raise self.recipes["candidate"].refuse(scored.splits[0].error)
        measures = scored.measure(scored.series)
        seeds = [split.seed for split in scored.splits if split.score is not None]
        outliers = [seeds[place] for place in find_outliers(scored.scores)] if seeds[1:] else []
        refits = Refits(
            splitter.scheme,
            pool.name,
            splitter.rows,
            tuple(scored.splits),
            stopped,
            tuple(outliers),
            scored.two_peaks,
        )
        self._add_notes({**shipped.measures, **measures}, scored, outliers)
        return Found(measures, tuple(self.notes), {"refits": refits}, self.origins)

    def _open(self, role: str) -> Recipe:
        inputs, named = self._inputs, getattr(self._options, f"{role}_recipe")
        model = inputs.models.get(role)
        tables = [
            table
            for table in (inputs.sources.baseline_tables if role == "baseline" else inputs.tables)
            if table
        ]
        if len(tables) < len(inputs.tables):
            raise GateError(
                "The baseline has features of its own for the validation rows, but none for the "
                "rows of --train-data."
            )
        if model is None or named is not None:
            source = self._context.launcher.open_code(named, "recipe", role)
            model = Model(
                source, tables[0], self._options, inputs.sources.prediction_columns, model
            )
            self.origins[f"{role}_recipe"] = model.origin
            self.notes.append(f"Refits of the {role} use the recipe {model.origin.name}.")
        return Recipe(model, role, self.pool, self._options, tables)

    def _fit(
        self, early: bool, advance: Callable[[int], None]
    ) -> Iterator[tuple[Draw, Fit, Fit | None]]:
        slots, done = self.recipes["candidate"].slots, 0
        size = math.ceil(slots / CHECK_EVERY) * CHECK_EVERY if early else None
        for draws in draw_rounds(self.splitter, size):
            fits: dict[str, list[Fit]] = {role: [] for role in self.distinct}
            # One recipe after the other, since each uses every core.
            for role, recipe in self.distinct.items():
                for fit in recipe.fit(draws):
                    fits[role].append(fit)
                    done += 1
                    advance(done // len(fits))
            for draw, new, old in zip(
                draws, fits["candidate"], fits.get("baseline", fits["candidate"]), strict=True
            ):
                yield draw, new, old if "baseline" in self.recipes else None

    def _add_notes(self, measures: Measures, scored: SplitScores, outliers: list[int]) -> None:
        notes = self.notes
        if outliers:
            notes.append(
                f"Refits over {OUTLIER_STDS} std from the mean: seed {list_some(outliers, 4)}. "
                "Look for extreme rows or groups."
            )
        if scored.two_peaks:
            notes.append(
                "The refits' scores have two peaks, which points to hidden groups, drift or a fit "
                "that sometimes goes astray. Try --group or --time."
            )
        if unscored := len(scored.splits) - len(scored.scores) - scored.failed["candidate"]:
            notes.append(
                f"{count(unscored, 'refit')} had test rows of one label only, and no score."
            )
        if "refit.baseline.primary" in measures and not scored.has_churn:
            notes.append(
                "No two fits share enough test rows to show the churn of retraining. Add --splits."
            )
        if failed := scored.failed["baseline"]:
            notes.append(f"The baseline failed in {count(failed, 'refit')}; see splits.csv.")
        if rare := [
            name
            for name, lone in zip(self.pool.alignment.shown_classes, scored.one_sided, strict=True)
            if lone
        ]:
            notes.append(
                f"Too rare to be on both sides of every refit split: class {quote_some(rare, 4)}."
            )
        if measures["candidate.primary"].is_apart_from(measures["refit.primary"]):
            notes.append(
                "The refits score unlike the model as shipped. They train on other rows, and "
                "without arguments to `fit` such as sample weights."
            )
