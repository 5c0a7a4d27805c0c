"""The headline jobs beside their references. Name jobs to run only those; `peers` adds rivals."""

import json
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import sklearn
from scipy.stats import bootstrap
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from uv import find_uv_bin

import steadygate
from harness import FOLDER, GATE, gate, print_header, print_row, race, script, time_call
from scenarios import Scenario

FORMATS = "--format json,md,junit"
MODELS = f"--candidate new.joblib --baseline old.joblib --data features.csv --target y {FORMATS}"
SCORES = f"--candidate column:new --baseline column:old --target y {FORMATS} --data"
FLOOR = """
import joblib, pandas as pd
features = pd.read_csv("features.csv").drop(columns="y")
for name in ("old.joblib", "new.joblib"):
    model = joblib.load(name)
    model.predict(features), model.predict_proba(features)
"""
BARE = """
import pandas as pd
from scipy.stats import spearmanr
from sklearn import metrics as m
rows = pd.read_csv("scores.csv")
old, new = rows.old >= 0.5, rows.new >= 0.5
m.cohen_kappa_score(old, new), spearmanr(rows.old, rows.new)
(rows.old - rows.new).abs().mean(), (old == new).mean()
for scores, labels in ((rows.old, old), (rows.new, new)):
    m.roc_auc_score(rows.y, scores), m.average_precision_score(rows.y, scores)
    m.log_loss(rows.y, scores), m.f1_score(rows.y, labels), m.accuracy_score(rows.y, labels)
"""
CROSS_VALIDATE = """
import joblib, pandas as pd
from sklearn.model_selection import StratifiedShuffleSplit, cross_validate
rows = pd.read_csv("pool.csv")
splits = StratifiedShuffleSplit(50, test_size=0.3, random_state=0)
model = joblib.load("forest.joblib")
cross_validate(model, rows.drop(columns="y"), rows.y, cv=splits, scoring="roc_auc", n_jobs=-1)
"""


def make_scores(rows):
    drawn = Scenario(rows, drop=0).draw(np.random.default_rng(0))
    return pd.DataFrame(
        {"y": drawn.truth, "old": drawn.baseline.scores, "new": drawn.candidate.scores}
    )


def install_peer(name, requirement):
    """Return a rival's command, in an environment of its own."""
    home = FOLDER / name
    if not (home / "bin" / name).exists():
        uv = [find_uv_bin(), "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, home], check=True)
        same = f"scikit-learn=={sklearn.__version__}"
        subprocess.run(
            [*uv, "pip", "install", "--compile-bytecode", "--python", home, requirement, same],
            check=True,
        )
    return str(home / "bin" / name)


def two_models(peers):
    features, y = make_classification(30_000, 12, n_informative=8, random_state=0)
    frame = pd.DataFrame(features).add_prefix("x")
    for name, rows in (("old.joblib", 8000), ("new.joblib", 10_000)):
        joblib.dump(
            GradientBoostingClassifier(random_state=0).fit(frame[:rows], y[:rows]), FOLDER / name
        )
    frame.assign(y=y)[10_000:].to_csv(FOLDER / "features.csv", index=False)
    job = "A: two models, 20,000 rows"
    ours, floor = race([gate(MODELS), script(FLOOR)])
    print_row(job, ours, "only loading and predicting", floor)
    if peers:
        peer = install_peer("bdp-model-gate", "bdp-model-gate[structured]==0.7.0")
        line = "--model new.joblib --champion old.joblib --data features.csv --target-col y"
        print_row(job, ours, "bdp-model-gate 0.7.0", *race([[peer, *line.split()]], 3, (0, 1, 2)))


def many_scores(peers):
    # modeldiff-ml refuses a table without a feature column.
    make_scores(1_000_000).assign(region=np.arange(1_000_000) % 5).to_csv(
        FOLDER / "scores.csv", index=False
    )
    job = "B: 1,000,000 rows of scores, CSV"
    references = {"a script with no intervals": script(BARE)}
    if peers:
        peer = install_peer("modeldiff-ml", "modeldiff-ml==0.4.0")
        line = "compare --data scores.csv --target y --baseline-pred old --candidate-pred new"
        task = ["--task", "binary_classification", "--metric", "log_loss"]
        references["modeldiff-ml 0.4.0"] = [peer, *line.split(), *task]
    ours, *others = race([gate(f"{SCORES} scores.csv"), *references.values()])
    for name, theirs in zip(references, others, strict=True):
        print_row(job, ours, name, theirs)
    make_scores(10_000_000).to_parquet(FOLDER / "scores.parquet")
    print_row(
        "B at 10,000,000 rows, Parquet", *race([gate(f"{SCORES} scores.parquet")], 3), "B", ours
    )


def refits(_):
    features, y = make_classification(5000, 20, n_informative=8, random_state=0)
    frame = pd.DataFrame(features).add_prefix("x")
    joblib.dump(
        RandomForestClassifier(100, random_state=0).fit(frame[:500], y[:500]),
        FOLDER / "forest.joblib",
    )
    frame.assign(y=y).to_csv(FOLDER / "pool.csv", index=False)
    line = f"--candidate forest.joblib --baseline none --data pool.csv --target y --refit {FORMATS}"
    commands = [
        gate(f"{line} --splits 50 --out all"),
        gate(f"{line} --out early"),
        script(CROSS_VALIDATE),
    ]
    fixed, early, plain = race(commands, 3)
    verdicts = {
        json.loads((FOLDER / out / "report.json").read_bytes())["verdict"]
        for out in ("all", "early")
    }
    if len(verdicts) > 1:
        sys.exit("Stopping early changed the verdict.")
    print_row("C: 50 refits of a forest, 5,000 rows", fixed, "`cross_validate` on all cores", plain)
    print_row("C with early stopping", early, "C", fixed)


def in_process(_):
    frame = make_scores(1000)
    columns = {"candidate": "column:new", "baseline": "column:old", "target": "y"}
    ours = time_call(lambda: steadygate.check(data=frame, **columns))
    pair = frame.y.to_numpy(), frame.new.to_numpy()
    settings = {"paired": True, "vectorized": False, "n_resamples": 1000, "method": "percentile"}
    theirs = time_call(lambda: bootstrap(pair, roc_auc_score, **settings), 3)
    print_row("`steadygate.check`, 1,000 rows", ours, "one bootstrap of AUC", theirs)


def start_up(_):
    (FOLDER / "wrong.yml").write_text("version: 1\nrules:\n  consistency.kapa: {warn_below: 0.8}\n")
    commands = [[*GATE, "--help"], gate("--policy wrong.yml"), script("import pandas")]
    helped, refused, pandas = race(commands, 9, (0, 2))
    print_row("`--help`", helped, "`import pandas`", pandas)
    print_row("A policy mistake", refused, "`import pandas`", pandas)


JOBS = {"A": two_models, "B": many_scores, "C": refits, "api": in_process, "start": start_up}

if __name__ == "__main__":
    print_header()
    for name in [name for name in JOBS if name in sys.argv] or JOBS:
        JOBS[name]("peers" in sys.argv)
