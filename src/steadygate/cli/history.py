"""`steadygate history` and `steadygate calibrate`."""

from pathlib import Path

import click

from steadygate.cli.console import say, show_page
from steadygate.cli.studies import out_option
from steadygate.system.errors import GateError, list_some

_history_option = click.option(
    "--history", metavar="FILE", help="Default: the one that ./steadygate.yml names."
)
_name_option = click.option("--name", metavar="TEXT", help="Only the runs that had this --name.")


@click.command("history")
@click.argument("file", required=False)
@_history_option
@_name_option
@click.option("--measure", multiple=True, metavar="NAME", help="Follow this measure. Repeatable.")
@out_option
def history_command(
    file: str | None, history: str | None, name: str | None, measure: tuple[str, ...], out: str
) -> int:
    """Show how the measures move from run to run, and how often the validation set was reused."""
    from steadygate.core.history import read_history
    from steadygate.studies.history_page import present_history

    page = present_history(read_history(_find(file or history)), name, measure)
    show_page(page, Path(out, "history.html"))
    return 0


@click.command("calibrate")
@_history_option
@_name_option
@click.option("--report", metavar="FILE", help="Start from this report's retraining churn instead.")
def calibrate_command(history: str | None, name: str | None, report: str | None) -> int:
    """Print a policy whose limits fit your own releases."""
    from steadygate.core.history import read_history
    from steadygate.core.read_report import load_report
    from steadygate.studies.limits import limit_by_churn, limit_by_history, list_accepted
    from steadygate.studies.policy_text import write_from_churn, write_from_history

    if report and history:
        raise GateError("--history and --report are two places to start from. Give one.")
    if report:
        stored = load_report(report)
        pool = f"{stored.refits.pool_rows:,} {stored.refits.pool}" if stored.refits else ""
        click.echo(write_from_churn(limit_by_churn(stored), pool), nl=False)
        return 0
    past = read_history(_find(history))
    gates = past.list_gates(name)
    # Prefer labelled runs: unlabelled ones monitor a release and do not approve it.
    gates = {title: runs for title, runs in gates.items() if runs[-1].target} or gates
    if len(gates) > 1:
        raise GateError(
            f"{past.name} holds several gates: {list_some(gates)}. Choose one with --name, or give "
            "each a history of its own."
        )
    ((title, runs),) = gates.items()
    if past.damaged:
        say(past.damage)
    accepted = list_accepted(runs)
    click.echo(write_from_history(limit_by_history(accepted), len(accepted), title), nl=False)
    return 0


def _find(name: str | None) -> str:
    from steadygate.policy.load import peek_options

    if not (found := name or peek_options(None).get("history")):
        raise GateError(
            "Name the history, as in --history history.jsonl. `check --history` writes it."
        )
    return str(found)
