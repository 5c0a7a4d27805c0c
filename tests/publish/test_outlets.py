import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from kit import customers, fit_pipeline, scores
from steadygate.publish.alerts import _translate

SECRET = "hook-secret-8812"


@pytest.fixture
def hook(monkeypatch):
    """A webhook on loopback, which refuses any path but its own."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200 if self.path == f"/hook?key={SECRET}" else 403)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.received, server.address = (
            received,
            f"http://127.0.0.1:{server.server_port}/hook?key={SECRET}",
        )
        monkeypatch.setenv("STEADYGATE_ALERT", server.address)
        yield server
        server.shutdown()


def test_a_block_is_announced_without_mentions_and_a_pass_is_not(gate, hook):
    assert (gate().code, hook.received) == (0, [])
    frame = scores(2000, drop=1)
    frame.assign(y=np.where(frame.y, "<!channel> @all", "no")).to_csv("val.csv", index=False)
    assert gate("--positive", "<!channel> @all").code == 1
    (message,) = hook.received
    assert (message["title"], message["type"]) == ("Steadygate: BLOCK", "failure")
    assert "ROC AUC falls" in message["message"]
    assert not any(word in message["message"] for word in ("<!", "@all"))


def test_a_failed_alert_changes_no_verdict_and_shows_no_address(gate, hook, monkeypatch, caplog):
    monkeypatch.setenv("STEADYGATE_ALERT", f"{hook.address}wrong nothing://{SECRET} {hook.address}")
    scores(300).to_csv("val.csv", index=False)
    with caplog.at_level(1):
        run = gate()
    assert (run.code, run.report["verdict"], len(hook.received)) == (0, "warn", 2)
    assert "Address 1, 2 of 3" in run.err
    assert SECRET not in run.out + run.err + caplog.text + json.dumps(run.report)


def test_dingtalks_own_address_is_not_taken_for_a_plain_webhook():
    assert _translate("https://oapi.dingtalk.com/robot/send?access_token=ab1") == "dingtalk://ab1"


def test_mlflow_supplies_the_models_and_keeps_the_results(cli, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path.cwd()}/mlflow.db")
    import mlflow

    with mlflow.start_run() as training:
        settings = {"serialization_format": "cloudpickle", "pip_requirements": []}
        mlflow.sklearn.log_model(
            fit_pipeline(), name="model", registered_model_name="churn", **settings
        )
    client, trained = mlflow.MlflowClient(), training.info.run_id
    client.set_registered_model_alias("churn", "champion", "1")
    customers(4000).to_csv("val.csv", index=False)
    line = f"check --candidate runs:/{trained}/model --data val.csv --target churn --baseline"
    run = cli(
        f"{line} models:/churn@champion --refit --splits 3 --jobs 1 --mlflow-experiment gates"
    )
    (logged,) = client.search_runs([client.get_experiment_by_name("gates").experiment_id])
    assert (run.code, logged.info.status, logged.data.tags["steadygate.verdict"]) == (
        0,
        "FINISHED",
        run.report["verdict"],
    )
    assert (
        logged.data.metrics["steadygate.candidate.roc_auc.low"]
        == run.report["measures"]["candidate.roc_auc"]["low"]
    )
    by_seed = client.get_metric_history(logged.info.run_id, "steadygate.refit.score")
    assert {point.value for point in by_seed} == {
        split["score"] for split in run.report["refits"]["splits"]
    }
    files = {
        Path(part.path).name for part in client.list_artifacts(logged.info.run_id, "steadygate")
    }
    assert {"report.json", "report.html", "splits.json"} <= files
    assert "changes.csv" not in files

    missing = cli(f"{line} models:/churn@absent")
    assert (missing.code, "could not fetch models:/churn@absent" in missing.err) == (2, True)
    assert cli(f"{line} none --mlflow-run {trained}").code == 0
    assert client.get_run(trained).data.tags["steadygate.verdict"] == "pass"
    refused = cli(f"{line} none --mlflow-run absent")
    assert (refused.code, "Nothing was logged" in refused.err) == (0, True)


def test_a_run_that_uses_no_extra_imports_none():
    scores().to_csv("val.csv", index=False)
    line = "check --candidate column:new --baseline column:old --data val.csv --target y"
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "steadygate", *line.split()],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {entry.rpartition("|")[2].strip() for entry in run.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {
        "mlflow",
        "apprise",
        "portalocker",
        "typst",
        "pandas",
        "sklearn",
        "scipy.stats",
    }
