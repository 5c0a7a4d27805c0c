"""Artifacts saved under older libraries, against their own predictions. Needs a package index."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from uv import find_uv_bin

from kit import check_model, customers, refusal, values

SAVE = """
import joblib, pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

train, rows = pd.read_csv("train.csv"), pd.read_csv("val.csv")
text = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
words = make_column_selector(dtype_include=object)
columns = make_column_transformer((text, words), remainder="passthrough")
model = make_pipeline(columns, FINAL).fit(train.drop(columns="churn"), train.churn == "Yes")
joblib.dump(model, "old.joblib", compress=3)
pd.DataFrame({"p": model.predict_proba(rows)[:, 1]}).to_csv("own.csv", index=False)
"""


def save_under(*requirements, final="RandomForestClassifier(9, min_samples_leaf=5)"):
    customers(1500, seed=1).to_csv("train.csv", index=False)
    rows = customers().assign(churn=lambda frame: frame.churn == "Yes")
    rows.loc[:9, "plan"] = None
    rows.to_csv("val.csv", index=False)
    subprocess.run([find_uv_bin(), "venv", "-q", "--python", "3.11", "then"], check=True)
    subprocess.run(
        [find_uv_bin(), "pip", "install", "-q", "--python", "then", *requirements], check=True
    )
    subprocess.run(["then/bin/python", "-c", SAVE.replace("FINAL", final)], check=True)


def run(**options):
    log = []
    report = check_model(
        "old.joblib", "val.csv", baseline="own.csv", progress=log.append, **options
    )
    assert values(report)["consistency.mad"] < 1e-7
    return report, "\n".join(log)


@pytest.mark.parametrize(
    ("version", "others"),
    [
        ("1.3.2", ["numpy==1.24.4", "pandas==2.0.3"]),
        ("1.5.2", ["numpy==1.26.4", "pandas==2.2.3"]),
        ("1.7.2", ["pandas==2.3.3"]),
    ],
)
def test_a_model_runs_and_refits_under_its_own_version(version, others):
    save_under(f"scikit-learn=={version}", *others)
    report, log = run(refit=True, splits=4)
    assert report.provenance.inputs["candidate"].libraries["sklearn"] == version
    assert values(report)["refit.failed_rate"] == 0
    assert values(report)["refit.roc_auc"] > 0.75
    assert f"saved under scikit-learn=={version}" in log
    assert "Building" in log
    assert "Building" not in run()[1]


def test_an_old_xgboost_pickle():
    save_under(
        "scikit-learn==1.5.2",
        "xgboost-cpu==2.1.4",
        "pandas<3",
        final="__import__('xgboost').XGBClassifier(n_estimators=9)",
    )
    assert run()[0].provenance.inputs["candidate"].libraries["xgboost"] == "2.1.4"


def test_the_user_may_name_an_interpreter_or_requirements():
    save_under("scikit-learn==1.5.2", "pandas<3")
    run(candidate_python="then", install=False)
    Path("needs.txt").write_text("scikit-learn==1.5.1\n")
    assert any(
        "ran under 1.5.1" in note for note in run(candidate_requirements="needs.txt")[0].notes
    )
    assert "saved under scikit-learn" in refusal(run, candidate_python=sys.executable)


def test_a_version_that_cannot_be_installed_is_named():
    Path("old.joblib").write_bytes(b"\x80\x04\x8c\x10_sklearn_version\x94\x8c\x061.5.99\x94.")
    message = refusal(check_model, "old.joblib", pd.DataFrame({"churn": [0, 1]}))
    assert "needs scikit-learn==1.5.99, which cannot be installed" in message
    assert not list(Path("cache").iterdir())


WRAPPER = """
import joblib, pandas as pd
rows = pd.read_csv("val.csv")
features = rows[["spend", "age"]]
model = MODEL.fit(features, rows.churn)
SAVE
pd.DataFrame({"p": model.predict_proba(features)[:, 1]}).to_csv("own.csv", index=False)
"""


@pytest.mark.parametrize(
    ("requirements", "model", "save"),
    [
        (["xgboost-cpu==2.1.1", "scikit-learn==1.5.2"], "xgboost.XGBClassifier", None),
        (["lightgbm==4.3.0", "scikit-learn==1.5.2"], "lightgbm.LGBMClassifier", None),
        (
            ["xgboost-cpu==2.1.1", "scikit-learn==1.5.2"],
            "xgboost.XGBClassifier",
            "open('old.joblib', 'wb').write(model.get_booster().save_raw('deprecated'))",
        ),
    ],
    ids=["xgboost 2.1", "lightgbm 4.3", "xgboost's old binary format"],
)
def test_an_old_booster_by_itself(requirements, model, save):
    save_under(*requirements, "pandas<3")
    library, kind = model.split(".")
    script = WRAPPER.replace("MODEL", f"__import__({library!r}).{kind}(n_estimators=9)")
    script = script.replace("SAVE", save or "joblib.dump(model, 'old.joblib')")
    subprocess.run(["then/bin/python", "-c", script], check=True)
    run(candidate_features="spend,age" if save else None)


def test_a_pickle_of_pandas_3_under_an_older_scikit_learn():
    keeps_an_index = "(m := RandomForestClassifier(9), setattr(m, 'seen', train.columns))[0]"
    save_under("scikit-learn==1.7.2", "pandas>=3", "pyarrow", final=keeps_an_index)
    assert run()[0].inputs["candidate"].libraries["pandas"].startswith("3.")


def test_a_damaged_environment_is_built_again():
    save_under("scikit-learn==1.5.2", "pandas<3")
    run()
    next(Path("cache").glob("*/lib/*/site-packages/sklearn/base.py")).unlink()
    assert "Building" in run()[1]


def test_code_that_mlflow_pickled_needs_its_own_python():
    Path("m").mkdir()
    flavour = {"loader_module": "mlflow.pyfunc.model", "python_version": "3.99.1"}
    Path("m/MLmodel").write_text(json.dumps({"flavors": {"python_function": flavour}}))
    assert "needs Python 3.99, which cannot be installed" in refusal(check_model, "m")
