"""Which measures are worsening, and how often the validation set has been reused."""

from collections.abc import Sequence
from dataclasses import dataclass

from steadygate.core.history import Run
from steadygate.judge.evidence import holm
from steadygate.measures.catalog import CATALOG, resolve
from steadygate.stats.trend import rising_trend_p
from steadygate.system.errors import GateError, suggest

USUAL = (
    "candidate.primary",
    "gain.primary",
    "candidate.primary.margin",
    "consistency.match_rate",
    "consistency.kappa",
    "consistency.spearman",
    "consistency.mad",
    "refit.primary.std",
    "data.unseen_category_rate",
    "cost.size_ratio",
    "cost.latency_ratio",
)
RECENT_RUNS, FEWEST_RUNS = 12, 5
ALPHA = 0.05


@dataclass(frozen=True)
class Trend:
    """A measure's value in each run, or None. `p_value` is for worsening, and adjusted."""

    name: str
    values: tuple[float | None, ...]
    p_value: float | None

    @property
    def known(self) -> list[float]:
        return [value for value in self.values if value is not None]

    @property
    def worsens(self) -> bool:
        return self.p_value is not None and self.p_value <= ALPHA


def find_trends(runs: Sequence[Run], wanted: Sequence[str]) -> list[Trend]:
    """Test the recent runs of each measure for a steady worsening."""
    if unknown := [name for name in wanted if name not in CATALOG]:
        raise GateError(
            f"--measure: there is no measure {unknown[0]!r}.{suggest(unknown[0], CATALOG)}"
        )
    series, tests = {}, {}
    for name in (resolve(name, runs[-1].primary) for name in wanted or USUAL):
        values = tuple(run.measures.get(name) for run in runs)
        recent = [value for value in values if value is not None][-RECENT_RUNS:]
        if recent and name in CATALOG:
            series[name] = values
            if len(recent) >= FEWEST_RUNS and len(set(recent)) > 1:
                tests[name] = rising_trend_p(
                    [value if CATALOG[name].loss else -value for value in recent]
                )
    adjusted = dict(zip(tests, holm(list(tests.values())), strict=True))
    return [Trend(name, values, adjusted.get(name)) for name, values in series.items()]


def count_candidates(latest: Run, runs: Sequence[Run]) -> int | None:
    """Return how many candidates the latest run's validation set has judged, under any gate."""
    if "labels" not in latest.hashes:
        return None
    # Stored predictions change the table's hash with each candidate, but not that of its labels.
    same = [
        run
        for run in runs
        if any(run.hashes.get(key, "") == latest.hashes.get(key) for key in ("labels", "data"))
    ]
    return len({run.hashes.get("candidate") for run in same if run.target == latest.target})
