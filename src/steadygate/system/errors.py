"""The one exception that means the gate could not run, and helpers for wording it."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True)
class PolicyMistake:
    """One mistake at a line of a policy."""

    file: str
    line: int
    text: str


class GateError(Exception):
    """The gate could not run. The message gives the cause and the fix.

    `detail` may quote the user's data or a model's error message. It is shown in the
    terminal and kept out of anything that may be posted.
    """

    def __init__(
        self, message: str, *, detail: str | None = None, spots: tuple[PolicyMistake, ...] = ()
    ) -> None:
        super().__init__(f"{message}\n{detail}" if detail else message)
        self.message = message
        self.detail = detail
        self.spots = spots


def list_some(items: Iterable[object], most: int = 8) -> str:
    """Join the first few items, and count the rest."""
    texts = [shorten(str(item)) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def quote_some(items: Iterable[object], most: int = 8) -> str:
    return list_some((repr(shorten(str(item), 60)) for item in items), most)


def shorten(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that offers the nearest choice, or nothing if none is near."""
    nearest = get_close_matches(word, list(choices), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
