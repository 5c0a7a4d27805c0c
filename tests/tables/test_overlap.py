import numpy as np
import pandas as pd
import pytest

from kit import check, check_model, customers, fit_pipeline, refusal, result, scores, values


def categorical(rows, seed, columns):
    """Correlated categories, which coincide far more often than independent ones would."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(4, size=(rows, 1))
    cells = np.where(rng.random((rows, columns)) < 0.8, kind, rng.integers(6, size=(rows, columns)))
    frame = pd.DataFrame(cells).add_prefix("c")
    return frame.assign(y=(rng.random(rows) < 0.2 + 0.2 * kind[:, 0]).astype(int))


def overlap(validation, train):
    scored = validation.assign(new=np.linspace(0.1, 0.9, len(validation)))
    return check(scored, baseline="none", train_data=train).measures["data.overlap_rate"].value


def test_leaked_rows_are_found_by_content_and_left_out():
    train, fresh, model = customers(1500, seed=1), customers(720), fit_pipeline()
    pd.concat([fresh, train[:80]]).to_csv("val.csv", index=False)
    train.astype({"age": float}).iloc[:, ::-1].to_parquet("train.parquet")
    report = check_model(model, "val.csv", train_data="train.parquet")
    # One fresh row happens to have a twin too, which nothing could tell from a leak.
    unseen = fresh.merge(train, how="left_anti")
    assert len(unseen) == 719
    assert report.measures["data.overlap_rate"].value == pytest.approx(81 / 800)
    assert result(report, "data.overlap_rate").outcome == "block"
    expected = values(check_model(model, unseen))["candidate.roc_auc"]
    assert values(report)["candidate.roc_auc"] == pytest.approx(expected)


def test_one_leaked_row_warns():
    train, fresh = (
        rows.assign(spend=rows.spend + np.sin(rows.index + len(rows)))
        for rows in (customers(1500, seed=1), customers())
    )
    report = check_model(fit_pipeline(), pd.concat([fresh, train[:1]]), train_data=train)
    assert result(report, "data.overlap_rate").outcome == "warn"


def test_leaked_rows_are_found_by_id():
    frame = scores().assign(key=np.arange(1000))
    report = check(frame, id="key", train_data=pd.DataFrame({"key": np.arange(980.0, 3000)}))
    assert (values(report)["data.overlap_rate"], values(report)["data.rows"]) == (0.02, 980)
    assert "Every row" in refusal(check, frame, id="key", train_data=frame)


@pytest.mark.parametrize("columns", [2, 4, 7, 10, 14])
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_rows_that_coincide_by_chance_are_no_leak(columns, seed):
    assert overlap(categorical(2000, seed, columns), categorical(8000, seed + 9, columns)) == 0


def test_a_leak_shows_among_chance_twins():
    train = categorical(8000, 1, 14)
    assert 0.05 < overlap(pd.concat([categorical(1600, 0, 14), train[:400]]), train) <= 0.21


def mark(frame, value):
    return frame.assign(split=value, number=np.arange(len(frame)))


@pytest.mark.parametrize(
    "export",
    [
        lambda rows: mark(rows, "val"),
        lambda rows: rows.assign(y=rows.y == 1),
        lambda rows: rows.astype({"a": "float32"}),
        lambda rows: rows.round({"a": 6}),
        lambda rows: rows.assign(day=pd.to_datetime(rows.day)),
    ],
)
def test_another_export_of_the_same_rows_is_still_a_leak(export):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(1500, 2)), columns=["a", "b"])
    rows = rows.assign(
        y=rng.integers(2, size=1500), day=rng.choice(["2024-01-01", "2024-01-02"], 1500)
    )
    assert overlap(export(rows[:1000]), mark(rows[500:], "train")) == pytest.approx(0.5, abs=0.01)


def test_a_large_id_is_the_same_as_a_float():
    frame = scores().assign(key=2e10 + 1e10 * np.arange(1000))
    report = check(frame, id="key", train_data=frame[:500].astype({"key": int}))
    assert values(report)["data.overlap_rate"] == 0.5
