"""The kinds of plot: x-y axes, forest plots of intervals, and heatmaps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from steadygate.core.report import Measure
from steadygate.page.canvas import WIDTH, Axis, Canvas, guess_pixels

HEIGHT, LEFT, TOP, RIGHT, BOTTOM = 240, 58, 22, WIDTH - 16, 204


class Axes(Canvas):
    """An x-y plot scaled to fit the given values. Axes named in `shares` show percentages."""

    def __init__(
        self,
        xs: Iterable[float | None],
        ys: Iterable[float | None],
        titles: tuple[str, str],
        *,
        shares: str = "",
        whole: bool = False,
        pad: float = 0.03,
    ) -> None:
        """An axis without a title has no ticks either."""
        super().__init__(HEIGHT)
        self.x, self.y = Axis.around(xs, LEFT, RIGHT, pad), Axis.around(ys, BOTTOM, TOP, pad)
        for x, words in self.x.ticks(share="x" in shares, whole=whole) if titles[0] else ():
            self.line([(x, TOP), (x, BOTTOM)], "grid", 0.7)
            self.text(x, BOTTOM + 14, words, "middle")
        for y, words in self.y.ticks(share="y" in shares) if titles[1] else ():
            self.line([(LEFT, y), (RIGHT, y)], "grid", 0.7)
            self.text(LEFT - 4, y + 4, words, "end")
        self.text((LEFT + RIGHT) / 2, HEIGHT - 5, titles[0], "middle", "ink", RIGHT - LEFT)
        self.text(11, (TOP + BOTTOM) / 2, titles[1], "middle", "ink", HEIGHT - 20, -90)

    def trace(
        self, xs: Sequence[float], ys: Sequence[float], colour: str, *, marks: bool = False
    ) -> None:
        points = [(self.x(x), self.y(y)) for x, y in zip(xs, ys, strict=True)]
        self.line(points, colour, 1 if colour == "muted" else 1.8)
        for x, y in points if marks else ():
            self.mark(x, y, colour, 2.6)

    def fill(
        self, xs: tuple[float, float], ys: tuple[float, float], colour: str, opacity: float
    ) -> None:
        self.box(self.x(xs[0]), self.y(ys[1]), self.x(xs[1]), self.y(ys[0]), colour, opacity)

    def diagonal(self) -> None:
        ends = max(self.x.low, self.y.low), min(self.x.high, self.y.high)
        self.trace(ends, ends, "muted")


@dataclass(frozen=True)
class ForestRow:
    """One row of a forest plot: intervals by colour, the text at its right, and any limit."""

    label: str
    words: str
    intervals: Mapping[str, Measure]
    limit: float | None = None

    @property
    def numbers(self) -> list[float | None]:
        return [
            number for one in self.intervals.values() for number in (one.value, one.low, one.high)
        ]


def draw_forest(
    estimates: Sequence[ForestRow],
    key: dict[str, str],
    reach: Iterable[float | None] | None,
    *,
    share: bool = False,
) -> str:
    """Draw a forest plot. Rows share an axis that covers `reach`, unless that is None."""
    step, top = 23 + 9 * max(len(estimate.intervals) for estimate in estimates), 22 if key else 2
    bottom = top + step * len(estimates)
    canvas = Canvas(bottom + (2 if reach is None else 18))
    canvas.key(key)
    common = None if reach is None else Axis.around(reach, 14, WIDTH - 14)
    for x, words in common.ticks(share=share) if common else ():
        canvas.text(x, bottom + 13, words, "middle")
    for place, estimate in enumerate(estimates):
        y, scale = top + step * place, common or Axis.around(estimate.numbers, 14, WIDTH - 14, 0.3)
        band = y + 15, y + step - 1
        canvas.box(4, band[0], WIDTH - 4, band[1], "grid", 0.3)
        if common and scale.low < 0 < scale.high:
            canvas.line([(scale(0), end) for end in band], "muted", 1, solid=True)
        if estimate.limit is not None:
            canvas.line([(scale(estimate.limit), end) for end in band], "bad", 2)
        canvas.text(
            4, y + 12, estimate.label, colour="ink", room=WIDTH - 14 - guess_pixels(estimate.words)
        )
        canvas.text(WIDTH - 4, y + 12, estimate.words, "end")
        for row, (colour, one) in enumerate(estimate.intervals.items()):
            if one.value is not None:
                middle = y + 23 + 9 * row
                ends = (
                    scale.low if one.low is None else one.low,
                    scale.high if one.high is None else one.high,
                )
                canvas.line([(scale(end), middle) for end in ends], colour, solid=True)
                canvas.mark(scale(one.value), middle, colour)
    return canvas.finish()


def draw_matrix(
    rows: Sequence[str],
    columns: Sequence[str],
    cells: Mapping[tuple[int, int], tuple[str, float]],
    titles: tuple[str, str],
) -> str:
    """Draw a heatmap. A cell is (text, intensity from 0 to 1); `titles` is (rows, columns)."""
    left, tall = 100, min(max(150 // len(rows), 24), 56)
    wide = (WIDTH - left - 4) / len(columns)
    slanted = max(map(guess_pixels, columns)) > wide and len(columns) > 3
    top = 84 if slanted else 34
    canvas = Canvas(top + tall * len(rows) + 4)
    canvas.text((left + WIDTH) / 2, 11, titles[1], "middle", "ink")
    canvas.text(11, top + tall * len(rows) / 2, titles[0], "middle", "ink", turn=-90)
    for column, name in enumerate(columns):
        x = round(left + wide * (column + 0.5), 1)
        if slanted:
            canvas.text(x + 4, top - 4, name, room=66, turn=-90)
        else:
            canvas.text(x, top - 6, name, "middle", room=wide - 2)
    for row, name in enumerate(rows):
        canvas.text(left - 5, top + tall * (row + 0.5) + 4, name, "end", room=left - 20)
    for (row, column), (words, heat) in cells.items():
        x, y = round(left + wide * column, 1), top + tall * row
        canvas.box(
            x + 1,
            y + 1,
            x + wide - 1,
            y + tall - 1,
            "candidate" if heat else "grid",
            0.1 + 0.45 * heat if heat else 0.35,
        )
        canvas.text(round(x + wide / 2, 1), y + tall / 2 + 4, words, "middle", "ink")
    return canvas.finish()
