"""Drafts a first policy and CI workflow from a model and a table."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from steadygate.git import ask_git
from steadygate.scaffold.survey import survey
from steadygate.scaffold.texts import (
    GITLAB_FILE,
    OWNER,
    github_workflow,
    gitlab_pipeline,
    policy_text,
)


@dataclass(frozen=True)
class Setup:
    """The files to write, and what the user still has to do."""

    files: dict[str, str]
    steps: list[str]


def draft_setup(options: dict[str, str], platform: str | None, say: Callable[[str], None]) -> Setup:
    found = survey(options, say)
    baseline = options.get("baseline") or _find_baseline(options["candidate"])
    files = {"steadygate.yml": policy_text(found, options, baseline)}
    steps = ["Run `steadygate check`."]
    if baseline is None:
        steps.insert(0, "Set `baseline` in steadygate.yml, or `none` for a first release.")
    uses_gitlab = Path(".gitlab-ci.yml").exists() or "gitlab" in (
        ask_git("remote", "get-url", "origin") or ""
    )
    platform = platform or ("gitlab" if uses_gitlab else "github")
    if platform == "github":
        files[".github/workflows/steadygate.yml"] = github_workflow()
    elif platform == "gitlab":
        name = GITLAB_FILE if Path(".gitlab-ci.yml").exists() else ".gitlab-ci.yml"
        files[name] = gitlab_pipeline()
        steps += [f"Add `- local: {name}` under `include:` in .gitlab-ci.yml."] * (
            name == GITLAB_FILE
        )
        steps.append(
            "For comments, set the masked variable STEADYGATE_TOKEN to a token with the `api` "
            "scope."
        )
    if platform != "none":
        steps.append(
            f"In the workflow, replace {OWNER} with the account that holds your copy of Steadygate."
        )
    return Setup(files, steps)


def _find_baseline(candidate: str) -> str | None:
    """Return the same file on the main branch, if it is there."""
    default = ask_git("symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    path = f"{ask_git('rev-parse', '--show-prefix') or ''}{Path(candidate).as_posix()}"
    for branch in filter(None, (default, "origin/main", "origin/master")):
        if ask_git("rev-parse", "--verify", f"{branch}:{path}"):
            return f"git:{branch}:{path}"
    return None
