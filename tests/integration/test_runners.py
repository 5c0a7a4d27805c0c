"""The composite action under act and the template under gitlab-ci-local, both without a network."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from kit import ROOT, commit_all, git, write_releases

OFFLINE = [
    "unshare",
    "--net",
    *["--map-root-user"] * bool(os.geteuid()),
    "sh",
    "-c",
    'ip link set lo up; exec "$@"',
    "-",
]


def run(*command, **variables):
    done = subprocess.run(
        command,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    return done.returncode, done.stdout


def list_packages():
    return run(sys.executable, "-m", "pip", "list")[1]


def test_the_composite_action(tmp_path_factory):
    home = tmp_path_factory.mktemp("act")
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert (
        run(sys.executable, "-m", "pip", "download", "--quiet", "--dest", home / "wheels", *needs)[
            0
        ]
        == 0
    )
    releases = write_releases()
    # Only the job's own Python has this package.
    Path("m.py").write_text(
        "def build():\n    import hypothesis, joblib\n    return joblib.load('new.joblib')\n"
    )
    releases["pass"]["candidate"] = "python:m:build"
    steps = []
    for verdict, inputs in releases.items():
        shown = f"${{{{ steps.{verdict}.outputs.verdict }}}} ${{{{ steps.{verdict}.outcome }}}}"
        steps += [
            {"id": verdict, "uses": "./gate/composite", "with": inputs, "continue-on-error": True},
            {"run": f"echo 'found: {shown}'"},
        ]
    for name in ("composite", "src"):
        shutil.copytree(ROOT / name, f"gate/{name}")
    shutil.copy(ROOT / "pyproject.toml", "gate")
    job = {"runs-on": "ubuntu-latest", "steps": [{"uses": "actions/checkout@v6"}, *steps]}
    Path("workflow.yml").write_text(yaml.safe_dump({"on": "push", "jobs": {"gate": job}}))
    commit_all()
    before = list_packages()
    line = (
        "act push -W workflow.yml -P ubuntu-latest=-self-hosted --pull=false --no-cache-server "
        "--container-daemon-socket - -s GITHUB_TOKEN=dummy --env PIP_NO_INDEX=1"
    )
    _, log = run(
        *OFFLINE,
        *line.split(),
        f"--env=PIP_FIND_LINKS={home}/wheels",
        ACT_DISABLE_VERSION_CHECK="1",
        DOCKER_HOST=f"unix://{home}/none.sock",
        XDG_CACHE_HOME=f"{home}/cache",
        XDG_CONFIG_HOME=f"{home}/config",
    )
    assert re.findall(r"\| found: (.*)", log) == [
        "pass success",
        "warn success",
        "block failure",
        "error failure",
    ], log
    assert list_packages() == before


def test_the_gitlab_template(tmp_path_factory):
    shutil.copy(ROOT / "templates/steadygate.yml", "template.yml")
    included = [
        {
            "local": "template.yml",
            "inputs": inputs
            | {"job-name": f"gate-{verdict}", "out": f"report-{verdict}", "image": "gate"},
        }
        for verdict, inputs in write_releases().items()
    ]
    later = {
        "stage": "deploy",
        "needs": ["gate-warn"],
        "script": ['echo "found $STEADYGATE_VERDICT"', "ls report-warn"],
    }
    Path(".gitlab-ci.yml").write_text(yaml.safe_dump({"include": included, "later": later}))
    commit_all()
    git("remote", "add", "origin", "git@gitlab.example.org:acme/models.git")
    line = (
        "gitlab-ci-local --force-shell-executor --shell-isolation --no-color "
        "--no-artifacts-to-source --home"
    )
    command = [*OFFLINE, *line.split(), str(tmp_path_factory.mktemp("home"))]
    _, log = run(*command)
    states = {
        job: state for state, job in re.findall(r"^ (PASS|WARN|FAIL) +(\S+)", log, re.MULTILINE)
    }
    assert states == {
        "gate-pass": "PASS",
        "gate-warn": "WARN",
        "gate-block": "FAIL",
        "gate-error": "FAIL",
        "later": "PASS",
    }, log
    assert "found warn" in log
    kept = {
        json.loads(path.read_text())["verdict"]
        for path in Path(".gitlab-ci-local/artifacts").rglob("report.json")
    }
    assert kept >= {"pass", "warn"}
    Path("preview.yml").write_text(
        subprocess.run([*command, "--preview"], capture_output=True, text=True, check=True).stdout
    )
    assert run("check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", "preview.yml")[0] == 0


def test_the_pre_commit_hook_stops_a_push(tmp_path_factory):
    hooks = tmp_path_factory.mktemp("hooks") / "steadygate"
    shutil.copytree(ROOT / "src", hooks / "src")
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, hooks)
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Add the hook"]):
        git("-C", hooks, *arguments)
    revision = git("-C", hooks, "rev-parse", "HEAD").strip()
    Path(".pre-commit-config.yaml").write_text(
        yaml.safe_dump(
            {"repos": [{"repo": str(hooks), "rev": revision, "hooks": [{"id": "steadygate"}]}]}
        )
    )
    Path("steadygate.yml").write_text(
        yaml.safe_dump({"version": 1, "extends": "default"} | write_releases()["block"])
    )
    commit_all()
    git("init", "--bare", hooks.with_name("remote"))
    home = {"PRE_COMMIT_HOME": str(hooks.with_name("cache")), "PIP_NO_COMPILE": "0"}
    assert run("pre-commit", "install", "--hook-type", "pre-push", **home)[0] == 0
    code, log = run("git", "push", hooks.with_name("remote"), "main", **home)
    assert code != 0
    assert "BLOCK: ROC AUC falls" in log


WORKFLOWS = [*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("examples/github/*.yml")]
ACTIONS = [ROOT / "action.yml", ROOT / "composite/action.yml"]


@pytest.mark.parametrize(
    "command",
    [
        ["actionlint", *WORKFLOWS],
        ["zizmor", "--offline", "--strict-collection", *WORKFLOWS, *ACTIONS],
        ["check-jsonschema", "--builtin-schema", "vendor.github-actions", *ACTIONS],
        ["check-jsonschema", "--builtin-schema", "vendor.github-workflows", *WORKFLOWS],
        [
            "check-jsonschema",
            "--builtin-schema",
            "vendor.gitlab-ci",
            ROOT / "examples/gitlab/.gitlab-ci.yml",
        ],
        ["shellcheck", ROOT / ".ci/run", ROOT / "tests/integration/install-tools.sh"],
    ],
    ids=lambda command: command[0],
)
def test_linters_are_clean(command, monkeypatch):
    monkeypatch.chdir(ROOT)
    code, log = run(*command)
    assert code == 0, log
