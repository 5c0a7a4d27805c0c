"""What each release stored, in a folder named for its commit, still opens whole."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from steadygate.core.history import KEY, read_history
from steadygate.core.read_report import load_report
from steadygate.policy import load_policy

HERE = Path(__file__).parent


def stored(pattern):
    paths = sorted(HERE.glob(f"*/{pattern}"))
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(HERE)))


@stored("report*.json")
def test_a_report_keeps_every_field_and_renders(path, cli):
    assert json.loads(load_report(str(path)).to_json()) == json.loads(path.read_text("utf-8"))
    assert cli(f"render {path} --format md,junit,html,card --out again").code == 0
    assert len(list(Path("again").glob("[!.]*"))) == 4


@stored("history.jsonl")
def test_a_history_keeps_every_run(path, cli):
    history = read_history(str(path))
    runs = [json.loads(json.dumps({KEY: 1} | vars(run))) for run in history.runs]
    assert runs == list(map(json.loads, path.read_text("utf-8").splitlines()))
    assert [cli(f"{command} {path}").code for command in ("history", "calibrate --history")] == [
        0,
        0,
    ]


@stored("*.yml")
def test_a_policy_keeps_every_setting_and_judges(path, cli):
    written, policy = yaml.safe_load(path.read_text("utf-8")), load_policy(str(path))
    for name, settings in written["rules"].items():
        assert settings.items() <= policy.rules[name].items()
    assert [one.rule for one in policy.waivers] == [
        one["rule"] for one in written.get("waivers", [])
    ]
    shutil.copy(path.with_name("val.csv"), ".")
    shutil.copy(path, "policy.yml")
    run = cli(
        "check --policy policy.yml --candidate column:new --baseline column:old --data val.csv "
        "--target y"
    )
    assert run.code == 0
    judged = {one["rule"] for one in run.report["rules"] if one["outcome"] != "skipped"}
    assert judged >= written["rules"].keys()


@stored("history.jsonl")
def test_edited_files_never_fail_unexpectedly(path, cli):
    runs = list(map(json.loads, path.read_text("utf-8").splitlines()))
    huge = {"measures": dict.fromkeys(runs[-1]["measures"], 1e308)}
    for edit in ({"task": "unknown"}, {KEY: "1"}, huge):
        Path("h.jsonl").write_text("\n".join(map(json.dumps, [*runs[:-1], runs[-1] | edit])))
        assert cli("calibrate --history h.jsonl").code == 0
    report = json.loads(path.with_name("report.json").read_text("utf-8"))
    Path("r.json").write_text(json.dumps(report | {"primary": None}))
    assert "not a complete Steadygate report" in cli("render r.json").err
