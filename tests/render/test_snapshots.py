"""Everything that users see of a report, for every task and verdict.

After an intended change, run with UPDATE_SNAPSHOTS=1 and read the diff.
"""

import hashlib
import json
import os
import re
from dataclasses import replace
from pathlib import Path

import click
import pytest
from sklearn.naive_bayes import GaussianNB

from gallery import make_reports
from kit import check_model, fit_pipeline
from steadygate.render.html import render_html
from steadygate.render.junit import render_junit
from steadygate.render.markdown import render_markdown
from steadygate.render.summary import summarise
from steadygate.render.terminal import render_terminal

FOLDER = Path(__file__).with_name("snapshots")
LONGEST_LINE = 240


def fix_provenance(report):
    """Remove what differs between machines and runs."""
    if not report.provenance:
        return report
    inputs = {
        role: replace(origin, sha256=origin.sha256 and "0" * 64, libraries=None, bytes=None)
        for role, origin in report.inputs.items()
    }
    fixed = {"inputs": inputs, "libraries": {}, "created": "2000-01-01T00:00:00", "seconds": 1.0}
    return replace(report, provenance=replace(report.provenance, **fixed))


def list_json_lines(report):
    rounded = json.loads(
        report.to_json(), parse_float=lambda n: float(f"{round(float(n), 9):.4g}") + 0
    )
    for key, value in rounded.items():
        if isinstance(value, list):
            value = dict(enumerate(value))
        for name, item in value.items() if isinstance(value, dict) else [("", value)]:
            yield f"{key} {name}: {json.dumps(item, ensure_ascii=False)}"


def abridge(line):
    """Keep the files small: a long line, such as a plot, is its start and its digest."""
    if len(line) <= LONGEST_LINE:
        return line
    return f"{line[:100]} ... {hashlib.sha256(line.encode()).hexdigest()[:12]}"


def show(report):
    html = re.sub(r"<style>.*?</style>", "", render_html(report), flags=re.DOTALL)
    outputs = {
        "terminal": click.unstyle(render_terminal(summarise(report))).splitlines(),
        "report.md": render_markdown(report).splitlines(),
        "junit.xml": map(abridge, render_junit(report).splitlines()),
        "report.html": map(abridge, re.split(r"\n|(?=<(?:section|figure|table)\b)", html)),
        "report.json": map(abridge, list_json_lines(report)),
    }
    return "".join("\n".join([f"==== {name}", *lines, ""]) for name, lines in outputs.items())


@pytest.fixture
def reports():
    # A model with a closed form gives the same numbers on every machine.
    new, old = (fit_pipeline(GaussianNB(var_smoothing=amount)) for amount in (0.01, 0.5))
    refits = check_model(new, baseline=old, refit=True, splits=6, jobs=1)
    return make_reports() | {"refits": refits}


def test_every_output_matches_its_snapshot(reports):
    shown = {name: show(fix_provenance(report)) for name, report in reports.items()}
    if os.environ.get("UPDATE_SNAPSHOTS"):
        for name, text in shown.items():
            (FOLDER / f"{name}.txt").write_text(text, "utf-8")
    assert {path.stem for path in FOLDER.iterdir()} == shown.keys()
    for name, text in shown.items():
        assert text.splitlines() == (FOLDER / f"{name}.txt").read_text("utf-8").splitlines(), name
