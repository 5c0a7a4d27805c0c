"""What the whole default policy says to harmless and to damaged retrainings on real data.

The data sets are from the UCI Machine Learning Repository, in the folder named as the second
argument, and scikit-learn's digits.
"""

import sys
import warnings
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model
from sklearn.datasets import load_digits
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import steadygate
from harness import print_table

FOLDER = Path(sys.argv[2]) if len(sys.argv) > 2 else Path(__file__).parents[2] / "shared" / "data"
MOST_ROWS = 10_000
DAMAGES = ("dead class", "lost recall", "overconfidence", "bias")


def read_adult(positives=1.0):
    table = pd.read_csv(FOLDER / "adult-train.csv", header=None).dropna()
    y = table.pop(14).str.contains(">")
    kept = ~y | (np.random.default_rng(0).random(len(y)) < positives)
    return table[kept].drop(columns=13), y[kept]


def read(name, target, unused=(), **dialect):
    table = pd.read_csv(FOLDER / name, **dialect).drop(columns=list(unused))
    return table, table.pop(target)


BIKE_EXTRAS = ("instant", "dteday", "casual", "registered")
DATA = {
    "Adult, 24% positive": ("binary", read_adult),
    "Adult, thinned to 2%": ("binary", lambda: read_adult(0.065)),
    "Online Shoppers, 15%": ("binary", lambda: read("online_shoppers_intention.csv", "Revenue")),
    "Wine Quality, 7 classes": (
        "multiclass",
        lambda: read("winequality-white.csv", "quality", sep=";"),
    ),
    "Digits, 10 classes": ("multiclass", lambda: load_digits(return_X_y=True, as_frame=True)),
    "Bike Sharing, 24 hours as classes": (
        "multiclass",
        lambda: read("hour.csv", "hr", BIKE_EXTRAS[:2]),
    ),
    "Wine Quality, as amounts": (
        "regression",
        lambda: read("winequality-white.csv", "quality", sep=";"),
    ),
    "Bike Sharing, rentals": ("regression", lambda: read("hour.csv", "cnt", BIKE_EXTRAS)),
}
SLICES = {"Adult": ["8", "9"], "Online Shoppers": ["Month"], "Bike Sharing": ["season"]}


def make_recipes(task, seed):
    kind = "Regressor" if task == "regression" else "Classifier"
    linear = linear_model.Ridge() if task == "regression" else linear_model.LogisticRegression()
    return (
        make_pipeline(StandardScaler(), linear),
        getattr(ensemble, f"RandomForest{kind}")(
            100, min_samples_leaf=2, max_features="sqrt", random_state=seed
        ),
        getattr(ensemble, f"HistGradientBoosting{kind}")(
            max_iter=40, l2_regularization=1, random_state=seed
        ),
    )


def damage(kind, predicted, truth):
    """Return spoilt predictions, or None if this kind of damage does not apply."""
    if predicted.ndim == 1:
        return predicted + 0.5 * np.std(predicted - truth) if kind == "bias" else None
    # The smaller of two classes, and of more the one of middle size.
    victim = np.argsort(np.bincount(truth))[(predicted.shape[1] - 1) // 2]
    hit = np.arange(predicted.shape[1]) == victim
    spoilt = {
        "dead class": np.where(hit, 1e-9 * predicted, predicted + 1e-6),
        "lost recall": np.where(hit, predicted / 3, predicted),
        "overconfidence": predicted**4,
        "bias": np.where(hit, predicted * 3, predicted),
    }[kind]
    return spoilt / spoilt.sum(axis=1, keepdims=True)


def simulate(name, runs):
    """Each pair trains one recipe with other seeds, on nine tenths each of half of the rows."""
    task, load = DATA[name]
    features, y = load()
    table = features.rename(columns=str).reset_index(drop=True)
    features = pd.get_dummies(features).to_numpy(float)
    y = y.to_numpy(float) if task == "regression" else np.unique(y, return_inverse=True)[1]
    rng, verdicts, blockers = np.random.default_rng(0), Counter(), Counter()
    for seed, place in product(range(runs), range(3)):
        train, test = np.array_split(rng.permutation(len(y))[:MOST_ROWS], 2)
        predicted = []
        for side in range(2):
            rows = rng.permutation(train)[: len(train) * 9 // 10]
            fit = make_recipes(task, 2 * seed + side)[place].fit(features[rows], y[rows])
            predicted.append(predict(fit, features[test], task, y))
        for kind in ("harmless", *DAMAGES):
            new = predicted[1] if kind == "harmless" else damage(kind, predicted[1], y[test])
            if new is not None:
                report = steadygate.check(
                    candidate=new,
                    baseline=predicted[0],
                    data=table.iloc[test].assign(y=y[test]),
                    target="y",
                    task=task,
                    slice=SLICES.get(name.split(",")[0], []),
                )
                verdicts[kind, report.verdict] += 1
                blockers.update(
                    one.rule
                    for one in report.rules
                    if kind == "harmless" and one.outcome == "block"
                )
    return verdicts, blockers


def predict(fit, features, task, y):
    if task == "regression":
        return fit.predict(features)
    scores = np.zeros((len(features), y.max() + 1))
    scores[:, fit.classes_] = fit.predict_proba(features)
    return scores


def describe(name, runs):
    with warnings.catch_warnings(action="ignore"):
        verdicts, blockers = simulate(name, runs)
    cells = [
        " / ".join(str(verdicts[kind, verdict]) for verdict in ("pass", "warn", "block"))
        for kind in ("harmless", *DAMAGES)
    ]
    rules = ", ".join(f"`{rule}` {times}" for rule, times in blockers.most_common())
    return [name, *("" if cell == "0 / 0 / 0" else cell for cell in cells), rules]


if __name__ == "__main__":
    present = [name for name in DATA if FOLDER.is_dir() or name.startswith("Digits")]
    header = (
        "Data | Harmless | Dead class | Lost recall | Overconfidence | Bias | What blocked "
        "harmless ones"
    )
    print_table(header, describe, present, int(sys.argv[1]) if len(sys.argv) > 1 else 10)
