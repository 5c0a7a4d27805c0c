"""Reads the packages that a list of requirements names."""

import contextlib

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name


def parse_requirements(text: str) -> dict[str, Requirement]:
    """Return each requirement by its package, where a `-cpu` build counts as the package itself."""
    found = {}
    for line in text.splitlines():
        with contextlib.suppress(InvalidRequirement):  # an option, a path or a comment
            one = Requirement(line.partition(" #")[0].partition(" --")[0].strip(" \\"))
            found[canonicalize_name(one.name).removesuffix("-cpu")] = one
    return found
