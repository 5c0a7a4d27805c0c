import joblib
import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from kit import (
    FEATURES,
    check,
    check_model,
    customers,
    fit_pipeline,
    refusal,
    result,
    scores,
    values,
)
from steadygate.stats.splits import TEST, TRAIN, Splitter


def refit(model=None, data=None, **options):
    return check_model(
        model or fit_pipeline(), data, **({"refit": True, "splits": 6, "jobs": 1} | options)
    )


def test_each_score_can_be_reproduced_from_its_seed_and_the_summary_from_the_scores():
    model, data = fit_pipeline(RandomForestClassifier(5)), customers()
    report = refit(model, data)
    splitter = Splitter(800, 6, 0.3, (data.churn == "Yes").to_numpy(int))
    for split in report.refits.splits:
        side = splitter.split(0, split.seed)
        train, test = data[side == TRAIN], data[side == TEST]
        fitted = (
            clone(model)
            .set_params(randomforestclassifier__random_state=split.seed)
            .fit(train[FEATURES], train.churn)
        )
        assert split.score == pytest.approx(
            roc_auc_score(test.churn, fitted.predict_proba(test)[:, 1])
        )
    found = np.array([split.score for split in report.refits.splits])
    std, mean = found.std(ddof=1), report.measures["refit.primary"]
    corrected = stats.t.interval(0.95, 5, found.mean(), std * np.sqrt(1 / 6 + 240 / 560))
    assert (mean.low, mean.high) == pytest.approx(corrected)
    expected = {
        "std": std,
        "min": found.min(),
        "p10": np.quantile(found, 0.1),
        "mc_margin": stats.t.ppf(0.975, 5) * std / 6**0.5,
    }
    assert {name: values(report)[f"refit.roc_auc.{name}"] for name in expected} == pytest.approx(
        expected
    )


def test_the_number_of_cores_changes_nothing_but_the_seed_does():
    joblib.dump(fit_pipeline(RandomForestClassifier(5, n_jobs=-1)), "m.joblib")
    alone = refit(joblib.load("m.joblib"))
    assert refit("m.joblib", jobs=2).refits == alone.refits
    assert refit(joblib.load("m.joblib"), seed=1).refits != alone.refits


def test_the_scheme_follows_the_roles_and_the_pool_takes_the_training_rows():
    data = customers().assign(g=np.arange(800) % 40, t=np.arange(800))
    assert refit(data=data, group="g").refits.scheme == "group splits"
    timed = refit(data=data, time="t", splits=4).refits
    assert [(split.train_rows, split.test_rows) for split in timed.splits] == [
        (400, 100),
        (500, 100),
        (600, 100),
        (700, 100),
    ]
    assert refit(train_data=customers(1500, seed=1)).refits.pool_rows == 2300


class Fragile(LogisticRegression):
    def fit(self, features, y):
        if self.random_state is not None and self.random_state % self.max_iter == 0:
            raise ValueError("unlucky seed")
        return LogisticRegression.fit(self.set_params(max_iter=100), features, y)


def test_failed_fits_are_recorded_and_judged():
    report = refit(fit_pipeline(Fragile()).set_params(fragile__max_iter=2), splits=10)
    failed = [split for split in report.refits.splits if split.score is None]
    assert {(split.seed % 2, split.error) for split in failed} == {(0, "ValueError: unlucky seed")}
    assert values(report)["refit.failed_rate"] == len(failed) / 10
    assert result(report, "refit.failed_rate").outcome == "block"
    assert "unlucky seed" in refusal(refit, fit_pipeline(Fragile()).set_params(fragile__max_iter=1))


def test_a_class_too_rare_to_split_is_named_and_does_not_score_zero():
    data = customers()
    data["churn"] = np.where(data.index == 0, "lone", data.plan)
    report = refit(fit_pipeline(train=data), data)
    assert values(report)["refit.balanced_accuracy"] == 1
    assert any("class 'lone'" in note for note in report.notes)


def test_a_required_refit_rule_turns_refits_on():
    assert check_model(fit_pipeline(), policy="strict", splits=3, jobs=1).refits is not None
    assert check_model(fit_pipeline()).refits is None
    assert "only predictions" in refusal(check, scores(), policy="strict")
    assert "python: factory" in refusal(refit, lambda rows: rows.age / 100)


def test_a_frozen_model_is_retrained_and_not_tested_on_its_own_rows():
    frozen = pytest.importorskip("sklearn.frozen")
    train = customers(1500, seed=1)
    forest = frozen.FrozenEstimator(fit_pipeline(RandomForestClassifier(10)))
    model = CalibratedClassifierCV(forest, cv=2).fit(train[FEATURES], train.churn)
    found = values(refit(model, train_data=train, splits=2))
    assert found["refit.roc_auc"] == pytest.approx(found["candidate.roc_auc"], abs=0.05)
