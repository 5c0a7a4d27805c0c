import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestClassifier

from kit import check, check_model, fit_pipeline, scores
from steadygate.core.history import Run, read_history
from steadygate.core.report import Verdict
from steadygate.studies.limits import limit_by_history
from steadygate.studies.trends import find_trends

FILE = Path("history.jsonl")


def release(seed, noise=0.15, **options):
    data = scores(3000)
    moved = logit(data.old) + np.random.default_rng(seed).normal(0, noise, 3000)
    return check(data.assign(new=expit(moved)), **options)


def test_each_run_is_appended_and_a_torn_line_loses_only_itself(gate, cli, monkeypatch):
    monkeypatch.setenv("GITHUB_SHA", "abc123")
    first = gate(f"--history {FILE}").report
    FILE.write_bytes(FILE.read_bytes() + FILE.read_bytes()[:200])
    gate(f"--history {FILE} --target absent")
    past = read_history(str(FILE))
    assert ([run.verdict for run in past.runs], past.damaged) == (["pass", "error"], (2,))
    assert past.runs[0].measures["gain.primary"] == pytest.approx(
        first["measures"]["gain.primary"]["value"], rel=1e-5
    )
    assert past.runs[0].commit == "abc123"
    assert "1 damaged line" in cli(f"history {FILE}").out


def test_parallel_jobs_lose_no_record():
    code = (
        "import sys; from steadygate.core.history import Run, append_run\n"
        "for step in range(25):\n"
        f"    append_run('{FILE}', Run('t', 'pass', f'{{sys.argv[1]}} {{step}}', 'x' * 20_000))"
    )
    jobs = [subprocess.Popen([sys.executable, "-c", code, str(job)]) for job in range(4)]
    assert [job.wait() for job in jobs] == [0] * 4
    assert len({run.name for run in read_history(str(FILE)).runs}) == 100


def test_another_kind_of_file_is_left_alone(gate, cli):
    run = gate("--history val.csv")
    assert (run.code, "not a Steadygate history" in run.err) == (2, True)
    assert Path("val.csv").read_text().count("\n") == 4001
    FILE.write_text('{"steadygate_history":2}\n')
    assert "Upgrade" in cli(f"history {FILE}").err


def test_a_steady_worsening_and_a_worn_set_are_reported(cli):
    for step in range(8):
        for _ in range(2):
            release(step, 0.1 + 0.05 * step, history=FILE)
    out = cli(f"history --history {FILE}").out
    assert "The MAD worsens steadily" in out
    assert "has judged 8 different candidates" in out
    assert "<svg" in Path("steadygate-report/history.html").read_text("utf-8")


def runs_of(measures):
    return [
        Run("t", Verdict.PASS, task="binary", primary="roc_auc", measures=found)
        for found in measures
    ]


def test_noise_is_seldom_called_a_trend():
    names = ("consistency.mad", "consistency.kappa", "gain.roc_auc")
    draws = np.random.default_rng(0).random((300, 12, 3))
    histories = (runs_of(dict(zip(names, row, strict=True)) for row in draw) for draw in draws)
    assert (
        np.mean([any(trend.worsens for trend in find_trends(runs, ())) for runs in histories])
        < 0.07
    )


@pytest.mark.parametrize("releases", [5, 30])
def test_the_next_release_stays_inside_calibrated_limits_however_few_there_were(releases):
    draws = np.random.default_rng(0).lognormal(-4, 0.4, (1000, releases + 1))
    limits = [
        limit_by_history(runs_of({"consistency.mad": mad} for mad in draw[1:]))[0] for draw in draws
    ]
    assert (
        0.005
        < np.mean([draw[0] > one.warn for draw, one in zip(draws, limits, strict=True)])
        < 0.035
    )
    assert all(one.warn >= draw[1:].max() for draw, one in zip(draws, limits, strict=True))


def test_calibrate_prints_a_policy_that_passes_the_usual_and_blocks_the_unusual(cli):
    for seed in range(4):
        release(seed, history=FILE)
    release(9, 3.0, history=FILE)
    excused = {"rule": "consistency.mad", "reason": "once", "expires": "2999-01-01"}
    assert (
        release(
            10,
            1.0,
            history=FILE,
            policy={
                "extends": "none",
                "rules": {"consistency.mad": {"block_above": 0.1}},
                "waivers": [excused],
            },
        ).verdict
        == "pass"
    )
    refused = cli(f"calibrate --history {FILE}")
    assert (refused.code, refused.out, "4 accepted releases" in refused.err) == (2, "", True)
    for seed in range(4, 8):
        release(seed, history=FILE)
    Path("own.yml").write_text(cli(f"calibrate --history {FILE}").out)
    assert release(20, policy="own.yml").verdict == "pass"
    assert release(20, 0.35, policy="own.yml").verdict == "block"
    assert "consistency.mad" not in {
        one.rule for one in release(20, 0.35).rules if one.outcome == "block"
    }


def test_calibrate_widens_the_slice_limits_with_the_table_s(cli):
    lenient = {"extends": "none", "rules": {"consistency.mad": {"block_above": 0.9}}}
    for seed in range(6):
        release(seed, 1.4, history=FILE, policy=lenient)
    Path("own.yml").write_text(cli(f"calibrate --history {FILE}").out)
    for policy, blocks in (("default", True), ("own.yml", False)):
        rules = release(20, 1.4, slice="region", policy=policy).rules
        assert ("slice_mad" in {one.rule for one in rules if one.outcome == "block"}) == blocks


def test_calibrate_can_start_from_retraining_churn(cli):
    forest = fit_pipeline(RandomForestClassifier(10))
    report = check_model(forest, baseline=forest, refit=True, splits=6, jobs=1)
    Path("report.json").write_text(report.to_json())
    Path("own.yml").write_text(cli("calibrate --report report.json").out)
    limits = yaml.safe_load(Path("own.yml").read_text())["rules"]["consistency.mad"]
    assert report.measures["refit.mad"].high < limits["warn_above"] < limits["block_above"]
    assert release(0, policy="own.yml").verdict == "pass"
    Path("report.json").write_text(release(0).to_json())
    assert "no retraining churn" in cli("calibrate --report report.json").err
