import numpy as np
import pandas as pd
import pytest

from kit import amounts, check, only, refusal, result, scores, tripped
from steadygate.core.report import Measure, Report, Slice
from steadygate.judge import judge
from steadygate.judge.evidence import holm
from steadygate.policy import load_policy

NOISY = Measure(-0.03, -0.07, 0.01, "test", p_value=0.14, std_error=0.02, rows=500)
CLEAR = Measure(-0.03, -0.05, -0.01, "test", p_value=0.003, std_error=0.01, rows=500)
SURE = Measure(-0.03, -0.035, -0.025, "test", p_value=1e-9, std_error=0.0025, rows=500)
FINE = Measure(0.0, -0.04, 0.04, "test", p_value=1.0, std_error=0.02, rows=500)


def decide(measure, parts=(), **rule):
    def table(gain):
        return {
            "gain.f1": gain,
            "baseline.f1": Measure.plain(0.8, ""),
            "candidate.f1": Measure.plain(0.77, ""),
        }

    report = Report(
        task="binary",
        primary="f1",
        confidence=0.95,
        measures=table(measure) | {"data.rows": Measure.plain(1000, "count")},
        slices=tuple(Slice(f"s={place}", 500, table(gain)) for place, gain in enumerate(parts)),
    )
    return judge(report, load_policy(only({"gain.f1": rule})))


@pytest.mark.parametrize(
    ("evidence", "blocked"),
    [
        ("estimate", [0, 1, 1, 1]),
        ("significant", [0, 0, 1, 1]),
        ("proven", [0, 0, 0, 1]),
        ("worst_case", [1, 1, 1, 1]),
    ],
)
def test_kinds_of_evidence(evidence, blocked):
    cases = (FINE, NOISY, CLEAR, SURE)
    assert [
        decide(case, block_below=-0.02, evidence=evidence).verdict == "block" for case in cases
    ] == blocked
    assert [
        decide(case, warn_below=-0.02, warn_evidence=evidence).verdict == "warn" for case in cases
    ] == blocked


def test_without_the_evidence_a_block_falls_to_the_warn_limit_and_says_what_would_settle_it():
    (found,) = decide(NOISY, warn_below=-0.01, block_below=-0.02, evidence="significant").rules
    assert (found.outcome, found.inconclusive) == ("warn", True)
    # (1.96 + 0.84)² x (0.0204 / 0.03)² x 1,000 rows
    assert "About 3,700 rows would settle it" in found.advice


def test_alpha_is_one_sided():
    assert decide(CLEAR, block_below=0, evidence="significant", alpha=0.0016).verdict == "block"
    assert decide(CLEAR, block_below=0, evidence="significant", alpha=0.0014).verdict == "pass"


def test_a_value_at_the_limit_passes():
    assert decide(Measure.plain(0.7 - 0.8, ""), block_below=-0.1).verdict == "pass"
    assert decide(Measure.plain(-0.100001, ""), block_below=-0.1).verdict == "block"


def test_slices_are_corrected_for_their_number():
    rule = {"slices": "each", "block_below": 0, "evidence": "significant"}
    assert decide(FINE, [CLEAR] + [FINE] * 10, **rule).verdict == "block"
    assert decide(FINE, [CLEAR] + [FINE] * 20, **rule).verdict == "pass"
    proven = rule | {"evidence": "proven"}
    assert decide(FINE, [CLEAR, FINE], **proven).verdict == "block"
    assert decide(FINE, [CLEAR] + [FINE] * 20, **proven).verdict == "pass"


def test_holm():
    # p.adjust(c(0.01, 0.04, 0.03, 0.005), "holm") in R
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_an_undefined_measure_takes_the_rules_worst_tier():
    undefined = Measure.undefined("no reason")
    assert decide(undefined, warn_below=0, block_below=-0.1, optional=True).verdict == "block"
    assert decide(undefined, warn_below=0).verdict == "warn"


@pytest.fixture
def beta():
    return np.random.RandomState(42).beta(2, 5, 10_000)


def compare(old, new, **options):
    return check(pd.DataFrame({"old": old, "new": new}), target="none", **options)


def test_squeezed_scores_block_on_mad_unless_only_order_matters(beta):
    report = compare(beta, 0.3 + 0.4 * beta)
    assert tripped(report) == {"consistency.mad": "block"}
    assert report.measures["consistency.mad"].value == pytest.approx(0.1399, abs=5e-5)
    assert compare(beta, 0.3 + 0.4 * beta, policy="ranking").verdict == "pass"


def test_flips_at_the_boundary_block_on_kappa(beta):
    report = compare(beta, np.where((beta > 0.45) & (beta < 0.55), 1 - beta, beta))
    assert tripped(report) == {"consistency.kappa": "block", "consistency.match_rate": "warn"}
    assert result(report, "consistency.kappa").reason == (
        "the candidate changes 9.4% of decisions (kappa 0.53, limit 0.60): 524 from 0 to 1, 414 "
        "from 1 to 0."
    )


def test_noise_in_the_tail_passes_and_shows_only_in_bins_and_top_lists(beta):
    noise = np.random.default_rng(0).uniform(-0.2, 0.2, len(beta))
    report = compare(beta, np.where(beta > 0.7, beta + noise, beta).clip(0, 1))
    assert report.verdict == "pass"
    assert report.measures["consistency.top_k_overlap"].value < 0.7
    mads = [part.measures["consistency.mad"].value for part in report.score_bins]
    assert mads[:7] == [0] * 7
    assert mads[7] > 0.08
    assert mads[9] is None


def test_kappa_passes_when_nothing_changed_and_needs_thirty_flips_to_block():
    low = np.linspace(0.01, 0.4, 5000)
    assert compare(low, low * 1.01).measures["consistency.kappa"].value is None
    assert compare(low, low * 1.01).verdict == "pass"
    for flips, outcome in ((29, "warn"), (30, "block")):
        old, new = low.copy(), low.copy()
        old[-15:], new[-flips:-15] = 0.6, 0.6
        assert result(compare(old, new), "consistency.kappa").outcome == outcome


def test_a_collapsed_model_is_blocked():
    for options in ({}, {"baseline": "none"}):
        report = check(scores().assign(new=0.3), **options)
        assert tripped(report)["skill.primary"] == "block"
    assert check(scores().assign(new=0.3)).measures["consistency.spearman"].value is None
    assert check(scores().assign(new=0.9), metric="recall", baseline="none").verdict == "block"


def test_a_relative_gain_over_a_zero_baseline():
    frame = amounts()
    policy = only({"relative_gain.rmse": {"block_below": -0.01, "evidence": "significant"}})
    assert check(frame.assign(old=frame.y), policy=policy).verdict == "block"
    policy = only({"relative_gain.mcc": {"block_below": -0.01}})
    assert check(scores().assign(old=0.1), policy=policy).verdict == "pass"


def test_what_cannot_be_checked_is_an_error_unless_optional():
    rules = {"gain.f1": {"block_below": -0.1}, "data.rows": {"block_below": 10}}
    assert "there is no baseline" in refusal(check, scores(), baseline="none", policy=only(rules))
    rules["gain.f1"]["optional"] = True
    found = result(check(scores(), baseline="none", policy=only(rules)), "gain.f1")
    assert (found.outcome, found.reason) == ("skipped", "there is no baseline")
    del rules["data.rows"]
    assert "No rule could be judged" in refusal(
        check, scores(), baseline="none", policy=only(rules)
    )


def test_a_rule_applies_only_when_its_facts_hold():
    rules = {"candidate.r2": {"block_below": 0.99, "when": {"task": "regression"}}}
    policy = {"extends": "default", "rules": rules}
    assert result(check(scores(), policy=policy), "candidate.r2").outcome == "skipped"
    assert result(check(amounts(), policy=policy), "candidate.r2").outcome == "block"


def test_a_regression_in_one_slice_is_named_and_thin_slices_are_skipped():
    frame = scores(6000)
    frame.loc[:39, ["region", "y"]] = ["island", 0]
    hurt = frame.region == "north"
    frame.loc[hurt, "new"] = scores(6000, drop=0.25).new[hurt]
    report = check(frame, slice="region")
    outcomes = {found.slice: found.outcome for found in report.rules if found.rule == "slice_drop"}
    assert outcomes == {
        "region=north": "block",
        "region=south": "pass",
        "region=Zürich": "pass",
        "region=island": "skipped",
    }
    island = next(part for part in report.slices if part.name == "region=island").measures
    assert island["candidate.roc_auc"].value is None
    assert island["candidate.accuracy"].value > 0
    rule = {"measure": "gain.f1", "slices": ["region=nort"], "block_below": -0.1}
    assert "Did you mean 'region=north'?" in refusal(
        check, frame, slice="region", policy=only({"r": rule})
    )


def test_lost_recall_and_overconfidence_block_though_auc_is_unchanged():
    frame = scores(8000)
    assert (
        tripped(check(frame, threshold=0.7, baseline_threshold=0.5))["class_recall_drop"] == "block"
    )
    sharp = frame.old**4 / (frame.old**4 + (1 - frame.old) ** 4)
    assert tripped(check(frame.assign(new=sharp)))["relative_gain.brier"] == "block"


def test_a_much_better_model_is_blocked_as_better_but_different():
    found = result(check(scores(3000, drop=-4)), "consistency.kappa")
    assert found.outcome == "block"
    assert "better, but different" in found.advice


@pytest.mark.parametrize(("groups", "outcome"), [(1, "block"), (2, "warn")])
def test_a_collapse_in_a_slice_of_few_groups_never_passes(groups, outcome):
    frame = scores(8000).assign(site=lambda rows: rows.index % 80)
    hit = frame.site < groups
    frame = frame.assign(part=np.where(hit, "hit", "rest"), new=frame.new.mask(hit, 1 - frame.new))
    report = check(frame, group="site", slice="part")
    assert outcome in {found.outcome for found in report.rules if found.slice == "part=hit"}


def test_a_slice_that_the_baseline_had_exactly_right_is_judged():
    frame = amounts().assign(part=["exact"] * 50 + ["rest"] * 550)
    frame["old"] = frame.old.mask(frame.part == "exact", frame.y)
    assert result(check(frame, slice="part"), "slice_drop", "part=exact").outcome == "block"


def test_a_small_slice_whose_scores_all_shift_is_blocked_though_its_auc_holds():
    data = scores(40_000).assign(small=np.arange(40_000) < 400)
    report = check(data.assign(new=data.old.where(~data.small, data.old / 10)), slice="small")
    assert (tripped(report)["slice_shift"], "slice_drop" in tripped(report)) == ("block", False)
