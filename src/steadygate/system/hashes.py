"""Hashes that pin a model or predictions file, and everything else that affects its predictions.

A pin must be checked before an untrusted file is loaded, but the project files that a model uses
are known only after it has run. So a hash has two halves: the first covers everything, and the
second only the model's own files. For a lone file, the two together are its plain SHA-256.
"""

import hashlib
from collections.abc import Iterable

from steadygate.system.errors import GateError

HALF = 32


def hash_texts(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode(errors="surrogateescape")).hexdigest()


def extend_hash(own: str, more: Iterable[str]) -> str:
    """Return the hash `own` with its first half also covering `more`, such as project code."""
    others = sorted(more)
    return join_halves(hash_texts([own, *others]), own) if others else own


def join_halves(everything: str, own: str) -> str:
    return everything[:HALF] + own[HALF:]


def have_same_files(first: str, second: str) -> bool:
    return first[HALF:] == second[HALF:]


def require_pinned_files(role: str, name: str, pin: str | None, own: str) -> None:
    """Raise if the pin does not match the source's own files. Call this before loading them."""
    if pin and not have_same_files(_tidy(pin), own):
        raise GateError(
            f"The {role} {name} has SHA-256 {own}, not the pinned {pin}, so it was not loaded. "
            f"Fetch the right file, or update --{role}-sha256."
        )


def require_pinned_whole(role: str, name: str, pin: str | None, own: str, whole: str) -> None:
    """Refuse a source whose pin is neither its files' hash nor its whole hash."""
    if pin and _tidy(pin) not in {own, whole}:
        raise GateError(
            f"The {role} {name} is the pinned file, but with its code, column or output it has "
            f"the hash {whole}, not {pin}. Restore those, or update --{role}-sha256."
        )


def _tidy(pin: str) -> str:
    return pin.strip().lower().removeprefix("sha256:")
