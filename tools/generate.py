"""Rewrites every file that is derived from the code."""

import re
from pathlib import Path

from platforms import composite_action, docker_action, gitlab_template
from schemas import policy_schema, report_schema
from steadygate.cli.scaffold.texts import github_workflow, gitlab_pipeline
from steadygate.core.options import OPTIONS, describe_option, flag_for
from steadygate.metrics import METRICS

ROOT = Path(__file__).parents[1]


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def options_table():
    rows = [
        [
            f"`{flag_for(name)}`",
            option.metavar or ", ".join(getattr(option.type, "choices", ())),
            describe_option(name),
        ]
        for name, option in OPTIONS.items()
    ]
    return table(["Option", "Value", "Meaning"], rows)


def metrics_table():
    rows = [
        [
            f"`{metric.name}`",
            metric.needs,
            f"{metric.bounds[0]:g} to {metric.bounds[1]:g}".replace("inf", "∞"),
            "lower" if metric.loss else "higher",
        ]
        for metric in METRICS.values()
    ]
    return table(["Metric", "Needs", "Range", "Better"], rows)


def splice(page, name, content):
    """Return a page with the content between its two markers of this name."""
    markers = re.compile(rf"(<!-- {name} -->\n).*?(<!-- /{name} -->)", re.DOTALL)
    return markers.sub(lambda found: f"{found[1]}{content}\n{found[2]}", page.read_text("utf-8"))


def generated():
    """Return what each derived file should hold."""
    options, measures = ROOT / "docs/command.md", ROOT / "docs/measures.md"
    return {
        ROOT / "src/steadygate/gates/policy.schema.json": policy_schema(),
        ROOT / "src/steadygate/gates/report.schema.json": report_schema(),
        ROOT / "action.yml": docker_action(),
        ROOT / "composite/action.yml": composite_action(),
        ROOT / "templates/steadygate.yml": gitlab_template(),
        ROOT / "examples/github/gate.yml": github_workflow(),
        ROOT / "examples/gitlab/.gitlab-ci.yml": gitlab_pipeline(),
        options: splice(options, "options", options_table()),
        measures: splice(measures, "metrics", metrics_table()),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, "utf-8")
