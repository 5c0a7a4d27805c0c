"""Every metric's value, with ties and weights, against scikit-learn or SciPy."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from sklearn.dummy import DummyClassifier, DummyRegressor

from kit import check, check_classes, scores
from steadygate.metrics import METRICS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CASES = {"seed": st.integers(0, 10**6), "rows": st.integers(12, 150), "weighted": st.booleans()}


def weigh(frame, rng, weighted):
    frame["w"] = rng.integers(1, 5, len(frame)) if weighted else 1
    return frame


def specificity(y, labels, sample_weight):
    (tn, fp), _ = sk.multilabel_confusion_matrix(y, labels, sample_weight=sample_weight).transpose(
        1, 2, 0
    )
    return np.mean(tn / (tn + fp))


def label_references(average):
    averaged = {"average": average, "zero_division": 0}
    return {
        "accuracy": sk.accuracy_score,
        "balanced_accuracy": sk.balanced_accuracy_score,
        "precision": partial(sk.precision_score, **averaged),
        "recall": partial(sk.recall_score, **averaged),
        "specificity": partial(sk.recall_score, pos_label=0)
        if average == "binary"
        else specificity,
        "f1": partial(sk.f1_score, **averaged),
        "mcc": sk.matthews_corrcoef,
    }


SCORE_REFERENCES = {
    "roc_auc": partial(sk.roc_auc_score, multi_class="ovr"),
    "average_precision": sk.average_precision_score,
    "log_loss": sk.log_loss,
    "brier": sk.brier_score_loss,
}
NUMBER_REFERENCES = {
    "mae": sk.mean_absolute_error,
    "rmse": sk.root_mean_squared_error,
    "mape": sk.mean_absolute_percentage_error,
    "r2": sk.r2_score,
}


def assert_agree(report, references, frame, old, new):
    for name, reference in references.items():
        before, after = (reference(frame.y, side, sample_weight=frame.w) for side in (old, new))
        gain = before - after if METRICS[name].loss else after - before
        found = [
            report.measures[f"{kind}.{name}"].value for kind in ("baseline", "candidate", "gain")
        ]
        assert found == pytest.approx([before, after, gain], abs=1e-10), name
        if abs(before) > 1e-6:
            assert report.measures[f"relative_gain.{name}"].value == pytest.approx(
                gain / abs(before), abs=1e-8
            )


def test_every_metric_has_a_reference():
    assert {*label_references("binary"), *SCORE_REFERENCES, *NUMBER_REFERENCES, "ece"} == set(
        METRICS
    ) - {"custom", "custom_loss"}


@given(decimals=st.sampled_from([1, 2, 9]), **CASES)
def test_binary(seed, rows, weighted, decimals):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((rows, 2)).round(decimals), columns=["old", "new"])
    frame.loc[:1] = [[0.2, 0.7], [0.6, 0.3]]
    frame = weigh(frame.assign(y=[0, 1, *rng.integers(2, size=rows - 2)]), rng, weighted)
    report = check(frame, weight="w")
    old, new = (frame.old >= 0.5).astype(int), (frame.new >= 0.5).astype(int)
    assert_agree(report, SCORE_REFERENCES, frame, frame.old, frame.new)
    assert_agree(report, label_references("binary"), frame, old, new)
    repeated = frame.loc[frame.index.repeat(frame.w)]
    balance = frame.w / frame.w.groupby(old).transform("sum")
    expected = {
        "kappa": sk.cohen_kappa_score(old, new, sample_weight=frame.w),
        "kappa_balanced": sk.cohen_kappa_score(old, new, sample_weight=balance),
        "match_rate": sk.accuracy_score(old, new, sample_weight=frame.w),
        "spearman": stats.spearmanr(repeated.old, repeated.new).statistic,
        "mad": sk.mean_absolute_error(repeated.old, repeated.new),
        "relative_mad": (repeated.new - repeated.old).abs().mean()
        / (repeated.old - repeated.old.mean()).abs().mean(),
        "flip_rate_up": np.average(new[old == 0], weights=frame.w[old == 0]),
        "flips": (old != new).sum(),
    }
    found = {name: report.measures[f"consistency.{name}"].value for name in expected}
    assert found == pytest.approx(expected, abs=1e-10)


@given(classes=st.integers(3, 6), **CASES)
def test_several_classes(seed, rows, weighted, classes):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"y": [*range(classes), *rng.integers(classes, size=rows - classes)]})
    old, new = (rng.multinomial(8, np.full(classes, 1 / classes), rows) / 8 for _ in range(2))
    frame[[f"{role}_{label}" for role in ("old", "new") for label in range(classes)]] = np.hstack(
        [old, new]
    )
    report = check_classes(weigh(frame, rng, weighted), weight="w", task="ordinal")
    before, after = old.argmax(axis=1), new.argmax(axis=1)
    assert_agree(report, SCORE_REFERENCES, frame, old, new)
    grades = {name: NUMBER_REFERENCES[name] for name in ("mae", "rmse")}
    assert_agree(report, label_references("macro") | grades, frame, before, after)
    for suffix, weights in (("", None), ("_linear", "linear"), ("_quadratic", "quadratic")):
        kappa = sk.cohen_kappa_score(
            before, after, labels=range(classes), weights=weights, sample_weight=frame.w
        )
        assert report.measures[f"consistency.kappa{suffix}"].value == pytest.approx(
            kappa, abs=1e-10
        )
    distance = np.average(np.abs(new - old).sum(axis=1) / 2, weights=frame.w)
    assert report.measures["consistency.mad"].value == pytest.approx(distance)
    by_class = sk.precision_recall_fscore_support(
        frame.y, after, sample_weight=frame.w, zero_division=0
    )
    for name, expected in zip(("precision", "recall", "f1"), by_class, strict=False):
        found = [part.measures[f"candidate.{name}"].value or 0 for part in report.classes]
        assert found == pytest.approx(expected)


@given(**CASES)
def test_regression(seed, rows, weighted):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.lognormal(2, 0.5, (rows, 3)).round(1), columns=["y", "old", "new"])
    report = check(weigh(frame, rng, weighted), weight="w")
    assert_agree(report, NUMBER_REFERENCES, frame, frame.old, frame.new)
    repeated = frame.loc[frame.index.repeat(frame.w)]
    for name, strategy in (("mae", "median"), ("rmse", "mean")):
        constant = DummyRegressor(strategy=strategy).fit(repeated, repeated.y).predict(repeated)
        ours, theirs = (
            NUMBER_REFERENCES[name](repeated.y, side) for side in (repeated.new, constant)
        )
        assert report.measures[f"skill.{name}"].value == pytest.approx(1 - ours / theirs)


def test_skill_is_zero_for_the_best_constant():
    frame = scores()
    frame["new"] = DummyClassifier().fit(frame, frame.y).predict_proba(frame)[:, 1]
    measures = check(frame).measures
    for name in (
        "accuracy",
        "balanced_accuracy",
        "mcc",
        "roc_auc",
        "average_precision",
        "log_loss",
        "brier",
    ):
        assert measures[f"skill.{name}"].value == pytest.approx(0, abs=1e-12), name
    measures = check(frame, threshold=0).measures
    assert [measures[f"skill.{name}"].value for name in ("precision", "f1")] == pytest.approx(
        [0, 0]
    )


def test_calibration_error():
    frame = scores()
    observed, stated = calibration_curve(frame.y, frame.new, n_bins=10)
    expected = np.average(np.abs(observed - stated), weights=np.histogram(frame.new, 10, (0, 1))[0])
    assert check(frame).measures["candidate.ece"].value == pytest.approx(expected)


@given(seed=st.integers(0, 10**6), top=st.integers(1, 60), decimals=st.sampled_from([1, 9]))
def test_top_lists(seed, top, decimals):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"old": rng.random(100), "new": rng.random(100).round(decimals)})
    measures = check(frame, target="none", top_k=top).measures
    expected = sk.ndcg_score([frame.old], [frame.new], k=top)
    assert measures["consistency.top_k_ndcg"].value == pytest.approx(expected)
    if frame.new.is_unique:
        both = frame.old.nlargest(top).index.intersection(frame.new.nlargest(top).index)
        assert measures["consistency.top_k_overlap"].value == pytest.approx(len(both) / top)
