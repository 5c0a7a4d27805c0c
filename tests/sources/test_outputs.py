"""Scores that are no probabilities, several outputs, and the layouts of ONNX graphs."""

from pathlib import Path

import catboost
import joblib
import lightgbm
import numpy as np
import onnx
import pandas as pd
import pytest
import xgboost
from onnx import TensorProto, helper, numpy_helper
from scipy.special import expit
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kit import check_model, commit_all, refusal, values

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(501, 2)), columns=["a", "b"])
AMOUNT = X.a * 2 + X.b + RNG.normal(size=len(X))
LABEL, GRADE = (AMOUNT > 0).astype(int), pd.Series(np.digitize(AMOUNT, [-1, 1]))
WEIGHTS = np.float32([[-2, 2], [-1, 1]])


def logistic_loss(truth, margin):
    return expit(margin) - truth, expit(margin) * expit(-margin)


def train_custom_xgboost():
    matrix = xgboost.DMatrix(X, LABEL)
    booster = xgboost.train(
        {"base_score": 0}, matrix, 9, obj=lambda z, _: logistic_loss(LABEL.values, z)
    )
    return booster, booster.predict(matrix)


def train_custom_lightgbm():
    model = lightgbm.LGBMClassifier(n_estimators=9, objective=logistic_loss, verbose=-1).fit(
        X, LABEL
    )
    return model, model.predict(X, raw_score=True)


def train_logitraw():
    model = xgboost.XGBClassifier(n_estimators=9, objective="binary:logitraw").fit(X, LABEL)
    return model, model.predict(X, output_margin=True)


def train_outlier_detector():
    model = make_pipeline(StandardScaler(), IsolationForest(n_estimators=9, random_state=0)).fit(X)
    return model, model.decision_function(X)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "train", [train_custom_xgboost, train_custom_lightgbm, train_logitraw, train_outlier_detector]
)
def test_margins_are_raw_scores(train):
    model, margins = train()
    labels = 2 * LABEL - 1 if train is train_outlier_detector else LABEL
    report = check_model(model, X.assign(churn=labels))
    assert (report.task, report.facts["scores"]) == ("binary", "raw")
    assert values(report)["candidate.roc_auc"] == pytest.approx(roc_auc_score(LABEL, margins))


def test_a_score_for_each_class_by_itself_is_raw():
    model = catboost.CatBoostClassifier(
        9, loss_function="MultiClassOneVsAll", verbose=0, allow_writing_files=False
    ).fit(X, GRADE)
    scores = model.predict_proba(X)
    expected = np.mean([roc_auc_score(grade == GRADE, scores[:, grade]) for grade in range(3)])
    logits = np.log(scores)
    for source in (model, lambda rows: np.log(model.predict_proba(rows[["a", "b"]])), logits):
        found = values(check_model(source, X.assign(churn=GRADE)))
        assert found["candidate.roc_auc"] == pytest.approx(expected)
        assert "candidate.brier" not in found


def test_several_outputs_ask_for_one():
    data = X.assign(churn=AMOUNT)
    targets = Ridge().fit(X, np.column_stack([X.b, AMOUNT]))
    quantiles = xgboost.XGBRegressor(
        n_estimators=9, objective="reg:quantileerror", quantile_alpha=[0.1, 0.5, 0.9]
    ).fit(X, AMOUNT)
    bands = catboost.CatBoostRegressor(
        9, loss_function="MultiQuantile:alpha=0.1,0.5", verbose=0, allow_writing_files=False
    ).fit(X, AMOUNT)

    def forecast(rows):
        return pd.DataFrame({"low": rows.a - 9, "prediction": 2 * rows.a, "high": rows.a + 9})

    for model, output, expected in (
        (targets, "1", targets.predict(X)[:, 1]),
        (quantiles, "0.5", quantiles.predict(X)[:, 1]),
        (quantiles.get_booster(), "0.5", quantiles.predict(X)[:, 1]),
        (bands, "0.5", bands.predict(X)[:, 1]),
        (forecast, "prediction", 2 * X.a),
    ):
        for wrong in (None, "median"):
            message = refusal(check_model, model, data, output=wrong)
            assert "--output" in message
            assert repr(output) in message
        found = values(check_model(model, data, output=output))
        assert found["candidate.mae"] == pytest.approx(mean_absolute_error(AMOUNT, expected))
    refits = check_model(quantiles, data, output="0.5", refit=True, splits=2, jobs=1)
    assert values(refits)["refit.failed_rate"] == 0
    assert "does not apply" in refusal(check_model, Ridge().fit(X, AMOUNT), data, output="0")


def test_a_classifier_of_several_targets():
    model = RandomForestClassifier(9, max_depth=3).fit(X, np.column_stack([GRADE, LABEL]))
    found = values(check_model(model, X.assign(churn=LABEL), output="1"))
    expected = roc_auc_score(LABEL, model.predict_proba(X)[1][:, 1])
    assert found["candidate.roc_auc"] == pytest.approx(expected)


def save_graph(outputs, rows=None, sign=1, **saving):
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["logits"]),
        helper.make_node("Softmax", ["logits"], ["probabilities"]),
        helper.make_node("ArgMax", ["logits"], ["label"], axis=1, keepdims=0),
    ]
    shapes = {name: (TensorProto.FLOAT, [rows, 2]) for name in ("x", "logits", "probabilities")}
    shapes["label"] = (TensorProto.INT64, [rows])
    given, *returned = (
        helper.make_tensor_value_info(name, *shapes[name]) for name in ["x", *outputs]
    )
    graph = helper.make_graph(
        nodes, "m", [given], returned, [numpy_helper.from_array(sign * WEIGHTS, "w")]
    )
    opsets = [helper.make_opsetid("", 17)]
    Path("m.onnx.data").unlink(missing_ok=True)
    onnx.save(helper.make_model(graph, ir_version=9, opset_imports=opsets), "m.onnx", **saving)


@pytest.mark.parametrize(
    ("outputs", "rows", "kind"),
    [
        (["probabilities", "label"], None, "probabilities"),
        (["label", "probabilities"], 32, "probabilities"),
        (["logits"], 1, "raw"),
        (["logits", "label"], None, "raw"),
    ],
)
def test_onnx_layouts(outputs, rows, kind):
    save_graph(outputs, rows)
    report = check_model("m.onnx", X.assign(churn=LABEL))
    assert report.facts["scores"] == kind
    expected = roc_auc_score(LABEL, 2 * X.a + X.b)
    assert values(report)["candidate.roc_auc"] == pytest.approx(expected, abs=1e-4)


def test_onnx_weights_in_a_second_file_are_hashed_sized_and_fetched():
    apart = {"save_as_external_data": True, "location": "m.onnx.data", "size_threshold": 0}
    save_graph(["probabilities"], **apart)
    commit_all()
    save_graph(["probabilities"], sign=-1, **apart)
    data = X.assign(churn=LABEL)
    report = check_model("m.onnx", data, baseline="git:main:m.onnx")
    assert values(report)["baseline.roc_auc"] > 0.9 > 0.1 > values(report)["candidate.roc_auc"]
    old = report.inputs["baseline"]
    assert old.bytes == Path("m.onnx").stat().st_size + WEIGHTS.nbytes
    assert "not loaded" in refusal(check_model, "m.onnx", data, candidate_sha256=old.sha256)
    Path("m.onnx.data").unlink()
    assert "no file" in refusal(check_model, "m.onnx", data)


def test_a_general_catboost_model_gives_scores_and_not_labels():
    settings = {"iterations": 9, "loss_function": "Logloss", "allow_writing_files": False}
    model = catboost.CatBoost(settings).fit(X, LABEL, verbose=0)
    joblib.dump(model, "m.pkl")
    found = values(check_model("m.pkl", X.assign(churn=LABEL)))
    assert found["candidate.accuracy"] == ((model.predict(X) > 0) == LABEL).mean()
