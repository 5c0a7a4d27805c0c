"""`steadygate plan`, `compare` and `diagnose`."""

from pathlib import Path
from typing import Any

import click

from steadygate.cli.console import say, show_page
from steadygate.cli.parameters import build_parameters, given_options
from steadygate.core.options import OPTIONS, SHARE, STUDY_OPTIONS, Options, flag_for
from steadygate.page.escape import for_log
from steadygate.system.errors import GateError

_POSITIVE = click.FloatRange(1e-9, 1e15)
AMPLE_CLASS_ROWS = 1000
out_option = click.option(
    "--out",
    default=Options.out,
    metavar="FOLDER",
    show_default=True,
    help="Where the page of plots goes.",
)


@click.command("plan")
@click.argument("report", required=False)
@click.option(
    "--margin",
    type=_POSITIVE,
    metavar="NUMBER",
    help="The wanted half-width of a score's interval.",
)
@click.option(
    "--drop",
    type=_POSITIVE,
    metavar="NUMBER",
    help="A drop to reveal 80% of the time, in the metric's units.",
)
@click.option("--metric", metavar="NAME", help="Default: the report's primary one, or accuracy.")
@click.option("--score", type=SHARE, metavar="SHARE", help="The score that you expect.")
@click.option("--prevalence", type=SHARE, metavar="SHARE", help="The positive class's share.")
@click.option(
    "--flip-rate",
    type=SHARE,
    metavar="SHARE",
    help="The share of decisions on which the models differ.",
)
@click.option(
    "--correlation",
    type=click.FloatRange(0, 1, max_open=True),
    metavar="NUMBER",
    help="That of the two models' AUCs.",
)
@click.option(
    "--confidence", type=OPTIONS["confidence"].type, metavar="LEVEL", help="Default: 0.95."
)
def plan_command(
    report: str | None, margin: float | None, drop: float | None, metric: str | None, **given: Any
) -> int:
    """Say how many validation rows are needed for a margin, or to detect a drop.

    Name the REPORT of an earlier run to scale what it measured; otherwise a formula is used, as in
    `steadygate plan --score 0.8 --margin 0.025`.
    """
    from steadygate.core.read_report import load_report
    from steadygate.studies.plan import Guess, plan_by_formula, plan_from_report

    if margin is None and drop is None:
        raise GateError("Say what to plan for: --margin, --drop or both.")
    if report and (idle := [name for name, value in given.items() if value is not None]):
        raise GateError(
            f"{flag_for(idle[0])} is for the formulas, and a report has its own. Give "
            "one or the other."
        )
    if report:
        needs = plan_from_report(load_report(report), metric, margin, drop)
    else:
        confidence = given.pop("confidence") or 0.95
        needs = plan_by_formula(Guess(metric or "accuracy", **given), margin, drop, confidence)
    for need in needs:
        click.echo(for_log(f"{need.rows:,} rows {need.goal}, if {need.basis}."))
        if need.rough:
            click.echo("  This rests on too few rows, so take this as a first guess.")
        if need.rarest is not None and need.rarest < AMPLE_CLASS_ROWS:
            click.echo(
                f"  The rarest class would have {need.rarest:,} of them. Consistency wants "
                "thousands in each class."
            )
    return 0


@click.command("compare", params=build_parameters(STUDY_OPTIONS))
@click.argument("recipes", nargs=-1)
@click.option(
    "--without",
    multiple=True,
    metavar="FEATURE",
    help="Compare one recipe with itself less this feature. Repeatable.",
)
def compare_command(recipes: tuple[str, ...], **values: Any) -> int:
    """Retrain several recipes on the same splits, and compare them.

    A recipe is a pickled estimator, or python:module:function that returns one, fitted or not.
    """
    from steadygate.studies.compare import compare
    from steadygate.studies.pages import present_comparison

    show_page(present_comparison(compare(*recipes, progress=say, **given_options(values))))
    return 0


@click.command("diagnose", params=build_parameters(STUDY_OPTIONS))
@click.argument("recipe")
@out_option
def diagnose_command(recipe: str, out: str, **values: Any) -> int:
    """Show whether more training rows or more test rows would steady a recipe's score."""
    from steadygate.studies.diagnose import diagnose
    from steadygate.studies.pages import present_diagnosis

    page = present_diagnosis(diagnose(recipe, progress=say, **given_options(values)))
    show_page(page, Path(out, "diagnosis.html"))
    return 0
