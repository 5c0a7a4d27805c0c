import json
import time
from pathlib import Path

import pytest

from forge import TOKEN
from kit import scores


@pytest.fixture(params=["github", "gitlab"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


def test_one_comment_follows_every_verdict_across_pages(gate, server):
    for _ in range(130):
        server.add("Looks fine")
    assert gate("--comment").code == 0
    for _ in range(130):
        server.add("Still fine")
    for rows, drop, more, verdict in (
        (300, 0, "", "WARN"),
        (4000, 1, "", "BLOCK"),
        (4000, 0, "--slice nowhere", "ERROR"),
    ):
        scores(rows, drop=drop).to_csv("val.csv", index=False)
        gate(f"--comment {more}")
        (body,) = server.ours
        assert f"Steadygate: {verdict}" in body


def test_a_broken_policy_replaces_the_last_verdict_too(gate, server):
    gate("--comment")
    Path("steadygate.yml").write_text("version: 1\nrulez: {}\n")
    gate("--comment")
    (body,) = server.ours
    assert "rulez" in body


def test_each_gate_has_its_own_comment(gate, server):
    for more in ("", "--candidate column:old", "--name third", ""):
        gate(f"--comment {more}")
    assert len(server.ours) == 3


def test_a_hash_in_a_file_name_starts_no_new_comment(gate, server):
    for name in ("p-1a2b3c4.csv", "p-99ffe01.csv"):
        scores(4000)[["new"]].to_csv(name, index=False)
        gate(f"--comment --candidate {name}")
    assert len(server.ours) == 1


def test_someone_elses_copy_of_the_marker_is_left_alone(gate, server):
    gate("--comment")
    copied = server.comments.pop()["body"]
    server.add(copied)
    gate("--comment --confidence 0.9")
    assert server.comments[0]["body"] == copied
    assert len(server.ours) == 1


def test_rate_limits_and_failures_are_waited_out(gate, server, waits):
    reset = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 30)}
    server.faults += [(429, {"Retry-After": "7"}), (502, {}), (403, reset)]
    gate("--comment")
    assert len(server.ours) == 1
    assert waits[:2] == [7, 2]
    assert 0 < waits[2] <= 31


@pytest.mark.parametrize(("drop", "code"), [(0, 0), (1, 1)])
@pytest.mark.parametrize("trouble", ["read-only", "long limit", "down", "no token"])
@pytest.mark.usefixtures("waits")
def test_a_failed_comment_warns_and_changes_no_verdict(
    gate, server, monkeypatch, trouble, drop, code
):
    scores(4000, drop=drop).to_csv("val.csv", index=False)
    server.read_only = trouble == "read-only"
    server.faults += {"long limit": [(403, {"Retry-After": "3000"})], "down": [(503, {})] * 9}.get(
        trouble, []
    )
    if trouble == "no token":
        monkeypatch.delenv("GITHUB_TOKEN", raising=False)
        monkeypatch.delenv("STEADYGATE_TOKEN", raising=False)
    run = gate("--comment")
    assert (run.code, server.ours) == (code, [])
    assert "The comment was not posted" in run.out + run.err
    assert TOKEN not in run.out + run.err


def test_a_huge_report_is_shortened_to_fit(gate, github):
    frame = scores(4000, drop=1)
    frame.assign(region=[f"{'区' * 60}{row % 50}" for row in frame.index]).to_csv(
        "val.csv", index=False
    )
    rules = "".join(
        f"  {'规则' * 150}{n}: {{measure: gain.f1, block_below: 0}}\n" for n in range(50)
    )
    Path("steadygate.yml").write_text(f"version: 1\nrules:\n{rules}", "utf-8")
    assert len(gate("--comment --slice region").markdown.encode()) > 65_536
    (body,) = github.ours
    assert "BLOCK" in body
    assert "Shortened to fit" in body
    assert body.count("<details>") == body.count("</details>")


def test_publish_comments_for_a_fork_from_a_later_job(gate, cli, github):
    run = gate("--slice region")
    assert github.requests == []
    later = {
        "pull_requests": [],
        "head_sha": "abc",
        "head_branch": "patch",
        "head_repository": {"full_name": "fork/models"},
    }
    Path("event.json").write_text(json.dumps({"workflow_run": later}))
    assert cli("publish steadygate-report/report.json").code == 0
    assert github.ours[0].partition("\n")[2] == run.markdown


@pytest.mark.parametrize(
    "damage",
    [
        {"verdict": "great"},
        {"measures": {"x": {"value": "<b>"}}},
        {"schema_version": 2},
        {"rules": []},
    ],
)
def test_publish_refuses_a_damaged_report(gate, cli, github, damage):
    Path("r.json").write_text(json.dumps(gate().report | damage))
    assert (cli("publish r.json").code, github.requests) == (2, [])


def test_a_branch_pipeline_finds_its_merge_request(gate, gitlab, monkeypatch):
    monkeypatch.delenv("CI_MERGE_REQUEST_IID")
    assert "belongs to no pull or merge request" in gate("--comment").err
    monkeypatch.setenv("CI_OPEN_MERGE_REQUESTS", "acme/models!7,acme/models!9")
    gate("--comment")
    assert len(gitlab.ours) == 1


def test_a_later_run_comments_on_the_request_with_its_commit_and_repository(gate, cli, github):
    def request(number, commit, repository):
        return {"number": number, "head": {"sha": commit}, "base": {"repo": {"id": repository}}}

    gate()
    listed = [request(3, "new", 99), request(5, "old", 1), request(7, "new", 1)]
    event = {"workflow_run": {"head_sha": "new", "pull_requests": listed}, "repository": {"id": 1}}
    Path("event.json").write_text(json.dumps(event))
    assert "pull request 7" in cli("publish steadygate-report/report.json").err
    assert len(github.ours) == 1
