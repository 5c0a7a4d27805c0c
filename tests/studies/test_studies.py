from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import steadygate
from kit import check_model, customers, fit_pipeline, refusal, scores

OPTIONS = {"data": customers(), "target": "churn", "splits": 8, "jobs": 1}


@pytest.mark.parametrize(
    ("line", "rows"),
    [
        ("--score 0.8 --margin 0.025", "984"),
        ("--score 0.8 --margin 0.025 --metric recall --prevalence 0.1", "9,835"),
        ("--score 0.99 --margin 0.05", "500"),
        ("--drop 0.02 --flip-rate 0.1", "1,963"),
    ],
)
def test_planning_by_formula(cli, line, rows):
    assert cli(f"plan {line}").out.startswith(f"{rows} rows ")


def test_the_rows_planned_from_a_report_give_the_wanted_margin(gate, cli):
    gate()
    rows = int(cli("plan steadygate-report --margin 0.006").out.split()[0].replace(",", ""))
    scores(rows, seed=1).to_csv("val.csv", index=False)
    assert gate().report["measures"]["candidate.primary.margin"]["value"] == pytest.approx(
        0.006, rel=0.1
    )
    assert "--score" in cli("plan --margin 0.1").err
    assert "--margin" in cli("plan").err
    assert "write 0.025" in cli("plan --score 0.8 --margin 2.5").err


def test_compare_ranks_recipes_and_adjusts_for_the_pairs():
    linear, tree = fit_pipeline(), fit_pipeline(DecisionTreeClassifier())
    found = steadygate.compare(
        tree, clone(linear), fit_pipeline(LogisticRegression(C=2)), **OPTIONS
    )
    gated = check_model(linear, baseline=tree, refit=True, splits=8, jobs=1).measures
    assert found.standings[-1].mean == gated["refit.baseline.roc_auc"]
    (pair,) = (
        one
        for one in found.differences
        if (one.name, one.other) == ("Pipeline (2)", "Pipeline (1)")
    )
    plain = gated["refit.gain.roc_auc"]
    assert pair.gain.value == pytest.approx(plain.value)
    assert 2 * plain.p_value <= pair.gain.p_value * (1 + 1e-9) <= 3.01 * plain.p_value
    assert pair.gain.low < plain.low
    assert found.differences[0].gain.p_value > 0.05


def test_leaving_out_a_feature_is_as_if_the_recipe_never_had_it():
    blanked = steadygate.compare(fit_pipeline(), without="age", **OPTIONS)
    dropped = steadygate.compare(
        fit_pipeline(), fit_pipeline(features=["spend", "plan"]), **OPTIONS
    )
    assert blanked.differences[0].gain.value == pytest.approx(
        dropped.differences[0].gain.value, abs=1e-3
    )
    assert "Did you mean 'age'" in refusal(
        steadygate.compare, fit_pipeline(), without="agee", **OPTIONS
    )
    assert "two or more" in refusal(steadygate.compare, fit_pipeline(), **OPTIONS)
    assert "no recipe" in refusal(
        steadygate.compare, fit_pipeline(), lambda rows: rows.age, **OPTIONS
    )


def test_diagnose_tells_which_rows_would_help():
    assert (
        steadygate.diagnose(
            fit_pipeline(), **OPTIONS | {"data": customers(2000), "splits": 24}
        ).helps
        == "test"
    )
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(400, 60))).add_prefix("x").assign(y=rng.normal(size=400))
    found = steadygate.diagnose(LinearRegression(), data=wide, target="y", splits=10, jobs=1)
    assert (found.helps, len(found.cells)) == ("training", 9)
    assert found.learning.low > 0


def test_the_commands_print_tables_and_save_a_heat_map(cli):
    joblib.dump(fit_pipeline(), "m.joblib")
    customers().to_csv("val.csv", index=False)
    shared = "m.joblib --data val.csv --target churn --splits 4 --jobs 1"
    assert "without plan" in cli(f"compare {shared} --without plan").out
    assert "would steady the score" in cli(f"diagnose {shared}").out
    assert "<svg" in Path("steadygate-report/diagnosis.html").read_text("utf-8")


def test_a_dry_run_shows_the_plan_and_leaves_no_verdict(cli):
    joblib.dump(fit_pipeline(), "m.joblib")
    customers().to_csv("val.csv", index=False)
    run = cli(
        "check --candidate m.joblib --baseline none --data val.csv --target churn --refit --dry-run"
    )
    assert (run.code, Path("steadygate-report").exists()) == (0, False)
    judged, skipped = run.out.split("would be skipped")
    assert "training on 560 rows and testing on 240" in judged
    assert "refit.primary.std" in judged
    assert "consistency.kappa: there is no baseline" in skipped
