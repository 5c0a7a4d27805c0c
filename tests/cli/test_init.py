from pathlib import Path

import joblib
import yaml
from sklearn.linear_model import Ridge

from kit import commit_all, customers, fit_pipeline, git


def test_init_writes_a_policy_that_runs(cli):
    joblib.dump(fit_pipeline(), "my model.joblib")
    customers(4000).assign(signup_date="2024-01-01", note="x").to_csv("val.csv", index=False)
    commit_all()
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert cli("init --candidate 'my model.joblib' --data val.csv").code == 0
    text = Path("steadygate.yml").read_text()
    policy = yaml.safe_load(text)
    assert (policy["target"], policy["positive"], policy["refit"]) == ("churn", "Yes", True)
    assert policy["baseline"] == "git:origin/main:my model.joblib"
    assert '# time: "signup_date"' in text
    assert '# slice: ["plan"]' in text
    assert Path(".github/workflows/steadygate.yml").exists()
    run = cli("check --splits 3 --jobs 1")
    assert (run.code, len(run.report["refits"]["splits"])) == (0, 3)


def test_init_replaces_nothing_and_never_assumes_a_first_release(cli):
    rows = customers().assign(lifetime=lambda frame: frame.age * 2 + frame.spend)
    joblib.dump(Ridge().fit(rows[["age"]], rows.lifetime), "m.joblib")
    rows.to_csv("val.csv", index=False)
    Path(".gitlab-ci.yml").write_text("mine")
    run = cli("init --model m.joblib --data val.csv")
    assert "- local: .gitlab/steadygate.yml" in run.out
    assert Path(".gitlab-ci.yml").read_text() == "mine"
    assert yaml.safe_load(Path("steadygate.yml").read_text())["target"] == "lifetime"
    assert "--baseline is missing" in cli("check").err
    assert (
        cli("init --model column:age --data val.csv --target lifetime --task regression").code == 2
    )
