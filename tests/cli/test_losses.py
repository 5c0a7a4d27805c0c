"""Nothing of the user's is lost, and nothing of the gate's is left behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.linear_model import LogisticRegression

from kit import amounts, check_model, commit_all, customers, refusal, scores

FOLDER = Path("steadygate-report")


@pytest.mark.parametrize("name", ["model-card-section.md", "changes.csv", "report.html"])
def test_an_edited_report_is_kept(gate, cli, name):
    gate()
    gate()
    assert not list(FOLDER.glob("*.kept-*"))
    for number, again in enumerate((gate, lambda: gate("--target absent")), 1):
        edited = (FOLDER / name).read_bytes() + b"Signed off.\n" * 10_000
        (FOLDER / name).write_bytes(edited)
        kept = (FOLDER / name).with_stem(f"{Path(name).stem}.kept-{number}")
        assert str(kept) in again().err
        assert kept.read_bytes() == edited


def test_render_keeps_an_edited_page(gate, cli):
    gate()
    (FOLDER / "report.html").write_text(
        (FOLDER / "report.html").read_text("utf-8") + "Mine", "utf-8"
    )
    cli("render steadygate-report")
    assert (FOLDER / "report.kept-1.html").read_text("utf-8").endswith("Mine")


@pytest.mark.parametrize("mistake", ["rules:\n  a: {b\n", "\trules: x\n", "extends: absent.yml\n"])
@pytest.mark.parametrize("inherited", [False, True])
def test_a_policy_mistake_leaves_no_earlier_verdict(gate, mistake, inherited):
    Path("base.yml").write_text("version: 1\nout: reports\n")
    text = "version: 1\n" + (
        "extends: base.yml\n" if inherited and "extends" not in mistake else "out: reports\n"
    )
    Path("steadygate.yml").write_text(text)
    assert gate().code == 0
    Path("steadygate.yml").write_text(text + mistake)
    assert gate().code == 2
    assert '"verdict": "error"' in Path("reports/report.json").read_text()


def test_the_summary_says_what_the_changes_report_holds(gate):
    amounts(3000).eval("new = new + 9").to_csv("val.csv", index=False)
    assert "has the largest moves" in gate().out
    assert len(pd.read_csv(FOLDER / "changes.csv")) == 1000


def write_factory(body):
    Path("m.py").write_text(f"import os, re, signal, sys\ndef build():\n    {body}\n")
    return "python:m:build"


def test_a_worker_s_output_is_not_stored_and_it_finds_the_caches(monkeypatch):
    monkeypatch.setenv("HF_HOME", "/models")
    monkeypatch.setenv("HF_TOKEN", "secret")
    source = write_factory(
        "os.write(2, b'x' * 50_000_000); "
        "print(os.fstat(2).st_size, os.getenv('HF_HOME'), os.getenv('HF_TOKEN'), flush=True); "
        "os._exit(1)"
    )
    assert refusal(check_model, source).endswith("x0 /models None")


def test_a_worker_that_is_stuck_in_native_code_ends_with_a_killed_gate():
    source = write_factory(
        "signal.signal(signal.SIGTERM, signal.SIG_IGN); open('pid', 'w').write(str(os.getpid())); "
        "re.match('(a*)*b', 'a' * 99)"
    )
    customers().to_csv("val.csv", index=False)
    line = f"-m steadygate check --candidate {source} --baseline none --data val.csv --target churn"
    with subprocess.Popen([sys.executable, *line.split()]) as gate:
        while not (Path("pid").exists() and Path("pid").read_text()):
            time.sleep(0.05)
        gate.kill()
    status = Path(f"/proc/{Path('pid').read_text()}/cmdline")
    deadline = time.monotonic() + 20
    while (alive := status.exists() and status.read_bytes()) and time.monotonic() < deadline:
        time.sleep(0.1)
    if alive:
        os.kill(int(Path("pid").read_text()), signal.SIGKILL)
    assert not alive


def test_init_finds_the_labels_by_the_predictions_and_writes_at_the_root(cli, monkeypatch):
    frame = scores(3000)
    Path("ml").mkdir()
    joblib.dump(LogisticRegression().fit(frame[["old"]], frame.y), "ml/m.joblib")
    table = frame[["old"]].assign(
        senior=np.resize([0, 0, 1], 3000), churn=frame.y.map({0: "stays", 1: "goes"})
    )
    table.to_csv("ml/val.csv", index=False)
    table.assign(left=table.churn).to_csv("ml/twice.csv", index=False)
    commit_all()
    monkeypatch.chdir("ml")
    assert "--target" in cli("init --candidate m.joblib --data twice.csv").err
    line = "init --candidate m.joblib --data val.csv --baseline none"
    assert "--label-map" in cli(line).err
    assert cli(f"{line} --label-map stays=0 --label-map goes=1").code == 0
    monkeypatch.chdir("..")
    assert yaml.safe_load(Path("steadygate.yml").read_text())["target"] == "churn"
    workflow = yaml.safe_load(Path(".github/workflows/steadygate.yml").read_text())
    assert set(workflow[True]) == {"pull_request", "merge_group", "push"}
    assert cli("check --no-refit").code == 0
