"""Which slices to show first, and by which metric."""

from collections.abc import Sequence

from steadygate.core.report import TRIPPED, Report, Slice
from steadygate.measures.catalog import CATALOG, resolve
from steadygate.metrics import METRICS

FEWEST_ROWS_TO_NAME = 10


def worst_first(parts: Sequence[Slice], metric: str) -> list[Slice]:
    """Order by the evidence of a drop or, without gains, by the score or the agreement."""

    def badness(part: Slice) -> tuple[bool, float]:
        gain, score = (part.measures.get(f"{kind}.{metric}") for kind in ("gain", "candidate"))
        if gain is not None:
            measure, standing = gain, gain.value
        elif score is not None:
            measure, standing = (
                score,
                score.value and score.value * (-1 if METRICS[metric].loss else 1),
            )
        elif kept := part.measures.get("consistency.match_rate"):
            measure, standing = kept, kept.value
        elif moved := part.measures.get("consistency.mad") or part.measures.get(
            "consistency.flip_rate_down"
        ):
            measure, standing = moved, moved.value and -moved.value
        else:
            return True, 0.0
        return standing is None or (measure.rows or 0) < FEWEST_ROWS_TO_NAME, standing or 0.0

    return sorted(parts, key=badness)


def choose_slice_metric(report: Report) -> str:
    """Return the metric to show slices by: one whose rule a slice broke, else the primary one."""
    names = {part.name for part in report.slices}
    tripped = [
        CATALOG[name].metric
        for result in report.rules
        if result.slice in names
        and result.outcome in TRIPPED
        and (name := resolve(result.measure, report.primary)) in CATALOG
    ]
    return next(filter(None, tripped), str(report.primary))
