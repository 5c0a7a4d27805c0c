"""Whether the data and the models can bear a verdict."""

from collections.abc import Iterator, Mapping

import numpy as np

from steadygate.errors import count
from steadygate.measure.record import record
from steadygate.metrics import UNIT
from steadygate.report import Measure, Report
from steadygate.stats.arrays import Bools
from steadygate.stats.intervals import Scale, estimate
from steadygate.stats.level import Level
from steadygate.stats.sample import Sample

THIN_CLASS_ROWS = 30
# Both AUC and balanced accuracy of two classes are 0.5 by chance.
INVERTED_BELOW = 0.45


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


def list_cautions(report: Report) -> Iterator[str]:
    """Yield what a reader should know before trusting the measures."""
    measures = report.measures
    for role in ("baseline", "candidate") if report.task == "binary" else ():
        score = measures.get(f"{role}.roc_auc") or measures.get(f"{role}.balanced_accuracy")
        if score and score.high is not None and score.high < INVERTED_BELOW:
            yield (
                f"The {role} is far below chance ({score.value:.2f} against 0.5), so its labels or "
                "scores must be inverted and the gains mean little. Check --positive and "
                "--label-map."
            )
    if thin := [part for part in report.classes if 0 < part.rows < THIN_CLASS_ROWS]:
        fewest = min(part.rows for part in thin)
        yield (
            f"Thin evidence: {count(len(thin), 'class has', 'classes have')} under "
            f"{THIN_CLASS_ROWS} rows (the smallest has {fewest}). Consistency wants thousands of "
            "rows per class."
        )
    primary = [measures.get(f"{kind}.primary") for kind in ("candidate", "gain")]
    if any(measure and measure.rough for measure in primary):
        yield (
            "The primary metric's intervals rest on too few rows, groups or extreme values to be "
            "trusted at their stated level. Add validation data."
        )
