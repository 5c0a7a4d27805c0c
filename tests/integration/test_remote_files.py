"""Files in S3, on the web and in DVC, from servers on loopback and a remote in a folder."""

import http.server
import os
import subprocess
import sys
import threading
import tomllib
from pathlib import Path

import joblib
import pytest
import s3fs
from moto.server import ThreadedMotoServer

from kit import ROOT, check_model, commit_all, customers, git, values, write_releases
from steadygate.system.extras import EXTRAS

SIGNATURE = "X-Amz-Signature=s3cr3t%2Bs1gnature&se=2027-01-01T00:00:00Z"


@pytest.fixture
def release():
    options = write_releases()["pass"]
    return values(check_model(options["candidate"], "val.csv", baseline=options["baseline"]))


def read_everything(run):
    return (
        run.out
        + run.err
        + "".join(path.read_text("utf-8") for path in Path("steadygate-report").iterdir())
    )


@pytest.fixture
def bucket(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    variables = {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "not-a-real-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    store = s3fs.S3FileSystem(skip_instance_cache=True)
    store.mkdirs("models", exist_ok=True)
    yield store
    server.stop()


def test_files_and_folders_in_s3(release, bucket, cli):
    Path("parts").mkdir()
    rows = customers(4000)
    rows[:900].to_parquet("parts/0.parquet"), rows[900:].to_parquet("parts/1.parquet")
    for name in ("new.joblib", "old.joblib", "parts"):
        bucket.put(name, f"models/v1/{name}", recursive=True)
    signed = bucket.sign("models/v1/old.joblib")
    line = "check --target churn --candidate s3://models/v1/new.joblib --data s3://models/v1/parts"
    run = cli(line, "--baseline", signed)
    assert {name: one["value"] for name, one in run.report["measures"].items()} == release
    assert signed.partition("Signature=")[2][:20] not in read_everything(run)
    missing = cli(line, "--baseline", "s3://models/v1/absent.joblib")
    assert (missing.code, "does not exist" in missing.err) == (2, True)


def test_a_model_does_not_see_the_credentials(release, bucket, cli):
    bucket.put("val.csv", "models/val.csv")
    Path("m.py").write_text(
        "import os\ndef build():\n    raise ValueError([n for n in os.environ if 'AWS' in n])"
    )
    run = cli(
        "check --target churn --candidate python:m:build --baseline none --data s3://models/val.csv"
    )
    assert "ValueError: []" in run.err


class Files(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name, _, query = self.path[1:].partition("?")
        if query != SIGNATURE:
            self.send_error(403)
            return
        content = Path(name.removeprefix("cut/")).read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        # Half of a table's lines are still a table.
        self.wfile.write(content[: content.index(b"\n", 60_000) + 1] if "cut/" in name else content)

    def log_message(self, *_):
        pass


@pytest.fixture
def web():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_signed_address_is_never_shown_and_a_bad_download_stops_the_gate(release, web, cli):
    rows = customers(4000)
    rows.assign(p=joblib.load("old.joblib").predict_proba(rows)[:, 1]).to_csv("p.csv", index=False)
    models = f"--candidate {web}/new.joblib?{SIGNATURE} --baseline {web}/p.csv?{SIGNATURE}:p"
    line = f"check --target churn --history h.jsonl {models}"
    for data, code in (
        (f"val.csv?{SIGNATURE}", 0),
        (f"cut/val.csv?{SIGNATURE}", 2),
        (f"val.csv?{SIGNATURE}&expired=1", 2),
        (f"new.joblib?{SIGNATURE}", 2),
    ):
        run = cli(line, "--data", f"{web}/{data}")
        assert run.code == code, run.err
        assert "s3cr3t" not in read_everything(run) + Path("h.jsonl").read_text()
        if not code:
            assert run.report["measures"]["gain.roc_auc"]["value"] == pytest.approx(
                release["gain.roc_auc"]
            )
    assert "s3cr3t" not in read_everything(
        cli(line, f"--dta={web}/val.csv?{SIGNATURE}", f"{web}/x?{SIGNATURE}")
    )


def dvc(*arguments):
    variables = os.environ | {"DVC_NO_ANALYTICS": "1"}
    subprocess.run([sys.executable, "-m", "dvc", *arguments, "--quiet"], env=variables, check=True)


def test_dvc_pointers_now_and_at_a_revision(release, tmp_path_factory, monkeypatch, cli):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path_factory.mktemp("site")))
    remote = tmp_path_factory.mktemp("remote")
    git("init", "--initial-branch", "main")
    dvc("init")
    dvc("config", "core.check_update", "false")
    dvc("remote", "add", "--default", "store", str(remote))
    for name in ("old.joblib", "new.joblib"):
        Path(name).rename("model.joblib")
        dvc("add", "model.joblib", "val.csv")
        dvc("push")
        commit_all()
    subprocess.run(["rm", "-rf", "model.joblib", "val.csv", ".dvc/cache"], check=True)
    for ending in ("", ".dvc"):
        report = check_model(
            f"model.joblib{ending}", f"val.csv{ending}", baseline=f"git:HEAD~:model.joblib{ending}"
        )
        assert values(report) == release
    assert git("status", "--short") == ""
    for stored in (path for path in remote.rglob("*") if path.is_file()):
        stored.chmod(0o644)
        stored.write_bytes(b"".join(stored.read_bytes().splitlines(keepends=True)[:-9]))
    run = cli("check --candidate broken.joblib --baseline none --data val.csv --target churn")
    assert (run.code, "could not be fetched" in run.err) == (2, True)


def test_the_actions_install_what_the_extras_name():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    for module, (extra, requirements) in EXTRAS.items():
        assert module.startswith("dvc_") or declared[extra] == requirements[:1]
