"""One comment for each gate on a pull or merge request, updated in place."""

import hashlib
import time
from collections.abc import Iterator
from typing import Any

import httpx

from steadygate import __version__
from steadygate.core.report import Report
from steadygate.publish.pull_requests import Thread, find_thread
from steadygate.render.markdown import render_markdown
from steadygate.system.errors import GateError

ATTEMPTS = 4
MOST_WAIT_SECONDS = 90
MOST_PAGES = 100
TIMEOUT_SECONDS = 20
UNSTATED_WAIT_SECONDS = 60


class _RetryError(GateError):
    """A transient failure. `seconds` is how long the server asks us to wait before retrying."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


def post_comment(report: Report, number: int | None = None) -> str:
    """Create or update this gate's comment, and return a line that says which."""
    thread = find_thread(number)
    if thread is None:
        return "No comment: this job belongs to no pull or merge request."
    key = hashlib.sha256((report.name or "").encode(errors="replace")).hexdigest()[:16]
    marker = f"<!-- steadygate:{key} -->"
    body = f"{marker}\n{render_markdown(report, thread.most_bytes - len(marker) - 1)}"
    headers = thread.headers | {"User-Agent": f"steadygate/{__version__}"}
    waited = 0.0
    with httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS) as client:
        for attempt in range(ATTEMPTS):
            try:
                # Each attempt looks for the comment again: a failed request may have created it.
                return _put(client, thread, marker, body)
            except _RetryError as error:
                seconds = 2.0**attempt if error.seconds is None else error.seconds
                waited += seconds
                if attempt + 1 == ATTEMPTS or waited > MOST_WAIT_SECONDS:
                    raise
                time.sleep(seconds)
    raise AssertionError("the last attempt returns or raises")


def _put(client: httpx.Client, thread: Thread, marker: str, body: str) -> str:
    number = thread.number
    if number is None:
        requests = _list(client, thread, thread.search)
        number = next(
            (entry["number"] for entry in requests if entry["head"]["sha"] == thread.commit), None
        )
        if number is None:
            return "No comment: no open pull request is at this commit."
    comments = thread.comments.format(number=int(number))
    marked = [
        entry
        for entry in _list(client, thread, comments)
        if (entry.get("body") or "").startswith(marker)
    ]
    me = _send(client, thread, "GET", thread.user, tolerate=True) if marked else None
    my_id = me.json().get("id") if me is not None and me.is_success else None
    for comment in (entry for entry in marked if _is_mine(entry, my_id)):
        address = thread.comment.format(number=int(number), id=int(comment["id"]))
        if _send(client, thread, thread.update, address, body, tolerate=True).is_success:
            return f"Updated the comment on {thread.noun} {number}."
    _send(client, thread, "POST", comments, body)
    return f"Commented on {thread.noun} {number}."


def _is_mine(comment: dict[str, Any], my_id: int | None) -> bool:
    """Whether our account wrote the comment. Anyone could paste the marker into their own."""
    author = comment.get("user") or comment.get("author") or {}
    # A workflow's token cannot look up its own user id, but its comments are a bot's.
    return author.get("type") != "User" if my_id is None else author.get("id", my_id) == my_id


def _list(client: httpx.Client, thread: Thread, address: str) -> Iterator[dict[str, Any]]:
    first = page = httpx.URL(address).copy_add_param("per_page", 100)
    for _ in range(MOST_PAGES):
        response = _send(client, thread, "GET", str(page))
        yield from response.json()
        if link := response.links.get("next", {}).get("url"):
            # Only the page's query is followed, so the token goes to no other address.
            page = first.copy_merge_params(httpx.URL(link).params)
        elif following := response.headers.get("x-next-page"):
            page = first.copy_set_param("page", following)
        else:
            return


def _send(
    client: httpx.Client,
    thread: Thread,
    method: str,
    address: str,
    body: str | None = None,
    *,
    tolerate: bool = False,
) -> httpx.Response:
    """Make one request. With `tolerate`, a refusal is returned and not raised."""
    try:
        response = client.request(method, address, json=None if body is None else {"body": body})
    except httpx.TransportError as error:
        raise _RetryError(f"The server cannot be reached ({type(error).__name__}).") from error
    status = response.status_code
    if (seconds := _asked_to_wait(response)) is not None:
        raise _RetryError(f"The server's rate limit is used up for {seconds:.0f} seconds.", seconds)
    if status >= httpx.codes.INTERNAL_SERVER_ERROR:
        raise _RetryError(f"The server failed (HTTP {status}).")
    refused = status in {httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN, httpx.codes.NOT_FOUND}
    if response.is_success or (refused and tolerate):
        return response
    raise GateError(f"The server refused (HTTP {status})." + f" {thread.permission}" * refused)


def _asked_to_wait(response: httpx.Response) -> float | None:
    if response.status_code not in {httpx.codes.FORBIDDEN, httpx.codes.TOO_MANY_REQUESTS}:
        return None
    headers = response.headers
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if (
        headers.get("x-ratelimit-remaining") == "0"
        and headers.get("x-ratelimit-reset", "").isdigit()
    ):
        return max(float(headers["x-ratelimit-reset"]) - time.time(), 0) + 1
    limited = response.status_code == httpx.codes.TOO_MANY_REQUESTS or "rate limit" in response.text
    return UNSTATED_WAIT_SECONDS if limited else None
