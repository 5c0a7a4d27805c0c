from pathlib import Path

import joblib
from sklearn.ensemble import RandomForestClassifier

from kit import check, check_model, fit_pipeline, refusal, scores

LATENCY = {"rules": {"cost.latency_ratio": {"block_above": 1.5}}}


def test_the_size_ratio_is_that_of_the_files():
    joblib.dump(fit_pipeline(RandomForestClassifier(5)), "new.joblib")
    joblib.dump(fit_pipeline(), "old.joblib")
    found = check_model("new.joblib", baseline="old.joblib", policy=LATENCY).measures
    assert (
        found["cost.size_ratio"].value
        == Path("new.joblib").stat().st_size / Path("old.joblib").stat().st_size
    )
    assert found["cost.latency_ratio"].low > 0


def test_latency_is_measured_in_alternation_and_only_for_a_rule(monkeypatch):
    calls, clock = [], [0.0]

    def model(name, seconds):
        def predict(rows):
            calls.append(name)
            clock[0] += seconds
            return rows.age / 100

        return predict

    monkeypatch.setattr("steadygate.worker.host.perf_counter", lambda: clock[0])
    models = {"candidate": model("new", 3), "baseline": model("old", 1)}
    assert "cost.latency_ratio" not in check_model(**models).measures
    untimed = len(calls)
    report = check_model(**models, policy=LATENCY)
    assert (round(report.measures["cost.latency_ratio"].value, 9), report.verdict) == (3, "block")
    assert calls[2 * untimed :][:8] == ["old", "new", "new", "old"] * 2
    assert "needs two models" in refusal(check, scores(), policy=LATENCY)
