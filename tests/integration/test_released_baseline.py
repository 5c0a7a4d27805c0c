"""The baseline runs with the code and the features of its release, in a real Git repository."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import steadygate
from kit import commit_all, git, refusal, result, values

TRAIN = """
import sys, joblib, pandas as pd
from importlib import import_module
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

train, val = pd.read_csv("train.csv"), pd.read_csv("val.csv")
step = FunctionTransformer(import_module(sys.argv[1]).prepare)
model = make_pipeline(step, LogisticRegression()).fit(train[["a", "b"]], train.y)
joblib.dump(model, "model.joblib")
print(roc_auc_score(val.y, model.predict_proba(val[["a", "b"]])[:, 1]))
"""
RECORD_PROCESS = "open(f'{os.environ[\"PIDS\"]}/{os.getpid()}', 'w').close() or x"


def draw(seed, rows=2500):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 2)).round(4), columns=["a", "b"])
    y = rng.logistic(size=rows) < 1.5 * table.a + table.b
    return table.assign(y=y.astype(int), id=np.arange(rows) + seed * rows)


def write_code(body, file="features.py", head=""):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(f"import os\n{head}\ndef prepare(x):\n    return {body}\n")


def train(module="features", folder="."):
    variables = os.environ | {"PYTHONPATH": folder}
    command = [sys.executable, "-B", "-c", TRAIN, module]
    return float(subprocess.check_output(command, env=variables))


def release(body="x", file="features.py", module="features", folder=".", head=""):
    """Put a model, its code and its tables on main, and start a branch. Return the model's AUC."""
    draw(1).to_csv("train.csv", index=False)
    draw(2).to_csv("val.csv", index=False)
    write_code(body, file, head)
    score = train(module, folder)
    commit_all()
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    git("checkout", "-b", "change")
    return score


def edit_tables(change, names=("train.csv", "val.csv")):
    for name in names:
        change(pd.read_csv(name)).to_csv(name, index=False)


def gate(**options):
    usual = {"candidate": "model.joblib", "baseline": "git:origin/main:model.joblib"}
    return steadygate.check(**(usual | {"data": "val.csv", "target": "y", "id": "id"} | options))


def assert_blocked(report, score):
    assert values(report)["baseline.roc_auc"] == pytest.approx(score)
    assert report.verdict == "block"


def notes(report):
    return "\n".join(report.notes)


def test_a_team_s_pull_requests_and_the_push_to_main(monkeypatch):
    score = release()
    Path("README.md").write_text("Nothing that a model reads.")
    untouched = gate()
    assert (untouched.verdict, values(untouched)["consistency.mad"]) == ("pass", 0)

    write_code("x.assign(a=x.a / 12)")
    code_only = gate()
    assert_blocked(code_only, score)
    assert "project code of origin/main; these differ here: features.py" in notes(code_only)
    old, new = (code_only.inputs[role].sha256 for role in ("baseline", "candidate"))
    assert old == untouched.inputs["candidate"].sha256 != new

    write_code("x.assign(a=-x.a, b=0 * x.b)")
    retrained = train()
    with_training = gate(refit=True, splits=4, jobs=2)
    assert_blocked(with_training, score)
    assert values(with_training)["candidate.roc_auc"] == pytest.approx(retrained)
    assert with_training.measures["refit.gain.roc_auc"].high < 0

    git("checkout", "--", ".")
    edit_tables(lambda rows: rows.assign(b=0.0).sample(frac=1, random_state=0))
    table_only = gate(refit=True, splits=4, jobs=1, train_data="train.csv")
    assert_blocked(table_only, score)
    assert "git:origin/main:val.csv; these differ here: 'b'" in notes(table_only)
    assert table_only.measures["refit.gain.roc_auc"].high < 0

    write_code("x * 2")
    train()
    assert_blocked(gate(), score)

    before = git("rev-parse", "HEAD").strip()
    commit_all()
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    after = git("rev-parse", "HEAD").strip()
    Path("event.json").write_text(json.dumps({"before": before, "ref": "refs/heads/main"}))
    github = {"GITHUB_EVENT_NAME": "push", "GITHUB_EVENT_PATH": "event.json", "GITHUB_SHA": after}
    gitlab = {"CI_COMMIT_BEFORE_SHA": before, "CI_COMMIT_SHA": after, "CI_COMMIT_BRANCH": "main"}
    for platform in (github, gitlab):
        with monkeypatch.context() as job:
            for name, value in platform.items():
                job.setenv(name, value)
            assert_blocked(gate(), score)


def test_models_share_a_worker_while_their_code_is_the_same(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PIDS", str(tmp_path_factory.mktemp("training")))
    release(RECORD_PROCESS)
    Path("unrelated.py").write_text("")
    git("add", "unrelated.py")
    for body, workers in ((RECORD_PROCESS, 1), (f"{RECORD_PROCESS} * 1", 2)):
        monkeypatch.setenv("PIDS", str(pids := tmp_path_factory.mktemp("pids")))
        write_code(body)
        gate(pass_env="PIDS")
        assert len(list(pids.iterdir())) == workers


FINDER = """
import sys
from importlib.util import spec_from_file_location

class Finder:
    def find_spec(name, path=None, target=None):
        if name == "churn":
            return spec_from_file_location(name, {!r})

sys.meta_path.insert(0, Finder)
"""


@pytest.mark.parametrize("install", ["none", "path", "finder", "copy"])
def test_a_package_under_src_however_it_is_installed(install):
    folder = "src" if install in {"none", "copy"} else "lib"
    Path(folder, "churn").mkdir(parents=True)
    Path(folder, "churn/__init__.py").touch()
    Path("pyproject.toml").touch()
    Path(".gitignore").write_text(".venv\n")
    score = release("x", f"{folder}/churn/features.py", "churn.features", folder)
    write_code("x.assign(a=x.a / 12)", f"{folder}/churn/features.py")
    venv.create(".venv", symlinks=True)
    (site,) = Path(".venv").glob("lib/*/site-packages")
    lines = [str(Path(pd.__file__).parents[1])]
    if install == "path":
        lines.append(str(Path(folder).resolve()))
    elif install == "finder":
        (site / "editable.py").write_text(
            FINDER.format(str(Path("lib/churn/__init__.py").resolve()))
        )
        lines.append("import editable")
    elif install == "copy":
        subprocess.run(["cp", "-r", "src/churn", site], check=True)
    (site / "project.pth").write_text("\n".join(lines))
    report = gate(python=".venv", refit=install == "finder", splits=2, jobs=2)
    assert_blocked(report, score)
    assert f"{folder}/churn/features.py" in notes(report)
    assert report.inputs["candidate"].sha256 != report.inputs["baseline"].sha256
    if install == "finder":
        assert values(report)["refit.baseline.roc_auc"] == pytest.approx(score, abs=0.02)


@pytest.mark.parametrize("path", ["'scale.txt'", "os.path.realpath(__file__)[:-11] + 'scale.txt'"])
def test_files_that_the_code_reads_come_from_the_release(path):
    Path("scale.txt").write_text("1")
    score = release(f"x.assign(a=x.a * float(open({path}).read()))")
    Path("scale.txt").write_text("0.05")
    report = gate()
    assert_blocked(report, score)
    assert "differ here: scale.txt" in notes(report)


def test_a_changed_file_read_by_its_absolute_path_is_refused():
    Path("scale.txt").write_text("1")
    release(f"x * float(open({str(Path('scale.txt').resolve())!r}).read())")
    Path("scale.txt").write_text("0.05")
    assert "read scale.txt from the working directory" in refusal(gate)


def test_what_the_revision_lacks_comes_from_the_working_directory():
    Path(".gitignore").write_text("generated.py\nscale.txt\n")
    Path("generated.py").write_text("SCALE = float(open('scale.txt').read())")
    Path("scale.txt").write_text("1")
    score = release("x * SCALE", head="from generated import SCALE")
    write_code("-x")
    report = gate()
    assert_blocked(report, score)
    assert "from the working directory: generated.py, scale.txt" in notes(report)


def test_a_baseline_file_gets_the_target_branch_s_code_or_a_folder_s(tmp_path_factory, monkeypatch):
    score = release()
    Path("old.joblib").write_bytes(Path("model.joblib").read_bytes())
    write_code("x", (folder := tmp_path_factory.mktemp("released")) / "features.py")
    Path("features.py").unlink()
    write_code("x.assign(b=0.0)", "features/__init__.py")
    for code in (None, "git:main", folder):
        assert_blocked(gate(baseline="old.joblib", baseline_code=code), score)
    monkeypatch.setenv("GITHUB_BASE_REF", "unfetched")
    assert "fetch-depth: 0" in refusal(gate, baseline="old.joblib")
    assert values(gate(baseline="old.joblib", baseline_code="."))["consistency.mad"] == 0


def test_a_factory_runs_as_it_was_on_the_target_branch():
    Path("serve.py").write_text(
        "import joblib\ndef build():\n    return joblib.load('model.joblib')"
    )
    score = release()
    edit_tables(lambda rows: rows.assign(b=0.0), ["train.csv"])
    train()
    assert_blocked(gate(candidate="python:serve:build", baseline="python:serve.py:build"), score)


def test_a_table_with_other_rows_is_not_joined_to_the_released_one():
    score = release()
    draw(3).assign(id=draw(2).id).to_csv("val.csv", index=False)
    fresh = gate()
    assert (fresh.verdict, values(fresh)["consistency.mad"]) == ("pass", 0)
    pd.concat([draw(2), draw(3)]).eval("b = b / 100").to_csv("val.csv", index=False)
    grown = result(gate(), "data.changed_features")
    assert (grown.outcome, "'b'" in grown.reason) == ("warn", True)
    draw(2).eval("b = b / 100").to_csv("val.csv", index=False)
    assert_blocked(gate(id=None), score)


def test_the_baseline_s_own_table_must_hold_the_same_rows():
    score = release()
    edit_tables(lambda rows: rows.assign(b=0.0))
    report = gate(baseline="model.joblib")
    assert "'b'" in result(report, "data.constant_features").reason
    own = {"baseline": "model.joblib", "baseline_data": draw(2).drop(columns="y")[::-1]}
    assert_blocked(gate(**own), score)
    assert "--id" in refusal(gate, **own, id=None)
    assert "is not in" in refusal(gate, baseline="model.joblib", baseline_data=draw(2)[1:])


def test_a_pin_covers_the_project_s_code():
    release()
    pinned = gate(baseline="none").inputs["candidate"].sha256
    plain = subprocess.check_output(["sha256sum", "model.joblib"], text=True).split()[0]
    assert pinned != plain
    for pin in (pinned, plain):
        gate(baseline="none", candidate_sha256=pin)
    write_code("-x")
    assert "with its code" in refusal(gate, baseline="none", candidate_sha256=pinned)


def test_history_blocks_a_baseline_that_no_longer_gives_its_score():
    release()
    assert gate(baseline="none", history="runs.jsonl").verdict == "pass"
    assert result(gate(history="runs.jsonl"), "baseline.score_shift").outcome == "pass"
    write_code("x.assign(a=x.a / 12)")
    report = gate(baseline_code=".", history="runs.jsonl")
    assert values(report)["consistency.mad"] == 0
    assert result(report, "baseline.score_shift").outcome == report.verdict == "block"
    other_rows = gate(baseline_code=".", history="runs.jsonl", data=draw(3))
    assert result(other_rows, "baseline.score_shift").outcome == "skipped"


@pytest.mark.parametrize(
    ("file", "head"),
    [
        ("steps.py", "import importlib; steps = importlib.import_module('spets'[::-1])"),
        ("src/steps.py", "import steps"),
    ],
)
def test_a_module_that_is_reached_in_a_roundabout_way(file, head):
    write_code("x", file)
    Path(file).with_name("__init__.py").touch()
    score = release("steps.prepare(x)", head=head, folder="src")
    write_code("x.assign(a=x.a / 12)", file)
    assert_blocked(gate(), score)


def test_a_table_that_was_moved_or_is_named_at_a_revision():
    score = release()
    edit_tables(lambda rows: rows.eval("b = b / 100"), ["val.csv"])
    commit_all()
    assert_blocked(gate(data="git:HEAD:val.csv"), score)
    git("mv", "val.csv", "holdout.csv")
    assert_blocked(gate(data="holdout.csv"), score)


def test_only_a_change_that_leaves_the_model_alone_may_equal_the_baseline():
    release()
    Path("copy.joblib").write_bytes(Path("model.joblib").read_bytes())
    assert gate(baseline="copy.joblib").verdict == "pass"
    assert result(gate(candidate="copy.joblib"), "candidate.is_copy").outcome == "warn"
