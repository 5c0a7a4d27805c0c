"""What started this CI job, as GitHub and GitLab describe it."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Push:
    """A push that moved a branch from the commit `before` to the commit `after`."""

    branch: str
    before: str
    after: str


def in_github_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def in_gitlab_ci() -> bool:
    # gitlab-ci-local sets this to "false", and should behave as the real one does.
    return bool(os.environ.get("GITLAB_CI"))


def read_github_event() -> dict[str, Any]:
    path = os.environ.get("GITHUB_EVENT_PATH")
    return dict(json.loads(Path(path).read_bytes())) if path else {}


def find_push() -> Push | None:
    """Return the push that started this job, unless it created its branch or tag."""
    variables = os.environ
    if variables.get("GITHUB_EVENT_NAME") == "push":
        event = read_github_event()
        branch = event.get("ref", "").removeprefix("refs/heads/")
        push = Push(branch, event.get("before", ""), variables.get("GITHUB_SHA", ""))
    else:
        names = ("CI_COMMIT_BRANCH", "CI_COMMIT_BEFORE_SHA", "CI_COMMIT_SHA")
        push = Push(*(variables.get(name, "") for name in names))
    # Both platforms write zeros where there is no earlier commit.
    return push if push.before.strip("0") else None


def find_request_target() -> str | None:
    """Return the branch that this job's pull request, merge request or merge queue goes into."""
    queued = read_github_event().get("merge_group", {}).get("base_ref", "")
    return (
        os.environ.get("GITHUB_BASE_REF")
        or os.environ.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
        or queued.removeprefix("refs/heads/")
        or None
    )


def find_default_branch() -> str | None:
    stated = read_github_event().get("repository", {}).get("default_branch")
    return stated or os.environ.get("CI_DEFAULT_BRANCH")
