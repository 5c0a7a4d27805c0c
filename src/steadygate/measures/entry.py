"""How a measure is declared: its range, what it needs, and the words for a broken limit."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from steadygate.core.report import Report, Slice
from steadygate.metrics import ANY, METRICS, POSITIVE, UNIT, Metric
from steadygate.tasks import TASKS
from steadygate.tasks.task import Task

Bounds = tuple[float, float]
PRIMARY = "primary"
FIX_MODEL = "Check what changed in the training data, the features or the settings."


@dataclass(frozen=True)
class Need:
    """Something that a run may lack, with the reason to give when a measure is absent."""

    reason: str
    is_lacking: Callable[[Report], bool] = lambda _: True


BASELINE = Need("there is no baseline", lambda report: not report.facts["baseline"])
LABELS = Need("there are no labels", lambda report: not report.facts["target"])


@dataclass(frozen=True)
class Breach:
    """A broken limit on one `measure` of one `part` of the rows, with its numbers written out."""

    measure: str
    entry: "Entry"
    part: Slice
    report: Report
    value: str
    limit: str

    @property
    def against(self) -> str:
        return f"({self.entry.title} {self.value}, limit {self.limit})"

    @property
    def metric(self) -> str:
        return METRICS[str(self.entry.metric)].title

    @property
    def task(self) -> Task:
        return TASKS[str(self.report.task)]

    @property
    def detail(self) -> str:
        """What the measure itself says of its value, such as the columns that it counts."""
        return self.part.measures[self.measure].reason or ""

    def get(self, name: str) -> float:
        return self.part.measures[name].judged_value

    def say(self, wording: "Wording") -> str:
        return wording.format(found=self) if isinstance(wording, str) else wording(self)


# A message: a function of a `Breach`, or a template in which `{found}` is the `Breach`.
Wording = str | Callable[[Breach], str]
PLAINLY = "the {found.entry.title} is {found.value} (limit {found.limit})"


@dataclass(frozen=True)
class Entry:
    """One measure that a rule may use. In `pattern`, which is its name, M stands for the metric.

    A `share` is shown in percent, a `loss` is worse the higher it is, and a gain can be tested.
    `unproven` opens the sentence when only the interval reaches past the limit.
    """

    pattern: str
    title: str
    advice: Wording
    finding: Wording = PLAINLY
    needs: tuple[Need, ...] = ()
    bounds: Bounds = POSITIVE
    share: bool = False
    loss: bool = False
    is_gain: bool = False
    metric: str | None = None
    digits: int = 3
    unproven: str = ""

    @property
    def name(self) -> str:
        return self.pattern.replace("M", self.metric or "")


def share(
    pattern: str,
    title: str,
    advice: Wording,
    finding: Wording = PLAINLY,
    *needs: Need,
    loss: bool = True,
) -> Entry:
    return Entry(pattern, title, advice, finding, needs, UNIT, share=True, loss=loss)


def amount(
    pattern: str, title: str, advice: Wording, finding: Wording = PLAINLY, *needs: Need
) -> Entry:
    """Return the entry of a measure that starts at 0, and is worse the higher it is."""
    return Entry(pattern, title, advice, finding, needs, loss=True)


def list_metrics() -> list[tuple[Metric, Bounds]]:
    """Return each metric with its widest range, starting with a placeholder for `primary`."""
    primary = replace(METRICS["custom"], name=PRIMARY, title="the primary metric", bounds=ANY)
    return [(one, one.multiclass_bounds or one.bounds) for one in (primary, *METRICS.values())]
