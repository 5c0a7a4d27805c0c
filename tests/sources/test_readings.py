"""A feature reaches the model as it was in training, or the gate names the column."""

import decimal
import zipfile
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from kit import check, check_model, customers, fit_pipeline, refusal, result, scores, values
from steadygate.worker.frames import pack_frame, unpack_frame

DATA, NUMBERS = customers(), ["age", "spend"]


def assert_reads(model, rows, table="t.csv", **options):
    expected = roc_auc_score(rows.churn == "Yes", model(rows))
    assert values(check_model(model, table, **options))["candidate.roc_auc"] == pytest.approx(
        expected
    )


@pytest.mark.parametrize("trained_with_spaces", [False, True])
def test_a_space_after_each_comma(trained_with_spaces):
    rows = DATA.assign(plan=" " + DATA.plan) if trained_with_spaces else DATA
    Path("t.csv").write_text(DATA.to_csv(index=False).replace(",", ", "))
    model = fit_pipeline(train=rows)
    assert values(check_model(model, "t.csv")) == values(check_model(model, rows))
    assert_reads(lambda frame: model.predict_proba(frame)[:, 1], rows)


def test_a_lookup_shows_that_it_knows_a_code_as_it_is_written():
    rows = DATA.replace({"plan": {"basic": "01", "plus": "02", "pro": "10"}})
    rows.to_csv("t.csv", index=False)
    assert_reads(lambda frame: frame.plan.map({"01": 0.2, "10": 0.9}).fillna(0.5), rows)


def test_readings_that_only_training_could_tell_apart_are_refused():
    DATA.replace({"plan": {"basic": "01", "plus": "12", "pro": "30"}}).to_csv("t.csv", index=False)
    message = refusal(
        check_model, lambda frame: frame.plan.astype(str).str[0].astype(int) / 9, "t.csv"
    )
    assert "column 'plan'" in message
    assert "Parquet" in message


@pytest.mark.parametrize("layout", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y"])
def test_dates_reach_a_model_that_takes_dates(layout):
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(DATA.age * 4, "D")
    rows = DATA.assign(start=days, end=days)
    rows.to_csv("t.csv", index=False, date_format=layout)
    assert_reads(lambda frame: (frame.start.dt.month + frame.end.dt.month) / 24, rows)


def test_dates_that_could_be_either_way_round_are_refused():
    DATA.assign(day=np.resize(["01/02/2026", "03/04/2026"], len(DATA))).to_csv("t.csv", index=False)
    assert "column 'day'" in refusal(check_model, lambda frame: frame.day.dt.month / 12, "t.csv")


def test_lists_and_records_are_features_too():
    rows = DATA.assign(tags=[["a"] * (age // 9) for age in DATA.age], more=[{"k": 1}] * len(DATA))
    rows.to_parquet("t.parquet")
    assert_reads(lambda frame: frame.tags.map(lambda tags: tags.count("a") / 9), rows, "t.parquet")
    odd = [b"\xff", [1, [2.5, None]], {"k": ("v",)}, decimal.Decimal("1.10"), pd.Interval(1, 2)]
    frame = pd.DataFrame({"odd": odd, "band": pd.cut(range(5), 2)})
    pd.testing.assert_frame_equal(unpack_frame(pack_frame(frame)), frame)


def test_a_column_that_is_new_to_both_models_is_misread():
    model, shouting = fit_pipeline(), DATA.assign(plan=DATA.plan.str.upper())
    assert "column 'plan': 800 of 800" in refusal(check_model, model, shouting, baseline=model)
    respelt = check_model(model, shouting, baseline=fit_pipeline(train=shouting))
    assert values(respelt)["data.unseen_category_rate"] == 1


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_failed_formula_is_named_by_column_and_row(name):
    rows = DATA.astype({"spend": object})
    rows.loc[6, "spend"] = "#DIV/0!"
    (rows.to_csv if name == "t.csv" else rows.to_excel)(name, index=False)
    booster = lightgbm.LGBMClassifier(n_estimators=3, verbose=-1).fit(DATA[NUMBERS], DATA.churn)
    message = refusal(check_model, booster, name)
    assert "column 'spend': the value is a spreadsheet's error in 1 row (row 7)" in message


def test_a_failure_says_what_the_model_was_given_and_guesses_nothing():
    DATA.assign(spend=DATA.spend.mask(DATA.age > 70)).to_csv("t.csv", index=False)
    message = refusal(check_model, fit_pipeline(), "t.csv")
    assert "'spend' with missing cells" in message
    assert "Check" not in message


def test_names_that_only_the_inner_model_records():
    wrapper = lightgbm.LGBMClassifier(n_estimators=9, verbose=-1).fit(DATA[NUMBERS], DATA.churn)
    expected = values(check_model(wrapper, DATA))
    del wrapper._fitted_with_feature_names  # As in a pickle of LightGBM 4.3.
    assert values(check_model(wrapper, DATA[["spend", "age", "churn"]])) == expected
    plans = sm.MNLogit(DATA.plan, sm.add_constant(DATA[NUMBERS])).fit(disp=0)
    own = plans.predict(sm.add_constant(DATA[NUMBERS])).to_numpy().argmax(axis=1)
    found = values(check_model(plans, DATA.iloc[:, ::-1], target="plan"))
    assert found["candidate.accuracy"] == (np.unique(DATA.plan)[own] == DATA.plan).mean()


def test_columns_taken_by_position_are_never_silent():
    model = LogisticRegression().fit(DATA[NUMBERS].to_numpy(), DATA.churn)
    rows = DATA[[*NUMBERS, "churn"]]
    for source in (model, lambda frame: model.predict_proba(frame.to_numpy())[:, 1]):
        guessed = result(check_model(source, rows), "data.guessed_features")
        assert (guessed.outcome, "'age', 'spend'" in guessed.reason) == ("warn", True)
    for source, listed in ((model, NUMBERS), (lambda frame: frame.age / 99, None)):
        report = check_model(source, rows, candidate_features=listed)
        assert result(report, "data.guessed_features").outcome == "pass"
    assert "'key', which only numbers" in refusal(
        check_model, model, rows.iloc[:, 1:].assign(key=range(800))
    )
    named = LogisticRegression().fit(DATA[NUMBERS], DATA.churn)
    assert "training order" in refusal(check_model, model, rows.iloc[:, ::-1], baseline=named)
    assert "training order" in refusal(check_model, model, rows.iloc[:, ::-1], train_data=rows[:9])


def test_a_constant_feature_warns_only_if_a_model_responds_to_it():
    rows = DATA[NUMBERS].assign(corner=0)
    model = DecisionTreeClassifier(max_depth=3).fit(rows, DATA.churn)
    assert values(check_model(model, rows.assign(churn=DATA.churn)))["data.constant_features"] == 0
    report = check_model(model, rows.assign(churn=DATA.churn, spend=np.nan))
    assert result(report, "data.constant_features").reason.endswith("'spend'.")


@pytest.mark.parametrize("first", ["Total", ""])
def test_a_row_of_totals_is_named_and_not_counted(first):
    frame = scores(300)
    total = pd.DataFrame([{"region": first, **frame[["y", "old", "new"]].sum()}])
    pd.concat([frame, total]).to_csv("t.csv", index=False)
    report = check("t.csv")
    assert values(report) == values(check(frame))
    assert "Left out: row 301 of t.csv, which holds totals." in report.notes


def test_ordinary_files(cli):
    frame = scores().assign(**{"dose\n(mg)": 1.5, "a; b": "x", "tags": [["t"]] * 1000})
    frame.drop(columns="tags").to_csv("t.csv", index=False)
    frame[["new"]].to_json("p.json", orient="records", double_precision=15)
    for source in ("column:new", "p.json", "p.json:new"):
        assert values(check("t.csv", candidate=source)) == values(check(frame))
    keyed = frame.assign(key=np.sqrt(range(1000)))
    assert values(check(keyed, train_data=keyed[:90]))["data.overlap_rate"] == 0.09
    joblib.dump(fit_pipeline(), "m.joblib")
    DATA.assign(tags=[["t"]] * 800).to_parquet("t.parquet")
    assert cli("init --candidate m.joblib --data t.parquet").code == 0


def test_each_column_of_a_file_has_its_own_hash():
    scores()[["old", "new"]].to_csv("p.csv", index=False)
    inputs = check(scores()[["y"]], candidate="p.csv:new", baseline="p.csv:old").inputs
    assert inputs["candidate"].sha256[:12] != inputs["baseline"].sha256[:12]
    pinned = {"candidate": "p.csv:new", "candidate_sha256": inputs["baseline"].sha256}
    assert "column" in refusal(check, scores(), **pinned)


def test_a_file_of_another_kind_is_called_what_it_is():
    with zipfile.ZipFile("m.bin", "w") as archive:
        archive.writestr("model/data.pkl", "")
    assert "is a PyTorch file" in refusal(check_model, "m.bin")
    Path("m.json").write_text('{"password": "hunter22", "depth": 3}')
    message = refusal(check_model, "m.json")
    assert "neither an XGBoost model nor records" in message
    assert "hunter22" not in message


def test_a_lack_of_memory_is_not_blamed_on_the_file(monkeypatch, cli):
    def exhausted(*_):
        raise MemoryError

    scores().to_parquet("t.parquet")
    monkeypatch.setattr("pyarrow.parquet.ParquetFile.read", exhausted)
    run = cli("check --candidate column:new --baseline column:old --data t.parquet --target y")
    assert (run.code, "ran out of memory" in run.err) == (2, True)


def test_local_hours_are_never_quietly_taken_for_universal_ones():
    start = pd.Timestamp("2026-01-01", tz="Europe/Paris")
    DATA.assign(at=start + pd.to_timedelta(DATA.age * 77, "h")).to_csv("t.csv", index=False)
    assert "local time" in refusal(check_model, lambda frame: frame["at"].dt.hour / 24, "t.csv")


def test_digits_that_a_spreadsheet_stores_as_text():
    rows = DATA.replace({"plan": {"basic": "1", "plus": "2", "pro": "3"}})
    rows.to_excel("t.xlsx", index=False)
    assert_reads(lambda frame: frame.plan.map({"1": 0.2, "3": 0.9}).fillna(0.5), rows, "t.xlsx")


@pytest.mark.parametrize("before", [[], [FunctionTransformer(lambda rows: rows.copy())]])
def test_a_booster_s_bands_are_found_though_its_trees_do_not_show_them(before):
    bands = pd.cut(DATA.age, [0, 30, 50, 99, 999], labels=[10, 20, 30, 40], ordered=not before)
    rows = DATA[["spend", "churn"]].assign(band=bands)
    model = make_pipeline(*before, lightgbm.LGBMClassifier(n_estimators=5, verbose=-1))
    model.fit(rows[["spend", "band"]], rows.churn)
    rows.to_csv("t.csv", index=False)
    expected = roc_auc_score(rows.churn, model.predict_proba(rows[["spend", "band"]])[:, 1])
    assert values(check_model(model, "t.csv"))["candidate.roc_auc"] == pytest.approx(expected)


def test_statsmodels_levels_and_offsets():
    model = smf.glm("churn ~ age", DATA, family=sm.families.Binomial()).fit()
    expected = roc_auc_score(DATA.churn == "No", model.predict(DATA))
    assert values(check_model(model, DATA))["candidate.roc_auc"] == pytest.approx(expected)
    rates = smf.glm("age ~ spend", DATA, family=sm.families.Poisson(), exposure=DATA.age).fit()
    assert "an exposure" in refusal(check_model, rates, DATA, target="age")
