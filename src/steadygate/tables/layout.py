"""Finds the header and the delimiter of a text table."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

# In the order preferred when several fit: names and numbers often contain commas.
DELIMITERS = "\t;,|"
MOST_TITLE_LINES = 50
SAMPLED_ROWS = 20
SAMPLED_BYTES = 1 << 20


@dataclass(frozen=True)
class Layout:
    """A text table's delimiter, header `names`, header `line` and first data byte (`start`).

    The table is `padded` if a space follows each delimiter.
    """

    delimiter: str
    names: list[str]
    line: int
    start: int
    padded: bool


def find_layout(content: bytes, expected: Sequence[str]) -> Layout | None:
    """Return the layout whose header names the most `expected` columns and fits the rows."""
    text = content[:SAMPLED_BYTES].decode(errors="ignore")
    wanted = {name.strip().casefold() for name in expected}
    rated = [pair for delimiter in DELIMITERS for pair in _rate_headers(text, delimiter, wanted)]
    return max(rated, key=lambda pair: pair[0])[1] if rated else None


def _rate_headers(
    text: str, delimiter: str, wanted: set[str]
) -> Iterator[tuple[tuple[float, ...], Layout]]:
    stream = io.StringIO(text, newline="")
    records, ends = [], []
    try:
        for record in islice(
            csv.reader(iter(stream.readline, ""), delimiter=delimiter),
            MOST_TITLE_LINES + SAMPLED_ROWS,
        ):
            if "".join(record).strip(DELIMITERS + " "):
                records.append(record)
                ends.append(stream.tell())
    except csv.Error:  # A stray quote has swallowed the rest.
        pass
    named = [len(wanted & {cell.strip(' "').casefold() for cell in one}) for one in records]
    for place, names in enumerate(records[: MOST_TITLE_LINES + 1]):
        if place == named.index(max(named[: MOST_TITLE_LINES + 1])):
            rows = records[place + 1 : place + 1 + SAMPLED_ROWS]
            fitting = sum(len(row) == len(names) for row in rows) >= len(rows) / 2
            cells = [cell for row in rows for cell in row[1:]]
            padded = any(cells) and all(cell.startswith(" ") for cell in cells if cell)
            head = text[: ends[place]]
            line = len(head.splitlines()) - "".join(names).count("\n")
            layout = Layout(delimiter, names, line, len(head.encode()), padded)
            yield (
                (named[place], fitting and len(names) > 1, len(names) > 1 and not rows, fitting),
                layout,
            )
