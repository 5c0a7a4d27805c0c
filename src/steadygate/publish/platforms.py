"""The commit that this job runs on, and the job's address."""

import os

from steadygate.system import git


def find_commit() -> str | None:
    return (
        os.environ.get("GITHUB_SHA") or os.environ.get("CI_COMMIT_SHA") or git.find_commit("HEAD")
    )


def find_job_address() -> str | None:
    parts = [os.environ.get(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "RUN_ID")]
    return "{}/{}/actions/runs/{}".format(*parts) if all(parts) else os.environ.get("CI_JOB_URL")
