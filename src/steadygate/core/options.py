"""Every option, declared once. The command line, the policy file and the API all read this."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any

import click

from steadygate.core.formats import FORMATS

NONE = "none"
MOST_SPLITS = 10_000
PROPORTION_METHODS = ("wilson", "clopper-pearson", "logit", "normal")
SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)


# Each task, and the folder of `tasks` that defines it under its name in capitals.
TASK_FOLDERS = {
    "binary": "classification",
    "multiclass": "classification",
    "ordinal": "classification",
    "regression": "regression",
}
# The options that only some tasks take.
TASK_OPTIONS = ("positive", "threshold", "baseline_threshold", "labels_only", "class_order")


class Scheme(StrEnum):
    SPLITS = "splits"
    KFOLD = "kfold"
    EXPANDING = "expanding"
    ROLLING = "rolling"


@dataclass(frozen=True)
class Option:
    """How an option is typed and described.

    One that holds `objects` takes models or DataFrames from Python, as well as text. One that
    takes `many` values is repeatable; with `commas`, one text may also hold several.
    """

    help: str
    metavar: str | None = None
    type: click.ParamType[Any] = click.STRING
    many: bool = False
    commas: bool = False
    objects: bool = False
    in_policy: bool = True


def _option(text: str, metavar: str | None = None, *, default: Any = None, **details: Any) -> Any:
    option = Option(text, metavar, **details)
    return field(default=default or () if option.many else default, metadata={"option": option})


def _flag(text: str, *, default: bool = False, **details: Any) -> Any:
    return _option(text, default=default, type=click.BOOL, **details)


def _list(text: str, metavar: str, **details: Any) -> Any:
    return _option(text, metavar, many=True, commas=True, **details)


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """What is judged, on which rows, and how to read the labels and the other columns."""

    candidate: Any = _option("The model to judge.", "SOURCE", objects=True)
    baseline: Any = _option(
        "The model in production, or 'none' for a first release.", "SOURCE", objects=True
    )
    data: Any = _option("The validation table.", "FILE", objects=True)
    target: str = _option("The label column, or 'none' to measure consistency alone.", "COLUMN")
    baseline_code: str | None = _option(
        "The project code, and the files that it reads, for the baseline. Default: the REF of a "
        "git: baseline, or else the target branch.",
        "FOLDER|git:REF",
    )
    baseline_data: Any = _option(
        "The baseline's own features for the same rows, joined on --id. Default: for a git: "
        "baseline, --data as of its REF, if that holds the same rows.",
        "FILE",
        objects=True,
    )
    output: str | None = _option(
        "The output to judge, by name or number, of a model that gives several.", "NAME"
    )
    task: str | None = _option(
        "The kind of prediction. Default: taken from the models and the data.",
        type=click.Choice(list(TASK_FOLDERS)),
    )
    metric: Any = _option(
        "The primary metric: a built-in one or python:module:function. Default: roc_auc for binary "
        "scores, rmse for regression, else balanced_accuracy.",
        "NAME",
        objects=True,
    )
    positive: str | None = _option("The positive class of a binary task.", "CLASS")
    threshold: float | None = _option(
        "The cut-off on scores. Default: a model's own labels, or 0.5 for probabilities.",
        "NUMBER",
        type=click.FLOAT,
    )
    baseline_threshold: float | None = _option(
        "The baseline's own cut-off.", "NUMBER", type=click.FLOAT
    )
    label_map: tuple[str, ...] = _option(
        "Read a label under another name, to match the models' classes. Repeatable.",
        "FROM=TO",
        many=True,
    )
    class_order: tuple[str, ...] = _list("An ordinal task's classes, lowest first.", "A,B,...")
    labels_only: bool = _flag("Ignore both models' scores and compare their labels.")
    top_k: int | None = _option(
        "The length of the top lists that are compared. Default: 1% of the rows, and at least 100 "
        "or a tenth of them.",
        "ROWS",
        type=click.IntRange(1),
    )

    id: str | None = _option("The column that identifies a row.", "COLUMN")
    group: str | None = _option("The column that ties related rows together.", "COLUMN")
    time: str | None = _option("The column that orders rows in time.", "COLUMN")
    weight: str | None = _option("The column of row weights.", "COLUMN")
    slice: tuple[str, ...] = _option(
        "Also measure each value of this column, or of a pair such as region+plan. Repeatable.",
        "COLUMN",
        many=True,
    )
    segments: bool = _flag(
        "Search the features for segments where the candidate is worse.", default=True
    )
    show: tuple[str, ...] = _option(
        "Let this column's values appear in reports, even rare ones. Repeatable.",
        "COLUMN",
        many=True,
    )
    train_data: Any = _option(
        "The training table: finds leaked rows, and joins the pool for refits.",
        "FILE",
        objects=True,
    )


@dataclass(frozen=True, kw_only=True)
class RefitOptions(DataOptions):
    """How the models are retrained."""

    refit: bool = _flag("Also retrain both models on repeated splits.")
    candidate_recipe: Any = _option(
        "What to retrain in the candidate's place, such as a python: factory of an unfitted one.",
        "SOURCE",
        objects=True,
    )
    baseline_recipe: Any = _option("The same for the baseline.", "SOURCE", objects=True)
    scheme: str | None = _option(
        "How refits split the rows. Default: splits, or expanding with --time.",
        type=click.Choice([scheme.value for scheme in Scheme]),
    )
    splits: int | None = _option(
        "A fixed number of refits. Default: 10 with --time; else up to 50, until they settle.",
        "COUNT",
        type=click.IntRange(2, MOST_SPLITS),
    )
    max_splits: int = _option(
        "The most refits, where they may stop early.",
        "COUNT",
        default=50,
        type=click.IntRange(2, MOST_SPLITS),
    )
    folds: int = _option("The folds of kfold.", "COUNT", default=5, type=click.IntRange(2, 100))
    gap: int = _option(
        "The values of --time left out before each test window.",
        "COUNT",
        default=0,
        type=click.IntRange(0),
    )
    first_window: float = _option(
        "The share of rows before the first test window; also the length of a rolling one.",
        "SHARE",
        default=0.5,
        type=SHARE,
    )
    test_size: float = _option(
        "The share of rows that refits hold out.",
        "SHARE",
        default=0.3,
        type=SHARE,
    )
    jobs: int | None = _option(
        "The number of refits run at once. Default: one per core.", "COUNT", type=click.IntRange(1)
    )
    scheduler: str | None = _option("Send refits to this Dask scheduler.", "ADDRESS")


@dataclass(frozen=True, kw_only=True)
class LoadingOptions(DataOptions):
    """How the models are loaded and run, and what they are trusted with."""

    candidate_features: tuple[str, ...] = _list(
        "The columns, in order, for a candidate that records no names.", "A,B,..."
    )
    baseline_features: tuple[str, ...] = _list("The same for the baseline.", "A,B,...")
    candidate_sha256: str | None = _option("Load the candidate only if it has this hash.", "HEX")
    baseline_sha256: str | None = _option("The same for the baseline.", "HEX")
    candidate_requirements: str | None = _option(
        "Run the candidate in an environment built from this requirements file.", "FILE"
    )
    baseline_requirements: str | None = _option("The same for the baseline.", "FILE")
    candidate_python: str | None = _option("Run the candidate under this interpreter.", "PATH")
    baseline_python: str | None = _option("The same for the baseline.", "PATH")
    requirements: tuple[str, ...] = _option(
        "An extra package for both models, or a file that lists some. Repeatable.",
        "PACKAGE",
        many=True,
    )
    python: str | None = _option(
        "An interpreter for any model whose library versions it has. Default: $STEADYGATE_PYTHON.",
        "PATH",
    )
    install: bool = _flag(
        "Install the library versions that a model was saved with, where they differ.", default=True
    )
    imports: tuple[str, ...] = _list(
        "Modules or .py files that define classes which a model saved from __main__.", "MODULE"
    )
    trust: tuple[str, ...] = _list("Types that a skops file may construct.", "TYPE")
    pass_env: tuple[str, ...] = _list("Environment variables that models may see.", "NAME")
    allow_code: bool = _flag(
        "Run models that are code even in a pull_request_target job. Not a policy key.",
        in_policy=False,
    )
    timeout: float = _option(
        "The longest that a model may take to load, to predict one batch or to refit once.",
        "SECONDS",
        default=900.0,
        type=click.FloatRange(0, 1_000_000, min_open=True),
    )


@dataclass(frozen=True, kw_only=True)
class OutletOptions:
    """Where the report goes."""

    out: str = _option("The report folder.", "FOLDER", default="steadygate-report")
    format: tuple[str, ...] = _list(
        "The reports to write.",
        "A,B,...",
        default=tuple(name for name, kind in FORMATS.items() if kind.default),
        type=click.Choice(list(FORMATS)),
    )
    name: str | None = _option(
        "Keeps this gate's comment apart from others. Default: made from the candidate and data.",
        "TEXT",
    )
    comment: bool = _flag("Keep one comment up to date on the pull or merge request.")
    history: str | None = _option("Append this run to a JSON Lines file.", "FILE")
    mlflow_experiment: str | None = _option("Log to a new MLflow run in this experiment.", "NAME")
    mlflow_run: str | None = _option("Log to this existing MLflow run.", "ID")


@dataclass(frozen=True, kw_only=True)
class Options(OutletOptions, LoadingOptions, RefitOptions):
    """All the settings of one run. A stage that needs only some asks for their class."""

    seed: int = _option(
        "The seed of splits and resamples.", "NUMBER", default=0, type=click.IntRange(0)
    )
    confidence: float = _option(
        "The level of every interval.", "LEVEL", default=0.95, type=click.FloatRange(0.5, 0.9999)
    )
    interval: tuple[str, ...] = _list(
        "Other methods: clopper-pearson, logit or normal for proportions, bootstrap, permutation.",
        "A,B,...",
        type=click.Choice([*PROPORTION_METHODS, "bootstrap", "permutation"]),
    )
    # With fewer resamples, no p-value could reach the presets' smallest alpha.
    resamples: int = _option(
        "The resamples of a bootstrap, a permutation test or a custom metric.",
        "COUNT",
        default=1000,
        type=click.IntRange(1000, 100_000),
    )
    warn_exit_code: int = _option(
        "The exit code of a warning.", "CODE", default=0, type=click.IntRange(0, 255)
    )


OPTIONS: dict[str, Option] = {entry.name: entry.metadata["option"] for entry in fields(Options)}

# The options that `compare` and `diagnose` take.
STUDY_OPTIONS = tuple(
    name
    for names in (
        "data target train_data task metric positive threshold label_map class_order id group time",
        "weight scheme splits folds gap first_window test_size jobs scheduler seed confidence",
        "output candidate_features requirements python install imports trust pass_env allow_code",
        "timeout",
    )
    for name in names.split()
)


def flag_for(name: str) -> str:
    return "--" + name.replace("_", "-")


def is_none(value: object) -> bool:
    """Whether the user explicitly gave the value `none`."""
    return isinstance(value, str) and value.strip() == NONE


def is_function(metric: object) -> bool:
    """Whether this is the user's own metric."""
    return metric is not None and (not isinstance(metric, str) or metric.startswith("python:"))


def describe_option(name: str) -> str:
    option, default = OPTIONS[name], getattr(Options, name)
    shown = (
        ",".join(default)
        if option.many
        else "on" * default
        if isinstance(default, bool)
        else default
    )
    return option.help if shown in {None, ""} else f"{option.help} Default: {shown}."
