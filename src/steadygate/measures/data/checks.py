"""Computes the sanity checks on the data and the models."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import compress

import numpy as np

from steadygate.core.predictions import Predictions, ScoreKind, Slicing
from steadygate.core.report import Measure, Measures, Slice
from steadygate.measures.record import record, take_measure
from steadygate.measures.rows import Rows
from steadygate.metrics import SIGNED, UNIT, agreement
from steadygate.metrics.views import FEWEST_ROWS, Scores
from steadygate.stats.arrays import Bools
from steadygate.stats.intervals import Scale, estimate
from steadygate.stats.level import Level
from steadygate.stats.sample import Sample
from steadygate.stats.spread import count_effective_rows
from steadygate.system.errors import count, list_some


def measure_flags(flags: Mapping[str, Bools | None], level: Level) -> dict[str, Measure]:
    """Return the share of flagged rows, under each name that has flags."""
    measures = {}
    for name, flagged in flags.items():
        if flagged is not None:
            rows = len(flagged)
            cells, kept = Sample(rows).merge(flagged.astype(np.intp))
            share = estimate(cells.share(flagged[kept]), cells, Scale(UNIT, rows), level)
            measures[name] = record(share, rows)
    return measures


def measure_whole_table(rows: Rows) -> dict[str, Measure]:
    """Return the checks that concern the table as a whole, and none of its slices."""
    predictions, measures = rows.predictions, {}
    if predictions.truth is not None:
        measures["data.unlabelled_rate"] = Measure.plain(
            1 - float(predictions.labelled.mean()), "count"
        )
    if (weights := predictions.design.weights) is not None:
        effective = count_effective_rows(rows.sample, np.ones(len(weights), bool))
        measures["data.effective_rows"] = Measure.plain(round(effective), "Kish")
    for by in rows.sample.clusterings:
        measures |= {} if by.serial else {"data.groups": Measure.plain(by.size, "count")}
    if (baseline := predictions.baseline) and baseline.kind == ScoreKind.PROBABILITIES:
        lost = predictions.candidate.kind != ScoreKind.PROBABILITIES
        measures["candidate.lost_probabilities"] = Measure.plain(int(lost), "kinds of scores")
    if predictions.candidate.kind == ScoreKind.NUMBERS and rows.labelled:
        measures["skill.spearman"] = _measure_order_skill(rows.labelled)
    return measures


def _measure_order_skill(rows: Rows) -> Measure:
    """Return the predictions' Spearman correlation with the truth, which resists outliers."""
    truth = Scores(rows.sample, np.asarray(rows.predictions.truth))
    compute = partial(agreement.spearman, truth, rows.scores["candidate"])
    return take_measure(compute, rows.sample, Scale(SIGNED, rows.sample.size), rows.level)


def measure_overshoot(predictions: Predictions, kept: Bools) -> dict[str, Measure]:
    """Return how far the candidate's amounts lie outside the labels' and the baseline's range.

    The unit is that range's width. The most extreme thousandth at each end widens the range only
    for its own rows. `kept` marks these rows in the table.
    """
    if predictions.candidate.kind != ScoreKind.NUMBERS:
        return {}
    given = (predictions.truth, predictions.baseline.scores if predictions.baseline else None)
    known = [one for one in given if one is not None]
    ends = [np.quantile(one[~np.isnan(one)], [0.001, 0.999], method="nearest") for one in known]
    least, most = reduce(np.fmin, known, np.min(ends)), reduce(np.fmax, known, np.max(ends))
    amounts = np.asarray(predictions.candidate.scores)
    width = np.where(most > least, most - least, np.where(most, np.abs(most), 1))
    beyond = np.maximum(amounts - most, least - amounts) / width
    worst = max(float(beyond.max()), 0.0)
    named = np.flatnonzero(kept)[np.flatnonzero(beyond > 1 if worst > 1 else beyond == worst)] + 1
    where = f"{count(len(named), 'row')} (row {list_some(named, 5)})" if worst else None
    return {"candidate.overshoot": replace(Measure.plain(worst, "range"), reason=where)}


def count_unchecked(
    slices: Sequence[Slice], slicings: Sequence[Slicing], whole: Measures
) -> dict[str, Measure]:
    """Return the number of rows in requested slices too small or rare to be judged alone."""
    if not slicings:
        return {}
    by_name, unchecked = {part.name: part for part in slices}, False
    names: list[str] = []
    for slicing in slicings:
        thin = [
            name in by_name and (name in slicing.pooled or _is_thin(by_name[name], whole))
            for name in slicing.names
        ]
        unchecked |= np.array(thin)[slicing.codes]
        names += compress(slicing.names, thin)
    rows = Measure.plain(int(np.sum(unchecked)), "count")
    return {"data.unchecked_rows": replace(rows, reason=list_some(names, 4) or None)}


def _is_thin(part: Slice, whole: Measures) -> bool:
    if "data.labelled_rows" not in whole:
        return part.rows < FEWEST_ROWS
    score = part.measures.get("candidate.primary")
    if score is None or score.value is not None:
        return score is None or (score.rows or 0) < FEWEST_ROWS
    # The slice has only one class, so it is judged by recall on its labelled rows.
    return (part.measures["data.labelled_rows"].value or 0) < FEWEST_ROWS


def count_rows(rows: Rows) -> dict[str, Measure]:
    counts = {"data.rows": rows.sample.size}
    if rows.labelled is not None:
        counts["data.labelled_rows"] = rows.labelled.sample.size
    if rows.predictions.problem.classes and rows.labelled is not None:
        truth = rows.labelled.cells.truth
        counts["data.smallest_class"] = int(truth.rows[truth.present].min())
    return {name: Measure.plain(value, "count") for name, value in counts.items()}
