"""Whether the baseline still gives the score that it was released with."""

from collections.abc import Mapping
from pathlib import Path

from steadygate.core.history import read_history
from steadygate.core.report import Measure, Measures, Origin, Verdict
from steadygate.metrics import METRICS, Needs
from steadygate.page.numbers import show_against
from steadygate.system.hashes import have_same_files


def measure_score_shift(
    measures: Measures, primary: str, origins: Mapping[str, Origin], history: Path
) -> dict[str, Measure]:
    """Return how far the baseline's score is from the nearest that it was accepted with.

    A release is known by its own files, since other code or libraries are what moves its score.
    """
    hashes = {role: origin.sha256 for role, origin in origins.items()}
    # The user's own metric may itself have changed since.
    metrics = [name for name in (primary, *METRICS) if METRICS[name].needs != Needs.FUNCTION]
    found = ((name, measures.get(f"baseline.{name}")) for name in metrics)
    metric, now = next(
        ((name, one.value) for name, one in found if one and one.value is not None), ("", None)
    )
    if now is None:
        return {}
    released = [
        (run.measures[f"candidate.{metric}"], run)
        for run in read_history(str(history)).runs
        if run.verdict in {Verdict.PASS, Verdict.WARN}
        and f"candidate.{metric}" in run.measures
        and have_same_files(run.hashes.get("candidate", ""), str(hashes["baseline"]))
        and all(run.hashes.get(key) == hashes.get(key) for key in ("labels", "weights"))
        and run.measures.get("data.rows") == float(f"{measures['data.rows'].value:.6g}")
    ]
    if not released:
        return {}
    then, run = min(reversed(released), key=lambda pair: abs(pair[0] - now))
    shift = abs(now - then) / (max(abs(now), abs(then)) or 1)
    shown = show_against(now, then)[0], show_against(then, now)[0]
    reason = f"{METRICS[str(metric)].title} is {shown[0]}, and was {shown[1]} on {run.time[:10]}"
    return {"baseline.score_shift": Measure(shift, None, None, "history", reason=reason)}
