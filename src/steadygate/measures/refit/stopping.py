"""Early stopping for refits. It depends on the order of the seeds, never on the core count."""

from collections.abc import Callable
from itertools import product

from steadygate.core.report import Measures
from steadygate.measures.refit.split_scores import SplitScores
from steadygate.stats.repeated import complete, has_settled
from steadygate.stats.splits import Splitter

CHECK_EVERY = 10
# Ten clean fits are weak evidence against a failure rate of 15%, which twenty nearly rule out.
FEWEST_SPLITS = 20


def may_stop(
    scored: SplitScores, splitter: Splitter, outcomes: Callable[[Measures], object]
) -> bool:
    """Whether the scores have converged, and the remaining splits are unlikely to matter."""
    done = len(scored.splits)
    if done % CHECK_EVERY or done % splitter.lag or not FEWEST_SPLITS <= done < splitter.count:
        return False
    if (
        len(scored.scores) < done
        or scored.failed["baseline"]
        or scored.two_peaks
        or not has_settled(scored.scores, CHECK_EVERY)
    ):
        return False
    series = scored.series
    now, more = outcomes(scored.measure(series)), splitter.count - done
    for shift, wide in product((-1, 1), (False, True)):
        completed = {name: complete(one, more, shift, wide) for name, one in series.items()}
        if outcomes(scored.measure(completed)) != now:
            return False
    return True
