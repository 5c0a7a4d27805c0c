import csv
from pathlib import Path

import joblib
import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score, log_loss, roc_auc_score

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
from steadygate.core.formats import FORMATS
from steadygate.render.markdown import render_markdown
from steadygate.stats.splits import TEST, TRAIN, Splitter


def refit(model=None, data=None, **options):
    return check_model(
        model or fit_pipeline(), data, **({"refit": True, "splits": 6, "jobs": 1} | options)
    )


def test_each_score_can_be_reproduced_from_its_seed_and_the_summary_from_the_scores():
    model, data = fit_pipeline(RandomForestClassifier(5)), customers()
    report = refit(model, data)
    splitter = Splitter(800, 6, 0.3, strata=(data.churn == "Yes").to_numpy(int))
    for index, split in enumerate(report.refits.splits):
        side = splitter.split(index)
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
    assert any("class '(rare class 1)'" in note for note in report.notes)


def test_a_required_refit_rule_turns_refits_on():
    assert check_model(fit_pipeline(), policy="strict", splits=3, jobs=1).refits is not None
    assert check_model(fit_pipeline()).refits is None
    assert "only predictions" in refusal(check, scores(), policy="strict")
    assert "python: factory" in refusal(refit, lambda rows: rows.age / 100)


def test_a_frozen_model_is_retrained_and_not_tested_on_its_own_rows():
    import sklearn.frozen as frozen

    train = customers(1500, seed=1)
    forest = frozen.FrozenEstimator(fit_pipeline(RandomForestClassifier(10)))
    model = CalibratedClassifierCV(forest, cv=2).fit(train[FEATURES], train.churn)
    found = values(refit(model, train_data=train, splits=2))
    assert found["refit.roc_auc"] == pytest.approx(found["candidate.roc_auc"], abs=0.05)


def fit_on(model, rows):
    return clone(model).fit(rows[FEATURES], rows.churn)


def test_the_gain_and_the_churn_agree_with_fits_made_by_hand():
    new, old, data = fit_pipeline(), fit_pipeline(LogisticRegression(C=0.01)), customers()
    report = refit(new, data, baseline=old)
    sides = list(
        map(Splitter(800, 6, 0.3, strata=(data.churn == "Yes").to_numpy(int)).split, range(6))
    )
    fits = [[fit_on(model, data[side == TRAIN]) for side in sides] for model in (old, new)]
    losses = [
        [
            log_loss(data.churn[side == TEST], fit.predict_proba(data[side == TEST]))
            for fit, side in zip(own, sides, strict=True)
        ]
        for own in fits
    ]
    gains, found = np.subtract(*losses), report.measures["refit.gain.log_loss"]
    std_error = gains.std(ddof=1) * np.sqrt(1 / 6 + 240 / 560)
    assert found.value == pytest.approx(gains.mean())
    assert std_error < found.std_error < 2 * std_error
    assert found.p_value == pytest.approx(2 * stats.t.sf(found.value / found.std_error, 5))
    kappas = []
    for later in range(1, 6):
        unseen = data[(sides[later] == TEST) & (sides[later - 1] == TEST)]
        kappas.append(
            cohen_kappa_score(*(fits[0][at].predict(unseen) for at in (later, later - 1)))
        )
    assert values(report)["refit.kappa"] == pytest.approx(np.mean(kappas))
    assert "Retraining alone changes" in render_markdown(report)
    worse = {"rules": {"refit.gain.log_loss": {"block_below": 0, "evidence": "significant"}}}
    assert refit(old, data, baseline=new, policy=worse).verdict == "block"


@pytest.mark.parametrize(
    "options",
    [
        {"scheme": "kfold", "folds": 3},
        {"time": "t"},
        {"time": "t", "scheme": "rolling", "gap": 5},
        {"group": "g"},
    ],
)
def test_every_scheme_measures_churn(options):
    data = customers().assign(g=np.arange(800) % 80, t=np.arange(800))
    assert (
        0.9 < values(refit(data=data, baseline=fit_pipeline(), **options))["refit.match_rate"] <= 1
    )


class Counted(LogisticRegression):
    fits = 0

    def fit(self, features, y):
        Counted.fits += 1
        return super().fit(features, y)


def test_one_recipe_behind_both_models_is_fitted_once():
    new, old = fit_pipeline(Counted()), fit_pipeline(Counted(), customers(seed=2))
    Counted.fits = 0
    assert values(refit(new, baseline=old))["refit.gain.primary"] == 0
    assert Counted.fits == 6


def test_schemes_that_do_not_fit_the_rows_are_refused():
    data = customers().assign(t=np.arange(800))
    assert "train on the future" in refusal(refit, data=data, time="t", scheme="kfold")
    assert "--time" in refusal(refit, gap=2)
    assert "--gap" in refusal(refit, data=data, time="t", gap=10_000)


def test_refits_stop_early_only_where_more_could_change_no_outcome():
    def run(rules, **options):
        return refit(policy={"extends": "none", "rules": rules}, splits=None, **options).refits

    whole = refit(splits=50)
    early = run({"refit.roc_auc.std": {"warn_above": 0.2}})
    assert (len(early.splits), early.stopped_early) == (20, True)
    assert early.splits == whole.refits.splits[:20]
    assert run({"refit.roc_auc.std": {"warn_above": 0.2}}, jobs=2) == early
    close = values(whole)["refit.roc_auc.std"]
    for rules in (
        {"refit.roc_auc.std": {"warn_above": close}},
        {"refit.roc_auc.std": {"block_above": 0.2}},
        {"refit.roc_auc.p05": {"block_below": 0.1}},
    ):
        assert run(rules) == whole.refits


class Erratic(LogisticRegression):
    def fit(self, features, y):
        astray = self.random_state is not None and self.random_state % self.verbose == 0
        return LogisticRegression.fit(
            self.set_params(verbose=0), features, y[::-1] if astray else y
        )


def test_two_peaks_and_outliers_are_named():
    peaks = refit(fit_pipeline(Erratic()).set_params(erratic__verbose=3), splits=30)
    assert peaks.refits.two_peaks
    assert any("two peaks" in note for note in peaks.notes)
    seed = Splitter(800, 30, 0.3).seeds[7]
    assert refit(
        fit_pipeline(Erratic()).set_params(erratic__verbose=seed), splits=30
    ).refits.outliers == (seed,)


def test_a_recipe_stands_in_for_what_cannot_be_retrained(cli):
    data, model = customers(), fit_pipeline()
    data.assign(new=model.predict_proba(data)[:, 1]).to_csv("val.csv", index=False)
    joblib.dump(clone(model), "unfitted.joblib")
    Path("train.py").write_text("import joblib\ndef make(): return joblib.load('unfitted.joblib')")
    line = "check --candidate column:new --baseline none --data val.csv --target churn --refit"
    assert "--candidate-recipe python:" in cli(line).err
    run = cli(f"{line} --splits 6 --jobs 1 --candidate-recipe python:train:make")
    expected = [(split.seed, pytest.approx(split.score)) for split in refit().refits.splits]
    with Path("steadygate-report/splits.csv").open() as sheet:
        assert [
            (int(row["seed"]), float(row["score"])) for row in csv.DictReader(sheet)
        ] == expected
    assert "python:train:make" in run.out
    assert "LogisticRegression" in Path("steadygate-report/model-card-section.md").read_text(
        "utf-8"
    )


def test_an_unfitted_booster_gets_the_labels_that_it_needs():
    import xgboost

    recipe = clone(fit_pipeline()).set_params(
        logisticregression=xgboost.XGBClassifier(n_estimators=5)
    )
    assert values(refit(candidate_recipe=recipe))["refit.roc_auc"] > 0.7


def test_the_model_card_has_seeds_settings_and_hashes():
    model = fit_pipeline(LogisticRegression(C=0.25))
    report = refit(model)
    card = FORMATS["card"].render(report).decode()
    assert "C | 0.25 |" in card
    assert "max_iter" not in card
    assert str(report.refits.splits[-1].seed) in card
    assert report.provenance.inputs["data"].sha256 in card


def test_a_baseline_that_always_fails_does_not_pass_a_rule_on_it():
    broken = fit_pipeline(Fragile()).set_params(fragile__max_iter=1)
    assert any("baseline failed in 6" in note for note in refit(baseline=broken).notes)
    needed = {"rules": {"refit.gain.primary": {"block_below": -0.1}}}
    assert "baseline was not retrained" in refusal(refit, baseline=broken, policy=needed)

    often = fit_pipeline(Fragile()).set_params(fragile__max_iter=2)
    assert refit(baseline=often, policy=needed, splits=10).verdict == "block"


def hits(truth, predicted):
    return np.mean(truth == predicted)


@pytest.mark.parametrize("metric", ["accuracy", hits])
def test_the_interval_allows_for_chance_in_the_class_balance(metric):
    """Always saying No scores the same on every stratified split, but not on other data."""
    data = customers()
    share = (data.churn == "No").mean()
    found = refit(fit_pipeline(DummyClassifier()), data, metric=metric).measures["refit.primary"]
    assert found.std_error == pytest.approx(np.sqrt(share * (1 - share) / 800), rel=0.01)


def test_flawless_refits_are_not_certain():
    data = customers(40).assign(churn=lambda rows: np.where(rows.plan == "pro", "Yes", "No"))
    found = refit(fit_pipeline(LogisticRegression(C=100), data), data).measures["refit.accuracy"]
    assert (found.value, found.low) == (1, pytest.approx(0.912, abs=1e-3))


def test_a_window_without_positives_is_no_failed_fit():
    data = customers().assign(t=np.arange(800))
    data.loc[700:, "churn"] = "No"
    report = refit(data=data, time="t", splits=4)
    assert (values(report)["refit.failed_rate"], report.refits.splits[-1].score) == (0, None)
