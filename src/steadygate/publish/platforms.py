"""Which CI platform runs this job, and on which commit."""

import contextlib
import os
import subprocess


def in_github_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def in_gitlab_ci() -> bool:
    # gitlab-ci-local sets this to "false", and should behave as the real one does.
    return bool(os.environ.get("GITLAB_CI"))


def find_commit() -> str | None:
    if commit := os.environ.get("GITHUB_SHA") or os.environ.get("CI_COMMIT_SHA"):
        return commit
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        head = ["git", "rev-parse", "--verify", "HEAD"]
        return subprocess.check_output(
            head, text=True, stderr=subprocess.DEVNULL, timeout=10
        ).strip()
    return None


def find_job_address() -> str | None:
    parts = [os.environ.get(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "RUN_ID")]
    return "{}/{}/actions/runs/{}".format(*parts) if all(parts) else os.environ.get("CI_JOB_URL")
