"""Raw predictions from a model or a file, before the task and its classes are known."""

from dataclasses import dataclass

from steadygate.core.predictions import ScoreKind
from steadygate.stats.arrays import Floats
from steadygate.tables.columns import Categories, Column

FIX_PREDICTIONS = "Every row needs a finite prediction."


@dataclass(frozen=True)
class Answers:
    """One model's raw predictions, in one of two forms.

    A bare `column` may hold labels, scores or numbers. Otherwise there are `classes`, with
    `labels`, per-class `scores` of some `kind`, or both. `anonymous` classes are only column
    indices. `label` names the source in messages. `live` means that a model made the predictions in
    this run.
    """

    label: str
    column: Column | None = None
    classes: tuple[str, ...] = ()
    labels: Categories | None = None
    scores: Floats | None = None
    kind: ScoreKind = ScoreKind.NONE
    regressor: bool = False
    anonymous: bool = False
    live: bool = False
    outputs: tuple[str, ...] = ()  # the choices for --output, if the scores may not be classes'
