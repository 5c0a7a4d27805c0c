"""What must hold of every measure, whatever the rows."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from kit import (
    ROOT,
    amounts,
    check,
    check_classes,
    check_model,
    class_scores,
    customers,
    fit_pipeline,
    only,
    scores,
    values,
)
from steadygate.judge import judge
from steadygate.measures.catalog import CATALOG, resolve
from steadygate.metrics import METRICS
from steadygate.policy import load_policy
from steadygate.tasks import TASKS

DESIGNS = [
    {},
    {"weight": "w"},
    {"group": "g"},
    {"time": "t"},
    {"weight": "w", "group": "g", "time": "t"},
]
CASES = {
    "task": st.sampled_from(list(TASKS)),
    "design": st.sampled_from(DESIGNS),
    "seed": st.integers(0, 10**6),
}


def draw(task, seed, rows=200):
    make, run = amounts, check
    if TASKS[task].has_classes:
        two = "positive" in TASKS[task].options
        make, run = (scores, check) if two else (class_scores, check_classes)
    rng = np.random.default_rng(seed)
    frame = make(rows, seed).assign(
        w=rng.lognormal(size=rows), g=rng.integers(25, size=rows), t=rng.integers(90, size=rows)
    )
    order = {"class_order": "a,b,c,d"} if "class_order" in TASKS[task].options else {}
    return frame, partial(run, task=task, **order)


def numbers(report):
    return {
        (name, key): getattr(measure, key)
        for name, measure in report.measures.items()
        for key in ("value", "low", "high", "p_value")
    }


@given(**CASES)
def test_row_and_column_order_change_nothing(task, design, seed):
    frame, run = draw(task, seed)
    shuffled = frame.sample(frac=1, random_state=seed).iloc[:, ::-1]
    assert numbers(run(shuffled, **design)) == pytest.approx(
        numbers(run(frame, **design)), abs=1e-9
    )


@given(**CASES)
def test_swapping_the_models_negates_every_gain(task, design, seed):
    frame, run = draw(task, seed)
    other = {"old": "new", "new": "old"}
    swapped = frame.rename(columns=lambda name: other.get(name[:3], name[:3]) + name[3:])
    forward, backward = run(frame, **design).measures, run(swapped, **design).measures
    for name in (f"gain.{metric}" for metric in METRICS if f"gain.{metric}" in forward):
        there, back = forward[name], backward[name]
        assert (there.value, there.low, there.p_value) == pytest.approx(
            (-back.value, -back.high, back.p_value), abs=1e-9
        ), name


@given(seed=st.integers(0, 10**6))
@settings(max_examples=10)
def test_renaming_the_labels_changes_no_value(seed):
    renamed = class_scores(200, seed, names=("zebra", "7", "é", "A b"))
    assert values(check_classes(renamed)) == pytest.approx(
        values(check_classes(class_scores(200, seed)))
    )
    frame = scores(200, seed)
    worded = frame.assign(y=frame.y.map({1: "churned", 0: "stayed"}))
    assert values(check(worded, positive="churned")) == values(check(frame))


@given(rows=st.integers(4, 60), **CASES)
@settings(max_examples=150)
def test_intervals_hold_their_value_and_stay_in_range(task, design, seed, rows):
    frame, run = draw(task, seed, rows)
    if min(frame.y.nunique(), frame.g.nunique(), frame.t.nunique()) < 2:
        return
    report = run(frame.assign(part=frame.g % 2), slice="part", show="part", **design)
    report.to_json()
    for part in (report, *report.slices, *report.classes, *report.score_bins):
        for name, measure in part.measures.items():
            if measure.value is None:
                assert measure.reason, name
                continue
            least, most = CATALOG[resolve(name, report.primary)].bounds
            low = measure.value if measure.low is None else measure.low
            high = measure.value if measure.high is None else measure.high
            assert np.all(np.diff([least, low, measure.value, high, most]) >= -1e-9), name


@given(**CASES)
def test_a_relative_gain_is_significant_exactly_when_the_gain_is(task, design, seed):
    frame, run = draw(task, seed)
    measures = run(frame, **design).measures
    gain, relative = measures["gain.primary"], measures["relative_gain.primary"]
    assert (gain.low > 0, gain.high < 0) == (relative.low > 0, relative.high < 0)
    assert (gain.p_value < 0.05) == (gain.low > 0 or gain.high < 0)


def test_a_flawless_sample_still_has_an_interval():
    y = np.tile([0, 1], 25)
    frame = pd.DataFrame({"y": y, "old": 0.1 + 0.8 * y, "new": 0.2 + 0.6 * y})
    for name, measure in check(frame).measures.items():
        if measure.low is not None:
            assert measure.high > measure.low, name


def test_identical_predictions_gain_nothing():
    frame = scores()
    report = check(frame.assign(new=frame.old))
    gains = [
        report.measures[f"gain.{name}"] for name in METRICS if f"gain.{name}" in report.measures
    ]
    assert {(gain.value, gain.p_value) for gain in gains} == {(0, 1)}
    labels = (frame.old > 0.5).astype(int)
    gain = check(frame.assign(old=labels, new=labels)).measures["gain.balanced_accuracy"]
    assert (gain.value, gain.p_value) == (0, 1)
    assert gain.low < 0 < gain.high


def test_slices_rules_and_seeds_change_no_other_measure():
    frame = scores()
    policy = {"rules": {"candidate.f1": {"warn_below": 0.1}}}
    sliced = dict(check(frame, slice="region", policy=policy, seed=9).measures)
    assert sliced.pop("data.unchecked_rows").value == 0
    assert sliced == check(frame).measures


def test_a_slice_is_measured_as_its_rows_alone_would_be():
    frame = scores()
    part = next(part for part in check(frame, slice="region").slices if part.name == "region=north")
    own = {name: one for name, one in part.measures.items() if name != "consistency.scaled_mad"}
    assert own.items() <= check(frame[frame.region == "north"]).measures.items()
    assert len(own) > 100


@pytest.mark.parametrize("design", [{"group": "copy"}, {"time": "copy"}])
def test_copied_rows_add_no_precision(design):
    frame = scores(400)
    copied = frame.loc[frame.index.repeat(9)].assign(copy=lambda rows: rows.index)
    plain, honoured = check(frame).measures, check(copied, **design).measures
    for name in ("candidate.roc_auc", "candidate.accuracy", "gain.brier", "consistency.mad"):
        ratio = honoured[name].std_error / plain[name].std_error
        assert ratio == pytest.approx(1, abs=0.01 if "group" in design else 0.45), name


def test_the_scale_of_the_weights_does_not_matter():
    frame, _ = draw("binary", 0)
    large = check(frame.assign(w=frame.w * 1e6), weight="w")
    assert numbers(large) == pytest.approx(numbers(check(frame, weight="w")), abs=1e-9)


def test_one_row_of_a_class_proves_nothing():
    y = np.array([0] * 200 + [1] * 200 + [2])
    frame = pd.DataFrame({"y": y, "old": y, "new": np.minimum(y, 1)})
    gain = check(frame, task="multiclass").measures["gain.balanced_accuracy"]
    assert gain.value == pytest.approx(-1 / 3)
    assert gain.p_value > 0.2


def test_a_rare_class_on_which_the_models_agree_still_adds_doubt():
    y = np.repeat([0, 1], [1470, 30])
    old, new = y.copy(), y.copy()
    new[:45] = 1
    gain = check(pd.DataFrame({"y": y, "old": old, "new": new})).measures["gain.balanced_accuracy"]
    assert gain.p_value > 0.05
    assert gain.high > 0


def test_a_flawless_macro_average_is_as_wide_as_a_flawless_proportion():
    y = np.arange(150) % 3
    measures = check(pd.DataFrame({"y": y, "new": y}), baseline="none", task="multiclass").measures
    assert measures["candidate.balanced_accuracy"].low == pytest.approx(
        measures["candidate.accuracy"].low, abs=0.001
    )


def test_tiny_classes_that_are_never_hit_do_not_hide_the_skill_on_the_others():
    truth = np.repeat(list("abcde"), [500, 500, 2, 3, 4])
    said = np.where(np.arange(len(truth)) % 4 == 0, "a", np.where(truth == "a", "a", "b"))
    report = check(pd.DataFrame({"y": truth, "new": said}), baseline="none")
    found = report.measures["candidate.balanced_accuracy"]
    assert (found.value, found.low) == pytest.approx((0.35, 0.342), abs=1e-3)
    assert found.high > 0.5
    assert report.verdict == "warn"


@pytest.mark.parametrize("task", TASKS)
def test_every_measure_can_trip_a_rule_with_a_sentence(task):
    frame, run = draw(task, 0)
    report = run(frame, group="g", slice="g", show="g")
    assert_every_measure_is_worded(report)


def test_the_measures_of_models_and_refits_can_too():
    new, old = (fit_pipeline(LogisticRegression(C=strength)) for strength in (1, 0.01))
    policy = {"rules": {"cost.latency_ratio": {"warn_above": 100}}}
    options = {"train_data": customers(300, 1), "refit": True, "splits": 8, "jobs": 1}
    assert_every_measure_is_worded(check_model(new, baseline=old, policy=policy, **options))


def assert_every_measure_is_worded(report):
    """Give each measure of the catalog a rule: it trips if it was measured, or says why not."""
    assert report.measures.keys() <= CATALOG.keys()
    rules = {}
    for name in CATALOG:
        least, most = CATALOG[resolve(name, report.primary)].bounds
        value = report.measures[name].value if name in report.measures else None
        limit = ("warn_above", least if least > -np.inf else -1e9)
        if value is not None and value < most and (value == least or not CATALOG[name].loss):
            limit = ("warn_below", min(most, value + 0.01))
        rules[name] = dict([limit], optional=True)
    for found in judge(report, load_policy(only(rules))).rules:
        measure = report.measures.get(found.measure)
        if measure is None:
            assert (found.outcome, bool(found.reason)) == ("skipped", True)
        elif measure.value is not None:
            assert found.outcome == "warn", found
            assert re.fullmatch(r"[^{}]{15,}\. [A-Z][^{}]{10,}\.", found.sentence), found


def test_only_the_tasks_know_each_other_by_name():
    source = ROOT / "src" / "steadygate"
    asks = re.compile(rf"""["']({"|".join(TASKS)})["']|tasks\.(classification|regression)""")
    others = [
        path
        for path in source.rglob("*.py")
        if path.relative_to(source).parts[0] not in {"tasks", "worker"}
    ]
    assert [path.name for path in others if asks.search(path.read_text("utf-8"))] == ["options.py"]
