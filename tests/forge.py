"""A loopback server with the comment routes of GitHub Enterprise and of GitLab."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "loopback-token-123"
BOT = {"id": 1, "type": "Bot"}
PERSON = {"id": 2, "type": "User"}
GITHUB = re.compile(r"/api/v3/repos/acme/models/issues/(?:7/comments|comments/(\d+))")
GITLAB = re.compile(r"/api/v4/projects/(?:42|acme%2Fmodels)/merge_requests/7/notes(?:/(\d+))?")


class Forge(ThreadingHTTPServer):
    """`faults` are (status, headers) answers that come before any real one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.comments, self.faults, self.requests = [], [], []
        self.read_only = False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def add(self, body, author=PERSON):
        self.comments.append({"id": len(self.comments) + 1, "body": body, "author": author})

    @property
    def ours(self):
        return [comment["body"] for comment in self.comments if comment["author"] == BOT]

    def github_variables(self, workspace):
        return {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": "pull_request",
            "GITHUB_API_URL": f"{self.address}/api/v3",
            "GITHUB_REPOSITORY": "acme/models",
            "GITHUB_TOKEN": TOKEN,
            "GITHUB_WORKSPACE": str(workspace),
            "GITHUB_EVENT_PATH": f"{workspace}/event.json",
            "GITHUB_OUTPUT": f"{workspace}/output",
            "GITHUB_STEP_SUMMARY": f"{workspace}/summary",
        }

    def gitlab_variables(self):
        return {
            "GITLAB_CI": "true",
            "CI_API_V4_URL": f"{self.address}/api/v4",
            "CI_MERGE_REQUEST_PROJECT_ID": "42",
            "CI_MERGE_REQUEST_IID": "7",
            "STEADYGATE_TOKEN": TOKEN,
        }

    def answer(self, method, url, headers, body):
        self.requests.append((method, url.path))
        on_github = url.path.startswith("/api/v3")
        query = {key: values[0] for key, values in parse_qs(url.query).items()}
        if self.faults:
            return *self.faults.pop(0), {"message": "try later"}
        if (
            (headers["Authorization"] != f"Bearer {TOKEN}")
            if on_github
            else (headers["PRIVATE-TOKEN"] != TOKEN)
        ):
            return 401, {}, {"message": "Bad credentials"}
        if url.path.endswith("/user"):
            return (
                (403, {}, {"message": "Resource not accessible by integration"})
                if on_github
                else (200, {}, BOT)
            )
        if url.path == "/api/v3/repos/acme/models/pulls":
            return (
                200,
                {},
                [{"number": 7, "head": {"sha": "abc"}}] * (query["head"] == "fork:patch"),
            )
        if not (route := (GITHUB if on_github else GITLAB).fullmatch(url.path)):
            return 404, {}, {"message": "Not Found"}
        if method == "GET":
            return self._page(url.path, query, on_github)
        if self.read_only:
            return 403, {}, {"message": "Resource not accessible by integration"}
        if len(body["body"]) > (65_536 if on_github else 1_000_000):
            return 422, {}, {"message": "Body is too long"}
        if method == "POST" and not route[1]:
            self.add(body["body"], BOT)
            return 201, {}, {}
        if method == ("PATCH" if on_github else "PUT") and route[1]:
            self.comments[int(route[1]) - 1]["body"] = body["body"]
            return 200, {}, {}
        return 404, {}, {"message": "Not Found"}

    def _page(self, path, query, on_github):
        page, size = int(query.get("page", 1)), min(int(query.get("per_page", 30)), 100)
        listed = [
            {
                "id": entry["id"],
                "body": entry["body"],
                "user" if on_github else "author": entry["author"],
            }
            for entry in (self.comments if on_github else self.comments[::-1])
        ]
        headers = {}
        if page * size < len(listed):
            link = f'<{self.address}{path}?per_page={size}&page={page + 1}>; rel="next"'
            headers = {"Link": link} if on_github else {"X-Next-Page": str(page + 1)}
        return 200, headers, listed[(page - 1) * size : page * size]


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, headers, body = self.server.answer(
            self.command, urlsplit(self.path), self.headers, sent and json.loads(sent)
        )
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = do_PATCH = do_PUT = respond  # noqa: N815

    def log_message(self, *_):
        pass
