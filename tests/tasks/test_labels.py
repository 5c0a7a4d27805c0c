import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from kit import (
    FEATURES,
    amounts,
    check,
    check_classes,
    check_model,
    class_scores,
    customers,
    fit_pipeline,
    refusal,
    scores,
    values,
)


def labelled(frame, negative, positive):
    return frame.assign(y=np.where(frame.y, positive, negative))


@pytest.mark.parametrize(
    "pair",
    [
        ("no", "yes"),
        ("NO", "Yes"),
        ("FALSE", "TRUE"),
        (False, True),
        (-1, 1),
        (0.0, 1.0),
        (" 0", "1.0 "),
    ],
)
def test_usual_pairs_need_no_positive(pair):
    assert values(check(labelled(scores(), *pair))) == values(check(scores()))


def test_one_class_in_several_spellings():
    frame = scores()
    mixed = [
        [0, "0", 0.0][row % 3] if y == 0 else [1, "1.0", 1.0][row % 3]
        for row, y in enumerate(frame.y)
    ]
    assert values(check(frame.assign(y=pd.Series(mixed, dtype=object)))) == values(check(frame))
    words = np.where(frame.y, np.where(frame.index % 2, "TRUE", "True"), "false")
    assert values(check(frame.assign(y=words))) == values(check(frame))
    sloppy = frame.assign(y=np.where(frame.y, np.where(frame.index % 2, "yes", "Yes"), "No"))
    assert "spelt in several ways" in refusal(check, sloppy)
    assert values(check(sloppy, label_map="yes=Yes")) == values(check(frame))


def test_any_other_pair_asks_for_the_positive_class():
    frame = labelled(scores(), "stay", "leave")
    assert "--positive" in refusal(check, frame)
    assert "no class 'go'" in refusal(check, frame, positive="go")
    assert values(check(frame, positive="leave")) == values(check(scores()))


def test_a_models_second_class_is_positive_unless_told():
    names = {"Yes": "leave", "No": "stay"}
    train, data = (
        frame.replace({"churn": names}) for frame in (customers(1500, seed=1), customers())
    )
    model, usual = fit_pipeline(train=train), values(check_model(fit_pipeline()))
    assert values(check_model(model, data))["candidate.recall"] == usual["candidate.specificity"]
    assert values(check_model(model, data, positive="leave")) == pytest.approx(usual)


@pytest.mark.parametrize(
    ("model_names", "data_names"),
    [
        (("<=50K", ">50K"), ("<=50K.", ">50K.")),
        ((0, 1), ("no", "yes")),
        ((0, 1), (1, 2)),
        (("a", "b"), ("a", "B")),
    ],
)
def test_mismatched_labels_are_refused_until_mapped(model_names, data_names):
    def relabel(frame, names):
        return frame.assign(churn=np.where(frame.churn == "Yes", names[1], names[0]))

    model = fit_pipeline(train=relabel(customers(1500, seed=1), model_names))
    data = relabel(customers(), data_names)
    message = refusal(check_model, model, data)
    assert "--label-map" in message
    assert all(repr(str(name)) in message for name in (*model_names, *data_names))
    expected = values(check_model(fit_pipeline()))
    for pairs in (
        zip(data_names, model_names, strict=True),
        zip(model_names, data_names, strict=True),
    ):
        mapping = [f"{old}={new}" for old, new in pairs]
        assert values(check_model(model, data, label_map=mapping)) == pytest.approx(expected)


def test_predicted_ones_against_yes_are_refused():
    frame = labelled(scores(), "no", "yes").round()
    assert "do not match" in refusal(check, frame)


def test_classes_counted_from_another_start_are_refused():
    frame = class_scores(2000, names=range(40))
    assert "do not match" in refusal(check_classes, frame.assign(y=frame.y + 1))


def test_class_columns_are_aligned_by_name_and_a_class_may_be_unknown():
    frame = class_scores()
    merged = frame.assign(old_a=frame.old_a + frame.old_d).drop(columns="old_d")
    assert values(check_classes(merged)) == pytest.approx(
        values(check_classes(merged.assign(old_d=0.0)))
    )
    frame.loc[:4, "y"] = "e"
    report = check_classes(frame)
    assert report.classes[-1].measures["candidate.recall"].value == 0
    assert any("never predicts 1 class" in note for note in report.notes)


@pytest.mark.parametrize("blank", [None, "", "NA", "null"])
def test_rows_without_a_label_count_for_consistency_only(blank):
    frame = scores()
    report = check(frame.assign(y=frame.y.astype(object).mask(frame.index < 100, blank)))
    assert report.measures["gain.roc_auc"] == check(frame[100:]).measures["gain.roc_auc"]
    assert report.measures["consistency.kappa"].value == pytest.approx(
        values(check(frame))["consistency.kappa"]
    )
    assert "100 rows have no label: used for consistency only." in report.notes


def test_na_is_a_class_if_a_model_predicts_it():
    frame = class_scores(names=("EU", "NA", "None"))
    assert [part.name for part in check_classes(frame).classes] == [
        "class=EU",
        "class=NA",
        "class=None",
    ]


def test_raw_scores_need_a_threshold_and_give_no_probability_measures():
    frame = scores()
    raw = frame.assign(old=logit(frame.old), new=logit(frame.new))
    assert "--threshold" in refusal(check, raw)
    found = values(check(raw, threshold=0))
    assert found["gain.roc_auc"] == values(check(frame))["gain.roc_auc"]
    assert found["consistency.kappa"] == values(check(frame))["consistency.kappa"]
    assert not {"candidate.brier", "consistency.mad"} & found.keys()


def test_a_model_gives_its_own_labels_unless_a_threshold_is_given():
    class Cautious(LogisticRegression):
        def predict(self, features):
            return self.classes_[(self.predict_proba(features)[:, 1] > 0.8).astype(int)]

    model, data = fit_pipeline(Cautious()), customers()
    scored = model.predict_proba(data[FEATURES])[:, 1]
    for options, cut_off in (({}, 0.8), ({"threshold": 0.3}, 0.3)):
        recall = (scored[data.churn == "Yes"] >= cut_off).mean()
        assert values(check_model(model, **options))["candidate.recall"] == pytest.approx(recall)


def test_a_candidate_without_scores_must_be_asked_for():
    frame = scores()
    assert "--labels-only" in refusal(check, frame.assign(new=frame.new.round()))
    assert (
        check(frame.assign(new=frame.new.round()), labels_only=True).primary == "balanced_accuracy"
    )
    older = frame.assign(old=frame.old.round())
    assert check(older).primary == "balanced_accuracy"
    assert "needs scores from each model" in refusal(check, older, metric="roc_auc")


@pytest.mark.parametrize(
    ("factor", "expected"), [(60, "outside 0 to 1"), (0.5, "do not sum to 1"), (np.nan, "NaN")]
)
def test_impossible_probabilities_are_refused(factor, expected):
    frame = class_scores()
    frame.loc[3, ["new_a", "new_b", "new_c", "new_d"]] *= factor
    message = refusal(check_classes, frame)
    assert expected in message
    assert "1 row (row 4)" in message


def test_rounded_probabilities_are_accepted():
    assert check_classes(class_scores().round(2)).task == "multiclass"


def test_the_task_is_inferred_or_asked_for():
    assert [check(scores()).task, check(amounts()).task] == ["binary", "regression"]
    assert check(amounts().round({"y": 0})).task == "regression"
    assert "--task" in refusal(check, amounts().round())
    assert "--task" in refusal(check, amounts(), target="none")
    assert check(amounts().round(), task="ordinal").task == "ordinal"
    assert "does not apply to a regression task" in refusal(
        check, amounts(), task="regression", threshold=1
    )
    assert "limit is 2,000" in refusal(check, amounts(3000), task="multiclass")


def test_ordered_words_need_their_order():
    grades = amounts().div(4).round().clip(4, 6).astype(int)
    words = grades.map({4: "low", 5: "mid", 6: "high"}.get)
    assert "--class-order" in refusal(check, words, task="ordinal")
    assert values(check(words, class_order="low,mid,high")) == pytest.approx(
        values(check(grades, task="ordinal"))
    )


def test_a_stray_label_does_not_make_a_binary_model_multiclass():
    data = customers()
    data.loc[:9, "churn"] = "?"
    assert "1.25%" in refusal(check_model, fit_pipeline(), data)
    report = check_model(fit_pipeline(), data, label_map="?=")
    assert (
        report.measures["candidate.roc_auc"]
        == check_model(fit_pipeline(), data[10:]).measures["candidate.roc_auc"]
    )
    assert check_model(fit_pipeline(), data, task="multiclass").task == "multiclass"


def test_a_shift_is_noticed_though_the_last_class_is_absent():
    frame = class_scores(names=range(4))
    assert "do not match" in refusal(check_classes, frame[frame.y < 3].assign(y=frame.y + 1))


def test_one_cut_off_cannot_serve_two_scales():
    frame = scores().assign(new=lambda rows: logit(rows.old))
    assert "--baseline-threshold" in refusal(check, frame, threshold=0)
    assert values(check(frame, threshold=0, baseline_threshold=0.5))["consistency.flips"] == 0
