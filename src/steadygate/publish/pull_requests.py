"""Where a job's comment belongs, read from the platform's own variables."""

import os
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from steadygate.system.errors import GateError
from steadygate.system.events import in_github_actions, in_gitlab_ci, read_github_event
from steadygate.system.secrets import GITHUB_TOKENS, GITLAB_TOKENS


@dataclass(frozen=True)
class Thread:
    """The API for a pull or merge request's comments. `search` finds an unknown `number`."""

    noun: str
    number: int | None
    headers: dict[str, str]
    comments: str
    comment: str
    update: str
    user: str
    most_bytes: int
    permission: str
    search: str = ""
    commit: str = ""


def find_thread(number: int | None) -> Thread | None:
    if in_github_actions():
        return _on_github(number)
    return _on_gitlab(number) if in_gitlab_ci() else None


def _on_github(number: int | None) -> Thread | None:
    event = read_github_event()
    run, issue = event.get("workflow_run") or {}, event.get("issue") or {}
    # A run lists every pull request of its branch, those into other repositories too.
    ours = [
        request
        for request in run.get("pull_requests") or ()
        if request["head"]["sha"] == run["head_sha"]
        and request["base"]["repo"]["id"] == event["repository"]["id"]
    ]
    known = [event.get("pull_request"), "pull_request" in issue and issue, *ours]
    number = number or next((request["number"] for request in known if request), None)
    if number is None and not run:
        return None
    api = os.environ.get("GITHUB_API_URL", "https://api.github.com").rstrip("/")
    repository = f"{api}/repos/{os.environ['GITHUB_REPOSITORY']}"
    # For a fork, the event does not name the pull request.
    owner = (run.get("head_repository") or {}).get("full_name", "").partition("/")[0]
    search = urlencode({"head": f"{owner}:{run.get('head_branch')}"})
    token = _find_token(GITHUB_TOKENS, "Set GITHUB_TOKEN in the step's env.")
    return Thread(
        noun="pull request",
        number=number,
        headers={"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"},
        comments=repository + "/issues/{number}/comments",
        comment=repository + "/issues/comments/{id}",
        update="PATCH",
        user=f"{api}/user",
        most_bytes=65_536,
        permission="The job needs `pull-requests: write`. A fork's token is always read-only, so "
        "comment from a workflow_run job with `steadygate publish`.",
        search=f"{repository}/pulls?{search}",
        commit=run.get("head_sha", ""),
    )


def _on_gitlab(number: int | None) -> Thread | None:
    project = os.environ.get("CI_MERGE_REQUEST_PROJECT_ID") or os.environ.get("CI_PROJECT_ID", "")
    found = number or os.environ.get("CI_MERGE_REQUEST_IID")
    if not found:
        # A branch pipeline lists its merge requests as `group/project!12,...`.
        project, _, found = (
            os.environ.get("CI_OPEN_MERGE_REQUESTS", "").split(",")[0].partition("!")
        )
    if not found:
        return None
    api = os.environ["CI_API_V4_URL"].rstrip("/")
    notes = f"{api}/projects/{quote(project, safe='')}/merge_requests/{{number}}/notes"
    advice = (
        "Set the masked variable STEADYGATE_TOKEN to an access token with the `api` scope; "
        "CI_JOB_TOKEN cannot write notes."
    )
    return Thread(
        noun="merge request",
        number=int(found),
        headers={"PRIVATE-TOKEN": _find_token(GITLAB_TOKENS, advice)},
        comments=notes,
        comment=notes + "/{id}",
        update="PUT",
        user=f"{api}/user",
        most_bytes=1_000_000,
        permission=advice,
    )


def _find_token(names: tuple[str, ...], advice: str) -> str:
    for name in names:
        if token := os.environ.get(name, "").strip():
            return token
    raise GateError(f"There is no token. {advice}")
