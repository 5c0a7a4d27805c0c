"""What a reader should know before trusting the scores."""

from collections.abc import Iterator, Sequence

from steadygate.core.report import Measures, Slice
from steadygate.system.errors import count
from steadygate.tasks.task import Task

THIN_CLASS_ROWS = 30
# Both AUC and balanced accuracy of two classes are 0.5 by chance.
INVERTED_BELOW = 0.45


def list_cautions(measures: Measures, classes: Sequence[Slice], task: Task) -> Iterator[str]:
    for role in ("baseline", "candidate") if "positive" in task.options else ():
        score = measures.get(f"{role}.roc_auc") or measures.get(f"{role}.balanced_accuracy")
        if score and score.high is not None and score.high < INVERTED_BELOW:
            yield (
                f"The {role} is far below chance ({score.value:.2f} against 0.5), so its labels or "
                "scores must be inverted and the gains mean little. Check --positive and "
                "--label-map."
            )
    if thin := [part for part in classes if 0 < part.rows < THIN_CLASS_ROWS]:
        fewest = min(part.rows for part in thin)
        yield (
            f"Thin evidence: {count(len(thin), 'class has', 'classes have')} under "
            f"{THIN_CLASS_ROWS} rows (the smallest has {fewest}), so only a large change to it "
            "could show."
        )
    primary = [measures.get(f"{kind}.primary") for kind in ("candidate", "gain")]
    if any(measure and measure.rough for measure in primary):
        yield (
            "The primary metric's intervals rest on too few rows, groups or extreme values to be "
            "trusted at their stated level. Add validation data."
        )
