"""Each model format, in the worker, against its own library's predictions."""

import os
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.multiclass import OutputCodeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC

from kit import FEATURES, check_model, customers, fit_pipeline, refusal, values

NUMBERS = ["age", "spend"]
TRAIN, DATA = customers(1500, seed=1), customers(400)
CHURNED = (TRAIN.churn == "Yes").astype(int)
# Not in sorted order, and the validation rows lack the first: guessing the codes goes wrong.
PLANS = pd.CategoricalDtype(["plus", "pro", "basic"])
CODED = DATA[DATA.plan != "plus"].assign(churn=lambda rows: (rows.churn == "Yes").astype(int))


def typed(frame):
    return frame[FEATURES].astype({"plan": PLANS})


def assert_predicts(source, expected, data=DATA, **options):
    """Use the library's own predictions as the baseline, and require that nothing moved."""
    data.to_csv("val.csv", index=False)
    report = check_model(source, "val.csv", baseline=np.asarray(expected, float), **options)
    assert report.measures["consistency.mad"].value < 1e-5
    assert values(report).get("consistency.match_rate", 1) == 1
    return report


def positive(model, features):
    return model.predict_proba(features)[:, 1]


@pytest.mark.parametrize("name", ["plain.joblib", "packed.joblib", "plain.pkl"])
def test_pickles(name):
    model = fit_pipeline()
    if name == "plain.pkl":
        Path(name).write_bytes(pickle.dumps(model))
    else:
        joblib.dump(model, name, compress=3 * (name == "packed.joblib"))
    assert_predicts(name, positive(model, DATA), DATA.iloc[:, ::-1].assign(extra="x"))


def test_skops_trusts_only_what_is_named():
    import skops.io as skops

    model = fit_pipeline(RandomForestClassifier(5, min_samples_leaf=9, random_state=0))
    skops.dump(model, "m.skops")
    assert_predicts("m.skops", positive(model, DATA), threshold=0.5)
    model.steps.insert(1, ("shell", FunctionTransformer(os.getcwd)))
    skops.dump(model, "m.skops")
    assert "--trust posix.getcwd" in refusal(check_model, "m.skops")


@pytest.mark.parametrize("zipmap", [True, False])
def test_onnx_with_an_input_for_each_column(zipmap):
    import skl2onnx

    model = fit_pipeline(train=TRAIN.astype({"age": float}))
    sample = TRAIN[FEATURES][:1].astype({"age": "float32", "spend": "float32", "plan": object})
    graph = skl2onnx.to_onnx(model, sample, options={LogisticRegression: {"zipmap": zipmap}})
    Path("m.onnx").write_bytes(graph.SerializeToString())
    data = DATA.replace({"plan": {"pro": " pro"}})
    report = assert_predicts("m.onnx", positive(model, data), data.iloc[:, ::-1])
    assert values(report)["data.unseen_category_rate"] == pytest.approx((DATA.plan == "pro").mean())


def test_onnx_with_one_matrix():
    import skl2onnx

    model = Ridge().fit(TRAIN[NUMBERS].to_numpy(), CHURNED)
    Path("m.onnx").write_bytes(
        skl2onnx.to_onnx(model, np.zeros((1, 2), "float32")).SerializeToString()
    )
    expected = model.predict(DATA[NUMBERS].to_numpy())
    assert_predicts("m.onnx", expected, DATA[[*NUMBERS, "churn"]].assign(churn=DATA.age / 7))


@pytest.mark.parametrize("name", ["m.json", "m.ubj", "estimator.pkl", "booster.pkl"])
def test_xgboost_keeps_its_categories_and_best_iteration(name):
    import xgboost

    model = xgboost.XGBClassifier(
        enable_categorical=True, early_stopping_rounds=9, learning_rate=0.6
    )
    model.fit(typed(TRAIN), CHURNED, eval_set=[(typed(CODED), CODED.churn)], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    if name.endswith(".pkl"):
        joblib.dump(model if name == "estimator.pkl" else model.get_booster(), name)
    else:
        model.save_model(name)
    expected = positive(model, typed(CODED))
    if name == "booster.pkl":  # By itself, a Booster serves all its trees.
        matrix = xgboost.DMatrix(typed(CODED), enable_categorical=True)
        expected = model.get_booster().predict(matrix)
    assert_predicts(name, expected, CODED)


def test_xgboost_never_guesses_categories_that_it_did_not_store():
    import xgboost

    train, data = (frame.replace({"plan": {"basic": "économique"}}) for frame in (TRAIN, CODED))
    plans = train.plan.astype("category").dtype
    model = xgboost.XGBClassifier(n_estimators=5, enable_categorical=True)
    model.fit(train[FEATURES].astype({"plan": plans}), CHURNED).save_model("m.json")
    assert "--train-data" in refusal(check_model, "m.json", data)
    expected = positive(model, data[FEATURES].astype({"plan": plans}))
    assert_predicts("m.json", expected, data, train_data=train.assign(churn=CHURNED))


@pytest.mark.parametrize("name", ["m.txt", "windows.txt", "estimator.pkl", "booster.pkl"])
def test_lightgbm_keeps_its_categories_and_best_iteration(name):
    import lightgbm

    spaced = {"spend": "monthly spend"}
    train, data = typed(TRAIN).rename(columns=spaced), typed(CODED).rename(columns=spaced)
    model = lightgbm.LGBMClassifier(verbose=-1, learning_rate=0.5, n_jobs=1)
    model.fit(
        train, CHURNED, eval_set=[(data, CODED.churn)], callbacks=[lightgbm.early_stopping(9)]
    )
    if name.endswith(".pkl"):
        joblib.dump(model if name == "estimator.pkl" else model.booster_, name)
    else:
        Path(name).write_text(
            model.booster_.model_to_string(), newline="\r\n" if "windows" in name else "\n"
        )
    assert_predicts(name, positive(model, data), CODED.rename(columns=spaced))


def test_a_native_booster_with_several_classes_or_named_ones():
    import xgboost

    model = xgboost.XGBClassifier(n_estimators=5, objective="multi:softmax")
    model.fit(TRAIN[NUMBERS], TRAIN.age // 30).save_model("m.json")
    assert_predicts("m.json", model.predict_proba(DATA[NUMBERS]), DATA.assign(churn=DATA.age // 30))
    model = xgboost.XGBClassifier(n_estimators=5).fit(TRAIN[NUMBERS], CHURNED)
    model.save_model("m.json")
    assert_predicts("m.json", positive(model, DATA[NUMBERS]))


@pytest.mark.parametrize("name", ["m.cbm", "m.pkl"])
def test_catboost(name):
    import catboost

    model = catboost.CatBoostClassifier(
        20, cat_features=["plan"], verbose=0, allow_writing_files=False
    )
    model.fit(TRAIN[FEATURES], TRAIN.churn)
    model.save_model(name) if name == "m.cbm" else joblib.dump(model, name)
    assert_predicts(name, positive(model, DATA[FEATURES]), refit=name == "m.pkl", splits=2, jobs=1)


@pytest.fixture
def mlflow(monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    import mlflow

    return mlflow


def test_an_mlflow_folder_gives_scores(mlflow):
    model = fit_pipeline()
    mlflow.sklearn.save_model(
        model, "m", pip_requirements=["numpy"], serialization_format="cloudpickle"
    )
    assert_predicts("m", positive(model, DATA))


def test_an_mlflow_folder_of_custom_code(mlflow):
    class Rule(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input, params=None):
            return model_input["age"] / 100

    signature = mlflow.models.infer_signature(DATA[["age"]])
    mlflow.pyfunc.save_model(
        "m", python_model=Rule(), signature=signature, pip_requirements=["pandas"]
    )
    assert_predicts("m", DATA.age / 100)


@pytest.mark.parametrize("source", ["python:serving.rules:build", "python:serving/rules.py:build"])
def test_a_factory(source):
    Path("serving").mkdir()
    Path("serving/rules.py").write_text(
        "def build():\n    return lambda rows: rows[['age']].to_numpy() / 100\n"
    )
    assert_predicts(source, DATA.age / 100)


def test_histogram_boosting_keeps_its_categoricals_in_refits():
    model = HistGradientBoostingClassifier(max_iter=9).fit(typed(TRAIN), CHURNED)
    joblib.dump(model, "m.joblib")
    report = assert_predicts(
        "m.joblib", positive(model, typed(CODED)), CODED, refit=True, splits=2, jobs=1
    )
    assert values(report)["refit.failed_rate"] == 0


def test_classifiers_without_probabilities():
    import sklearn.metrics as metrics

    margins = fit_pipeline(LinearSVC())
    found = values(check_model(margins, DATA, positive="No"))
    assert found["candidate.roc_auc"] == pytest.approx(
        metrics.roc_auc_score(DATA.churn, margins.decision_function(DATA))
    )
    assert "candidate.brier" not in found
    plain = fit_pipeline(OutputCodeClassifier(LogisticRegression(), code_size=4, random_state=0))
    report = check_model(plain, DATA)
    assert report.primary == "balanced_accuracy"
    assert values(report)["candidate.accuracy"] == pytest.approx(plain.score(DATA, DATA.churn))


def boosters():
    import lightgbm
    import xgboost

    return xgboost.XGBClassifier(n_estimators=5, enable_categorical=True), lightgbm.LGBMClassifier(
        n_estimators=5, verbose=-1
    )


def assert_predicts_here(model, features, data):
    data.to_csv("val.csv", index=False)
    assert (
        values(check_model(model, "val.csv", baseline=positive(model, features)))["consistency.mad"]
        < 1e-7
    )


def test_boosters_keep_their_categories_inside_other_estimators():
    scale = make_column_transformer((StandardScaler(), ["spend"]), remainder="passthrough")
    models = [
        make_pipeline(clone(scale).set_output(transform="pandas"), booster)
        for booster in boosters()
    ]
    for model in (
        *models,
        VotingClassifier(list(zip("ab", boosters(), strict=True)), voting="soft"),
    ):
        assert_predicts_here(model.fit(typed(TRAIN), CHURNED), typed(CODED), CODED)


def test_lightgbm_with_ordered_and_integer_categories():
    def retyped(frame):
        return frame[FEATURES].astype({"plan": pd.CategoricalDtype(PLANS.categories, ordered=True)})

    model = boosters()[1].fit(retyped(TRAIN), CHURNED, categorical_feature=["age"])
    assert_predicts_here(model, retyped(CODED), CODED)


def test_a_booster_of_numbers_gets_no_category_codes():
    decades = [frame[NUMBERS].assign(age=frame.age // 10 * 10) for frame in (TRAIN, CODED)]
    data = decades[1].assign(churn=CODED.churn)
    data.to_parquet("parts", partition_cols=["age"], index=False)
    for model in boosters():
        expected = values(check_model(model.fit(decades[0], CHURNED), data))
        for other in ("parts", data.astype({"age": "category"})):
            assert values(check_model(model, other)) == pytest.approx(expected)


def test_numbered_columns_are_names_too():
    numbered = {"age": 0, "spend": 1}
    model = boosters()[0].fit(TRAIN[NUMBERS].rename(columns=numbered), CHURNED)
    data = CODED.rename(columns=numbered)
    assert_predicts_here(model, data[[0, 1]], data[[1, 0, "churn"]])


@pytest.mark.parametrize("kind", [SVC, LinearSVC])
def test_onnx_margins_point_the_right_way(kind):
    import skl2onnx

    model = kind().fit(TRAIN[NUMBERS].to_numpy(), CHURNED)
    Path("m.onnx").write_bytes(
        skl2onnx.to_onnx(model, np.zeros((1, 2), "float32")).SerializeToString()
    )
    report = check_model("m.onnx", CODED[[*NUMBERS, "churn"]], baseline=model)
    assert values(report)["consistency.spearman"] > 0.999


def test_recipes_that_clone_alone_could_not_retrain():
    import catboost

    stopped = boosters()[0].set_params(early_stopping_rounds=2)
    stopped.fit(typed(TRAIN), CHURNED, eval_set=[(typed(CODED), CODED.churn)], verbose=False)
    piped = make_pipeline(catboost.CatBoostClassifier(9, verbose=0, allow_writing_files=False))
    piped.fit(TRAIN[FEATURES], CHURNED, catboostclassifier__cat_features=["plan"])
    searched = GridSearchCV(LogisticRegression(), {}, cv=GroupKFold(2)).fit(
        TRAIN[NUMBERS], CHURNED, groups=TRAIN.age
    )
    for model in (stopped, piped, searched):
        assert (
            values(check_model(model, CODED, refit=True, splits=2, jobs=1, group="age"))[
                "refit.failed_rate"
            ]
            == 0
        )
