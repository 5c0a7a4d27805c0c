import re
from pathlib import Path

import joblib
import numpy as np
import pytest
import yaml
from junitparser import Error, Failure, JUnitXml, Skipped

from forge import TOKEN
from kit import ROOT, check_model, customers, fit_pipeline, read_outputs, refusal, scores
from steadygate.cli.check import check_command
from steadygate.core.read_report import load_report


def commands(run):
    return [line for line in run.out.splitlines() if line.startswith("::")]


@pytest.mark.usefixtures("github")
def test_a_block_is_annotated_at_the_policys_line(gate):
    Path("steadygate.yml").write_text(
        "version: 1\nrules:\n  candidate.f1: {block_below: 0.99}\n  gain.f1: {warn_below: 0.5}\n"
    )
    run = gate()
    assert [line.split("::")[1] for line in commands(run)] == [
        "error file=steadygate.yml,line=3,title=Steadygate%3A candidate.f1",
        "warning file=steadygate.yml,line=4,title=Steadygate%3A gain.f1",
    ]
    outputs = read_outputs()
    assert (outputs["verdict"], outputs["report"]) == ("block", "steadygate-report/report.json")
    assert float(outputs["gain"]) == pytest.approx(
        run.report["measures"]["gain.roc_auc"]["value"], rel=1e-5
    )
    assert outputs.keys() == yaml.safe_load((ROOT / "action.yml").read_text())["outputs"].keys()
    assert Path("summary").read_text("utf-8") == run.markdown


@pytest.mark.usefixtures("github")
def test_an_error_is_told_too(gate):
    Path("steadygate.yml").write_text("version: 1\nextends: default\nrulez: 1\n")
    (command,) = commands(gate())
    assert command.startswith("::error file=steadygate.yml,line=3,")
    assert read_outputs()["verdict"] == "error"
    assert "rulez" in Path("summary").read_text("utf-8")


@pytest.mark.usefixtures("github")
def test_a_label_adds_no_command_and_no_output(gate):
    label = "x%0A\n::add-mask::y\nverdict=pass ##[error]z"
    frame = scores(2000, drop=1)
    frame.assign(y=np.where(frame.y, label, "plain")).to_csv("val.csv", index=False)
    run = gate("--positive", label)
    assert all(re.match(r"::(error|warning) title=", line) for line in commands(run))
    assert "##[" not in run.out
    assert "x%250A" in run.out
    assert Path("output").read_text().count("verdict=") == 1
    assert len(list(next(iter(JUnitXml.fromfile("steadygate-report/junit.xml"))))) > 10


@pytest.mark.usefixtures("gitlab")
def test_gitlabs_reports(gate):
    scores(4000, drop=1).to_csv("val.csv", index=False)
    run = gate("--slice region")
    (suite,) = JUnitXml.fromfile("steadygate-report/junit.xml")
    assert sorted(case.name for case in suite) == sorted(
        {rule["rule"] for rule in run.report["rules"]}
    )
    results = {case.name: case.result for case in suite}
    assert isinstance(results["slice_drop"][0], Failure)
    assert "region=north" in results["slice_drop"][0].text
    assert isinstance(results["refit.failed_rate"][0], Skipped)
    assert results["candidate.primary.margin"] == []
    dotenv = Path("steadygate-report/report.env").read_text()
    assert re.fullmatch(r"STEADYGATE_VERDICT=block\n([A-Z_]+=[\w.+-]+\n){1,19}", dotenv)
    assert re.fullmatch(
        r'(steadygate_\w+\{gate="[^"]*"\} [\d.e+-]+\n)+# EOF\n',
        Path("steadygate-report/metrics.txt").read_text(),
    )
    gate("--target absent")
    ((case,),) = JUnitXml.fromfile("steadygate-report/junit.xml")
    assert isinstance(case.result[0], Error)
    assert (
        Path("steadygate-report/report.env").read_text()
        == "STEADYGATE_VERDICT=error\nSTEADYGATE_WAIVED=0\n"
    )


def test_a_stored_report_reads_back_whole(gate):
    gate("--slice region")
    assert (
        load_report("steadygate-report").to_json()
        == Path("steadygate-report/report.json").read_text()
    )


@pytest.mark.parametrize("action", ["action.yml", "composite/action.yml"])
def test_the_actions_inputs_are_the_commands_options(action):
    described = yaml.safe_load((ROOT / action).read_text())
    options = {parameter.opts[0][2:] for parameter in check_command.params} - {"dry-run"}
    assert described["inputs"].keys() == options | {"token", "publish"}
    for step in described["runs"].get("steps", ()):
        mapped = {
            f"INPUT_{name.upper().replace('-', '_')}": f"${{{{ inputs.{name} }}}}"
            for name in described["inputs"]
        }
        assert step["env"] == mapped
        assert "${{" not in step["run"]


def test_inputs_become_options(gate, cli, monkeypatch):
    expected = gate("--slice region --slice y --baseline-threshold 0.4 --labels-only").report
    inputs = {
        "CANDIDATE": "column:new",
        "BASELINE": "column:old",
        "DATA": "val.csv",
        "TARGET": "y",
        "SLICE": "region, y",
    }
    for name, value in (
        inputs | {"BASELINE-THRESHOLD": "0.4", "LABELS_ONLY": "true", "TASK": ""}
    ).items():
        monkeypatch.setenv(f"INPUT_{name}", value)
    report = cli("ci").report
    assert (report["measures"], report["slices"]) == (expected["measures"], expected["slices"])


@pytest.mark.usefixtures("github")
def test_no_token_reaches_a_model_a_log_or_a_report(gate, monkeypatch):
    monkeypatch.setenv("STORE_PASSWORD", "hunter2-hunter2")
    Path("m.py").write_text(
        "import os\ndef build():\n    raise ValueError(os.environ['STORE_PASSWORD'])\n"
    )
    run = gate("--candidate python:m:build --pass-env STORE_PASSWORD")
    assert "ValueError: ***" in run.err
    assert "hunter2" not in run.err + run.out + str(run.report)
    run = gate("--candidate python:m:build --pass-env GITHUB_TOKEN")
    assert "no model may see" in run.err
    assert TOKEN not in run.err


def test_pull_request_target_runs_no_code_unless_the_workflow_says_so(monkeypatch, gate):
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request_target")
    joblib.dump(fit_pipeline(), "m.joblib")
    for source, options in (
        ("m.joblib", {}),
        ("python:m:build", {}),
        ("column:age", {"requirements": "six"}),
    ):
        assert "--allow-code" in refusal(check_model, source, **options)
    assert check_model("m.joblib", allow_code=True).verdict != "block"
    assert gate().code == 0
    Path("steadygate.yml").write_text("version: 1\nextends: default\nallow_code: true\n")
    assert "say it in the workflow" in gate().err


def test_a_data_only_model_imports_nothing_from_the_checkout(monkeypatch):
    import skops.io as skops

    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request_target")
    skops.dump(fit_pipeline(), "m.skops")
    for name in ("skops", "joblib"):
        Path(f"{name}.py").write_text("raise SystemExit('imported from the checkout')")
    assert check_model("m.skops", customers(), refit=True, splits=2, jobs=2).refits
