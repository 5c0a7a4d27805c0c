"""The consistency measures, and what to say when one breaks a limit."""

from dataclasses import replace

from steadygate.measures.entry import BASELINE, LABELS, PLAINLY, Bounds, Breach, Entry, Wording
from steadygate.metrics import POSITIVE, SIGNED, UNIT
from steadygate.page.numbers import decimals_for, show, show_share
from steadygate.system.errors import count, shorten

MOST_FLIPS_NAMED = 2
REVIEW = "If the change is intended, waive this rule; if not, compare the two trainings."


def _advise(found: Breach) -> str:
    gain = found.report.measures.get("gain.primary")
    if gain is not None and gain.low is not None and gain.low > 0:
        return "The candidate is better, but different. To accept that, waive this rule."
    if found.measure != "consistency.mad":
        return REVIEW
    return (
        "If only the order of the scores matters, use --policy ranking; if not, review the shift."
    )


def _changed_decisions(found: Breach) -> str:
    changed = show_share(1 - found.get("consistency.match_rate"))
    flips = () if found.part.name else found.report.flips
    named = [
        f"{flip.rows:,} from {shorten(flip.baseline, 30)} to {shorten(flip.candidate, 30)}"
        for flip in flips[:MOST_FLIPS_NAMED]
    ]
    if others := sum(flip.rows for flip in flips[MOST_FLIPS_NAMED:]):
        named.append(f"{others:,} other")
    return f"the candidate changes {changed} of decisions {found.against}" + (
        f": {', '.join(named)}" if named else ""
    )


def _matched(found: Breach) -> str:
    text = f"the models agree on {found.value} of decisions (limit {found.limit})"
    if "consistency.negative_flips" not in found.part.measures:
        return text
    broken, fixed = (
        int(found.get(f"consistency.{kind}_flips")) for kind in ("negative", "positive")
    )
    return f"{text}; the candidate breaks {count(broken, 'row')} and fixes {fixed:,}"


def _moved(found: Breach) -> str:
    noun = "probabilities" if found.report.facts["scores"] == "probabilities" else "predictions"
    if found.entry.pattern == "consistency.mad":
        text = f"{noun} move by {found.value} on average (MAD, limit {found.limit})"
    else:
        mad = found.get("consistency.mad")
        text = f"{noun} move by {show(mad, decimals_for(mad))} on average {found.against}"
    bins = [part for part in found.report.score_bins if part.rows >= 10 and not found.part.name]
    if len(bins) < 2:
        return text
    worst = max(bins, key=lambda part: part.measures["consistency.mad"].judged_value)
    return f"{text}, most where the baseline gives {worst.value}"


def _entry(
    name: str, title: str, bounds: Bounds, finding: Wording = PLAINLY, *, loss: bool = False
) -> Entry:
    return Entry(f"consistency.{name}", title, _advise, finding, (BASELINE,), bounds, loss=loss)


def _rate(name: str, title: str, finding: Wording = PLAINLY, *, loss: bool = True) -> Entry:
    return replace(_entry(name, title, UNIT, finding, loss=loss), share=True)


def _kappa(name: str, title: str) -> Entry:
    return replace(_entry(name, title, SIGNED, _changed_decisions), digits=2)


def _labelled(entry: Entry) -> Entry:
    return replace(entry, needs=(BASELINE, LABELS))


_REORDERED = "the candidate ranks rows in another order {found.against}"
ENTRIES = (
    _rate("match_rate", "match rate", _matched, loss=False),
    _rate("flip_rate", "flip rate"),
    _kappa("kappa", "kappa"),
    _kappa("kappa_linear", "linear kappa"),
    _kappa("kappa_quadratic", "quadratic kappa"),
    _kappa("kappa_balanced", "balanced kappa"),
    _entry("spearman", "Spearman", SIGNED, _REORDERED),
    _entry("mad", "MAD", POSITIVE, _moved, loss=True),
    _entry("relative_mad", "relative MAD", POSITIVE, _moved, loss=True),
    _entry("scaled_mad", "scaled MAD", POSITIVE, _moved, loss=True),
    _rate("top_k_overlap", "top-k overlap", loss=False),
    _entry("top_k_ndcg", "top-k NDCG", UNIT),
    _entry("flips", "flips", POSITIVE, loss=True),
    _entry("flips_up", "flips up", POSITIVE, loss=True),
    _entry("flips_down", "flips down", POSITIVE, loss=True),
    _rate("flip_rate_up", "flip rate up"),
    _rate("flip_rate_down", "flip rate down"),
    _labelled(_entry("negative_flips", "rows broken", POSITIVE, loss=True)),
    _labelled(_entry("positive_flips", "rows fixed", POSITIVE)),
    _labelled(_rate("negative_flip_rate", "share of rows broken")),
)
