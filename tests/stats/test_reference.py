"""Figures computed in R (pROC, vcd, contingencytables) from predictions on real data."""

import json

import pytest

from kit import check, shared

BINARY = ["adult_scores", "shoppers_ties"]


def load(name):
    expected = json.loads(shared(f"reference/{name}.expected.json").read_text())
    return check(str(shared(f"reference/{name}.csv")), task=expected["task"]).measures, expected


def ends(measure):
    return [measure.low, measure.high]


@pytest.mark.parametrize("name", [*BINARY, "wine_ordinal"])
def test_label_measures(name):
    measures, expected = load(name)
    for role, key in (("baseline", "old"), ("candidate", "new")):
        assert ends(measures[f"{role}.accuracy"]) == pytest.approx(
            expected["accuracy"][key]["wilson"]
        )
        f1 = expected.get("f1") or expected["f1_macro"]
        assert measures[f"{role}.f1"].value == pytest.approx(f1[key])
    gain = measures["gain.accuracy"]
    assert ends(gain) == pytest.approx(expected["accuracy_difference"]["tango"], abs=2e-7)
    assert gain.p_value == pytest.approx(expected["mcnemar"]["exact_p"], abs=0, rel=1e-6)
    assert ends(measures["consistency.match_rate"]) == pytest.approx(
        expected["match_rate"]["wilson"]
    )
    for suffix, key in (("", "unweighted"), ("_linear", "linear"), ("_quadratic", "quadratic")):
        kappa, reference = measures[f"consistency.kappa{suffix}"], expected["kappa"][key]
        assert (kappa.value, kappa.std_error) == pytest.approx(
            (reference["value"], reference["se"])
        )
        assert ends(kappa) == pytest.approx(reference["ci"])
    flips = expected["flips"]
    assert [
        measures[f"consistency.{key}"].value
        for key in ("flips_up", "flips_down", "negative_flips", "positive_flips")
    ] == [
        flips.get("up") or flips["zero_to_one"],
        flips.get("down") or flips["one_to_zero"],
        flips["negative"],
        flips["positive"],
    ]
    assert measures["consistency.spearman"].value == pytest.approx(expected["spearman"]["value"])
    assert measures["consistency.mad"].value == pytest.approx(expected["mad"]["mean_abs_diff"])


@pytest.mark.parametrize("name", BINARY)
def test_delong(name):
    measures, expected = load(name)
    for role, key in (("baseline", "old"), ("candidate", "new")):
        auc, reference = measures[f"{role}.roc_auc"], expected["auc"][key]
        assert (auc.value, auc.std_error**2) == pytest.approx(
            (reference["value"], reference["variance"])
        )
        assert ends(auc) == pytest.approx(reference["delong"])
    gain, reference = measures["gain.roc_auc"], expected["auc_difference"]
    assert gain.method == "delong"
    assert ends(gain) == pytest.approx(reference["delong"])
    assert gain.p_value == pytest.approx(reference["p"], abs=0, rel=1e-6)
