"""The image as GitHub and `docker run` use it."""

import http.server
import json
import os
import shutil
import threading
from pathlib import Path

import joblib
import pytest

from forge import TOKEN
from image import RUNNER, Image
from kit import FEATURES, commit_all, customers, fit_pipeline, read_outputs, write_releases
from steadygate.cli.check import BLOCK_EXIT, ERROR_EXIT

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="buildah's chroot isolation needs root")


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    yield Image(folder)
    shutil.rmtree(folder)


def test_the_image_is_small_and_fit_for_github(image):
    assert image.measure_bytes() < 900e6
    assert not {"User", "WorkingDir"} & {key for key, value in image.config.items() if value}


def test_every_verdict_as_a_github_step(image, forge):
    for verdict, inputs in write_releases().items():
        done = image.act(forge, **inputs, name="churn", comment="true", out="reports/gate")
        assert done.returncode == {"block": BLOCK_EXIT, "error": ERROR_EXIT}.get(verdict, 0), (
            done.stderr
        )
        assert (
            read_outputs()["verdict"]
            == json.loads(Path(read_outputs()["report"]).read_text())["verdict"]
            == verdict
        )
        (comment,) = forge.ours
        assert f"Steadygate: {verdict.upper()}" in comment
        assert f"Steadygate: {verdict.upper()}" in Path("summary").read_text()
        assert TOKEN not in done.stdout + done.stderr
        assert {path.lstat().st_uid for path in Path().rglob("*")} == {RUNNER}


def test_the_worker_is_not_root_and_cannot_read_the_token(image, forge):
    Path("m.py").write_text(
        "import os\n"
        "def build():\n"
        "    readable = os.access(f'/proc/{os.getppid()}/environ', os.R_OK)\n"
        "    raise ValueError(os.getuid(), readable, os.access('.', os.W_OK), 'INPUT_TOKEN' in "
        "os.environ)\n"
    )
    done = image.act(forge, **write_releases()["pass"] | {"candidate": "python:m:build"})
    assert "ValueError: (65534, False, False, False)" in done.stderr


def test_every_bundled_format_with_a_plain_mount(image):
    import lightgbm
    import skl2onnx
    import skops.io
    import xgboost

    train = customers(1500, seed=1).astype({"age": float})
    model, numbers, churned = (
        fit_pipeline(train=train),
        train[["age", "spend"]],
        train.churn == "Yes",
    )
    skops.io.dump(model, "m.skops")
    sample = train[FEATURES][:1].astype({"age": "float32", "spend": "float32", "plan": object})
    Path("m.onnx").write_bytes(skl2onnx.to_onnx(model, sample).SerializeToString())
    xgboost.XGBClassifier(n_estimators=9).fit(numbers, churned).save_model("m.json")
    lightgbm.LGBMClassifier(n_estimators=9, verbose=-1).fit(numbers, churned).booster_.save_model(
        "m.txt"
    )
    Path("m.txt").chmod(0o600)
    customers().to_csv("val.csv", index=False)
    for new, old in (("m.skops", "m.onnx"), ("m.json", "m.txt")):
        done = image.run(
            f"check --candidate {new} --baseline {old} --data val.csv --target churn".split(),
            {},
        )
        measures = json.loads(Path("steadygate-report/report.json").read_text())["measures"]
        assert measures, done.stderr
        assert (
            min(measures[f"{role}.roc_auc"]["value"] for role in ("candidate", "baseline")) > 0.75
        )


def test_a_git_baseline_refits_and_extra_packages(image, forge):
    inputs = write_releases()["pass"]
    commit_all()
    joblib.dump(None, "old.joblib")
    Path("m.py").write_text(
        "def build():\n    import iniconfig, joblib\n    return joblib.load('new.joblib')\n"
    )
    needs = f"iniconfig\nscikit-learn=={__import__('sklearn').__version__}"
    changes = {
        "candidate": "python:m:build",
        "baseline": "git:main:old.joblib",
        "requirements": needs,
    }
    done = image.act(
        forge, **inputs | changes, refit="true", splits="3", format="pdf,html", history="runs.jsonl"
    )
    assert done.returncode == 0, done.stderr
    assert "Refits: ROC AUC" in done.stdout
    assert Path("steadygate-report/report.pdf").read_bytes().startswith(b"%PDF")
    assert Path("runs.jsonl").stat().st_uid == RUNNER


def test_the_image_installs_an_extra_and_ignores_the_job_s_uv_folders(image):
    inputs = write_releases()["pass"]
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        inputs["data"] = f"http://127.0.0.1:{server.server_port}/val.csv"
        line = [f"--{name}={value}" for name, value in inputs.items()]
        done = image.run(["check", *line], {"UV_CACHE_DIR": "/github/workspace/uv"})
        server.shutdown()
    assert done.returncode == 0, done.stderr
    assert not Path("uv").exists()
