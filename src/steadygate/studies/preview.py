"""A dry run: what would be split and judged, and how long that would take."""

import math
from dataclasses import replace

import numpy as np

from steadygate.core.options import Options
from steadygate.core.report import Outcome
from steadygate.judge import judge, list_applicable
from steadygate.measures.catalog import CATALOG, FAMILIES
from steadygate.measures.collect import collect
from steadygate.measures.refit import Refit, wants_refits
from steadygate.measures.refit.entries import BASELINE_REFITS, REFITS
from steadygate.measures.refit.pool import Draw, draw_rounds
from steadygate.measures.refit.release import Retraining
from steadygate.policy import Policy, Rule
from steadygate.run import build_report, prepare
from steadygate.stats.splits import TEST, TRAIN, UNUSED
from steadygate.studies.results import Preview, RefitPlan
from steadygate.system.progress import Progress

TRIAL_SHARE, FEWEST_TRIAL_ROWS, MOST_TRIAL_ROWS = 0.2, 1000, 20_000


def preview(options: Options, policy: Policy, progress: Progress) -> Preview:
    with prepare(replace(options, interval=()), policy, progress) as context:
        found = collect(context, [one for one in FAMILIES if not isinstance(one, Refit)])
        report = build_report(found, context.facts, options)
        refits, notes, roles = None, report.notes, []
        if wants_refits(context):
            retraining = Retraining(context)
            refits = _plan(retraining)
            notes, roles = (*notes, *retraining.notes), list(retraining.recipes)
    rules = policy.rules_for(str(report.task))
    later = [rule for rule in list_applicable(policy, report.facts) if _awaits_refits(rule, roles)]
    now = {
        name: settings
        for name, settings in policy.rules.items()
        if name not in {rule.name for rule in later}
    }
    # Judging is how a rule is found to be skipped, or impossible. The outcomes are not shown.
    results = judge(report, replace(policy, rules=now)).rules if now else ()
    skipped = {
        one.rule: one.reason for one in results if one.outcome == Outcome.SKIPPED and not one.slice
    }
    return Preview(
        task=str(report.task),
        primary=str(report.primary),
        rows=len(context.inputs.predictions),
        classes={part.value: part.rows for part in report.classes},
        slices=len(report.slices),
        rules={rule.name: _show_limits(rule) for rule in rules if rule.name not in skipped},
        skipped=skipped,
        refits=refits,
        notes=notes,
    )


def _awaits_refits(rule: Rule, roles: list[str]) -> bool:
    needs = CATALOG[rule.measure].needs
    return REFITS in needs and ("baseline" if BASELINE_REFITS in needs else "candidate") in roles


def _show_limits(rule: Rule) -> str:
    return ", ".join(f"{limit.key.replace('_', ' ')} {limit.value:g}" for limit in rule.limits)


def _plan(retraining: Retraining) -> RefitPlan:
    pool, splitter = retraining.pool, retraining.splitter
    sizes, first = [], None
    for draws in draw_rounds(splitter):
        sizes += [(len(draw.rows(TRAIN)), len(draw.rows(TEST))) for draw in draws]
        first = first or draws[0]
    assert first is not None
    train_rows, test_rows = map(round, np.mean(sizes, axis=0))
    share = min(max(TRIAL_SHARE * train_rows, FEWEST_TRIAL_ROWS), MOST_TRIAL_ROWS) / train_rows
    kept = np.random.default_rng(0).random(splitter.rows) < share
    for side in (TRAIN, TEST) if pool.classes else ():
        rows = first.rows(side)
        kept[rows[np.unique(pool.truth[rows], return_index=True)[1]]] = True
    trial = Draw(first.seed, np.where(kept, first.side, UNUSED).astype(np.uint8))
    seconds = 0.0
    for recipe in retraining.distinct.values():
        (fit,) = recipe.fit([trial])
        if fit.output is None:
            raise recipe.refuse(fit.error, "its trial fit")
        rounds = math.ceil(len(sizes) / recipe.slots)
        seconds += fit.seconds * train_rows / len(trial.rows(TRAIN)) * rounds
    counts = {
        name: (int(train), int(test))
        for name, train, test in zip(
            pool.alignment.shown_classes,
            pool.count_classes(first, TRAIN),
            pool.count_classes(first, TEST),
            strict=True,
        )
    }
    return RefitPlan(
        splitter.scheme,
        len(sizes),
        retraining.stops_early,
        train_rows,
        test_rows,
        counts,
        len(retraining.distinct),
        retraining.recipes["candidate"].slots,
        len(trial.rows(TRAIN)),
        seconds,
    )
