"""Trains example churn models, then gates one release that passes and one that is blocked."""

import shlex
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

FOLDER = Path(sys.argv[1] if len(sys.argv) > 1 else "build/demo")
CATEGORIES = ["contract", "region"]
NUMBERS = ["tenure", "monthly_charge", "support_calls"]


def make_customers(rows, rng):
    customers = pd.DataFrame(
        {
            "contract": rng.choice(["monthly", "yearly", "two-year"], rows, p=[0.5, 0.3, 0.2]),
            "region": rng.choice(["north", "south", "east", "west"], rows),
            "tenure": rng.integers(1, 72, rows),
            "monthly_charge": rng.normal(65, 20, rows).round(2),
            "support_calls": rng.poisson(1.5, rows),
        }
    )
    log_odds = (
        -2.6
        + 1.6 * (customers.contract == "monthly")
        - 0.04 * customers.tenure
        + 0.02 * customers.monthly_charge
        + 0.6 * customers.support_calls
    )
    return customers.assign(churn=np.where(rng.logistic(size=rows) < log_odds, "Yes", "No"))


def train(customers, name):
    columns = make_column_transformer((OneHotEncoder(), CATEGORIES), (StandardScaler(), NUMBERS))
    model = make_pipeline(columns, LogisticRegression())
    joblib.dump(model.fit(customers.drop(columns="churn"), customers.churn), FOLDER / name)


def gate(title, arguments, expected_code):
    command = f"check {arguments} --baseline old.joblib --data val.csv --target churn"
    print(f"\n=== {title} ===\n$ steadygate {command}\n", flush=True)
    program = [sys.executable, "-m", "steadygate", *shlex.split(command)]
    code = subprocess.run(program, cwd=FOLDER, check=False).returncode
    print(f"Exit code {code}")
    if code != expected_code:
        sys.exit(f"Expected exit code {expected_code}.")


def main():
    FOLDER.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    history = make_customers(12_000, rng)
    make_customers(8000, rng).to_csv(FOLDER / "val.csv", index=False)
    train(history[:6000], "old.joblib")
    train(history, "new.joblib")
    # A faulty export has lost two in five of those who left in one region.
    lost = (history.region == "west") & (rng.random(len(history)) < 0.4)
    train(history.assign(churn=history.churn.mask(lost, "No")), "broken.joblib")
    gate("Retrained on twice the rows", "--candidate new.joblib --refit --out passed", 0)
    gate(
        "Retrained on a faulty export", "--candidate broken.joblib --slice region --out blocked", 1
    )
    print(f"\nThe models, the data and the reports are in {FOLDER}.")


if __name__ == "__main__":
    main()
