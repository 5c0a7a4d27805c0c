"""Keeps the job's secrets out of any text that quotes a model, an installer or a server."""

import os
import re
from collections.abc import Mapping

# The variables that may hold a token for comments, in the order tried.
GITHUB_TOKENS = ("INPUT_TOKEN", "STEADYGATE_TOKEN", "GITHUB_TOKEN", "GH_TOKEN")
GITLAB_TOKENS = ("STEADYGATE_TOKEN", "GITLAB_TOKEN")
ALERT = "STEADYGATE_ALERT"
_PLATFORM_SECRET = re.compile(r"ACTIONS_.*TOKEN|CI_.*(TOKEN|PASSWORD|JWT\w*|REPOSITORY_URL)")
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL|_KEY|WEBHOOK", re.IGNORECASE)
_SECRET_SETTING = re.compile(r"(token|key|secret|passw(or)?d|credentials?|auth)$", re.IGNORECASE)
# Hiding a shorter value would garble ordinary words.
SHORTEST_SECRET = 8


def is_platform_secret(name: str) -> bool:
    return name.upper() in {*GITHUB_TOKENS, *GITLAB_TOKENS, ALERT} or bool(
        _PLATFORM_SECRET.fullmatch(name)
    )


def hide_secret_settings(settings: Mapping[str, str]) -> dict[str, str]:
    """Hide any of a model's settings that could be a credential."""
    return {
        name: "***"
        if _SECRET_SETTING.search(name)
        else redact(value)
        if len(value) >= SHORTEST_SECRET
        else value
        for name, value in settings.items()
    }


def redact(text: str) -> str:
    for name, value in sorted(os.environ.items(), key=lambda entry: -len(entry[1])):
        if len(value.strip()) >= SHORTEST_SECRET and (
            _SECRET_NAME.search(name) or is_platform_secret(name)
        ):
            text = text.replace(value.strip(), "***")
    # A login or a query may be an address's signature.
    text = re.sub(r"://[^/\s@]+@", "://***@", text)
    return re.sub(r"(://[^\s?]*\?)[^\s'\"]+", r"\1***", text)
