"""How a score's variance depends on training size, test size and class balance."""

from collections import defaultdict
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from scipy.special import fdtri

from steadygate.core.predictions import ScoreKind
from steadygate.measures.refit.pool import Draw, Pool, draw_rounds
from steadygate.measures.refit.readings import summarise_series
from steadygate.metrics import Metric
from steadygate.policy.load import PolicySource
from steadygate.sources.launch import Launcher
from steadygate.stats.arrays import Floats, Ints, count_within
from steadygate.stats.level import Level
from steadygate.stats.repeated import Series
from steadygate.stats.splits import TEST, TRAIN
from steadygate.studies.results import Cell, Diagnosis
from steadygate.studies.setting import Setting, open_setting, settle_study
from steadygate.system.errors import GateError
from steadygate.system.progress import Progress

SPLITS = 30
SIZES = (1.0, 0.5, 0.25)
# Multipliers for the rarest class's share of the rows.
BALANCES = (1.0, 0.5, 2.0)
# A size is skipped if rebalancing leaves less than this share of the rows that it needs.
FILLED = 0.85
# Training or test size is the bottleneck if cutting it adds this many times the other's variance.
CLEARLY = 2.0

Place = tuple[float, float, float]
FitAtSize = tuple[int, int, dict[str, Floats]]


def diagnose(
    recipe: Any,
    *,
    policy: PolicySource = None,
    progress: Callable[[str], None] | None = None,
    **given: Any,
) -> Diagnosis:
    """Retrain the recipe over a grid of sizes. The keywords are the options of the command."""
    options, news = settle_study(policy, {"max_splits": SPLITS} | given), Progress(progress)
    trials: dict[Place, list[FitAtSize]] = defaultdict(list)
    kinds: set[ScoreKind] = set()
    errors = []
    with Launcher(options, news.say) as launcher:
        setting = open_setting([recipe], launcher, options)
        pool, (trained,) = setting.pool, setting.recipes
        rare = _rare_share(pool)
        balances = [
            one for one in BALANCES if one == 1 or (rare and rare * one <= 1 / len(pool.classes))
        ]
        grid = list(product(balances, SIZES))
        for step, (balance, size) in enumerate(grid):
            for draws in draw_rounds(setting.splitter):
                thinned = [_thin(pool, draw, balance, size) for draw in draws]
                if not (usable := [pair for pair in thinned if pair]):
                    continue
                for (draw, tests), fit in zip(
                    usable, trained.fit([draw for draw, _ in usable]), strict=True
                ):
                    errors += [fit.error] * (fit.output is None)
                    kinds |= {fit.output.kind} if fit.output else set()
                    for share, rows in tests.items():
                        among = np.bincount(rows, minlength=len(pool.rows)) > 0
                        scores = pool.score(draw, fit.output, among) if fit.output else {}
                        trials[balance, size, share].append(
                            (len(draw.rows(TRAIN)), len(rows), scores)
                        )
                    news.advance("Sizes and balances", step, len(grid))
            if not kinds:
                raise trained.refuse(errors[0] if errors else None)
    return _conclude(setting, trials, setting.choose_metric(kinds), len(errors))


def _rare_share(pool: Pool) -> float | None:
    if not pool.classes:
        return None
    counts = np.bincount(pool.truth)
    return float(counts[counts > 0].min() / len(pool.truth))


def _thin(
    pool: Pool, draw: Draw, balance: float, size: float
) -> tuple[Draw, dict[float, Ints]] | None:
    """Return the split with fewer training rows, and its test rows at each size."""
    rng = np.random.default_rng(draw.seed)
    picked = {}
    for side, shares in ((TRAIN, [size]), (TEST, SIZES)):
        rows = draw.rows(side)
        queue = _line_up(pool, _rebalance(pool, rows, balance, rng), side, rng)
        wanted = {share: max(round(share * len(rows)), 1) for share in shares}
        picked[side] = {
            share: queue[:count] for share, count in wanted.items() if len(queue) >= FILLED * count
        }
    if not (picked[TRAIN] and picked[TEST]):
        return None
    sides = np.zeros_like(draw.side)
    sides[picked[TRAIN][size]], sides[picked[TEST][max(picked[TEST])]] = TRAIN, TEST
    return Draw(draw.seed, sides), picked[TEST]


def _rebalance(pool: Pool, rows: Ints, balance: float, rng: np.random.Generator) -> Ints:
    """Downsample until the rarest class's share is `balance` times what it was."""
    if balance == 1 or not (share := _rare_share(pool)):
        return rows
    counts = np.bincount(pool.truth)
    is_rare = pool.truth[rows] == np.where(counts, counts, len(pool.truth)).argmin()
    odds = balance * (1 - share) / (1 - balance * share)
    surplus, kept = (rows[is_rare], odds) if odds < 1 else (rows[~is_rare], 1 / odds)
    return np.setdiff1d(rows, rng.permutation(surplus)[round(kept * len(surplus)) :])


def _line_up(pool: Pool, rows: Ints, side: int, rng: np.random.Generator) -> Ints:
    """Order rows so that any prefix is a subsample that respects time, groups or classes."""
    rows, design = rng.permutation(rows), pool.design
    keys: Floats = np.zeros(len(rows))
    if design.times is not None:
        keys += design.times[rows] * (-1 if side == TRAIN else 1)
    elif design.groups is not None:
        keys += rng.random(design.groups.max() + 1)[design.groups[rows]]
    elif pool.classes:
        rows = rows[np.argsort(pool.truth[rows], kind="stable")]
        sizes = np.bincount(pool.truth[rows])
        keys += count_within(sizes) / np.repeat(sizes, sizes)
    return rows[np.argsort(keys, kind="stable")]


def _conclude(
    setting: Setting, trials: dict[Place, list[FitAtSize]], metric: Metric, failed: int
) -> Diagnosis:
    rare, cells, series = _rare_share(setting.pool), {}, {}
    for place, found in trials.items():
        train, test, scores = zip(*found, strict=True)
        readings, ratio = [one.get(metric.name) for one in scores], sum(test) / sum(train)
        series[place] = Series.of(readings, ratio, len(setting.pool.rows))
        if len(known := series[place].known) >= max(2, len(trials[1, 1, 1]) / 2):
            sizes = round(np.mean(train)), round(np.mean(test))
            cells[place] = Cell(
                rare and rare * place[0], *sizes, float(known.mean()), float(known.std(ddof=1))
            )
    if not {(1, 1, 1), (1, 0.25, 1), (1, 1, 0.25)} <= cells.keys():
        raise GateError(
            f"With a quarter of the rows, most splits have no {metric.title}, so there is no trend "
            "to read. More rows of both kinds would help; add some with --train-data."
        )
    full, fewer_training, fewer_test = cells[1, 1, 1], cells[1, 0.25, 1], cells[1, 1, 0.25]
    by_training, by_test = (
        max(cell.std**2 - full.std**2, 0) for cell in (fewer_training, fewer_test)
    )
    helps = (
        "test"
        if by_test > CLEARLY * by_training
        else "training"
        if by_training > CLEARLY * by_test
        else "both"
    )
    freedom = len(series[1, 1, 1].known) - 1
    if max(by_training, by_test) <= (fdtri(freedom, freedom, 0.95) - 1) * full.std**2:
        helps = "unclear"
    key, gains = (
        f"refit.gain.{metric.name}",
        series[1, 1, 1].gain_over(series[1, 0.5, 1], loss=metric.loss),
    )
    learning = summarise_series(key, gains, Level(setting.options.confidence))[key]
    return Diagnosis(
        metric.name,
        setting.describe(len(gains.values)),
        tuple(cells.values()),
        fewer_training,
        fewer_test,
        helps,
        learning,
        failed,
    )
