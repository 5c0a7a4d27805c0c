"""Refuses to run a pull request's code in a job that holds the repository's secrets."""

import os

from steadygate.core.options import LoadingOptions, flag_for
from steadygate.system.errors import GateError
from steadygate.system.secrets import is_platform_secret

PRIVILEGED_EVENTS = ("pull_request_target", "workflow_run")
_CODE_OPTIONS = (
    "imports",
    "trust",
    "pass_env",
    "scheduler",
    "requirements",
    "candidate_requirements",
    "baseline_requirements",
    "python",
    "candidate_python",
    "baseline_python",
)


def require_safe_options(options: LoadingOptions) -> None:
    if tokens := [name for name in options.pass_env if is_platform_secret(name)]:
        raise GateError(
            f"--pass-env: {tokens[0]} is the job's own secret, which no model may see. Remove it."
        )
    for name in _CODE_OPTIONS:
        if getattr(options, name):
            require_permission(flag_for(name), options)


def require_permission(subject: str, options: LoadingOptions) -> None:
    event = os.environ.get("GITHUB_EVENT_NAME")
    if event in PRIVILEGED_EVENTS and not options.allow_code:
        raise GateError(
            f"{subject} can run code, and a {event} job holds secrets. Use the pull_request event "
            "and `steadygate publish`, or a format that is only data (skops, ONNX, a booster's own "
            "file, predictions). If the code is trusted, say --allow-code in the workflow."
        )
