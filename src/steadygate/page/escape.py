"""Escapes user-supplied text for logs, Markdown and chat."""

import re
from unicodedata import east_asian_width

# Control characters, line separators, direction overrides and lone surrogates.
_INVISIBLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
# What GitHub or GitLab would turn into a mention, a reference, a link or an emoji.
_TRIGGER = re.compile(
    r"[@#!&~^$:](?=[\w\"/])|%(?=[\w\"])|(?<=\bwww)(?=\.)|(?<=\bGH)(?=-\d)", re.IGNORECASE
)
_ZERO_WIDTH_SPACE = "\u200b"
_LOOK_ALIKES = str.maketrans("<>*`", "\uff1c\uff1e\u2217\u02cb")


def one_line(text: str) -> str:
    """Backslash-escape newlines, terminal control codes and other invisible characters."""
    return _INVISIBLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def for_log(text: str) -> str:
    """Escape `::` and `##[` anywhere in the text, since CI runners read them as commands."""
    return re.sub(r":(?=:)|##(?=(?:vso)?\[)", lambda found: found[0] + "\\", one_line(text))


def for_markdown(text: str) -> str:
    text = _TRIGGER.sub(lambda found: found[0] + _ZERO_WIDTH_SPACE, one_line(text))
    text = _MARKUP.sub(lambda found: "\\" + found[0], text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def for_chat(text: str) -> str:
    """Keep text from becoming a mention, a link or a tag, in whatever markup a chat reads."""
    text = _TRIGGER.sub(lambda found: found[0] + _ZERO_WIDTH_SPACE, one_line(text))
    return text.translate(_LOOK_ALIKES).replace("](", f"]{_ZERO_WIDTH_SPACE}(")


def measure_width(text: str) -> int:
    """Return the columns that text takes, where a Chinese character takes two."""
    return len(text) if text.isascii() else sum(1 + (east_asian_width(one) in "WF") for one in text)
