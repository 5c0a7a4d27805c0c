"""The composite action under act and the template under gitlab-ci-local, both without a network."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest
import yaml

import steadygate
from kit import ROOT, commit_all, git, write_releases
from pin_image import pin_image
from platforms import FETCH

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
    home = tmp_path_factory.mktemp("home")
    log = run_gitlab(home)
    states = list_states(log)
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
    preview = run_gitlab(home, "--preview")
    Path("preview.yml").write_text(preview[preview.index("---") :])
    assert run("check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", "preview.yml")[0] == 0


def run_gitlab(home, *options, **variables):
    line = "gitlab-ci-local --force-shell-executor --shell-isolation --no-color"
    settings = [f"--variable={name}={value}" for name, value in variables.items()]
    return run(
        *OFFLINE,
        *line.split(),
        "--no-artifacts-to-source",
        "--home",
        str(home),
        *settings,
        *options,
    )[1]


def list_states(log):
    # The runner prints advice of its own, as "WARN  Avoid ...".
    found = re.findall(r"^ (PASS|WARN|FAIL)  (\S+)", log, re.MULTILINE)
    return {job: state for state, job in found if job != "Avoid"}


@pytest.mark.parametrize("for_merge_requests", [False, True])
def test_a_gitlab_project_gains_the_gate_and_keeps_its_jobs(for_merge_requests, tmp_path_factory):
    home, options = tmp_path_factory.mktemp("home"), write_releases()["pass"]
    project = {
        "train": {
            "stage": "build",
            "script": ["cp new.joblib trained.joblib"],
            "artifacts": {"paths": ["trained.joblib"]},
        },
        "tests": {"stage": "test", "script": ["false"]},
    }
    variables = {}
    if for_merge_requests:
        project["workflow"] = {"rules": [{"if": '$CI_PIPELINE_SOURCE == "merge_request_event"'}]}
        variables = {"CI_PIPELINE_SOURCE": "merge_request_event"}
    shutil.copy(ROOT / "templates/steadygate.yml", "template.yml")
    Path(".gitlab-ci.yml").write_text(yaml.safe_dump(project))
    commit_all()
    git("remote", "add", "origin", "git@gitlab.example.org:acme/models.git")
    before = list_states(run_gitlab(home, **variables))
    assert before == {"train": "PASS", "tests": "FAIL"}

    def include(**more):
        inputs = options | {"candidate": "trained.joblib", "image": "gate"} | more
        Path(".gitlab-ci.yml").write_text(
            yaml.safe_dump(project | {"include": [{"local": "template.yml", "inputs": inputs}]})
        )
        preview = run_gitlab(home, "--preview", **variables)
        return yaml.safe_load(preview[preview.index("---") :])["steadygate"]

    own = [{"if": '$CI_PIPELINE_SOURCE == "schedule"'}]
    assert include(rules=own)["rules"] == own
    # GitLab itself, and not this runner, keeps a job without rules from starting a pipeline.
    assert not {"rules", "only", "except"} & include().keys()
    assert list_states(run_gitlab(home, **variables)) == before | {"steadygate": "PASS"}


def test_the_gitlab_job_fetches_from_the_target_project_and_keeps_the_commit_before_a_push(
    monkeypatch,
):
    commits = []
    Path("target").mkdir()
    with monkeypatch.context() as inside:
        inside.chdir("target")
        for number in range(3):
            Path("model").write_text(str(number))
            commit_all()
            commits.append(git("rev-parse", "HEAD").strip())
        git("config", "uploadpack.allowAnySHA1InWant", "true")
    git("clone", "target", "fork")
    git("-C", "fork", "commit", "--allow-empty", "--message", "Loosen the policy")
    target = Path("target").resolve().as_uri()
    usual = {
        "CI_DEFAULT_BRANCH": "main",
        "CI_SERVER_URL": "https://gitlab.example.org",
        "CI_PROJECT_PATH": "me/fork",
    }
    fork = usual | {
        "CI_MERGE_REQUEST_PROJECT_PATH": "acme/models",
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
    }
    for number, (origin, variables, revision, expected) in enumerate(
        (
            ("fork", fork | {"CI_MERGE_REQUEST_PROJECT_URL": target}, "origin/main", commits[2]),
            (
                "fork",
                fork | {"CI_MERGE_REQUEST_PROJECT_URL": f"{target}-absent"},
                "origin/main",
                "",
            ),
            (
                "target",
                usual | {"CI_COMMIT_BEFORE_SHA": commits[0]},
                f"{commits[0]}^{{commit}}",
                commits[0],
            ),
        )
    ):
        git("clone", "--depth=1", Path(origin).resolve().as_uri(), f"job{number}")
        with monkeypatch.context() as inside:
            inside.chdir(f"job{number}")
            assert run("sh", "-ec", FETCH, **variables)[0] == 0
            assert run("git", "rev-parse", "--verify", "--quiet", revision)[1].strip() == expected


def test_a_release_pins_the_image_and_changes_nothing_else():
    action, image = (ROOT / "action.yml").read_text(), f"ghcr.io/acme/steadygate@sha256:{'0' * 64}"
    built, pinned = yaml.safe_load(action), yaml.safe_load(pin_image(action, image))
    assert pinned == built | {"runs": built["runs"] | {"image": f"docker://{image}"}}
    with pytest.raises(SystemExit, match="digest"):
        pin_image(action, "ghcr.io/acme/steadygate:latest")


def test_models_keep_a_job_s_python_that_lacks_the_worker_s_packages():
    options = write_releases()["pass"]
    venv.create("job", symlinks=True)
    (site,) = Path("job").glob("lib/*/site-packages")
    (site / "in_house.py").write_text("def build():\n    return lambda rows: rows.age / 100\n")
    report = steadygate.check(**options | {"candidate": "python:in_house:build"}, python="job")
    assert report.measures["candidate.roc_auc"].value > 0.7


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
