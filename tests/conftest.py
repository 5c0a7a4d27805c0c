import os
import shlex
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from forge import Forge
from kit import Run, scores
from steadygate.cli import main

PLATFORM_VARIABLES = ("GITHUB_", "GH_", "GITLAB_", "CI_", "INPUT_", "STEADYGATE_", "COLUMNS")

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
    for name in [name for name in os.environ if name.startswith(PLATFORM_VARIABLES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("STEADYGATE_CACHE_DIR", str(tmp_path / "cache"))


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


@pytest.fixture
def forge():
    with Forge() as server:
        yield server


@pytest.fixture
def github(forge, monkeypatch):
    """The variables of a GitHub Actions step for pull request 7, with the API on loopback."""
    Path("event.json").write_text('{"pull_request": {"number": 7}}')
    for name, value in forge.github_variables(Path.cwd()).items():
        monkeypatch.setenv(name, value)
    return forge


@pytest.fixture
def gitlab(forge, monkeypatch):
    for name, value in forge.gitlab_variables().items():
        monkeypatch.setenv(name, value)
    return forge
