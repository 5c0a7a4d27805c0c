from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from kit import (
    amounts,
    check,
    check_classes,
    check_model,
    class_scores,
    fit_pipeline,
    refusal,
    result,
    scores,
)


def ends(measure):
    return measure.low, measure.high


@pytest.mark.parametrize("method", ["clopper-pearson", "logit", "normal"])
def test_each_method_for_proportions(method):
    data = scores(200)
    hits = int(((data.new >= 0.5) == data.y).sum())
    share, z = hits / 200, stats.norm.ppf(0.975) * np.array([-1, 1])
    expected = {
        "clopper-pearson": stats.binomtest(hits, 200).proportion_ci(),
        "logit": stats.logistic.cdf(
            np.log(hits / (200 - hits)) + z * np.sqrt(1 / hits + 1 / (200 - hits))
        ),
        "normal": share + z * np.sqrt(share * (1 - share) / 200),
    }
    found = check(data, interval=method).measures["candidate.accuracy"]
    assert (found.method, ends(found)) == (method, pytest.approx(tuple(expected[method])))
    assert (
        check(data.assign(new=data.y * 0.9), interval=method).measures["candidate.accuracy"].low < 1
    )


def test_the_bootstrap_and_the_permutation_test_agree_with_scipy():
    data = amounts(150)
    gains = (data.old - data.y).abs() - (data.new - data.y).abs()
    found = check(data, interval="bootstrap,permutation", resamples=2000).measures["gain.mae"]
    bounds = stats.bootstrap(
        [gains], np.mean, method="percentile", random_state=0
    ).confidence_interval
    assert ends(found) == pytest.approx(bounds, abs=0.08 * np.ptp(bounds))
    test = stats.permutation_test([gains], np.mean, permutation_type="samples", random_state=0)
    assert found.p_value == pytest.approx(test.pvalue, abs=0.04)
    assert found.method == "bootstrap, permutation p"


def test_a_real_drop_still_blocks_under_every_method():
    assert check(scores(300, drop=0.3), interval="bootstrap,permutation").verdict == "block"


def brier(truth, y_prob, sample_weight=None):
    return np.average((truth - y_prob) ** 2, weights=sample_weight)


@pytest.mark.parametrize(
    ("rows", "design"), [(600, {}), (600, {"weight": "w"}), (600, {"group": "g"}), (60_000, {})]
)
def test_a_custom_metric_matches_the_built_in_one(rows, design):
    data = scores(rows, drop=0.2).assign(w=1 + np.arange(rows) % 3, g=np.arange(rows) % 60)
    report = check(data, metric=brier, segments=False, **design)
    assert report.primary == "custom_loss"
    for kind in ("candidate", "gain", "relative_gain"):
        ours, built_in = (report.measures[f"{kind}.{name}"] for name in ("primary", "brier"))
        assert ours.value == pytest.approx(built_in.value)
        assert ends(ours) == pytest.approx(ends(built_in), abs=0.1 * np.ptp(ends(built_in)))
    assert report.verdict == "block"


def test_a_custom_metric_runs_in_a_worker_and_on_each_slice(gate):
    Path("mine.py").write_text("def hits(truth, predicted): return (truth == predicted).mean()")
    run = gate("--metric python:mine:hits --slice region")
    for measures in (run.report["measures"], run.report["slices"][0]["measures"]):
        assert measures["gain.primary"]["value"] == pytest.approx(
            measures["gain.accuracy"]["value"]
        )
    assert "higher is better" in run.out
    assert "does not define" in gate("--metric python:mine:absent").err


def test_a_custom_metric_gets_classes_by_name_and_serves_refits():
    data = class_scores(120)
    report = check_classes(
        data, baseline="none", metric=lambda truth, said: np.mean(said[truth == "b"] == "b")
    )
    assert (
        report.measures["candidate.primary"].value
        == report.classes[1].measures["candidate.recall"].value
    )
    found = check_model(fit_pipeline(), metric=brier, refit=True, splits=3, jobs=1).measures
    assert found["refit.primary"].value == pytest.approx(found["refit.brier"].value)


def test_a_metric_that_cannot_be_used_is_refused():
    assert "greater_is_better" in refusal(check, scores(), metric=lambda truth, said: 1.0)
    assert "sample_weight" in refusal(
        check, scores().assign(w=2.0), weight="w", metric=lambda a, b: 1
    )
    assert "ZeroDivisionError" in refusal(check, scores(), metric=lambda truth, said: 1 / 0)


def hit_rate(truth, predicted):
    return np.mean(truth == predicted)


def test_a_custom_metric_is_as_sure_as_the_rows_allow():
    data = scores(400).assign(old=lambda rows: 0.1 + 0.8 * rows.y, part=np.arange(400) < 40)
    collapsed = data.assign(new=data.old.where(~data.part, 1 - data.old))
    assert (
        result(check(collapsed, metric=hit_rate, slice="part"), "slice_drop", "part=True").outcome
        == "block"
    )
    four = data.assign(new=data.old.where(data.index > 3, 1 - data.old))
    assert check(four, metric=hit_rate).measures["gain.primary"].p_value == 0.125


def test_resampling_honours_groups_and_time_together():
    data = amounts(3000).assign(g=np.arange(3000) % 60, t=np.arange(3000))
    data["new"] += np.random.default_rng(0).normal(size=60)[data.g]
    found = check(data, group="g", time="t", metric=lambda a, b: np.abs(a - b).mean()).measures
    assert found["gain.primary"].std_error == pytest.approx(found["gain.mae"].std_error, rel=0.2)


def test_permutation_sees_a_drop_in_order_whatever_the_scale():
    data = scores(400, drop=0.15)
    report = check(data.assign(new=0.45 + 0.1 * data.new), interval="permutation", policy="ranking")
    assert result(report, "relative_gain.primary").outcome == "block"
    assert "no drop could be" in refusal(check, data, group="region", interval="permutation")
