"""The results of studies as pages."""

from collections.abc import Iterator
from itertools import product

from steadygate.measures.cells import direction, show_gain, show_measure
from steadygate.metrics import METRICS
from steadygate.page.model import Figure, Grid, Page, Section
from steadygate.page.numbers import decimals_for, show, show_p
from steadygate.page.plots import draw_matrix
from steadygate.studies.results import Cell, Comparison, Diagnosis, Preview, RefitPlan
from steadygate.system.errors import count, shorten

MOST_CLASSES = 20
SHADES = "░▒▓█"


def present_comparison(found: Comparison) -> Page:
    metric, level = METRICS[found.metric], f"{found.confidence * 100:g}%"
    decimals = decimals_for(*(one.std for one in found.standings), digits=2)
    standings = [
        (
            shorten(one.name, 50),
            show_measure(one.mean),
            show(one.std, decimals),
            show((one.mean.value or 0) / one.std, 1) if one.std else "∞",
            str(one.failed),
        )
        for one in found.standings
    ]
    differences = [
        (
            shorten(one.name, 36),
            shorten(one.other, 36),
            show_p(one.gain.p_value or 0),
            show_gain(one.gain, found.confidence),
        )
        for one in found.differences
    ]
    clear = sum(bool(direction(one.gain, found.confidence)) for one in found.differences)
    verdict = f"{clear} of {count(len(differences), 'difference')} cannot be explained by noise."
    sections = (
        Section(
            "Recipes",
            (),
            Grid(("recipe", "mean", "std", "mean/std", "failed"), tuple(standings)),
            f"best first; corrected {level} intervals",
        ),
        Section(
            "Differences",
            (
                verdict
                if clear
                else "Noise can explain every difference: prefer the simpler or steadier recipe.",
            ),
            Grid(("recipe", "against", "adjusted p", "gain"), tuple(differences)),
            f"joint {level} intervals; ▲ better, ▼ worse beyond noise",
        ),
    )
    return Page("Comparison", f"Compared by {metric.title} on the same {found.setting}.", sections)


def present_diagnosis(found: Diagnosis) -> Page:
    full, title = found.cells[0], METRICS[found.metric].title
    decimals = decimals_for(full.std, digits=2)
    least, most = (end(cell.std for cell in found.cells) for end in (min, max))
    sections = [Section("What would help", tuple(_advise(found, decimals)))]
    for balance in dict.fromkeys(cell.balance for cell in found.cells):
        cells = {
            (cell.train_rows, cell.test_rows): cell
            for cell in found.cells
            if cell.balance == balance
        }
        trains, tests = (sorted({sizes[side] for sizes in cells}) for side in (0, 1))
        shaded = {
            (row, column): (
                show(cell.std, decimals),
                (cell.std - least) / (most - least or 1) or 1e-9,
            )
            for (row, train), (column, test) in product(enumerate(trains), enumerate(tests))
            if (cell := cells.get((train, test)))
        }
        rows = [
            (
                f"{train:,}",
                *(
                    _shade(*shaded[row, column]) if (row, column) in shaded else ""
                    for column in range(len(tests))
                ),
                _show_mean([cell for cell in cells.values() if cell.train_rows == train]),
            )
            for row, train in enumerate(trains)
        ]
        names = [[f"{size:,}" for size in sizes] for sizes in (trains, tests)]
        table = Grid(
            ("training rows", *(f"{name} test rows" for name in names[1]), "mean"), tuple(rows)
        )
        svg = draw_matrix(names[0], names[1], shaded, ("training rows", "test rows"))
        figure = Figure(f"Std of {title}", "A stronger cell is a less steady score.", svg)
        where = f", with the rarest class at {balance:.1%}" if balance else ""
        where += " as it is" * bool(balance and balance == full.balance)
        sections.append(
            Section(f"Std{where}", (), table, "a fuller shade is less steady", (figure,))
        )
    return Page("Diagnosis", f"Measured {title} on {found.setting}, at each size.", tuple(sections))


def _shade(words: str, heat: float) -> str:
    return f"{SHADES[min(int(heat * len(SHADES)), len(SHADES) - 1)] * 3} {words}"


def _show_mean(cells: list[Cell]) -> str:
    mean = max(cells, key=lambda cell: cell.test_rows).mean
    return show(mean, decimals_for(mean))


def _advise(found: Diagnosis, decimals: int) -> Iterator[str]:
    full, by_test, by_training = (
        show(cell.std, decimals)
        for cell in (found.cells[0], found.fewer_test, found.fewer_training)
    )
    opening = {
        "test": "More test rows would steady the score most",
        "training": "More training rows would steady the score most",
        "both": "More test rows and more training rows would steady the score about equally",
        "unclear": "These splits do not show which rows would steady the score (try more --splits)",
    }[found.helps]
    yield (
        f"{opening}: its std of {full} becomes {by_test} with a quarter of the test rows, and "
        f"{by_training} with a quarter of the training rows."
    )
    rising = found.learning.low is not None and found.learning.low > 0
    yield (
        f"The second half of the training rows gains {show_measure(found.learning, signed=True)}, "
        "so "
        + (
            "more would probably raise the score too."
            if rising
            else "more are not shown to raise the score."
        )
    )
    if found.failed:
        yield f"{count(found.failed, 'fit')} failed, and the figures leave those out."


def present_preview(found: Preview) -> Page:
    plan, sections = found.refits, []
    if found.classes:
        header = ("class", "validation rows", *("training rows", "test rows") * bool(plan))
        rows = [
            (
                shorten(name, 40),
                *(f"{size:,}" for size in (rows, *(plan.classes[name] if plan else ()))),
            )
            for name, rows in sorted(found.classes.items(), key=lambda pair: pair[1])[:MOST_CLASSES]
        ]
        sections.append(
            Section(
                "Classes",
                (),
                Grid(header, tuple(rows)),
                "rarest first" + "; in the first split" * bool(plan),
            )
        )
    sections += [
        Section(
            "Refits", tuple(_describe_plan(plan)) if plan else ("None. Add --refit for them.",)
        ),
        Section(
            "Rules that would be judged", (), Grid(("rule", "limits"), tuple(found.rules.items()))
        ),
        Section(
            "Rules that would be skipped",
            tuple(f"{rule}: {why}" for rule, why in found.skipped.items()),
        ),
        Section("Notes", found.notes),
    ]
    context = (
        f"Dry run: no verdict was given and no report written. It would judge a {found.task} task "
        "by "
        f"{METRICS[found.primary].title}, on {count(found.rows, 'row')} and "
        f"{count(found.slices, 'slice')}."
    )
    return Page("Dry run", context, tuple(part for part in sections if part.lines or part.table))


def _describe_plan(plan: RefitPlan) -> Iterator[str]:
    yield (
        f"{'Up to ' * plan.stops_early}{plan.splits} {plan.scheme} for "
        f"{count(plan.recipes, 'recipe')}, "
        f"each training on {plan.train_rows:,} rows and testing on {plan.test_rows:,}."
    )
    time = (
        f"{plan.seconds / 60:,.0f} minutes"
        if plan.seconds > 120
        else f"{max(plan.seconds, 1):.0f} s"
    )
    yield (
        f"Roughly {time} for all of them, {plan.slots} at once, scaled up from a trial fit on "
        f"{plan.trial_rows:,} rows."
    )
