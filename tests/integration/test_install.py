"""The README's commands, after each way of installing into a clean environment."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kit import ROOT, commit_all

README = (ROOT / "README.md").read_text("utf-8")
PRESETS = ("strict", "lenient", "ranking")


def run(*command, codes=(0,)):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert done.returncode in codes, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout


@pytest.mark.parametrize("way", ["wheel", "git", "lowest versions"])
def test_the_readme_works(way, tmp_path, monkeypatch):
    clone, home = tmp_path / "clone", tmp_path / "home"
    shutil.copytree(ROOT / "src", clone / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    monkeypatch.chdir(clone)
    run("uv", "venv", "--python", sys.executable, home)
    install = ["uv", "pip", "install", "--python", home]
    if way == "wheel":
        run("uv", "build", "--python", sys.executable, "--out-dir", tmp_path)
        run(*install, *tmp_path.glob("*.whl"))
    elif way == "git":
        commit_all()
        run(*install, f"git+{clone.as_uri()}")
    else:
        run(*install, "--resolution=lowest-direct", "--requirements=pyproject.toml", ".")
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(clone)
    # The examples' models must be saved under this environment's scikit-learn.
    run(home / "bin/python", ROOT / "examples/demo.py", ".")
    (command,) = re.findall(r"(?m)^steadygate check .*", README)
    words = [home / "bin/steadygate", *shlex.split(command)[1:]]
    assert run(*words).startswith("PASS")
    if way != "git":
        for preset in PRESETS:
            run(
                *words,
                "--policy",
                preset,
                "--splits=3",
                "--jobs=1",
                "--format=json,pdf",
                "--history=h.jsonl",
                codes=(0, 1),
            )
            assert json.loads(Path("steadygate-report/report.json").read_text())["rules"]
        assert "Trends" in run(words[0], "history", "h.jsonl")
    (code,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    assert run(home / "bin/python", "-c", code).startswith("pass ")
