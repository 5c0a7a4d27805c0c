import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from kit import ROOT, check, refusal, result, scores
from steadygate.policy import load_policy
from steadygate.policy.load import GATES, PRESETS


def write(text, name="steadygate.yml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return name


def limits(policy, name, task="binary"):
    (rule,) = (rule for rule in policy.rules_for(task) if rule.name == name)
    return {limit.key: limit.value for limit in rule.limits}


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_pass_the_checks_that_users_files_get(preset):
    schema = json.loads((ROOT / "gates/policy.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    text = (GATES / f"{preset}.yml").read_text()
    Draft202012Validator(schema).validate(yaml.safe_load(text))
    assert load_policy(write(text)).rules == load_policy(preset).rules


def test_the_local_file_is_the_default_and_the_caller_wins():
    assert load_policy(None).origin.name == "default"
    write("version: 1\nextends: default\nmetric: f1\nconfidence: 0.9\n")
    report = check(scores(), metric="mcc")
    assert (report.primary, report.confidence) == ("mcc", 0.9)


def test_extends_merges_key_by_key_and_only_null_drops():
    write(
        "version: 1\nextends: default\nrules:\n  consistency.mad: {block_above: 0.3}\n",
        "ci/base.yml",
    )
    text = (
        "version: 1\nextends: base.yml\nrules:\n  consistency.kappa: {warn_below: null}\n  "
        "large_drop: null\n"
    )
    policy = load_policy(write(text, "ci/child.yml"))
    assert limits(policy, "consistency.mad") == {"block_above": 0.3, "warn_above": 0.05}
    assert limits(policy, "consistency.mad", "multiclass") == {
        "block_above": 0.3,
        "warn_above": 0.1,
    }
    assert limits(policy, "consistency.kappa") == {"block_below": 0.6}
    assert "large_drop" not in policy.rules


def test_yaml_quirks_are_read_as_meant():
    policy = load_policy(
        write(
            "version: 1\npositive: No\ntarget: 007\nrefit: yes\nrules:\n"
            "  gain.f1: &shared {block_below: -1e-3}\n  gain.mcc: {<<: *shared, warn_below: "
            "-.0005}\n"
        )
    )
    assert policy.options == {"positive": "No", "target": "007", "refit": True}
    assert limits(policy, "gain.mcc") == {"block_below": -0.001, "warn_below": -0.0005}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_usual_encoding(encoding):
    Path("p.yml").write_bytes(
        "version: 1\r\nextends: default\r\nslice: Région\r\n".encode(encoding)
    )
    assert load_policy("p.yml").options == {"slice": "Région"}


def test_every_mistake_is_reported_at_once_before_any_model_loads():
    write(
        """version: 1
treshold: 0.4
rules:
  consistency.kapa: {warn_below: 0.8}
  consistency.mad: {warn_above: 0.2, block_above: 0.1}
  consistency.match_rate:
    warn_below: 95
    blok_below: 0.5
  candidate.f1: {block_below: 0.5, evidence: significant}
  candidate.f1: {block_below: high}
  gain.f1: {block_below: 0, evidence: signifcant, when: {task: [binray]}}
  candidate.mcc: {block_below: 0.1, evidence: significant}
  gain.mcc:
  nothing: null
"""
    )
    message = refusal(check, "absent.csv", candidate="absent.joblib")
    for expected in (
        "line 2: there is no key 'treshold' here. Did you mean 'threshold'?",
        "line 4: there is no measure 'consistency.kapa'. Did you mean 'consistency.kappa'?",
        "line 5: block_above (0.1) is milder than warn_above (0.2)",
        "line 7: warn_below: consistency.match_rate runs from 0 to 1, so 95 is out of its range. "
        "For 95%, write 0.95.",
        "line 8: there is no key 'blok_below' here. Did you mean 'block_below'?",
        "line 10: 'candidate.f1' is repeated from line 9",
        "line 10: block_below must be a number",
        "line 11: evidence cannot be 'signifcant'. Did you mean 'significant'?",
        "Did you mean 'binary'?",
        "line 12: only a gain can be significant",
        "line 13: 'gain.mcc' has no value",
        "line 14: there is no rule 'nothing' to drop",
    ):
        assert expected in message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("version: 1\nextends: none\n", "has no rules"),
        ("# nothing\n", "must be a mapping"),
        ("extends: default\n", "version: 1"),
        ("version: 2\nextends: default\n", "version cannot be 2"),
        ("version: 1\nextends: defualt\n", "Did you mean 'default'?"),
        ("version: 1\nextends: steadygate.yml\n", "circle"),
        ("version: 1\nrules:\n\tx: 1\n", "line 3: this is not valid YAML"),
        ("version: 1\nrules:\n  gain.f1: {optional: true}\n", "has no limit"),
        ("version: 1\nrules:\n  gain.f1: {block_below: .nan}\n", "must be a number"),
        ("version: 1\nrules:\n  gain.f1: {block_below: -1e999}\n", "finite"),
        ("version: 1\nrules: " + "[" * 30 + "]" * 30, "too large"),
        ("version: 1\nrules: &a {x: *a}", "too large"),
        (
            "a0: &a0 [1, 1]\n"
            + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)),
            "too large",
        ),
        ("version: 1\n" + "#" * 1_000_000, "the limit for a policy"),
        ("version: 1\nextends: default\nsplits: 1000000\n", "at most 10000"),
    ],
    ids=lambda text: text[:30],
)
def test_unusable_policies(text, expected):
    assert expected in refusal(load_policy, write(text))


def test_a_percentage_on_the_primary_metric_is_caught_once_that_is_known():
    policy = {"rules": {"relative_gain.primary": {"block_below": -5}}}
    assert "For -5%, write -0.05" in refusal(check, scores(), policy=policy)


def test_a_result_points_at_the_users_line():
    write("version: 1\nextends: default\nrules:\n  candidate.f1: {block_below: 0.99}\n")
    found = result(check(scores()), "candidate.f1")
    assert (found.outcome, found.file, found.line) == ("block", "steadygate.yml", 4)
