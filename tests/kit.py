"""Small tables, models and shortcuts that many tests share."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import steadygate

ROOT = Path(__file__).parents[1]
COLUMNS = {"candidate": "column:new", "baseline": "column:old", "target": "y"}
FEATURES = ["age", "spend", "plan"]


def scores(rows=1000, seed=0, drop=0.0, prevalence=0.3):
    """Two similar binary models. `drop` weakens the candidate's signal."""
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < prevalence).astype(int)
    noise = rng.normal(size=rows)
    other = 0.995 * noise + 0.1 * rng.normal(size=rows)
    return pd.DataFrame(
        {
            "y": y,
            "old": expit(1.5 * (1.5 * (y - 0.5) + noise) - 0.85).round(6),
            "new": expit(1.5 * ((1.5 - drop) * (y - 0.5) + other) - 0.85).round(6),
            "region": rng.choice(["north", "south", "Zürich"], rows),
        }
    )


def class_scores(rows=600, seed=0, names=("a", "b", "c", "d")):
    rng = np.random.default_rng(seed)
    truth = rng.integers(len(names), size=rows)
    signal = 2 * np.eye(len(names))[truth] + rng.normal(size=(rows, len(names)))
    frame = pd.DataFrame({"y": np.array(names)[truth]})
    for role in ("old", "new"):
        probabilities = softmax(signal + 0.1 * rng.normal(size=signal.shape), axis=1)
        frame[[f"{role}_{name}" for name in names]] = probabilities
    return frame


def amounts(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    y, error = rng.normal(20, 3, rows), rng.normal(size=rows)
    return pd.DataFrame({"y": y, "old": y + error, "new": y + error + rng.normal(0, 0.05, rows)})


def customers(rows=800, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows),
            "spend": rng.normal(50, 15, rows).round(3),
            "plan": rng.choice(["basic", "plus", "pro"], rows),
        }
    )
    log_odds = 0.08 * (frame.age - 50) - 0.06 * (frame.spend - 50) + 2 * (frame.plan == "pro") - 1
    return frame.assign(churn=np.where(rng.logistic(size=rows) < log_odds, "Yes", "No"))


def fit_pipeline(estimator=None, train=None, features=FEATURES):
    train = customers(1500, seed=1) if train is None else train
    numbers = [name for name in features if name != "plan"]
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((encoder, ["plan"]), (StandardScaler(), numbers))
    estimator = LogisticRegression() if estimator is None else estimator
    return make_pipeline(columns, estimator).fit(train[features], train.churn)


def check(data, **options):
    return steadygate.check(data=data, **(COLUMNS | options))


def check_classes(data, **options):
    return check(data, **({"candidate": "column:new_*", "baseline": "column:old_*"} | options))


def check_model(candidate, data=None, **options):
    data = customers() if data is None else data
    return check(data, candidate=candidate, **({"baseline": "none", "target": "churn"} | options))


def only(rules):
    return {"extends": "none", "rules": rules}


def refusal(run, *arguments, **options):
    with pytest.raises(steadygate.GateError) as caught:
        run(*arguments, **options)
    return str(caught.value)


def values(report):
    return {name: measure.value for name, measure in report.measures.items()}


def result(report, rule, part=None):
    (found,) = (entry for entry in report.rules if (entry.rule, entry.slice) == (rule, part))
    return found


def tripped(report):
    return {
        entry.rule: entry.outcome for entry in report.rules if entry.outcome in {"warn", "block"}
    }


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def report(self):
        return json.loads(Path("steadygate-report/report.json").read_text())

    @property
    def markdown(self):
        return Path("steadygate-report/report.md").read_text("utf-8")


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    return subprocess.run(
        ["git", *identity, *arguments], check=True, capture_output=True, text=True
    ).stdout


def commit_all():
    git("init", "--initial-branch", "main")
    git("add", "--all")
    git("commit", "--message", "Add files")


def read_outputs(path="output"):
    return dict(line.split("=", 1) for line in Path(path).read_text().splitlines())


def write_releases():
    """Write a model, and for each verdict the options of a release that gets it."""
    joblib.dump(fit_pipeline(), "old.joblib")
    joblib.dump(fit_pipeline(LogisticRegression(C=0.9)), "new.joblib")
    joblib.dump(fit_pipeline(features=["plan"]), "broken.joblib")
    customers(4000).to_csv("val.csv", index=False)
    customers(300).to_csv("few.csv", index=False)
    usual = {
        "candidate": "new.joblib",
        "baseline": "old.joblib",
        "data": "val.csv",
        "target": "churn",
    }
    changes = {
        "pass": {},
        "warn": {"data": "few.csv"},
        "block": {"candidate": "broken.joblib"},
        "error": {"target": "absent"},
    }
    return {verdict: usual | change for verdict, change in changes.items()}
