"""Segments where the candidate is worse or, without labels, where it disagrees most.

They are found on half of the rows, and confirmed on the other half.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
from scipy.special import ndtr

from steadygate.core.options import Options
from steadygate.core.predictions import Design, Predictions, ScoreKind
from steadygate.core.report import Measure, Measures, Slice
from steadygate.measures.context import Inputs
from steadygate.measures.quality.scores import measure_metric
from steadygate.measures.rows import Rows
from steadygate.measures.segments.row_gains import (
    list_row_agreement,
    list_row_gains,
    list_row_moves,
)
from steadygate.metrics import METRICS, Metric, Needs
from steadygate.metrics.views import FEWEST_ROWS
from steadygate.stats.arrays import Array, Bools, Ints, renumber
from steadygate.stats.intervals import Scale, estimate
from steadygate.stats.level import BARE, Level
from steadygate.stats.search import Condition, find_worst
from steadygate.tables.coding import Coding, code_column
from steadygate.tables.roles import FEWEST_NAMED_ROWS, role_columns, slice_columns

MOST_ROWS, MOST_CELLS, AMPLE_ROWS = 60_000, 5_000_000, 10_000
MOST_SEGMENTS = 5
# Per half. Testing stops at the first failure, so no multiple-testing correction is needed.
ALPHA, SHIFT_ALPHA = 0.025, 0.001
# For privacy: a segment with only a few groups (people) would expose their records.
FEWEST_GROUPS = 10
TIME_BLOCKS = 20
# Any two models differ more near their cut-off than elsewhere, though seldom by this much.
DISAGREEMENT_RATIO = 3.0


def find_segments(
    inputs: Inputs,
    options: Options,
    metric: Metric | None,
    measure: Callable[[Predictions], Measures],
) -> tuple[Slice, ...] | None:
    """Return the confirmed segments with their measures, or None if none could be confirmed.

    Without a `metric`, the search is for disagreement.
    """
    places, groups = _list_features(inputs, options), inputs.predictions.design.groups
    rows = (
        np.flatnonzero(inputs.predictions.labelled)
        if metric
        else np.arange(len(inputs.predictions))
    )
    few_groups = groups is not None and len(renumber(groups)[0]) < 2 * FEWEST_GROUPS
    if not places or few_groups or len(rows) < 4 * FEWEST_NAMED_ROWS:
        return None
    if inputs.predictions.identical:
        return ()
    rng, data = np.random.default_rng(options.seed), inputs.tables[0]
    if len(rows) > (most := min(max(MOST_CELLS // len(places), AMPLE_ROWS), MOST_ROWS)):
        rows = rows[np.sort(rng.choice(len(rows), most, replace=False))]
    in_table = None if len(rows) == data.rows else np.flatnonzero(inputs.kept)[rows]
    coded = [
        pair
        for place in places
        for pair in code_column(data.columns[place].strip(), data.column_at(place), in_table)
    ]
    if not coded:
        return None
    codings, codes = zip(*coded, strict=True)
    sample = inputs.predictions.take(rows)
    ordered = np.array([bool(one.edges) for one in codings])
    found = islice(_search(sample, codes, ordered, metric, rng), MOST_SEGMENTS)
    asked = (data.find(name) for name in (*slice_columns(options), *options.show))
    named = {data.columns[place].strip() for place in asked if place is not None}
    return tuple(
        replace(
            _name(conditions, codings, inputs.kept, named), measures=measure(sample.take(confirmed))
        )
        for conditions, confirmed in found
    )


def _list_features(inputs: Inputs, options: Options) -> list[int]:
    """Return the models' features or, for stored predictions, the columns without a role."""
    data = inputs.tables[0]
    roles = {data.find(name) for name in set(role_columns(options)) - set(slice_columns(options))}
    used = {data.find(name) for model in inputs.models.values() for name in model.features.used}
    offered = used or data.named.keys() - inputs.sources.prediction_columns
    return [place for place in data.named if place in offered and place not in roles]


def _search(
    sample: Predictions,
    codes: tuple[Array, ...],
    ordered: Bools,
    metric: Metric | None,
    rng: np.random.Generator,
) -> Iterator[tuple[tuple[Condition, ...], Ints]]:
    """Search each half in turn. Yield a segment's conditions and the rows that confirmed it."""
    first, unexplained = _halve(sample.design, len(sample), rng), np.ones(len(sample), bool)
    rest = Rows(sample, BARE)
    list_gains = partial(list_row_gains, metric=metric) if metric else list_row_agreement
    gains = list_gains(rest)
    for half in (first, ~first):
        while conditions := find_worst(
            codes, ordered, gains, np.flatnonzero(half & unexplained), FEWEST_NAMED_ROWS
        ):
            inside = np.logical_and.reduce([one.holds(codes[one.feature]) for one in conditions])
            if not _is_worse(
                sample.take(np.flatnonzero(inside & ~half & unexplained)), rest, metric
            ):
                break
            yield conditions, np.flatnonzero(inside & ~half)
            unexplained &= ~inside
            if np.count_nonzero(unexplained) < 2 * FEWEST_NAMED_ROWS:
                return
            rest = Rows(sample.take(np.flatnonzero(unexplained)), BARE)
            gains[unexplained] = list_gains(rest)


def _halve(design: Design, size: int, rng: np.random.Generator) -> Bools:
    """Halve the rows, keeping groups or time blocks whole so the halves are independent."""
    units: Ints = np.arange(size)
    if design.groups is not None:
        units = renumber(design.groups)[1]
    elif design.times is not None:
        units = design.times * TIME_BLOCKS // (design.times.max() + 1)
    first: Bools = (rng.permutation(units.max() + 1) % 2 == 0)[units]
    return first


def _is_worse(part: Predictions, rest: Rows, metric: Metric | None) -> bool:
    """Whether the part is worse than the baseline, and by more than the rest is."""
    groups = part.design.groups
    if len(part) < FEWEST_NAMED_ROWS or (
        groups is not None and len(np.unique(groups)) < FEWEST_GROUPS
    ):
        return False
    rows = Rows(part, Level())
    if metric is None:
        return _disagrees(rows, rest)
    witnesses = {metric: ALPHA}
    if metric.needs == Needs.SCORES:
        # Scores that all shift together keep their order inside the segment, so AUC is blind there.
        probabilities = part.shared_scores == ScoreKind.PROBABILITIES
        witnesses[METRICS["brier" if probabilities else "balanced_accuracy"]] = SHIFT_ALPHA
    return any(_drops(rows, rest, witness, alpha) for witness, alpha in witnesses.items())


def _disagrees(rows: Rows, rest: Rows) -> bool:
    moves = list_row_moves(rows)
    scale = Scale((0.0, math.inf), len(moves), float(moves.max()) or 1.0)
    found = estimate(rows.sample.mean(moves), rows.sample, scale, rows.level)
    return bool(found.low > DISAGREEMENT_RATIO * rest.sample.mean(list_row_moves(rest)).value)


def _drops(rows: Rows, rest: Rows, metric: Metric, alpha: float) -> bool:
    gain = _measure_gain(rows, metric)
    if gain.value is None or gain.p_value is None or not gain.std_error:
        return False
    if gain.value >= 0 or gain.p_value / 2 > alpha or (gain.rows or 0) < FEWEST_ROWS:
        return False
    usual = min(_measure_gain(rest, metric).value or 0, 0)
    return bool(ndtr((gain.value - usual) / gain.std_error) <= alpha)


def _measure_gain(rows: Rows, metric: Metric) -> Measure:
    views = {role: rows.view(role, metric.needs) for role in rows.outputs}
    return measure_metric(metric, views, rows)[0][f"relative_gain.{metric.name}"]


def _name(
    conditions: tuple[Condition, ...], codings: tuple[Coding, ...], kept: Bools, named: set[str]
) -> Slice:
    """Return a segment in words, with its rows in the whole table."""
    inside, words = kept.copy(), []
    for condition in sorted(
        conditions, key=lambda one: (bool(codings[one.feature].edges), one.feature)
    ):
        coding = codings[condition.feature]
        holds = condition.holds(coding.encode(coding.column))
        inside &= holds
        if coding.name in named or coding.may_be_shown:
            words.append(coding.describe(condition.low, condition.high))
        else:
            likeness = "near that of" if coding.edges else "as in"
            words.append(f"{coding.name} {likeness} row {holds.argmax() + 1}")
    return Slice(" and ".join(words), int(inside.sum()), {})
