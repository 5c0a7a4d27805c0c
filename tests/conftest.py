import shlex
import signal

import pytest
from hypothesis import HealthCheck, settings

from kit import Run, scores
from steadygate.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STEADYGATE_CACHE_DIR", str(tmp_path / "cache"))
    for name in ("GITHUB_ACTIONS", "GITLAB_CI", "COLUMNS", "STEADYGATE_DEBUG"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def cli(capfd):
    """Runs a command line in this process."""

    def run(line, *more):
        before = signal.getsignal(signal.SIGTERM)
        with pytest.raises(SystemExit) as stopped:
            main([*shlex.split(line), *more])
        signal.signal(signal.SIGTERM, before)
        return Run(stopped.value.code, *capfd.readouterr())

    return run


@pytest.fixture
def gate(cli):
    """Checks two columns of val.csv, which holds a harmless release unless the test replaces it."""
    scores(4000).to_csv("val.csv", index=False)
    line = "check --candidate column:new --baseline column:old --data val.csv --target y"
    return lambda more="", *words: cli(f"{line} {more}", *words)
