import shutil
from pathlib import Path

import pytest

from kit import check, commit_all, git, refusal, scores, values


@pytest.fixture
def expected():
    """Commit the baseline's predictions and a policy, then change both in the working tree."""
    frame = scores()
    Path("gate/parts").mkdir(parents=True)
    frame[["old"]].to_csv("gate/p.csv", index=False)
    frame.to_parquet("gate/parts/0.parquet")
    Path("gate/base.yml").write_text("version: 1\nrules: {candidate.f1: {block_below: 0.99}}\n")
    Path("gate/policy.yml").write_text("version: 1\nextends: base.yml\n")
    commit_all()
    frame[["new"]].to_csv("gate/p.csv", index=False)
    Path("gate/base.yml").write_text("version: 1\nextends: default\n")
    return values(check(frame))


def test_files_folders_and_policies_come_from_the_revision(expected, monkeypatch):
    report = check(
        "git:main:gate/parts", baseline="git:main:gate/p.csv", policy="git:main:gate/policy.yml"
    )
    assert (values(report), report.verdict) == (expected, "block")
    monkeypatch.chdir("gate")
    assert (
        values(check(scores(), baseline="git:HEAD:./p.csv:old", policy="git:HEAD:./policy.yml"))
        == expected
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("git:origin/main:gate/p.csv", "fetch-depth: 0"),
        ("git:main:p.csv", "does not exist at main"),
        ("git:--output=x:y", "git:REF:PATH"),
    ],
)
@pytest.mark.usefixtures("expected")
def test_what_is_missing_is_named(source, message):
    assert message in refusal(check, scores(), baseline=source)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_git_lfs(monkeypatch):
    git("init", "--initial-branch", "main")
    git("lfs", "install", "--local")
    git("lfs", "track", "*.csv")
    for seed in (0, 1):
        scores(seed=seed)[["old"]].to_csv("p.csv", index=False)
        commit_all()
    assert git("show", "HEAD~:p.csv").startswith("version https://git-lfs")
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    assert values(check(scores(), baseline="git:HEAD~:p.csv")) == values(check(scores()))
    shutil.rmtree(".git/lfs/objects")
    assert "git lfs fetch" in refusal(check, scores(), baseline="git:HEAD:p.csv")
