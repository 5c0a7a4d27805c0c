"""Every library and container, by kind of feature and table format, against the model itself.

The gate's predictions equal the object's own on the original frame, or it stops and names the
column. Nothing in between.
"""

import sys
import warnings
from dataclasses import dataclass
from pathlib import Path

import catboost
import cloudpickle
import joblib
import lightgbm
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import skl2onnx
import skops.io
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import steadygate
from steadygate.core.resolve_options import settle_options
from steadygate.inputs import read_inputs
from steadygate.sources.launch import Launcher
from steadygate.system.progress import Progress

ROWS, NAME = 240, "odd_one"
FEATURES = [NAME, "x"]
DAYS = pd.to_datetime(["2026-01-31", "2026-02-03", "2026-03-15", "2026-11-02"])
# Each kind's four values, whose effects on the label fall in this order.
KINDS = {
    "words that look missing": ["None", "Basic", "NA", "null"],
    "leading zeros": ["01067", "10115", "04109", "007"],
    "digits as text": ["1", "20", "3", "44"],
    "booleans": [True, True, False, False],
    "dates": list(DAYS),
    "dates as text": [f"{day:%Y-%m-%d}" for day in DAYS],
    "free text": ["None", 'good, "very" good', "so so;\nfine", ""],
    "categoricals": pd.Categorical(["m", "s", "xl", "l"], ["s", "m", "l", "xl"]),
    "whole numbers": [3, 1, 20, 4],
    "whole numbers as floats": [3.0, 1.0, 20.0, 4.0],
    "missing words": ["a", np.nan, "b", "c"],
    "missing numbers": [0.5, np.nan, 2.0, 7.25],
}
FORMATS = {
    "t.csv": lambda rows, name: rows.to_csv(name, index=False),
    "semicolons.csv": lambda rows, name: rows.to_csv(name, sep=";", decimal=",", index=False),
    "t.xlsx": lambda rows, name: rows.to_excel(name, index=False),
    "t.jsonl": lambda rows, name: rows.to_json(
        name, orient="records", lines=True, date_format="iso"
    ),
    "t.parquet": pd.DataFrame.to_parquet,
}


def draw(kind):
    rng = np.random.default_rng(list(KINDS).index(kind))
    picks, x = rng.integers(4, size=ROWS), rng.normal(size=ROWS).round(3)
    odds = x + np.linspace(2.5, -2.5, 4)[picks]
    cells = pd.Series(KINDS[kind]).iloc[picks].reset_index(drop=True)
    return pd.DataFrame({NAME: cells, "x": x, "y": (rng.logistic(size=ROWS) < odds).astype(int)})


def is_number(rows):
    return rows[NAME].dtype.kind in "bif"


def as_booster_takes(rows):
    return rows[FEATURES] if is_number(rows) else rows[FEATURES].astype({NAME: "category"})


def as_strings(rows):
    """Feature code that the gate cannot look into."""
    return rows.assign(**{NAME: rows[NAME].astype(object).map(str)})


def as_months(rows):
    return rows.assign(**{NAME: rows[NAME].dt.month})


def encode(rows, *before):
    steps = OneHotEncoder(handle_unknown="ignore")
    columns = [NAME]
    if rows[NAME].astype(str).str.contains("good").any():
        steps, columns = CountVectorizer(), NAME
    elif rows[NAME].dtype.kind == "f" and rows[NAME].hasnans and not before:
        steps = SimpleImputer()
    prepare = make_column_transformer((steps, columns), remainder="passthrough")
    return make_pipeline(*before, prepare, LogisticRegression()).fit(rows[FEATURES], rows.y)


def pickled(model, name, features):
    joblib.dump(model, name)
    return model.predict_proba(features)[:, 1]


def save_pipeline(rows, name):
    return pickled(encode(rows), name, rows[FEATURES])


def save_feature_code(rows, name):
    code = as_months if rows[NAME].dtype.kind == "M" else as_strings
    model = encode(rows, FunctionTransformer(lambda frame: code(frame)))
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    Path(name).write_bytes(cloudpickle.dumps(model))
    return model.predict_proba(rows[FEATURES])[:, 1]


def save_skops(rows, name):
    skops.io.dump(model := encode(rows), name)
    return model.predict_proba(rows[FEATURES])[:, 1]


def save_histogram_boosting(rows, name):
    features = as_booster_takes(rows)
    return pickled(HistGradientBoostingClassifier(max_iter=8).fit(features, rows.y), name, features)


def save_xgboost(rows, name):
    features = as_booster_takes(rows)
    if "wrapper" in name:
        model = xgboost.XGBClassifier(n_estimators=8, enable_categorical=True, n_jobs=1)
        return pickled(model.fit(features, rows.y), name, features)
    matrix = xgboost.DMatrix(features, rows.y, enable_categorical=True)
    booster = xgboost.train({"objective": "binary:logistic", "nthread": 1}, matrix, 8)
    joblib.dump(booster, name) if name.endswith(".pkl") else booster.save_model(name)
    return booster.predict(matrix)


def save_lightgbm(rows, name):
    features = as_booster_takes(rows)
    settings = {"min_data_per_group": 5, "verbose": -1, "n_jobs": 1}
    model = lightgbm.LGBMClassifier(n_estimators=8, **settings).fit(features, rows.y)
    if "wrapper" in name:
        return pickled(model, name, features)
    booster = model.booster_
    joblib.dump(booster, name) if name.endswith(".pkl") else booster.save_model(name)
    return booster.predict(features)


def save_catboost(rows, name):
    settings = {"iterations": 8, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
    settings["cat_features"] = [] if rows[NAME].dtype.kind == "f" else [NAME]
    if "general" in name:
        model = catboost.CatBoost(settings | {"loss_function": "Logloss"})
    else:
        model = catboost.CatBoostClassifier(**settings)
    model.fit(rows[FEATURES], rows.y)
    joblib.dump(model, name) if name.endswith(".pkl") else model.save_model(name)
    return model.predict(rows[FEATURES], prediction_type="Probability")[:, 1]


def save_statsmodels(rows, name):
    if "formula" in name:
        model, features = smf.logit(f"y ~ C({NAME}) + np.abs(x) + x", rows).fit(disp=0), rows
    else:
        features = sm.add_constant(rows[FEATURES].astype(float))
        model = sm.Logit(rows.y, features).fit(disp=0)
    model.save(name)
    return model.predict(features)


def save_onnx(rows, name):
    typed = rows.astype(
        {NAME: "float32" if rows[NAME].hasnans and is_number(rows) else rows[NAME].dtype}
    )
    sample = typed[FEATURES][:1].astype({"x": "float32"})
    sample = sample if is_number(rows) else sample.astype({NAME: object})
    graph = skl2onnx.to_onnx(encode(typed), sample, options={LogisticRegression: {"zipmap": False}})
    Path(name).write_bytes(graph.SerializeToString())
    feed = {column: typed[[column]].to_numpy(sample[column].dtype) for column in FEATURES}
    return onnxruntime.InferenceSession(name).run(None, feed)[1][:, 1]


def save_mlflow(rows, name):
    import mlflow

    model, features = encode(rows), rows[FEATURES]
    settings = {"signature": mlflow.models.infer_signature(features), "pip_requirements": ["numpy"]}
    if "sklearn" in name:
        mlflow.sklearn.save_model(model, name, serialization_format="cloudpickle", **settings)
        return model.predict_proba(features)[:, 1]

    class Scorer(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input, params=None):
            return model.predict_proba(model_input)[:, 1]

    mlflow.pyfunc.save_model(name, python_model=Scorer(), **settings)
    return mlflow.pyfunc.load_model(name).predict(features)


NOT_DATES = set(KINDS) - {"dates"}
COMPLETE = set(KINDS) - {"missing words", "missing numbers"}
NUMBERS = {"booleans", "whole numbers", "whole numbers as floats"}
TEXT = {"words that look missing", "leading zeros", "digits as text", "dates as text"}
# Each container, with the kinds of feature that its library can be trained on.
CONTAINERS = {
    "pipeline.joblib": (save_pipeline, set(KINDS)),
    "feature-code.pkl": (save_feature_code, set(KINDS)),
    "pipeline.skops": (save_skops, NOT_DATES),
    "histogram.joblib": (save_histogram_boosting, set(KINDS)),
    "xgboost-wrapper.pkl": (save_xgboost, NOT_DATES - {"free text"}),
    "xgboost-booster.pkl": (save_xgboost, NOT_DATES - {"free text"}),
    "xgboost.ubj": (save_xgboost, NOT_DATES - {"free text"}),
    "lightgbm-wrapper.pkl": (save_lightgbm, NOT_DATES),
    "lightgbm-booster.pkl": (save_lightgbm, NOT_DATES),
    "lightgbm.txt": (save_lightgbm, NOT_DATES),
    "catboost-wrapper.pkl": (save_catboost, NOT_DATES - {"missing words"}),
    "catboost-general.pkl": (save_catboost, NOT_DATES - {"missing words"}),
    "catboost.cbm": (save_catboost, NOT_DATES - {"missing words"}),
    "statsmodels-formula.pkl": (save_statsmodels, COMPLETE),
    "statsmodels.pkl": (save_statsmodels, NUMBERS),
    "pipeline.onnx": (save_onnx, TEXT | {"categoricals", "whole numbers", "missing numbers"}),
    "mlflow-sklearn": (save_mlflow, set(KINDS) - {"categoricals"}),
    "mlflow-pyfunc": (save_mlflow, set(KINDS) - {"categoricals"}),
}


@dataclass(frozen=True)
class Outcome:
    case: tuple
    gap: float | None = None
    refusal: str | None = None


def predict_through_the_gate(launcher, model, table):
    given = {"candidate": model, "baseline": "none", "data": table, "target": "y"}
    options = settle_options({}, given)
    inputs = read_inputs([launcher._open_model("candidate", model)], launcher, options, Progress())
    return inputs.predictions.candidate.scores


@pytest.mark.parametrize("container", CONTAINERS)
def test_the_gate_predicts_as_the_model_does_or_names_the_column(container, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    save, kinds = CONTAINERS[container]
    rng, outcomes = np.random.default_rng(0), []
    blank = settle_options({}, dict.fromkeys(["candidate", "baseline", "data", "target"], "x"))
    # One worker serves all cases, since starting it takes a hundred times as long as a case.
    with Launcher(blank, print) as launcher:
        for number, kind in enumerate(sorted(kinds)):
            rows, model = draw(kind), f"{number}-{container}"
            with warnings.catch_warnings(action="ignore"):
                own = np.asarray(save(rows, model), float)
            rows = rows.assign(remark="None", row=range(ROWS))
            for table, write in FORMATS.items():
                write(rows[rng.permutation(rows.columns)], table)
                try:
                    gap = np.abs(predict_through_the_gate(launcher, model, table) - own).max()
                    outcomes.append(Outcome((kind, table), gap))
                except steadygate.GateError as error:
                    outcomes.append(Outcome((kind, table), refusal=str(error)))
    assert [one for one in outcomes if one.refusal is None and not one.gap < 1e-5] == []
    refused = [one for one in outcomes if one.refusal is not None]
    assert [one for one in refused if repr(NAME) not in one.refusal] == []
    # Refusing is honest, but only text files can leave a doubt, and few of those do.
    assert [one for one in refused if one.case[1] == "t.parquet"] == []
    assert len(refused) <= len(outcomes) / 10, refused
