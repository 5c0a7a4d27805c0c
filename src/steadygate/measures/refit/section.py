"""The refits, in words. They are part of the section on random error."""

from collections.abc import Iterator

from steadygate.core.report import Report
from steadygate.measures.cells import (
    show_gain,
    show_measure,
)
from steadygate.metrics import METRICS
from steadygate.page.numbers import decimals_for, show


def describe_refits(report: Report) -> Iterator[str]:
    refits, metric = report.refits, str(report.primary)
    if refits is None:
        how = (
            "Add --refit" if report.facts["retrainable"] else "Add --refit and a --candidate-recipe"
        )
        yield f"Refits were not run. {how} to see how the score moves with the split."
        return
    trained = sum(split.train_rows for split in refits.splits) // len(refits.splits)
    mean, *others = (
        report.measures[f"refit.{metric}{part}"] for part in ("", ".std", ".min", ".max")
    )
    text = f"Refits: {METRICS[metric].title} {show_measure(mean)}"
    if mean.value is not None:
        std, least, most = (show(other.value or 0, decimals_for(mean.value)) for other in others)
        text += f", std {std}, from {least} to {most}"
    yield (
        f"{text}, over {len(refits.splits)} {refits.scheme} of {refits.pool_rows:,} {refits.pool} "
        f"(training on {trained:,}{'; stopped once settled' * refits.stopped_early})."
    )
    gain = report.measures.get(f"refit.gain.{metric}")
    if gain and gain.low == gain.high == 0:
        yield "The baseline's recipe scores the same on every split."
    elif gain:
        shown = show_gain(gain, report.confidence)
        yield f"The recipe's gain over the baseline's, on the same splits: {shown}."
