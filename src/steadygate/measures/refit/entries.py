"""The measures of retraining, and what to say when one breaks a limit."""

from dataclasses import replace
from functools import partial

from steadygate.measures.consistency.entries import ENTRIES as CONSISTENCY
from steadygate.measures.entry import (
    FIX_MODEL,
    LABELS,
    PLAINLY,
    Bounds,
    Entry,
    Need,
    list_metrics,
    share,
)
from steadygate.metrics import POSITIVE, Metric

QUANTILES = {"min": 0.0, "p05": 0.05, "p10": 0.1, "median": 0.5, "max": 1.0}
# The consistency measures that are also taken between two retrainings of the baseline.
CHURN = ("match_rate", "kappa", "kappa_linear", "spearman", "mad", "relative_mad")
REFITS = Need("refits were not run", lambda report: report.refits is None)
BASELINE_REFITS = Need(
    "the baseline was not retrained (--baseline-recipe can name a python: factory for it)",
    lambda report: "refit.baseline.primary" not in report.measures,
)
_OWN, _BOTH = (LABELS, REFITS), (LABELS, REFITS, BASELINE_REFITS)
_RANKS = ("lowest", "5th percentile of", "10th percentile of", "median", "highest")


def _list_entries(metric: Metric, bounds: Bounds) -> list[Entry]:
    title, width = f"{metric.title} over refits", bounds[1] - bounds[0]
    entry = partial(Entry, advice=FIX_MODEL, needs=_OWN, metric=metric.name)
    score = partial(entry, bounds=bounds, loss=metric.loss)
    spread = partial(entry, bounds=(0.0, width), loss=True)
    return [
        score("refit.M", f"mean {title}"),
        spread(
            "refit.M.std",
            f"std of {title}",
            advice="Give refits more rows (--train-data), or make the recipe simpler.",
            finding="{found.metric} varies by {found.value} from one refit to the next (std, limit "
            "{found.limit})",
        ),
        spread("refit.M.mc_margin", f"Monte Carlo margin of {title}", bounds=POSITIVE),
        *(
            score(f"refit.M.{name}", f"{rank} {title}")
            for name, rank in zip(QUANTILES, _RANKS, strict=True)
        ),
        score("refit.baseline.M", f"baseline's mean {title}", needs=_BOTH),
        spread("refit.baseline.M.std", f"baseline's std of {title}", needs=_BOTH),
        entry(
            "refit.gain.M", f"gain in {title}", needs=_BOTH, bounds=(-width, width), is_gain=True
        ),
        spread("refit.gain.M.std", f"std of the gain in {title}", needs=_BOTH, bounds=POSITIVE),
    ]


def _as_churn(entry: Entry) -> Entry:
    pattern, title = (
        entry.pattern.replace("consistency", "refit"),
        f"{entry.title} of two retrainings",
    )
    return replace(
        entry, pattern=pattern, title=title, advice=FIX_MODEL, finding=PLAINLY, needs=_BOTH
    )


ENTRIES = (
    share(
        "refit.failed_rate",
        "share of failed refits",
        "Each seed's error is in splits.csv.",
        "{found.value} of the refits failed (limit {found.limit})",
        *_OWN,
    ),
    *(_as_churn(entry) for entry in CONSISTENCY if entry.name.partition(".")[2] in CHURN),
    *(entry for pair in list_metrics() for entry in _list_entries(*pair)),
)
