"""Decides which values are safe to show in a report when the user did not name their column."""

import re
from collections.abc import Collection

MOST_CATEGORIES = 20
# A smaller whole number is more likely a count or a year than an identifier.
LEAST_IDENTIFIER = 10_000
_PERSONAL_WORD = re.compile(
    r"(user|first|last|full|sur)?name|e?mail|phone|mobile|address|user|customer|client|patient|"
    r"subject|person|employee|member|owner|agent|author|doctor|driver|account|login|ip|ssn|iban|"
    r"u?u?id|key|dob|birthday|birthdate"
)
# An email address, a long number, or a first and last name.
_PERSONAL_VALUE = re.compile(r"@|(\d\W?){7}|^[A-Z][a-z]+,? [A-Z][a-z]+$")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?")


def names_people(column: str) -> bool:
    """Whether a column's name ends in a word such as `email`, `customer` or `id`."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column)
    while words and words[-1].lower() in {"no", "nr", "number", "code"}:
        words.pop()
    return bool(words and _PERSONAL_WORD.fullmatch(words[-1].lower()))


def is_plain_category(column: str, values: Collection[str]) -> bool:
    """Whether a text column looks like a category and not like personal data."""
    if len(values) > MOST_CATEGORIES or names_people(column):
        return False
    personal = [one for one in values if _PERSONAL_VALUE.search(one) and not _DATE.fullmatch(one)]
    return not any("@" in one for one in personal) and len(personal) <= len(values) / 2


def is_plain_quantity(column: str, discrete: Collection[float]) -> bool:
    """Whether numbers are amounts, and not identifiers. `discrete` lists them if they are few."""
    identifiers = bool(discrete) and all(
        one >= LEAST_IDENTIFIER and one % 1 == 0 for one in discrete
    )
    return not (identifiers or names_people(column))
