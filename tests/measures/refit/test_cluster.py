"""A real Dask scheduler and workers on loopback, none of which can import Steadygate."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import distributed
import joblib
import pytest
from sklearn.ensemble import RandomForestClassifier

from kit import check_model, fit_pipeline

START = (
    "import sys; sys.modules['steadygate'] = None; from distributed.cli.dask_{} import main; main()"
)


@pytest.fixture
def cluster():
    def start(kind, *arguments):
        shared = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command = [sys.executable, "-c", START.format(kind), *shared, *arguments]
        return subprocess.Popen(
            command,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(Path.cwd())},
        )

    processes = [start("scheduler", "--port=0", "--scheduler-file=at.json")]
    processes += [
        start("worker", "--scheduler-file=at.json", "--nthreads=1", "--no-nanny") for _ in range(2)
    ]
    try:
        with distributed.Client(
            scheduler_file="at.json", timeout=60, set_as_default=False
        ) as client:
            client.wait_for_workers(2, timeout=60)
            yield json.loads(Path("at.json").read_text())["address"], client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_numbers_even_if_a_worker_is_killed(cluster):
    address, client, workers = cluster
    model = fit_pipeline(RandomForestClassifier(40))
    joblib.dump(model, "m.joblib")
    local = check_model(model, refit=True, splits=24, jobs=1).refits
    done_at_kill = []

    def count_done():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    def kill_midway():
        while (done := count_done()) < 4:
            time.sleep(0.02)
        workers[0].kill()
        done_at_kill.append(done)

    threading.Thread(target=kill_midway, daemon=True).start()
    assert check_model("m.joblib", refit=True, splits=24, scheduler=address).refits == local
    assert done_at_kill[0] < 24
    assert check_model(model, refit=True, splits=24, scheduler=address).refits == local

    client.run(lambda: setattr(sys.modules["sklearn"], "__version__", "0.1"))
    with pytest.raises(Exception, match="Install the same version"):
        check_model(model, refit=True, splits=2, scheduler=address)
