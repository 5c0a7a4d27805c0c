"""Drafts a first policy and CI workflow from a model and a table."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from steadygate.cli.scaffold.survey import survey
from steadygate.cli.scaffold.texts import (
    GITLAB_FILE,
    OWNER,
    github_workflow,
    gitlab_pipeline,
    policy_text,
)
from steadygate.system.git import ask_git, find_root
from steadygate.system.revisions import find_in_repository, find_target_branch, has_changed

_PATH_OPTIONS = ("candidate", "baseline", "data", "imports")


@dataclass(frozen=True)
class Setup:
    """The files to write, and what the user still has to do."""

    files: dict[Path, str]
    steps: list[str]


def draft_setup(options: dict[str, Any], platform: str | None, say: Callable[[str], None]) -> Setup:
    """Draft the files, with paths relative to the repository's root, where CI runs."""
    root = Path(os.path.relpath(find_root() or "."))
    options = options | {
        name: _from_root(options[name]) for name in _PATH_OPTIONS if name in options
    }
    with contextlib.chdir(root):
        found = survey(options, say)
        branch = find_target_branch()
        baseline = options.get("baseline") or _find_baseline(options["candidate"], branch)
    files = {"steadygate.yml": policy_text(found, options, baseline)}
    steps = ["Run `steadygate check`" + (f" in {root}." if root.parts else ".")]
    if baseline is None:
        steps.insert(0, "Set `baseline` in steadygate.yml, or `none` for a first release.")
    pipeline = root / ".gitlab-ci.yml"
    uses_gitlab = pipeline.exists() or "gitlab" in (ask_git("remote", "get-url", "origin") or "")
    platform = platform or ("gitlab" if uses_gitlab else "github")
    if platform == "github":
        files[".github/workflows/steadygate.yml"] = github_workflow(
            (branch or "main").removeprefix("origin/")
        )
    elif platform == "gitlab":
        files[GITLAB_FILE if pipeline.exists() else pipeline.name] = gitlab_pipeline()
        if pipeline.exists():
            steps.append(f"Add `- local: {GITLAB_FILE}` under `include:` in .gitlab-ci.yml.")
        steps.append(
            "For comments, set the masked variable STEADYGATE_TOKEN to a token with the `api` "
            "scope."
        )
    if platform != "none":
        steps.append(
            f"In the workflow, replace {OWNER} with the account that holds your copy of Steadygate."
        )
    return Setup({root / name: text for name, text in files.items()}, steps)


def _from_root(value: Any) -> Any:
    """Return a file's name from the repository's root, and anything else as it is."""
    if isinstance(value, tuple):
        return tuple(map(_from_root, value))
    name, colon, column = value.partition(":")
    exists = Path(name).exists() or Path(f"{name}.dvc").exists()
    if not exists or find_root() is None:
        return value
    return f"{find_in_repository(name) or Path(name).resolve()}{colon}{column}"


def _find_baseline(candidate: str, branch: str | None) -> str | None:
    """Return the same file on the target branch, if it is there."""
    if not (branch and branch.startswith("origin/")) or has_changed(candidate, branch) is None:
        return None
    return f"git:{branch}:{candidate}"
