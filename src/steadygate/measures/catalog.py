"""The families of measures, and every measure that a rule may use."""

from steadygate.measures.changes import Changes
from steadygate.measures.consistency import Consistency
from steadygate.measures.cost import Cost
from steadygate.measures.data import Data
from steadygate.measures.entry import PRIMARY, Bounds
from steadygate.measures.quality import Quality
from steadygate.measures.refit import Refit
from steadygate.measures.segments import Segments

# They are measured and shown in this order. Refits come last: they stop once the verdict is clear.
FAMILIES = (Segments(), Quality(), Consistency(), Changes(), Data(), Cost(), Refit())
CATALOG = {entry.name: entry for family in FAMILIES for entry in family.entries}


def resolve(name: str, primary: str | None) -> str:
    """Return a measure's name with the metric that `primary` stands for."""
    return name.replace(f".{PRIMARY}", f".{primary}") if primary else name


def explain_out_of_range(name: str, limit: float, bounds: Bounds) -> str | None:
    """Return an error message if the limit is outside the measure's range, else None."""
    if bounds[0] <= limit <= bounds[1]:
        return None
    hint = (
        f" For {limit:g}%, write {limit / 100:g}." if bounds[0] <= limit / 100 <= bounds[1] else ""
    )
    return (
        f"{name} runs from {bounds[0]:g} to {bounds[1]:g}, so {limit:g} is out of its range.{hint}"
    )
