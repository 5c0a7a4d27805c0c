"""The name, title and range of every measure that a rule may use."""

import math
from dataclasses import dataclass

from steadygate.metrics import METRICS, POSITIVE, SIGNED, UNIT

Bounds = tuple[float, float]
ANY = (-math.inf, math.inf)
AT_MOST_ONE = (-math.inf, 1.0)
PRIMARY = "primary"


@dataclass(frozen=True)
class Entry:
    """A measure. `family` is its name with M for the metric; a `share` is shown in percent."""

    family: str
    title: str
    bounds: Bounds
    share: bool = False
    metric: str | None = None

    @property
    def is_gain(self) -> bool:
        return self.family in {"gain.M", "relative_gain.M"}


def _share(name: str, title: str) -> Entry:
    return Entry(name, title, UNIT, share=True)


_FIXED = (
    _share("consistency.match_rate", "match rate"),
    Entry("consistency.kappa", "kappa", SIGNED),
    Entry("consistency.kappa_linear", "linear kappa", SIGNED),
    Entry("consistency.kappa_quadratic", "quadratic kappa", SIGNED),
    Entry("consistency.kappa_balanced", "balanced kappa", SIGNED),
    Entry("consistency.spearman", "Spearman", SIGNED),
    Entry("consistency.mad", "MAD", POSITIVE),
    Entry("consistency.relative_mad", "relative MAD", POSITIVE),
    _share("consistency.top_k_overlap", "top-k overlap"),
    Entry("consistency.top_k_ndcg", "top-k NDCG", UNIT),
    Entry("consistency.flips", "flips", POSITIVE),
    Entry("consistency.flips_up", "flips up", POSITIVE),
    Entry("consistency.flips_down", "flips down", POSITIVE),
    _share("consistency.flip_rate_up", "flip rate up"),
    _share("consistency.flip_rate_down", "flip rate down"),
    Entry("consistency.negative_flips", "rows broken", POSITIVE),
    Entry("consistency.positive_flips", "rows fixed", POSITIVE),
    _share("consistency.negative_flip_rate", "share of rows broken"),
    _share("candidate.repeat_match_rate", "repeat match rate"),
    _share("refit.failed_rate", "share of failed refits"),
    Entry("data.rows", "number of rows", POSITIVE),
    Entry("data.smallest_class", "size of the smallest class", POSITIVE),
    _share("data.overlap_rate", "overlap with the training data"),
    _share("data.unseen_category_rate", "share of rows with unseen categories"),
)


def _entries_of(metric: str, title: str, bounds: Bounds, relative: Bounds) -> list[Entry]:
    width = bounds[1] - bounds[0]
    families = {
        "candidate.M": (f"candidate's {title}", bounds),
        "baseline.M": (f"baseline's {title}", bounds),
        "candidate.M.margin": (f"margin of {title}", (0.0, width)),
        "gain.M": (f"gain in {title}", (-width, width)),
        "relative_gain.M": (f"relative gain in {title}", relative),
        "gain.M.detectable": (f"detectable drop in {title}", POSITIVE),
        "skill.M": (f"skill in {title}", AT_MOST_ONE),
        "refit.M": (f"mean {title} over refits", bounds),
        "refit.M.std": (f"std of {title} over refits", (0.0, width)),
        "refit.M.mc_margin": (f"Monte Carlo margin of {title} over refits", POSITIVE),
        "refit.M.min": (f"lowest {title} over refits", bounds),
        "refit.M.p05": (f"5th percentile of {title} over refits", bounds),
        "refit.M.p10": (f"10th percentile of {title} over refits", bounds),
        "refit.M.median": (f"median {title} over refits", bounds),
        "refit.M.max": (f"highest {title} over refits", bounds),
    }
    return [
        Entry(family, text, limits, family == "relative_gain.M", metric)
        for family, (text, limits) in families.items()
    ]


def _list_entries() -> dict[str, Entry]:
    entries = [*_FIXED, *_entries_of(PRIMARY, "the primary metric", ANY, ANY)]
    for metric in METRICS.values():
        bounds = metric.multiclass_bounds or metric.bounds
        entries += _entries_of(metric.name, metric.title, bounds, metric.relative_bounds)
    return {entry.family.replace("M", entry.metric or ""): entry for entry in entries}


CATALOG = _list_entries()


def resolve(name: str, primary: str | None) -> str:
    """Return a measure's name with the metric that `primary` stands for."""
    return name.replace(f".{PRIMARY}", f".{primary}") if primary else name


def explain_out_of_range(name: str, limit: float, bounds: Bounds) -> str | None:
    """Say why a limit is one that its measure can never reach, if it is."""
    if bounds[0] <= limit <= bounds[1]:
        return None
    hint = (
        f" For {limit:g}%, write {limit / 100:g}." if bounds[0] <= limit / 100 <= bounds[1] else ""
    )
    return (
        f"{name} runs from {bounds[0]:g} to {bounds[1]:g}, so {limit:g} is out of its range.{hint}"
    )
