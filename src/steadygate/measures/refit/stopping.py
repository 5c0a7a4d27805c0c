"""When more splits would change nothing. It depends on the seeds' order, never on the cores."""

from collections.abc import Callable
from itertools import product

from steadygate.core.report import Measures
from steadygate.measures.refit.split_scores import Ledger
from steadygate.stats.repeated import complete, has_settled
from steadygate.stats.splits import Splitter

CHECK_EVERY = 10
# Ten clean fits are weak evidence against a failure rate of 15%, which twenty nearly rule out.
FEWEST_SPLITS = 20


def may_stop(ledger: Ledger, splitter: Splitter, outcomes: Callable[[Measures], object]) -> bool:
    """Whether the scores have settled, and no plausible rest of them would change an outcome."""
    done = len(ledger.splits)
    if done % CHECK_EVERY or done % splitter.lag or not FEWEST_SPLITS <= done < splitter.count:
        return False
    if (
        len(ledger.scores) < done
        or ledger.failed["baseline"]
        or ledger.two_peaks
        or not has_settled(ledger.scores, CHECK_EVERY)
    ):
        return False
    series = ledger.series
    now, more = outcomes(ledger.measure(series)), splitter.count - done
    for shift, wide in product((-1, 1), (False, True)):
        completed = {name: complete(one, more, shift, wide) for name, one in series.items()}
        if outcomes(ledger.measure(completed)) != now:
            return False
    return True
