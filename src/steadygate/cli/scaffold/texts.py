"""The text of the files that `init` writes."""

import json
from collections.abc import Mapping
from typing import Any

from steadygate import __version__
from steadygate.cli.scaffold.survey import Survey
from steadygate.measures.cells import show_measure
from steadygate.tasks import TASKS

OWNER = "OWNER"
GITLAB_FILE = ".gitlab/steadygate.yml"
CHECKOUT = "actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6"
UPLOAD = "actions/upload-artifact@330a01c490aca151604b8cf639adc76d48f6c5d4 # v5"
_WRITTEN = ("candidate", "baseline", "data", "target", "task", "positive")
_ROLES = {
    "group": "If several rows belong to one customer or patient, intervals need to know.",
    "time": "If rows follow each other in time, intervals and refits need to know.",
    "weight": "If some rows count for more.",
}


def policy_text(found: Survey, options: Mapping[str, Any], baseline: str | None) -> str:
    report, quote = found.report, json.dumps
    has_positive = "positive" in TASKS[str(report.task)].options
    positive = report.classes[-1].value if has_positive else None
    lines = [
        "# A bare `steadygate check` reads this file, on a laptop and in CI.",
        "version: 1",
        "extends: default # or strict, lenient, ranking",
        "",
        f"candidate: {quote(options['candidate'])}",
        f"baseline: {quote(baseline)}"
        if baseline
        else "# baseline: git:origin/main:PATH # or none, for a first release",
        f"data: {quote(options['data'])}",
        f"target: {quote(found.target)}",
        f"task: {report.task}",
        *([f"positive: {quote(positive)}"] if positive else []),
        *(f"{name}: {quote(value)}" for name, value in options.items() if name not in _WRITTEN),
        f"metric: {report.primary} # now {show_measure(report.measures['candidate.primary'])}",
        "",
        "refit: true # also retrain on repeated splits, to see how far the score moves"
        if report.facts["retrainable"]
        else "# This candidate cannot be retrained, so refits are off.",
        "",
        "# The training table finds leaked rows, and gives refits their real size.",
        "# train_data: train.csv",
    ]
    for role, reason in _ROLES.items():
        lines += [
            f"# {reason}",
            f"# {role}: {quote(found.roles[role]) if role in found.roles else 'COLUMN'}",
        ]
    lines += [
        "# No value of these columns may get worse.",
        f"# slice: {quote(found.slices) if found.slices else '[COLUMN]'}",
        "",
        "# Rules here are merged with the preset's, key by key.",
        "# rules:",
        "#   relative_gain.primary: {warn_below: -0.01, block_below: -0.02}",
    ]
    return "\n".join(lines) + "\n"


def github_workflow(branch: str = "main") -> str:
    return f"""\
name: Model gate
on:
  pull_request:
  merge_group:
  push:
    branches: [{json.dumps(branch)}]
permissions: {{}}
jobs:
  gate:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: {CHECKOUT}
        with:
          fetch-depth: 0 # for a baseline on another branch
          # For a model in a private repository's Git LFS, set `lfs` and this to true.
          persist-credentials: false
      - uses: {OWNER}/steadygate@v{__version__} # zizmor: ignore[unpinned-uses]
        with:
          comment: true
      - uses: {UPLOAD}
        if: ${{{{ !cancelled() }}}}
        with:
          name: steadygate-report
          path: steadygate-report
"""


def gitlab_pipeline() -> str:
    return f"""\
include:
  - remote: https://raw.githubusercontent.com/{OWNER}/steadygate/v{__version__}/templates/steadygate.yml
    inputs:
      image: ghcr.io/{OWNER}/steadygate:{__version__}
      comment: "true" # needs the masked variable STEADYGATE_TOKEN
"""
