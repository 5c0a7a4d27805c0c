"""The project code that the baseline was released with, and what of it the baseline used."""

import filecmp
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from steadygate.core.options import Options
from steadygate.sources.artifacts import Artifact
from steadygate.sources.checkout import TreeDiff, copy_commit, fetch_named_outputs
from steadygate.sources.isolation.accounts import hand_over, worker_account
from steadygate.sources.reach import Reach, find_reach
from steadygate.system.dvc_files import POINTER_ENDING
from steadygate.system.errors import GateError, list_some
from steadygate.system.git import find_commit, find_root, list_git
from steadygate.system.revisions import (
    FETCH_ADVICE,
    PREFIX,
    SUBMODULE_MODE,
    before_push,
    find_target_branch,
    require_commit,
    split_revision,
)

# No model reads these, so a change to them leaves the code the same.
_NOT_CODE = re.compile(r"(^|/)(\.git[^/]*(/.*)?|[^/]*\.(md|rst)|steadygate\.ya?ml)$")


@dataclass(frozen=True)
class Code:
    """The location of a model's project code. `name` describes it in reports.

    The working tree is at `root`. A baseline whose code differs runs in a `copy` of the project.
    `held` lists the files that its revision holds, if it has one. Without a copy, the baseline is
    taken to use none of the `changed` ones.
    """

    root: Path
    name: str | None = None
    copy: Path | None = None
    held: frozenset[Path] | None = None
    changed: frozenset[Path] = frozenset()

    @property
    def folder(self) -> Path:
        """The working directory for the model."""
        if self.copy is None:
            return Path.cwd()
        inside = self.copy / Path.cwd().resolve().relative_to(self.root)
        return inside if inside.is_dir() else self.copy

    def holds_all(self, used: Collection[Path]) -> bool:
        """Whether all these files come from the released code, and none from this CI job."""
        if self.name is None:
            return False
        if self.copy and self.held is None:
            return all(path.is_relative_to(self.copy) for path in used)
        return set(used) <= (self.held or frozenset())


class ReleasedCode:
    """Finds the baseline's code. It is copied only if it may differ from the working tree's."""

    def __init__(self, options: Options, cleanup: ExitStack) -> None:
        self._options, self._cleanup = options, cleanup

    @cached_property
    def working(self) -> Code:
        return Code(self._repository or Path.cwd().resolve())

    def locate(self, artifact: Artifact) -> Code:
        """Return the code that this baseline, or its recipe, must run with."""
        stated = self._options.baseline_code
        if stated and not stated.startswith(PREFIX):
            return self._in_folder(stated)
        if self._revision is None:
            return self.working
        if self._comparison is None:
            # Only a baseline that uses the project's code needs the missing revision.
            if self._reach(artifact, list_git(self.working.root, "ls-files")) is None:
                return self.working
            raise GateError(
                f"The baseline must run with the project's code as it was released, but this "
                f"checkout has no revision {self._revision!r}. {FETCH_ADVICE} If the code is the "
                "same for both models, say --baseline-code ."
            )
        entries, changed = self._comparison.entries, self._comparison.changed
        if (reach := self._reach(artifact, entries)) is None:
            return self.working
        if any(self._could_matter(name, reach) for name in changed):
            return self._copy
        root = self.working.root
        held, stale = (frozenset(root / name for name in names) for names in (entries, changed))
        return Code(root, self._revision, held=held, changed=stale)

    def _reach(self, artifact: Artifact, files: Iterable[str]) -> Reach | None:
        comparison = self._comparison
        entries = comparison.entries if comparison else {}
        submodules = {name for name, entry in entries.items() if entry.mode == SUBMODULE_MODE}
        modules = {name for name in files if name.endswith(".py")}
        root = self.working.root
        changed = comparison.changed if comparison else set(list_git(root, "ls-files", "--deleted"))
        return find_reach(artifact, self._options.imports, root, modules, submodules, changed)

    def _could_matter(self, name: str, reach: Reach) -> bool:
        """Whether the baseline could use a changed file."""
        options, path = self._options, self.working.root / name.removesuffix(POINTER_ENDING)

        def is_among(*named: object) -> bool:
            return any(
                isinstance(one, str) and path.is_relative_to(Path(one).resolve()) for one in named
            )

        if name.endswith(".py"):
            return name in reach.modules
        if _NOT_CODE.search(name) or is_among(options.history, options.out):
            return False
        # The gate reads these itself, and code that reads them too must name them.
        return not is_among(options.candidate, options.data) or reach.mentions(path.name)

    @cached_property
    def _repository(self) -> Path | None:
        return find_root()

    @cached_property
    def _revision(self) -> str | None:
        for option in ("baseline_code", "baseline"):
            value = getattr(self._options, option)
            if isinstance(value, str) and value.startswith(PREFIX):
                revision, inside = split_revision(value)
                if option == "baseline_code" and (inside or not revision):
                    raise GateError("--baseline-code takes a folder, or git:REF with no path.")
                require_commit(revision, "--baseline-code")
                return revision
        target = find_target_branch() if self._repository else None
        return target and before_push(target)

    @cached_property
    def _comparison(self) -> TreeDiff | None:
        commit = find_commit(str(self._revision))
        return TreeDiff.of(self.working.root, commit) if commit else None

    @cached_property
    def _copy(self) -> Code:
        assert self._comparison is not None
        scratch = TemporaryDirectory(prefix="steadygate-code-", ignore_cleanup_errors=True)
        copy = Path(self._cleanup.enter_context(scratch)).resolve()
        held = copy_commit(self._comparison, copy) | fetch_named_outputs(self._comparison, copy)
        hand_over(copy, worker_account())
        return Code(self.working.root, self._revision, copy, frozenset(held))

    def _in_folder(self, name: str) -> Code:
        folder, here = Path(name).expanduser().resolve(), Path.cwd().resolve()
        if not folder.is_dir():
            raise GateError(f"--baseline-code: there is no folder {name}. Name one, or git:REF.")
        if folder in {here, self.working.root}:
            return self.working
        # It may stand for the whole repository, or for the working directory alone.
        whole = (folder / here.relative_to(self.working.root)).is_dir()
        return Code(self.working.root if whole else here, name, folder)


def describe_code(code: Code, used: Collection[Path]) -> Iterator[str]:
    """Say which code the baseline got, given the project files that it `used`."""
    if not used:
        return
    if code.name is None:
        yield "The baseline ran with the project code of the working directory."
        return
    if code.copy is None:
        if stale := sorted(path.relative_to(code.root) for path in code.changed & set(used)):
            raise GateError(
                f"The baseline used {list_some(stale)} from the working directory, which differs "
                f"at {code.name}. Check that revision out, and name its folder with "
                "--baseline-code."
            )
        yield f"The baseline's project code is the same at {code.name} as here."
        return
    differing, borrowed = [], []
    for path in sorted(used):
        top = code.copy if path.is_relative_to(code.copy) else code.root
        if not path.is_relative_to(top):
            continue
        name = path.relative_to(top).as_posix()
        then, now = code.copy / name, code.root / name
        if not (then.exists() if code.held is None else then in code.held):
            borrowed.append(name)
        elif not (now.is_file() and filecmp.cmp(then, now, shallow=False)):
            differing.append(name)
            if top == code.root:
                raise GateError(
                    f"The baseline read {name} from the working directory by its absolute path, "
                    f"and that file differs at {code.name}, so it did not run as released. Have "
                    "the code find the file from its own module or from the working directory."
                )
    changes = f"these differ here: {list_some(differing)}" if differing else "it is the same here"
    yield f"The baseline ran with the project code of {code.name}; {changes}."
    if borrowed:
        yield (
            f"The baseline took what {code.name} does not hold from the working directory: "
            f"{list_some(borrowed)}."
        )
