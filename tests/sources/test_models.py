"""Awkward models, and the checks on the evidence."""

import hashlib
import pickle
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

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
from steadygate.sources.artifacts import inspect_file
from steadygate.sources.mlflow_folder import inspect_folder
from steadygate.worker.frames import pack_frame, unpack_frame

TRAIN = customers(1500, seed=1)


def factory(body):
    Path("m.py").write_text(
        f"import os, sys, time\ndef build():\n    def predict(rows):\n        {body}\n        "
        "return rows.age / 100\n    return predict\n"
    )
    return "python:m:build"


def noted(report, text):
    return any(text in note for note in report.notes)


def test_each_model_gets_its_own_features():
    old = fit_pipeline(features=["plan", "age"])
    report = check_model(fit_pipeline(), baseline=old)
    assert values(report)["baseline.accuracy"] == old.score(customers(), customers().churn)
    assert noted(report, "the candidate adds 'spend'")
    assert "lacks: 'spend'" in refusal(
        check_model, fit_pipeline(), customers().drop(columns="spend")
    )


def test_a_column_that_the_pipeline_drops_may_be_absent():
    columns = make_column_transformer(("passthrough", ["age"]))
    model = make_pipeline(columns, LogisticRegression()).fit(TRAIN.assign(key=1), TRAIN.churn)
    assert values(check_model(model))["candidate.accuracy"] == model.score(
        customers(), customers().churn
    )


def test_a_model_that_reads_the_label_is_refused():
    frame = scores().assign(churn=lambda rows: rows.y)
    model = LogisticRegression().fit(frame[["old", "churn"]], frame.y)
    assert "takes the label column" in refusal(check_model, model, frame)


def test_a_model_without_names_asks_for_a_list():
    model = LogisticRegression().fit(TRAIN[["spend", "age"]].to_numpy(), TRAIN.churn)
    assert "--candidate-features" in refusal(check_model, model)
    expected = model.score(customers()[["spend", "age"]].to_numpy(), customers().churn)
    assert (
        values(check_model(model, candidate_features="spend,age"))["candidate.accuracy"] == expected
    )
    fitting = customers()[["plan", "spend", "churn", "age"]]
    assert values(check_model(model, fitting, slice="plan"))["candidate.accuracy"] == expected


def test_a_text_pipeline_gets_its_one_column():
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(TRAIN.plan, TRAIN.churn)
    data = customers()[["plan", "churn"]]
    report = check_model(model, data, refit=True, splits=2, jobs=1)
    assert values(report)["candidate.accuracy"] == model.score(data.plan, data.churn)
    assert values(report)["refit.failed_rate"] == 0


def test_unseen_categories_are_measured_and_warn():
    imputed = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    recipe = make_pipeline(
        make_column_transformer((imputed, ["plan"]), remainder="passthrough"),
        LogisticRegression(max_iter=500),
    )
    model = GridSearchCV(recipe, {}, cv=2).fit(TRAIN[FEATURES], TRAIN.churn)
    data = customers()
    data.loc[:39, "plan"], data.loc[40:59, "plan"] = " pro", np.nan
    report = check_model(model, data)
    assert values(report)["data.unseen_category_rate"] == 0.05
    assert result(report, "data.unseen_category_rate").outcome == "warn"
    assert noted(report, "categories of 'plan' (40 rows)")


def test_a_model_that_disagrees_with_itself_warns():
    rng = np.random.default_rng(0)
    for model in (
        lambda rows: rows.age / 100 + rng.random(len(rows)) / 20,
        lambda rows: rows.age.cummax() / 100,
    ):
        assert result(check_model(model), "candidate.repeat_match_rate").outcome == "warn"
    assert values(check_model(fit_pipeline()))["candidate.repeat_match_rate"] == 1


def test_an_inverted_baseline_and_thin_classes_are_pointed_out():
    frame = scores()
    assert noted(check(frame.assign(old=1 - frame.old)), "must be inverted")
    assert noted(check(scores(prevalence=0.02)), "1 class has under 30 rows")
    assert not noted(check(frame), "inverted")


def test_a_wide_pipeline_predicts_in_small_batches():
    sizes = []

    class Watched(Ridge):
        def predict(self, features):
            sizes.append(features.shape[0] * features.shape[1])
            return super().predict(features)

    frame = pd.DataFrame({"key": np.arange(12_000) % 4000, "churn": np.linspace(0, 1, 12_000)})
    check_model(make_pipeline(OneHotEncoder(), Watched()).fit(frame[["key"]], frame.churn), frame)
    assert max(sizes) <= 8_000_000 < sum(sizes)


def test_the_same_file_twice_warns_of_a_copy():
    joblib.dump(fit_pipeline(), "m.joblib")
    report = check_model("m.joblib", customers(4000), baseline="m.joblib")
    assert result(report, "candidate.is_copy").outcome == report.verdict == "warn"


@pytest.mark.parametrize(
    ("thing", "expected"),
    [
        (
            {"model": LogisticRegression(), "threshold": 0.4},
            "dict that wraps a model under 'model'",
        ),
        ((0.4, LogisticRegression()), "tuple that wraps a model under 1"),
        (make_pipeline(LogisticRegression()), "never fitted"),
        (Ridge().fit(TRAIN[["age"]], TRAIN[["age", "spend"]]), "gives several outputs"),
        (OneHotEncoder(), "cannot predict"),
    ],
)
def test_things_that_are_no_usable_model(thing, expected):
    if isinstance(thing, dict | tuple):
        joblib.dump(thing, "m.joblib")
        thing = "m.joblib"
    assert expected in refusal(check_model, thing)


@pytest.mark.parametrize("compress", [0, 3, ("gzip", 3)])
def test_a_truncated_file(compress):
    joblib.dump(fit_pipeline(), "m.joblib", compress=compress)
    Path("m.joblib").write_bytes(Path("m.joblib").read_bytes()[:-300])
    assert "truncated" in refusal(check_model, "m.joblib")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"outs:\n- md5: 0\n", "dvc pull"),
        (b"<html>", "not a model file"),
    ],
)
def test_a_file_that_is_no_model(content, expected):
    Path("m.joblib").write_bytes(content)
    assert expected in refusal(check_model, "m.joblib")


def test_a_pinned_hash_is_checked_before_loading():
    class Trap:
        def __reduce__(self):
            return Path.touch, (Path("loaded").absolute(),)

    Path("m.pkl").write_bytes(pickle.dumps(Trap()))
    assert "not the pinned" in refusal(check_model, "m.pkl", candidate_sha256="0" * 64)
    assert not Path("loaded").exists()
    refusal(
        check_model,
        "m.pkl",
        candidate_sha256=hashlib.sha256(Path("m.pkl").read_bytes()).hexdigest().upper(),
    )
    assert Path("loaded").exists()


TRAINING_SCRIPT = """
import joblib, pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

class KeepAge(TransformerMixin, BaseEstimator):
    def fit(self, rows, y=None):
        return self
    def transform(self, rows):
        return rows[["age"]]

if __name__ == "__main__":
    import train
    rows = pd.read_csv("train.csv")
    for name, step in (("main.pkl", KeepAge()), ("module.pkl", train.KeepAge())):
        joblib.dump(make_pipeline(step, LogisticRegression()).fit(rows, rows.churn), name)
"""


def test_custom_transformers():
    TRAIN.to_csv("train.csv", index=False)
    Path("train.py").write_text(TRAINING_SCRIPT)
    subprocess.run([sys.executable, "train.py"], check=True)
    message = refusal(check_model, "main.pkl")
    assert "KeepAge" in message
    assert "--imports" in message
    report = check_model(
        "main.pkl", baseline="module.pkl", imports="train.py", refit=True, splits=2, jobs=2
    )
    assert (values(report)["consistency.mad"], values(report)["refit.failed_rate"]) == (0, 0)
    Path("train.py").unlink()
    assert "needs the module 'train'" in refusal(check_model, "module.pkl")


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    Path("m.onnx").write_bytes(b"\x08\x07")
    Path("onnxruntime.py").write_text("raise ModuleNotFoundError('absent', name='onnxruntime')")
    assert "steadygate[onnx]" in refusal(check_model, "m.onnx")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("sys.exit(0)", "called exit(0)"),
        ("os._exit(0)", "ended its process (exit code 0)"),
        ("os.kill(os.getpid(), 9)", "signal 9"),
        ("time.sleep(600)", "did not predict within 5 seconds"),
        ("raise ValueError('bad cell')", "ValueError: bad cell"),
        ("return [0.5]", "exactly one prediction for each row"),
    ],
)
def test_a_model_that_misbehaves(body, expected):
    assert expected in refusal(check_model, factory(body), timeout=5 if "sleep" in body else 60)


def test_a_model_sees_no_secret_and_prints_nothing(monkeypatch, capfd):
    monkeypatch.setenv("GITHUB_TOKEN", "secret")
    monkeypatch.setenv("MODEL_HOME", "shown")
    source = factory(
        "print('::error::x'); os.write(2, b'noise'); open('seen', 'w').write(str(os.environ))"
    )
    check_model(source, pass_env="MODEL_HOME")
    assert "secret" not in Path("seen").read_text()
    assert "shown" in Path("seen").read_text()
    assert tuple(capfd.readouterr()) == ("", "")


def test_a_frame_crosses_to_the_worker_unchanged():
    frame = pd.DataFrame(
        {
            "number": [1, 2],
            "flag": [True, False],
            "maybe": pd.array([True, None]),
            "absent": pd.Series(["a", None], dtype=object),
            "date": [pd.Timestamp("2024-01-01").date()] * 2,
            "text": ["é", np.nan],
            "kind": pd.Categorical(["b", None], ["b", "a"], ordered=True),
            "day": pd.to_datetime(["2024-01-01", None]),
            "moment": pd.to_datetime(["2024-01-01", "2024-07-01"]).tz_localize("Europe/Paris"),
        }
    )
    pd.testing.assert_frame_equal(unpack_frame(pack_frame(frame)), frame)


@pytest.mark.parametrize(
    "save",
    [
        *({"protocol": n} for n in (0, 2, 5)),
        *({"compress": kind} for kind in ("zlib", "gzip", "bz2", "xz", "lzma")),
    ],
    ids=str,
)
def test_the_version_is_read_from_the_bytes(save):
    joblib.dump(fit_pipeline(), "m", **save)
    assert inspect_file(Path("m"), "").versions == {"scikit-learn": sklearn.__version__}


def test_another_version_is_never_used_quietly():
    saved = pickle.dumps(fit_pipeline()).replace(
        sklearn.__version__.encode(), b"0.1." + b"1" * (len(sklearn.__version__) - 4)
    )
    Path("m.pkl").write_bytes(saved)
    assert "needs scikit-learn==0.1.1" in refusal(check_model, "m.pkl", install=False)
    assert "saved under scikit-learn==0.1.1" in refusal(
        check_model, "m.pkl", candidate_python=sys.executable
    )


def test_only_known_names_with_plain_versions_are_taken_from_mlflow():
    Path("m").mkdir()
    joblib.dump(fit_pipeline(), "m/model.pkl")
    Path("m/MLmodel").write_text("flavors: {sklearn: {pickled_model: model.pkl}}")
    Path("m/requirements.txt").write_text(
        "--index-url https://example.org\nstranger==1.0\nnumpy==2.1.0\nscipy==1.0 --pre\npandas @ "
        "file:///x\n"
    )
    assert inspect_folder(Path("m"), "").versions == {
        "numpy": "2.1.0",
        "scipy": "1.0",
        "scikit-learn": sklearn.__version__,
    }


def test_text_codes_stay_text_when_this_table_has_only_digits():
    codes = {"plan": {"basic": "01", "plus": "02", "pro": "A3"}}
    model, data = (
        fit_pipeline(train=TRAIN.replace(codes)),
        customers().query("plan != 'pro'").replace(codes),
    )
    data.to_csv("val.csv", index=False)
    assert values(check_model(model, "val.csv")) == values(check_model(model, data))


def test_the_training_table_shows_the_categories_of_an_opaque_model():
    data = customers().assign(plan=lambda rows: " " + rows.plan)
    report = check_model(lambda rows: rows.age / 100, data, train_data=TRAIN)
    assert values(report)["data.unseen_category_rate"] == 1
