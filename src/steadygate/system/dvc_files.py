"""Files that DVC tracks, in the working tree or at a revision."""

import re
from pathlib import Path, PurePosixPath

from steadygate.system.downloads import download
from steadygate.system.extras import EXTRAS, import_extra, require_extra
from steadygate.system.git import ask_git, find_root

POINTER_ENDING = ".dvc"


def is_in_dvc(path: str, commit: str | None) -> bool:
    """Whether a pointer or a pipeline's lock file covers a path from the repository's root."""
    parts = [PurePosixPath(path), *PurePosixPath(path).parents]
    if any(_read(f"{part}{POINTER_ENDING}", commit) for part in parts[:-1]):
        return True
    for folder in parts[1:]:
        outputs = re.findall(r"path: (.+)", _read(str(folder / "dvc.lock"), commit))
        if {folder / output.strip() for output in outputs} & set(parts):
            return True
    return False


def fetch_from_dvc(path: str, commit: str | None, name: str, purpose: str) -> Path:
    """Fetch from DVC's cache or remote, and leave the working tree as it is."""
    api, root = import_extra("dvc.api", f"{purpose}: {name}"), find_root() or Path.cwd()
    # A DVC project may be a folder of the repository.
    folders = PurePosixPath(path).parents
    home = next((one for one in folders if (root / one / ".dvc").is_dir()), PurePosixPath())
    for scheme in re.findall(r"url *= *[\"']?(\w+)://", _read(str(home / ".dvc/config"), commit)):
        if f"dvc_{scheme}" in EXTRAS:
            require_extra(f"dvc_{scheme}", f"{purpose}: {name}")
    inside = PurePosixPath("/", PurePosixPath(path).relative_to(home))
    system = api.DVCFileSystem(str(root / home), rev=commit)
    try:
        return download(
            system, str(inside), (f"dvc {commit} {folders[0]}", inside.name), name, purpose
        )
    finally:
        system.close()


def _read(path: str, commit: str | None) -> str:
    if commit:
        return ask_git("cat-file", "blob", f"{commit}:{path}") or ""
    file = (find_root() or Path.cwd()) / path
    return file.read_text("utf-8", "replace") if file.is_file() else ""
