"""What a source says about each row, before it is known what the task and its classes are."""

from dataclasses import dataclass

from steadygate.core.predictions import ScoreKind
from steadygate.stats.arrays import Floats
from steadygate.tables.columns import Categories, Column

FIX_PREDICTIONS = "Every row needs a finite prediction."


@dataclass(frozen=True)
class Answers:
    """One model's answers, in one of two forms.

    A bare `column` may hold labels, scores or numbers. Otherwise there are `classes`, with
    `labels`, with `scores` of a `kind` in a column for each class, or with both. Classes are
    `anonymous` if they are only the numbers of those columns. `label` opens a sentence. They are
    `live` if a model gave them in this run.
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
