import pandas as pd
import pytest

from kit import check, check_classes, class_scores, refusal, scores, values


@pytest.fixture
def frame():
    return scores(300).assign(key=[f"{row:04}" for row in range(300)])


def test_a_file_in_another_order_is_joined_on_id(frame):
    frame[["new", "key"]][::-1].to_csv("new.csv", index=False)
    frame[["key", "old"]].sample(frac=1, random_state=0).to_parquet("old.parquet")
    frame[["key", "y"]].to_csv("val.csv", index=False)
    report = check("val.csv", candidate="new.csv", baseline="old.parquet", id="key")
    assert values(report) == values(check(frame))


def test_ids_are_read_as_written_but_for_a_trailing_zero():
    data = pd.DataFrame(
        {"key": ["7", "007", "9007199254740993", "9007199254740992"], "y": [0, 1, 0, 1]}
    )
    pd.DataFrame(
        {"key": ["9007199254740992", "007", "7.0", "9007199254740993"], "p": [0.9, 0.8, 0.1, 0.2]}
    ).to_csv("p.csv")
    assert (
        values(check(data, candidate="p.csv", baseline="none", id="key"))["candidate.accuracy"] == 1
    )


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        (range(1, 300), {"id": "key"}, "is not in p.csv"),
        ([*range(300), 5], {"id": "key"}, "repeats an earlier id in 1 row (row 301)"),
        (range(299), {}, "has 299 rows"),
        (range(299, -1, -1), {}, "not in the same order"),
    ],
)
def test_rows_that_cannot_be_matched(frame, rows, options, expected):
    frame.iloc[list(rows)][["key", "new"]].to_csv("p.csv", index=False)
    assert expected in refusal(check, frame, candidate="p.csv:new", **options)


def test_a_wider_file_must_say_which_column(frame):
    frame.to_csv("p.csv", index=False)
    assert "preds.csv:score" in refusal(check, frame, candidate="p.csv", id="key")
    assert values(check(frame, candidate="p.csv:new", id="key")) == values(check(frame))


def test_a_column_for_each_class():
    frame = class_scores()
    frame.filter(like="new_").to_csv("p.csv", index=False)
    assert values(check_classes(frame, candidate="p.csv")) == values(check_classes(frame))
    assert "matches 0" in refusal(check_classes, frame, candidate="column:p_*")


def test_arrays_from_python(frame):
    assert values(check(frame, candidate=frame.new.to_numpy(), baseline=frame.old)) == values(
        check(frame)
    )


def test_the_label_column_is_no_prediction(frame):
    assert "label column itself" in refusal(check, frame, candidate="column:y")


def test_an_index_joins_if_it_is_the_id_and_else_must_agree(frame):
    shuffled = frame.sample(frac=1, random_state=0)
    report = check(frame.set_index("key"), candidate=shuffled.set_index("key").new, id="key")
    assert values(report) == values(check(frame))
    assert "another order" in refusal(check, frame, candidate=shuffled.new)
    assert values(check(shuffled, candidate=shuffled.new.to_numpy())) == pytest.approx(
        values(check(frame))
    )
