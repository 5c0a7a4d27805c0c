"""The image, built with buildah on a local Debian base and run as GitHub runs it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import joblib
import pytest
import yaml

from forge import TOKEN
from kit import FEATURES, ROOT, commit_all, customers, fit_pipeline, read_outputs, write_releases
from steadygate.cli.check import BLOCK_EXIT, ERROR_EXIT

RUNNER = 1001
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
TRUST = f"--volume={CERTIFICATES}:{CERTIFICATES}:ro"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="buildah's chroot isolation needs root")


class Image:
    def __init__(self, folder):
        settings = folder / "storage.conf"
        settings.write_text(
            f'[storage]\ndriver="vfs"\ngraphroot="{folder}/store"\nrunroot="{folder}/run"\n'
        )
        self.variables = {"PATH": os.environ["PATH"], "CONTAINERS_STORAGE_CONF": str(settings)}
        base = self.buildah("from", "scratch")
        self.buildah("add", "--quiet", base, make_base())
        self.buildah("config", "--env", "PATH=/usr/local/bin:/usr/bin:/bin", base)
        self.buildah("commit", "--quiet", "--rm", base, "localhost/base")
        options = ["--isolation=chroot", "--pull-never", "--build-arg=BASE=localhost/base", TRUST]
        self.buildah("bud", *options, "--tag=localhost/gate", ROOT)
        self.container = self.buildah("from", "--pull-never", "localhost/gate")
        self.config = json.loads(self.buildah("inspect", self.container))["OCIv1"]["config"]

    def buildah(self, *arguments):
        done = subprocess.run(
            ["buildah", *arguments], env=self.variables, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def run(self, arguments, variables):
        subprocess.run(["chown", "-R", f"{RUNNER}:{RUNNER}", "."], check=True)
        mounts = [
            TRUST,
            f"--volume={Path.cwd()}:/github/workspace",
            "--workingdir=/github/workspace",
        ]
        settings = [f"--env={name}={value}" for name, value in variables.items()]
        command = ["buildah", "run", "--isolation=chroot", *mounts, *settings, self.container, "--"]
        return subprocess.run(
            [*command, *self.config["Entrypoint"], *arguments],
            env=self.variables,
            capture_output=True,
            text=True,
            check=False,
        )

    def act(self, forge, **inputs):
        Path("event.json").write_text('{"pull_request": {"number": 7}}')
        for name in ("output", "summary"):
            Path(name).write_text("")
        Path.cwd().chmod(0o755)
        variables = forge.github_variables("/github/workspace") | {"HOME": "/github/home"}
        given = (
            dict.fromkeys(ACTION["inputs"], "") | {"token": variables.pop("GITHUB_TOKEN")} | inputs
        )
        return self.run(
            ACTION["runs"]["args"],
            variables | {f"INPUT_{name.upper()}": value for name, value in given.items()},
        )


def make_base():
    archive = ROOT / "build/base.tar"
    if not archive.exists():
        packages = "--include=python3,python3-venv,python-is-python3,ca-certificates"
        sources = "/etc/apt/sources.list.d/debian.sources"
        draft = archive.with_name("draft.tar")
        subprocess.run(
            ["mmdebstrap", "--quiet", "--variant=apt", packages, "bookworm", draft, sources],
            check=True,
        )
        draft.rename(archive)
    return archive


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    yield Image(folder)
    shutil.rmtree(folder)


def test_the_image_is_small_and_fit_for_github(image):
    size = subprocess.check_output(
        ["du", "--summarize", "--bytes", image.buildah("mount", image.container)]
    )
    print(f"The image holds {int(size.split()[0]) / 1e6:.0f} MB.")
    assert int(size.split()[0]) < 900e6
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
