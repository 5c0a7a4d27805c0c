"""The name, title and range of every measure that a rule may use."""

import math
from dataclasses import dataclass, replace

from steadygate.core.report import CHURN
from steadygate.metrics import ANY, METRICS, POSITIVE, SIGNED, UNIT

Bounds = tuple[float, float]
AT_MOST_ONE = (-math.inf, 1.0)
PRIMARY = "primary"


@dataclass(frozen=True)
class Entry:
    """A measure. `family` is its name with M for the metric.

    A `share` is shown in percent, and a `loss` is worse the higher it is.
    """

    family: str
    title: str
    bounds: Bounds
    share: bool = False
    loss: bool = False
    metric: str | None = None

    @property
    def is_gain(self) -> bool:
        return self.family in {"gain.M", "relative_gain.M", "refit.gain.M"}


def _share(name: str, title: str, *, loss: bool = False) -> Entry:
    return Entry(name, title, UNIT, share=True, loss=loss)


def _amount(name: str, title: str) -> Entry:
    return Entry(name, title, POSITIVE, loss=True)


_FIXED = (
    _share("consistency.match_rate", "match rate"),
    _share("consistency.flip_rate", "flip rate", loss=True),
    Entry("consistency.kappa", "kappa", SIGNED),
    Entry("consistency.kappa_linear", "linear kappa", SIGNED),
    Entry("consistency.kappa_quadratic", "quadratic kappa", SIGNED),
    Entry("consistency.kappa_balanced", "balanced kappa", SIGNED),
    Entry("consistency.spearman", "Spearman", SIGNED),
    _amount("consistency.mad", "MAD"),
    _amount("consistency.relative_mad", "relative MAD"),
    _amount("consistency.scaled_mad", "scaled MAD"),
    _share("consistency.top_k_overlap", "top-k overlap"),
    Entry("consistency.top_k_ndcg", "top-k NDCG", UNIT),
    _amount("consistency.flips", "flips"),
    _amount("consistency.flips_up", "flips up"),
    _amount("consistency.flips_down", "flips down"),
    _share("consistency.flip_rate_up", "flip rate up", loss=True),
    _share("consistency.flip_rate_down", "flip rate down", loss=True),
    _amount("consistency.negative_flips", "rows broken"),
    Entry("consistency.positive_flips", "rows fixed", POSITIVE),
    _share("consistency.negative_flip_rate", "share of rows broken", loss=True),
    _share("candidate.repeat_match_rate", "repeat match rate"),
    _share("refit.failed_rate", "share of failed refits", loss=True),
    Entry("data.rows", "number of rows", POSITIVE),
    Entry("data.labelled_rows", "number of labelled rows", POSITIVE),
    Entry("data.groups", "number of groups", POSITIVE),
    _share("data.unlabelled_rate", "share of rows without a label", loss=True),
    _amount("data.unchecked_rows", "number of rows in unchecked slices"),
    _amount("candidate.overshoot", "overshoot"),
    Entry("candidate.is_copy", "flag for a copy of the baseline", UNIT, loss=True),
    Entry("candidate.lost_probabilities", "flag for lost probabilities", UNIT, loss=True),
    Entry("skill.spearman", "rank correlation with the truth", SIGNED),
    Entry("data.smallest_class", "size of the smallest class", POSITIVE),
    _share("data.overlap_rate", "overlap with the training data", loss=True),
    _share("data.unseen_category_rate", "share of rows with unseen categories", loss=True),
    _amount("data.constant_features", "number of constant features"),
    _amount("data.guessed_features", "number of features taken by position"),
    _amount("data.changed_features", "number of the baseline's features that changed"),
    _share("baseline.score_shift", "shift in the baseline's score", loss=True),
    _amount("cost.size_ratio", "size ratio"),
    _amount("cost.latency_ratio", "latency ratio"),
)
QUANTILES = {"min": 0.0, "p05": 0.05, "p10": 0.1, "median": 0.5, "max": 1.0}


def _entries_of(
    metric: str, title: str, bounds: Bounds, relative: Bounds, loss: bool
) -> list[Entry]:
    width = bounds[1] - bounds[0]
    gains, spreads = (-width, width), (0.0, width)
    families = {
        "candidate.M": (f"candidate's {title}", bounds, loss),
        "baseline.M": (f"baseline's {title}", bounds, loss),
        "candidate.M.margin": (f"margin of {title}", spreads, True),
        "gain.M": (f"gain in {title}", gains, False),
        "relative_gain.M": (f"relative gain in {title}", relative, False),
        "gain.M.detectable": (f"detectable drop in {title}", POSITIVE, True),
        "skill.M": (f"skill in {title}", AT_MOST_ONE, False),
        "refit.M": (f"mean {title} over refits", bounds, loss),
        "refit.M.std": (f"std of {title} over refits", spreads, True),
        "refit.M.mc_margin": (f"Monte Carlo margin of {title} over refits", POSITIVE, True),
        "refit.M.min": (f"lowest {title} over refits", bounds, loss),
        "refit.M.p05": (f"5th percentile of {title} over refits", bounds, loss),
        "refit.M.p10": (f"10th percentile of {title} over refits", bounds, loss),
        "refit.M.median": (f"median {title} over refits", bounds, loss),
        "refit.M.max": (f"highest {title} over refits", bounds, loss),
        "refit.baseline.M": (f"baseline's mean {title} over refits", bounds, loss),
        "refit.baseline.M.std": (f"baseline's std of {title} over refits", spreads, True),
        "refit.gain.M": (f"gain in {title} over refits", gains, False),
        "refit.gain.M.std": (f"std of the gain in {title} over refits", POSITIVE, True),
    }
    return [
        Entry(family, text, limits, family == "relative_gain.M", worse_high, metric)
        for family, (text, limits, worse_high) in families.items()
    ]


def _list_entries() -> dict[str, Entry]:
    entries = [*_FIXED, *_entries_of(PRIMARY, "the primary metric", ANY, ANY, False)]
    entries += [
        replace(entry, family=f"refit.{name}", title=f"{entry.title} of two retrainings")
        for name in CHURN
        for entry in _FIXED
        if entry.family == f"consistency.{name}"
    ]
    for metric in METRICS.values():
        bounds = metric.multiclass_bounds or metric.bounds
        entries += _entries_of(
            metric.name, metric.title, bounds, metric.relative_bounds, metric.loss
        )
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
