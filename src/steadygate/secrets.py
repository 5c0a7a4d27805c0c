"""Keeps the job's secrets out of any text that quotes a model, an installer or a server."""

import os
import re

# The variables that may hold a token for comments, in the order tried.
GITHUB_TOKENS = ("INPUT_TOKEN", "STEADYGATE_TOKEN", "GITHUB_TOKEN", "GH_TOKEN")
GITLAB_TOKENS = ("STEADYGATE_TOKEN", "GITLAB_TOKEN")
_PLATFORM_SECRET = re.compile(
    r"ACTIONS_.*TOKEN|CI_.*(TOKEN|PASSWORD|JWT\w*|REPOSITORY_URL)|STEADYGATE_ALERT"
)
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL|_KEY|WEBHOOK", re.IGNORECASE)
# Hiding a shorter value would garble ordinary words.
SHORTEST_SECRET = 8


def is_platform_secret(name: str) -> bool:
    return name.upper() in {*GITHUB_TOKENS, *GITLAB_TOKENS} or bool(
        _PLATFORM_SECRET.fullmatch(name)
    )


def redact(text: str) -> str:
    for name, value in sorted(os.environ.items(), key=lambda entry: -len(entry[1])):
        if len(value.strip()) >= SHORTEST_SECRET and (
            _SECRET_NAME.search(name) or is_platform_secret(name)
        ):
            text = text.replace(value.strip(), "***")
    return re.sub(r"://[^/\s@]+@", "://***@", text)
