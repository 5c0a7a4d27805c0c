"""Which metrics apply to a run, and which of them is the primary one."""

from steadygate.core.options import is_function
from steadygate.core.predictions import Custom, ScoreKind
from steadygate.core.report import Measure
from steadygate.measures.entry import PRIMARY
from steadygate.metrics import METRICS, Metric, Needs
from steadygate.system.errors import GateError, suggest
from steadygate.tasks.task import Task


def applicable_metrics(task: Task, kind: ScoreKind) -> list[Metric]:
    """Return the metrics that a model with this kind of scores can be measured by."""
    offered = set(task.offers)
    if kind in {ScoreKind.RAW, ScoreKind.PROBABILITIES}:
        offered.add(Needs.SCORES)
    if kind == ScoreKind.PROBABILITIES:
        offered.add(Needs.PROBABILITIES)
    return [metric for metric in METRICS.values() if metric.needs in offered]


def require_known_metric(name: object) -> None:
    known = [metric.name for metric in METRICS.values() if metric.needs != Needs.FUNCTION]
    if isinstance(name, str) and not is_function(name) and name not in known:
        raise GateError(
            f"--metric: there is no metric {name!r}.{suggest(name, known)} The metrics are "
            f"{', '.join(known)}, or your own as python:module:function."
        )


def primary_metrics(
    task: Task, kind: ScoreKind, chosen: str | Custom | None
) -> tuple[Metric, Metric]:
    """Return the primary metric and the task's default one."""
    default = task.choose_metric(kind)
    if isinstance(chosen, Custom):
        return METRICS[chosen.metric], METRICS[default]
    primary, possible = METRICS[chosen or default], applicable_metrics(task, kind)
    if primary not in possible:
        raise GateError(
            f"--metric {primary.name} needs {primary.needs} from each model, which this "
            f"{task.name} run does not have. Choose one of "
            f"{', '.join(metric.name for metric in possible)}."
        )
    return primary, METRICS[default]


def name_primary(measures: dict[str, Measure], primary: str, default: str) -> dict[str, Measure]:
    """List the primary metric's measures again under the name `primary`."""
    aliases = {
        name.replace(f".{primary}", f".{PRIMARY}"): measure
        for name, measure in measures.items()
        if primary in name.split(".")
    }
    if f"skill.{default}" in measures:
        aliases.setdefault(f"skill.{PRIMARY}", measures[f"skill.{default}"])
    return measures | aliases
