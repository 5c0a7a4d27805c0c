from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from kit import check, only, refusal, result, scores

TODAY = datetime.now(UTC).date()


def waive(data=None, rule=None, **waiver):
    rules = {"drop": {"measure": "gain.primary", "block_below": -0.01} | (rule or {})}
    entry = {"rule": "drop", "reason": "agreed", "expires": TODAY + timedelta(1)} | waiver
    return check(
        scores(drop=1) if data is None else data,
        slice="region",
        policy=only(rules) | {"waivers": [entry]},
    )


@pytest.mark.parametrize("region", ["north", 'a": `#x` ::b\n@c \\ 北京 😀'])
def test_the_offered_waiver_needs_a_reason_and_holds_for_that_candidate_only(gate, region):
    def write(seed):
        data = scores(4000, seed)
        data["new"] = data.new.where(data.region != "north", 1 - data.new)
        data.replace({"north": region}).to_csv("val.csv", index=False)

    write(0)
    blocked = gate("--slice region")
    offer = blocked.markdown.split("```yaml\n")[1].split("```")[0]
    assert offer in blocked.out
    Path("steadygate.yml").write_text(offer, "utf-8")
    assert "a waiver needs a reason" in gate("--slice region").err
    Path("steadygate.yml").write_text(offer.replace('reason: ""', "reason: Agreed"), "utf-8")
    waived = gate("--slice region")
    assert (blocked.code, waived.code) == (1, 0)
    for name in ("report.md", "report.html", "junit.xml", "model-card-section.md"):
        assert "WAIVED" in Path("steadygate-report", name).read_text("utf-8")
    write(1)
    other = gate("--slice region")
    assert (other.code, "is for another candidate" in other.out) == (1, True)


def test_a_waiver_holds_through_its_last_day():
    assert (waive().verdict, result(waive(), "drop").outcome) == ("pass", "waived")
    assert waive(expires=datetime.now(UTC).date()).verdict == "pass"
    expired = waive(expires=TODAY - timedelta(1))
    assert (expired.verdict, "expired on" in expired.notes[0]) == ("block", True)


def test_a_waiver_of_one_slice_leaves_the_others():
    report = waive(rule={"slices": "each"}, slice="region=north")
    assert {one.slice: one.outcome for one in report.rules} == {
        "region=north": "waived",
        "region=south": "block",
        "region=Zürich": "block",
    }


def test_what_could_not_be_checked_cannot_be_waived():
    assert waive(scores().assign(new=0.3), {"measure": "consistency.spearman"}).verdict == "block"
    assert "cannot be checked" in refusal(
        waive, rule={"measure": "data.overlap_rate", "block_below": 0}
    )


def test_mistakes_in_waivers_are_reported_with_their_lines(gate):
    Path("steadygate.yml").write_text(
        "version: 1\nextends: default\nwaivers:\n"
        "  - {rule: consistency.kapa, reason: x, expires: 2027-02-30}\n"
        "  - {rule: large_drop}\n"
        "  - {rule: large_drop, reason: ' ', expires: 2027-02-03, candidate: 12}\n"
        "  - {rule: large_drop, reason: 7, expires: 2027-02-03, candidate: 1234567e8901}\n"
    )
    run = gate()
    assert [spot["line"] for spot in run.report["error"]["spots"]] == [4, 4, 5, 6, 6]
    assert "Did you mean 'consistency.kappa'" in run.err
