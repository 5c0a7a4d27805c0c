"""One recipe, fitted on splits of a pool."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from steadygate.core.options import RefitOptions
from steadygate.core.predictions import Output
from steadygate.measures.refit.pool import Draw, Pool
from steadygate.sources.launch import RECIPE_FIX
from steadygate.sources.models import Model
from steadygate.stats.arrays import Array
from steadygate.system.errors import GateError
from steadygate.system.secrets import redact
from steadygate.tables.columns import as_labels, class_name
from steadygate.tables.table import Table


@dataclass(frozen=True)
class Fit:
    """One fit's predictions on a split, or its error."""

    output: Output | None
    error: str | None = None
    seconds: float = 0.0


class Recipe:
    """A model to retrain. `role` names it in the alignment; `slots` fits can run at once."""

    def __init__(
        self,
        model: Model,
        role: str,
        pool: Pool,
        options: RefitOptions,
        tables: Sequence[Table] = (),
    ) -> None:
        """`tables` hold the pool's rows with the model's own features, if those differ."""
        if not model.retrainable:
            raise GateError(f"{model.label} holds no recipe for training. {RECIPE_FIX}")
        self.model, self._role, self._alignment = model, role, pool.alignment
        labels = _spell_classes(model, role, pool)
        self._names = dict(zip(map(class_name, labels), pool.classes, strict=True))
        data, *train = tables or pool.tables
        if not model.features.readings:
            model.feed(data, train[0] if train else None)
        frames = [model.features.read(table, model.label) for table in (data, *train)]
        self.slots, self.digest = model.prepare_refits(
            pd.concat(frames, ignore_index=True).iloc[pool.rows].reset_index(drop=True),
            truth=labels[pool.truth] if pool.classes else pool.truth,
            groups=pool.design.groups,
            jobs=options.jobs,
            scheduler=options.scheduler,
        )

    def fit(self, draws: Sequence[Draw], blank: Sequence[str] = ()) -> Iterator[Fit]:
        """Yield a fit for each split, with the `blank` features held constant."""
        seeds, sides = [draw.seed for draw in draws], np.stack([draw.side for draw in draws])
        for answers, seconds in self.model.refit(seeds=seeds, sides=sides, blank=list(blank)):
            if isinstance(answers, str):
                yield Fit(None, redact(answers))
                continue
            try:
                yield Fit(self._alignment.output(self._role, answers, self._names), None, seconds)
            except GateError as error:
                yield Fit(None, error.message)

    def refuse(self, error: str | None, where: str = "every refit") -> GateError:
        return GateError(
            f"{self.model.label} failed in {where}. Its recipe must be able to train on the "
            "table's columns alone; fix that, or name a python: factory that can.",
            detail=error,
        )


def _spell_classes(model: Model, role: str, pool: Pool) -> Array:
    """Return each class as the model spells it, since its settings may name classes."""
    if model.regressor and pool.classes:
        grades = pool.alignment.problem.grades
        return np.arange(len(pool.classes)) if grades is None else grades
    if not model.native_classes:
        return np.arange(len(pool.classes)) if model.anonymous else as_labels(pool.classes)
    native = {pool.alignment.name_of(role, label): label for label in model.native_classes}
    textual = any(isinstance(label, str) for label in native.values())
    return np.array(
        [native.get(name, name if textual else as_labels([name])[0]) for name in pool.classes]
    )
