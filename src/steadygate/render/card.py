"""A section for a model card: how the candidate was set up, scored and retrained."""

from steadygate.core.report import MARKER, Report
from steadygate.measures.cells import list_metrics, tabulate_metrics
from steadygate.measures.quality.section import RANDOM_ERROR
from steadygate.measures.refit.section import describe_refits
from steadygate.page.model import Grid, Page, Section
from steadygate.render.details import tabulate_inputs
from steadygate.render.findings import list_findings
from steadygate.render.markdown import lay_out
from steadygate.system.errors import list_some

MOST_SEEDS = 200


def render_card(report: Report) -> str | None:
    if report.error or not report.provenance or not (metrics := list_metrics(report)):
        return None
    provenance, candidate = report.provenance, report.provenance.inputs["candidate"]
    seeds = [f"Run seed: {provenance.seed}."]
    if report.refits:
        seeds.append(
            f"Split seeds: {list_some((split.seed for split in report.refits.splits), MOST_SEEDS)}."
        )
    versions = {**provenance.libraries, **(candidate.libraries or {})}
    recipe = provenance.inputs.get("candidate_recipe", candidate)
    settings = tuple((candidate.settings or recipe.settings or {}).items())
    sections = (
        Section(
            RANDOM_ERROR,
            tuple(describe_refits(report)),
            tabulate_metrics(report, metrics),
            f"{report.confidence * 100:g}% intervals, on "
            f"{report.measures['data.rows'].value:,} validation rows",
        ),
        Section(
            "Hyperparameters",
            (),
            Grid(("setting", "value"), settings),
            "those not listed are the library's defaults",
        )
        if settings
        else Section("Hyperparameters", ("This kind of candidate does not record them.",)),
        Section("Seeds", tuple(seeds)),
        Section(
            "Data and versions",
            (list_some((" ".join(pair) for pair in versions.items()), 30) + ".",),
            tabulate_inputs(report),
        ),
    )
    context = (
        f"Steadygate judged {candidate.name} on {provenance.created[:10]}. Verdict: "
        f"{report.verdict}."
    )
    waived = tuple(finding for finding in list_findings(report) if finding.label == "WAIVED")
    return (
        "\n\n".join([*lay_out(Page("Evaluation", context, sections, findings=waived)), MARKER])
        + "\n"
    )
