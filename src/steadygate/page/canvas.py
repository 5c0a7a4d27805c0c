"""SVG shapes, text and axes. Colours are named, so that a page can swap them in dark mode."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from steadygate.page.escape import measure_width, one_line
from steadygate.page.numbers import decimals_for, show

WIDTH, FONT, LETTER = 360, 11, 6.3
FAMILIES = "Helvetica, Arial, Liberation Sans, DejaVu Sans, sans-serif"
COLOURS = {
    "ink": "#1f2328",
    "muted": "#59636e",
    "grid": "#d8dee4",
    "candidate": "#0b63c5",
    "baseline": "#b35900",
    "bad": "#c21f2f",
}
DASHED = {"baseline": "6 3", "muted": "2 3", "bad": "4 2"}


@dataclass(frozen=True)
class Axis:
    """Maps values from `low` to `high` onto pixels from `start` to `end`, clipping the rest."""

    low: float
    high: float
    start: float
    end: float

    @staticmethod
    def around(
        values: Iterable[float | None], start: float, end: float, pad: float = 0.05
    ) -> "Axis":
        known = [value for value in values if value is not None] or [0.0]
        low, high = min(known), max(known)
        room = pad * (high - low) if high - low > 1e-9 * abs(high) else abs(high) * 0.01 or 0.01
        return Axis(low - room, high + room, start, end)

    def __call__(self, value: float) -> float:
        share = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self, *, share: bool = False, whole: bool = False) -> list[tuple[float, str]]:
        rough = (self.high - self.low) / 6
        unit = 10.0 ** math.floor(math.log10(rough))
        step = max(
            next(unit * size for size in (1, 2, 5, 10) if unit * size >= rough * 0.999), whole
        )
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        values = [place * step for place in range(first, last + 1)]
        large = step >= 10_000 and not share
        return [
            (
                self(value),
                _abridge(value)
                if large
                else show(value, decimals_for(step, digits=1), share=share),
            )
            for value in values
        ]


class Canvas:
    def __init__(self, height: float) -> None:
        self.height = height
        self._parts: list[str] = []

    def line(
        self,
        points: Sequence[tuple[float, float]],
        colour: str,
        width: float = 1.8,
        *,
        solid: bool = False,
    ) -> None:
        dashes = f' stroke-dasharray="{DASHED[colour]}"' if colour in DASHED and not solid else ""
        path = " ".join(f"{x:g},{y:g}" for x, y in points)
        self._add(
            "polyline",
            colour,
            f'points="{path}" fill="none" stroke="currentColor" stroke-width="{width}"{dashes}',
        )

    def box(
        self, left: float, top: float, right: float, bottom: float, colour: str, opacity: float
    ) -> None:
        size = f'x="{left:g}" y="{top:g}" width="{right - left:.1f}" height="{bottom - top:.1f}"'
        self._add("rect", colour, f'{size} fill="currentColor" fill-opacity="{opacity:.2f}"')

    def mark(self, x: float, y: float, colour: str, size: float = 3.4) -> None:
        """Draw a marker: a ring for the baseline, a triangle for "bad", and otherwise a dot."""
        if colour == "bad":
            corners = f"{x - 4.5:g},{y - 4:g} {x + 4.5:g},{y - 4:g} {x:g},{y + 4.5:g}"
            self._add("polygon", colour, f'points="{corners}" fill="currentColor"')
            return
        paint = (
            'fill="none" stroke="currentColor" stroke-width="1.5"'
            if colour == "baseline"
            else 'fill="currentColor"'
        )
        self._add("circle", colour, f'cx="{x:g}" cy="{y:g}" r="{size}" {paint}')

    def text(
        self,
        x: float,
        y: float,
        words: str,
        anchor: str = "start",
        colour: str = "muted",
        room: float = WIDTH,
        turn: int = 0,
    ) -> None:
        turned = f' transform="rotate({turn} {x:g} {y:g})"' if turn else ""
        attributes = f'x="{x:g}" y="{y:g}" text-anchor="{anchor}" fill="currentColor"{turned}'
        if words:
            self._add("text", colour, attributes, escape(_fit(one_line(words), room)))

    def key(self, entries: dict[str, str], x: float = 4) -> None:
        """Draw the legend along the top."""
        for colour, words in entries.items():
            self.line([(x, 8), (x + 22, 8)], colour)
            self.mark(x + 11, 8, colour)
            self.text(x + 27, 12, words)
            x += 38 + LETTER * len(words)

    def finish(self) -> str:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {self.height:g}" '
            f'font-size="{FONT}" font-family="{FAMILIES}">'
            f"{''.join(self._parts)}</svg>"
        )

    def _add(self, tag: str, colour: str, attributes: str, content: str = "") -> None:
        self._parts.append(
            f'<{tag} class="{colour}" color="{COLOURS[colour]}" {attributes}>{content}</{tag}>'
        )


def guess_pixels(text: str) -> float:
    """Return about how wide text is drawn. Capitals and the like take more than other letters."""
    wide = sum(0.7 if one in "MWmw@%" else 0.2 * one.isupper() for one in text)
    return LETTER * (measure_width(text) + wide)


def _fit(text: str, room: float) -> str:
    """Drop the middle of a long text, since labels often differ only at the end."""
    keep, short = min(len(text), int(room / LETTER) + 1), text
    while keep > 1 and guess_pixels(short) > room:
        keep -= 1
        short = f"{text[: keep - keep // 3]}…{text[len(text) - keep // 3 :]}"
    return short


def _abridge(value: float) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1e12:
            return f"{value / size:g}{letter}"
    return f"{value:.3g}"
