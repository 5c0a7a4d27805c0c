"""Decides which values are safe to show in a report when the user did not name their column."""

import re
from collections.abc import Collection

MOST_CATEGORIES = 20
# A smaller whole number is more likely a count or a year than an identifier.
LEAST_IDENTIFIER = 10_000
# A larger one is an identifier even among many others, as a phone number is.
LONG_NUMBER = 100_000_000
_CONTACT_WORD = re.compile(r"(user|first|last|full|sur)?name|e?mail|phone|address|ssn|iban|dob")
# These name people only at the end: `customer` does, and `customer_type` does not.
_PERSON_WORD = re.compile(
    r"(user|cust(omer)?|client|patient|subject|person|employee|member|owner|agent|author|doctor|"
    r"physician|reviewer|assignee|manager|driver|account|login)(id)?|mobile|ip|u?u?id|key|by|to|"
    r"birthday|birthdate"
)
_LONG_NUMBER = re.compile(r"(\d\W?){7}|\D\d{5}")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?")


def names_people(column: str) -> bool:
    """Whether a column's name has a word such as `email`, or ends in `customer` or `id`."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column)]
    while words and words[-1] in {"no", "nr", "number", "code"}:
        words.pop()
    is_contact = any(map(_CONTACT_WORD.fullmatch, words))
    return is_contact or bool(words and _PERSON_WORD.fullmatch(words[-1]))


def has_long_number(value: str) -> bool:
    return bool(_LONG_NUMBER.search(value)) and not _DATE.fullmatch(value)


def _is_full_name(value: str) -> bool:
    words = re.sub(r"[.,'-]", "", value).split()
    return 2 <= len(words) <= 4 and all(word.isalpha() and word[0].isupper() for word in words)


def is_plain_category(column: str, values: Collection[str]) -> bool:
    """Whether a text column looks like a category and not like personal data."""
    if len(values) > MOST_CATEGORIES or names_people(column):
        return False
    personal = sum(has_long_number(one) or _is_full_name(one) for one in values)
    return not any("@" in one for one in values) and personal <= len(values) / 2


def is_plain_quantity(column: str, edges: Collection[float], discrete: Collection[float]) -> bool:
    """Whether numbers are amounts, and not identifiers. `discrete` lists them if they are few."""
    least = LEAST_IDENTIFIER if discrete else LONG_NUMBER
    identifiers = all(one >= least and one % 1 == 0 for one in discrete or edges)
    return not (identifiers or names_people(column))
