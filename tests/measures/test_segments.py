import csv
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from kit import amounts, check, check_classes, class_scores, result, scores
from steadygate.render.markdown import render_markdown


def customers_with(damaged, rows=6000):
    rng = np.random.default_rng(1)
    data = scores(rows).assign(tenure=rng.integers(24, size=rows), spend=rng.gamma(2, 30, rows))
    data.loc[rng.random(rows) < 0.05, "spend"] = np.nan
    inside = data.eval(damaged)
    return data.assign(new=data.new.where(~inside, rng.random(rows))), inside


@pytest.mark.parametrize(
    ("damaged", "words"),
    [
        ("region == 'north' and tenure < 6", "region = north and tenure < 6"),
        ("spend != spend", "spend is missing"),
        ("tenure == 7", "tenure = 7"),
        ("4 <= tenure < 7", "4 ≤ tenure < 7"),
    ],
)
def test_a_damaged_segment_is_found_and_put_in_words(damaged, words):
    data, inside = customers_with(damaged)
    (segment,) = check(data).segments
    assert (segment.name, segment.rows) == (words, inside.sum())
    part, gain = data[inside], segment.measures["gain.roc_auc"]
    assert gain.low < roc_auc_score(part.y, part.new) - roc_auc_score(part.y, part.old) < gain.high


@pytest.mark.parametrize("damaged", ["tenure < 6", "spend > 100", "spend != spend"])
def test_a_csv_file_gives_the_segments_of_its_dataframe(damaged):
    data, _ = customers_with(damaged)
    data.to_csv("val.csv", index=False)
    typed, text = (
        [(part.name, part.rows) for part in check(one).segments] for one in (data, "val.csv")
    )
    assert text == typed != []


def test_a_segment_whose_scores_all_shift_is_found_though_its_auc_holds():
    data = scores(4000)
    report = check(data.assign(new=data.new.where(data.region != "north", data.old / 20)))
    assert [part.name for part in report.segments] == ["region = north"]
    assert "rows, gain in Brier score -" in render_markdown(report)


def test_a_rule_of_one_s_own_judges_segments():
    data, _ = customers_with("tenure == 7")
    lax = {"extends": "none", "rules": {"data.rows": {"block_below": 1}}}
    rule = {"rules": {"hurt": {"measure": "gain.primary", "segments": "each", "block_below": -0.1}}}
    assert check(data, policy=lax).verdict == "pass"
    assert result(check(data, policy=rule), "hurt", "tenure = 7").outcome == "block"
    assert check(scores(4000), policy=rule).verdict == "pass"
    assert check(data, segments=False).segments is None
    with pytest.raises(Exception, match="segment search"):
        check(data, policy=rule, segments=False)


def test_a_model_that_is_worse_everywhere_has_no_segment():
    assert sum(len(check(scores(3000, seed, drop=0.5)).segments) for seed in range(15)) <= 1


def test_no_segment_describes_a_few_rows_or_one_person():
    data = scores(3000).assign(person=[f"p{place // 100}" for place in range(3000)])
    data["city"] = np.where(data.person == "p0", "Vaduz", "Bern")
    data["name"] = np.where(data.index.isin(range(100, 125)), "Ada", "other")
    data.loc[:124, "new"] = 1 - data.new
    report = check(data, group="person")
    assert report.segments == ()
    assert "Ada" not in report.to_json()


def test_the_other_tasks_have_segments_too():
    numbers = amounts(3000).assign(hour=np.arange(3000) % 24)
    numbers["new"] += 3 * (numbers.hour >= 22)
    assert [part.name for part in check(numbers).segments] == ["hour ≥ 22"]
    classes = class_scores(3000).assign(hour=np.arange(3000) % 24)
    columns = list(classes.filter(like="new_"))
    classes.loc[classes.hour < 2, columns] = classes.loc[classes.hour < 2, columns[::-1]].to_numpy()
    assert [part.name for part in check_classes(classes).segments] == ["hour < 2"]


def test_pairs_of_columns_slice_together():
    data, inside = customers_with("region == 'north' and tenure == 3", 15_000)
    report = check(data.assign(new=data.new.where(~inside, 1 - data.old)), slice="region+tenure")
    assert result(report, "slice_drop", "region=north & tenure=3").outcome == "block"
    assert {part.name: part.rows for part in report.slices}[
        "region=north & tenure=3"
    ] == inside.sum()
    assert (
        check(data[:1000], slice="region+tenure").slices[0].name == "region & tenure=(rare values)"
    )


def test_every_changed_row_is_listed_and_no_cell_is_a_formula(gate):
    data = scores(2000, drop=0.1).assign(
        key=[f"=cmd|{row}" for row in range(2000)], delta=-3, note="@x, 北京"
    )
    data.rename(columns={"note": "+note"}).to_csv("val.csv", index=False)
    run = gate("--id key --show delta --show +note")
    with Path("steadygate-report/changes.csv").open(encoding="utf-8-sig") as sheet:
        listed = list(csv.DictReader(sheet))
    changed = data[(data.old >= 0.5) != (data.new >= 0.5)]
    assert [row["key"] for row in listed] == list("'" + changed.key)
    assert [int(row["row"]) for row in listed] == list(changed.index + 1)
    assert [row["change"] == "fixed" for row in listed] == list((changed.new >= 0.5) == changed.y)
    assert (listed[0]["delta"], listed[0]["'+note"]) == ("-3", "'@x, 北京")
    examples = run.report["examples"]
    assert [one["change"] for one in examples] == ["broken", "fixed"] * 5
    assert examples[0]["candidate_score"] == data.new[examples[0]["row"] - 1]
    others = [
        path.read_text("utf-8")
        for path in Path("steadygate-report").iterdir()
        if path.name != "changes.csv"
    ]
    assert "cmd|" not in json.dumps([run.out, *others])


def test_rows_keep_their_numbers_when_others_are_left_out():
    data = scores(500, drop=1).assign(w=np.arange(500) % 2)
    first = check(data, weight="w").examples[0]
    assert first.candidate_score == data.new[first.row - 1]
