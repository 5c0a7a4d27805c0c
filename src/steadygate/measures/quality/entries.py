"""Each metric's scores, gains and skill, and what to say when one breaks a limit."""

import math
from dataclasses import replace
from functools import partial

from steadygate.measures.entry import (
    BASELINE,
    FIX_MODEL,
    LABELS,
    Bounds,
    Breach,
    Entry,
    Wording,
    list_metrics,
)
from steadygate.metrics import Metric
from steadygate.page.numbers import decimals_for, show

_CHECK_BASELINE = "Check that the baseline and the data are the right ones."
_MORE_ROWS = "Add validation rows: four times as many halve it."
_MARGIN = "the candidate's {found.metric} is known only to ±{found.value} (limit {found.limit})"


def _dropped(found: Breach) -> str:
    old, new = (found.get(f"{role}.{found.entry.metric}") for role in ("baseline", "candidate"))
    decimals = max(decimals_for(old, new), decimals_for(new - old, digits=1))
    verb = "falls" if new < old else "rises" if new > old else "goes"
    change = "relative gain" if found.entry.share else "gain"
    return (
        f"{found.metric} {verb} from {show(old, decimals)} to {show(new, decimals)} ({change} "
        f"{found.value}, limit {found.limit})"
    )


def _unskilled(found: Breach) -> str:
    how = "no better than" if found.get(found.measure) <= 0 else "too close to"
    return (
        f"the candidate's {found.metric} is {how} a constant guess's (skill {found.value}, limit "
        f"{found.limit})"
    )


def skill(pattern: str, title: str, finding: Wording, bounds: Bounds) -> Entry:
    unproven = "the candidate is not shown to beat a constant guess: "
    advice = "{found.task.words.skill_advice}"
    return Entry(pattern, title, advice, finding, (LABELS,), bounds, unproven=unproven)


def _list_entries(metric: Metric, bounds: Bounds) -> list[Entry]:
    title, width, loss = metric.title, bounds[1] - bounds[0], metric.loss
    own = partial(Entry, needs=(LABELS,), bounds=bounds, loss=loss)
    paired = partial(Entry, needs=(BASELINE, LABELS))
    gain = partial(paired, advice=FIX_MODEL, finding=_dropped, is_gain=True)
    entries = (
        own("candidate.M", f"candidate's {title}", FIX_MODEL),
        paired("baseline.M", f"baseline's {title}", _CHECK_BASELINE, bounds=bounds, loss=loss),
        own(
            "candidate.M.margin",
            f"margin of {title}",
            _MORE_ROWS,
            _MARGIN,
            bounds=(0, width),
            loss=True,
        ),
        gain("gain.M", f"gain in {title}", bounds=(-width, width)),
        gain(
            "relative_gain.M",
            f"relative gain in {title}",
            bounds=metric.relative_bounds,
            share=True,
        ),
        paired("gain.M.detectable", f"detectable drop in {title}", _MORE_ROWS, loss=True),
        skill("skill.M", f"skill in {title}", _unskilled, (-math.inf, 1.0)),
    )
    return [replace(entry, metric=metric.name) for entry in entries]


ENTRIES = [entry for pair in list_metrics() for entry in _list_entries(*pair)]
