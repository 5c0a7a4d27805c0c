"""The default policy passes nothing that it did not check, and blocks no fair model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import mean_poisson_deviance

from kit import (
    amounts,
    check,
    check_model,
    customers,
    only,
    refusal,
    result,
    scores,
    tripped,
    values,
)

RNG = np.random.default_rng


def with_shop(frame, share=0.02):
    return frame.assign(shop=np.where(RNG(1).random(len(frame)) < share, "kiosk", "mall"))


def in_kiosks(frame, new):
    return frame.assign(new=frame.new.mask(frame.shop == "kiosk", new))


def test_a_policy_adds_to_the_default_unless_it_says_otherwise():
    rules = {"data.rows": {"warn_below": 5}}
    inverted = scores().eval("new = 1 - new")
    assert check(inverted, policy={"rules": rules}).verdict == "block"
    assert check(inverted, policy=only(rules)).verdict == "pass"


def test_a_segment_that_loses_much_warns_and_one_that_collapses_blocks():
    frame = with_shop(scores(40_000))
    assert tripped(check(in_kiosks(frame, 0.3)))["segment_drop"] == "block"
    weaker = scores(40_000, drop=0.75).new
    assert result(check(in_kiosks(frame, weaker)), "segment_drop", "shop = kiosk").outcome == "warn"
    assert check(frame).verdict == "pass"


@pytest.mark.parametrize("kind", ["probabilities", "labels", "amounts"])
@pytest.mark.parametrize("named", [None, "shop"])
def test_without_labels_a_part_that_disagrees_blocks(kind, named):
    frame = with_shop(amounts(30_000) if kind == "amounts" else scores(30_000))
    if kind == "labels":
        frame = frame.assign(old=frame.old.round(), new=frame.new.round())
    options = {"target": "none", "slice": named, "segments": not named}
    options["task"] = "regression" if kind == "amounts" else "binary"
    frame = frame.drop(columns="y")
    assert check(frame, **options).verdict == "pass"
    report = check(in_kiosks(frame, (45 if kind == "amounts" else 1) - frame.new), **options)
    blocked = {one.slice for one in report.rules if one.outcome == "block"}
    assert blocked == {"shop=kiosk" if named else "shop = kiosk"}


def test_a_class_that_loses_recall_in_one_slice():
    frame = with_shop(scores(30_000), 0.1)
    report = check(in_kiosks(frame, expit(logit(frame.new) - 0.35)), slice="shop")
    assert result(report, "slice_recall_drop", "shop=kiosk & class=1").outcome == "warn"
    assert result(report, "class_recall_drop", "class=1").outcome == "pass"


def test_slices_that_go_unchecked_are_counted():
    frame = scores(4000).assign(store=[f"s{row // 20}" for row in range(4000)])
    assert (
        "4,000 rows went unchecked"
        in result(check(frame, slice="store"), "data.unchecked_rows").reason
    )
    frame = with_shop(frame)
    unlabelled = check(frame.assign(y=frame.y.mask(frame.shop == "kiosk")), slice="shop")
    assert values(unlabelled)["data.unchecked_rows"] == (frame.shop == "kiosk").sum()
    assert unlabelled.verdict == "warn"
    assert "is empty" in refusal(check, frame.assign(shop=None), slice="shop")


def test_slices_of_a_first_release_are_judged():
    frame = with_shop(scores(20_000))
    report = check(in_kiosks(frame, 1 - frame.new), baseline="none", slice="shop")
    assert result(report, "slice_skill", "shop=kiosk").outcome == "warn"


@pytest.mark.parametrize("word", ["None", "N/A"])
def test_a_label_that_could_be_a_class_or_missing_is_asked_about(word):
    truth = RNG(0).choice([word, "Mild", "Severe", "Acute"], 900, p=[0.4, 0.2, 0.2, 0.2])
    frame = pd.DataFrame({"y": truth, "new": np.where(truth == word, "Mild", truth)})
    assert f"'{word}={word}'" in refusal(check, frame, baseline="none")
    as_class = check(frame, baseline="none", label_map=f"{word}={word}")
    assert values(as_class)["candidate.accuracy"] == (truth != word).mean()
    assert values(check(frame, baseline="none", label_map=f"{word}="))["candidate.accuracy"] == 1


def test_the_summary_counts_the_rows_that_were_judged(gate):
    frame = scores(20_000)
    frame.assign(y=frame.y[:4000]).to_csv("val.csv", index=False)
    run = gate()
    assert "on 4,000 labelled rows" in run.out
    assert "WARN: 80.0% of rows have no label" in run.out


@pytest.mark.parametrize(
    ("amount", "verdict"), [(70, "warn"), (1e4, "block"), (-1e80, "block"), (1e99, "block")]
)
def test_absurd_amounts_are_named(amount, verdict):
    frame = amounts(50_000)
    frame.loc[[4, 8], "new"] = amount
    for target in ("y", "none"):
        found = result(check(frame, target=target, task="regression"), "candidate.overshoot")
        assert (found.outcome, "(row 5, 9)" in found.reason) == (verdict, True)
    assert "overflows in 1 row (row 1)" in refusal(check, frame.assign(new=[1e300, *frame.new[1:]]))


def test_evidence_that_is_none():
    repeated = pd.concat([scores(60).rename_axis("key").reset_index()] * 50)
    assert "--group" in refusal(check, repeated, id="key")
    assert values(check(repeated, id="key", group="key"))["data.groups"] == 60
    assert "data.rows" in tripped(check(scores(2), target="none"))
    assert "data.groups" in tripped(check(scores(4000), target="none", group="region"))
    assert tripped(check(scores(4000).eval("new = old"))) == {"candidate.is_copy": "warn"}


def test_what_was_only_a_note_is_a_rule():
    frame = scores(4000)
    raw = check(frame.assign(new=logit(frame.new)), threshold=0, baseline_threshold=0.5)
    assert tripped(raw) == {"candidate.lost_probabilities": "warn"}
    assert "inverted_baseline" in tripped(check(frame.eval("old = 1 - old")))


def test_the_ranking_preset_judges_the_order_alone():
    frame = scores(4000)
    assert check(frame.assign(new=frame.old**0.3), policy="ranking").verdict == "pass"
    shuffled = frame.assign(new=frame.old.to_numpy()[::-1])
    assert check(shuffled, policy="ranking", target="none").verdict == "block"


def draw_long_tailed(kind, seed, rows=4000):
    rng = RNG(seed)
    mean = np.exp(0.5 * rng.normal(size=rows)) * (0.08 if kind == "claims" else 300)
    truth = rng.poisson(mean) if kind == "claims" else mean * rng.lognormal(-0.7, 1.2, rows)
    return pd.DataFrame({"y": truth, "old": mean, "new": mean * rng.normal(1, 0.01, rows)})


@pytest.mark.parametrize("kind", ["claims", "prices"])
def test_long_tails_do_not_hide_a_fair_model_s_skill(kind):
    for seed in range(10):
        frame = draw_long_tailed(kind, seed)
        assert check(frame, baseline="none", task="regression").verdict == "pass"
    for useless in (frame.y.mean(), 1 / frame.old * frame.old.mean() ** 2, frame.old * 20):
        report = check(frame.assign(new=useless), baseline="none", task="regression")
        assert report.verdict == "block"
        assert not any("--positive" in (one.advice or "") for one in report.rules)


def test_the_repeat_check_counts_decisions_and_moves_that_matter():
    def quantised(rows):
        return (rows.age > 50) * 0.6 + 0.2 + len(rows) % 7 / 1000

    assert values(check_model(quantised, customers(3000)))["candidate.repeat_match_rate"] == 1


def test_a_deviance_as_a_custom_metric():
    frame = draw_long_tailed("claims", 0, 300)
    report = check(frame, task="regression", metric=mean_poisson_deviance)
    expected = mean_poisson_deviance(frame.y, frame.new)
    assert values(report)["candidate.primary"] == pytest.approx(expected)
    assert "RMSE" in result(report, "skill.primary").reason


def read_reports(run):
    paths = (path for path in Path("steadygate-report").iterdir() if path.name != "changes.csv")
    return run.out + "".join(path.read_text("utf-8") for path in paths)


@pytest.mark.parametrize(
    ("column", "spell", "people"),
    [
        ("contact", "user{}@example.org".format, 8),
        ("note", "code-{}-x".format, 30),
        ("CustomerName", "name{}x".format, 8),
        ("account", lambda number: 7_654_321 + number, 8),
    ],
)
def test_a_segment_shows_no_value_that_could_be_a_person_s(gate, column, spell, people):
    frame = scores(4000).assign(**{column: [spell(row % people) for row in range(4000)]})
    frame["new"] = frame.new.mask(frame[column] == spell(2), 1 - frame.new)
    frame.to_csv("val.csv", index=False)
    run = gate()
    assert str(spell(2)) not in read_reports(run)
    assert run.report["segments"][0]["name"].endswith("row 3")
    assert str(spell(2)) in gate(f"--show {column}").report["segments"][0]["name"]


@pytest.mark.parametrize("column", ["y", "new"])
def test_a_rare_class_goes_unnamed(gate, column):
    labels = RNG(0).choice(np.array(["billing", "tech", "sales"], object), 900)
    frame = pd.DataFrame({"y": labels, "old": labels, "new": labels})
    frame.loc[:2, column] = "write to someone@example.org"
    frame.to_csv("val.csv", index=False)
    assert "example.org" not in read_reports(gate())
    assert "example.org" in read_reports(gate("--show y"))


def test_an_own_rule_is_not_skipped_for_sharing_a_default_rule_s_name():
    policy = {"rules": {"data.overlap_rate": {"block_above": 0}}}
    assert "no --train-data" in refusal(check, scores(), policy=policy)
    skipped = result(check(scores(), policy=policy | {"extends": "default"}), "data.overlap_rate")
    assert skipped.outcome == "skipped"


@pytest.mark.parametrize(
    ("column", "pattern"),
    [
        ("who", "JOHN SMITH{}"),
        ("who", "Dr. José Smith{}"),
        ("userid", "jsmith{}"),
        ("ref", "C-48210{}"),
        ("customer_name_clean", "john smith{}"),
        ("assigned_to", "smith{}"),
    ],
)
def test_names_and_ids_do_not_name_a_segment(column, pattern):
    frame = scores(4000).assign(**{column: np.repeat([pattern.format(c) for c in "abcde"], 800)})
    report = check(frame.assign(new=frame.new.where(frame.index >= 800, 1 - frame.new)))
    assert report.segments[0].name == f"{column} as in row 1"


def test_long_numbers_and_addresses_stay_out_of_reports():
    frame = scores(4000).assign(line=447700900100 + np.arange(4000) // 40)
    report = check(frame.assign(new=frame.new.where(frame.index >= 800, 1 - frame.new)))
    assert report.segments[0].name.startswith("line near that of row")
    labels = np.resize(["1", "2", "3"], 3000).astype(object)
    truth = np.concatenate([["4477009001"], ["bob@example.com"] * 40, labels[41:]])
    text = check(pd.DataFrame({"y": truth, "old": labels, "new": labels})).to_json()
    assert ("4477009001" in text, "bob@" in text) == (False, False)


def test_a_collapsed_segment_blocks_though_only_other_rows_have_labels():
    frame = scores(8000).assign(shop=np.where(np.arange(8000) < 400, "a", "b"))
    frame["y"] = frame.y.where(frame.shop == "b")
    assert check(frame).verdict == "pass"
    report = check(frame.assign(new=frame.new.where(frame.shop == "b", 1.0)))
    assert result(report, "segment_mad", "shop = a").outcome == "block"


def test_the_ranking_preset_blocks_a_segment_in_reverse_order():
    frame = scores(8000).assign(shop=np.where(np.arange(8000) < 400, "a", "b")).drop(columns="y")
    frame["new"] = frame.new.where(frame.shop == "b", 1 - frame.new)
    assert tripped(check(frame, target="none", policy="ranking"))["segment_spearman"] == "block"


def test_slices_that_follow_the_score_do_not_block_an_equal_model():
    rng = np.random.default_rng(0)
    odds, (one, other) = rng.normal(0, 2, 20_000), rng.normal(0, 0.2, (2, 20_000))
    risks = pd.DataFrame({"old": expit(odds + one), "new": expit(odds + other)})
    risks["band"] = np.digitize(odds, [-3, -1.5, -0.3, 0.3, 1.5, 3])
    assert check(risks, target="none", slice="band").verdict != "block"
    price = np.exp(5 + odds / 2)
    prices = pd.DataFrame({"old": price * np.exp(one / 2), "new": price * np.exp(other / 2)})
    prices["tier"] = pd.qcut(price, [0, 0.5, 0.9, 0.98, 1], labels=False)
    assert check(prices, target="none", task="regression", slice="tier").verdict != "block"


def test_an_outlier_in_another_row_does_not_excuse_absurd_amounts():
    frame = amounts(8000)
    frame.loc[:4, "new"], frame.loc[99, ["old", "new"]] = 10_000, (10_000, 11_000)
    found = result(check(frame, target="none", task="regression"), "candidate.overshoot")
    assert (found.outcome, "in 5 rows" in found.reason) == ("block", True)


def test_two_rows_that_carry_all_the_weight_prove_nothing():
    report = check(scores(4000).assign(w=np.where(np.arange(4000) < 2, 1e6, 1)), weight="w")
    assert (result(report, "data.effective_rows").value, report.verdict != "pass") == (2, True)


def test_a_first_release_warns_of_a_constant_slice_and_of_a_class_that_it_misses():
    frame = scores(8000)
    frame["new"] = frame.new.where(frame.region != "north", 0.5)
    assert "slice_skill" in tripped(check(frame, baseline="none", slice="region"))
    truth = np.resize(list("abcd"), 4000)
    frame = pd.DataFrame({"y": truth, "new": np.where(truth == "d", "a", truth)})
    assert tripped(check(frame, baseline="none")) == {"missed_class": "warn"}
