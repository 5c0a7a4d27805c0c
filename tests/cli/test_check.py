import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from pkgutil import resolve_name

import pytest
from jsonschema import Draft202012Validator

from kit import ROOT, check, customers, scores
from steadygate.publish.folder import RECORD

SCHEMA = Draft202012Validator(json.loads((ROOT / "gates/report.schema.json").read_text()))

FOLDER = Path("steadygate-report")


@pytest.mark.parametrize(
    ("drop", "rows", "verdict", "code"),
    [(0, 4000, "pass", 0), (0, 300, "warn", 0), (0.15, 4000, "block", 1)],
)
def test_verdicts_and_exit_codes(gate, drop, rows, verdict, code):
    scores(rows, drop=drop).to_csv("val.csv", index=False)
    run = gate("--slice region")
    assert (run.code, run.report["verdict"], run.err) == (code, verdict, "")
    assert run.out.startswith(f"{verdict.upper()}: ")
    assert len(run.out.splitlines()) <= 50
    assert "Refits were not run" in run.out
    SCHEMA.validate(run.report)
    assert gate("--warn-exit-code 78").code == (78 if verdict == "warn" else code)


def test_a_bare_check_reads_everything_from_the_policy(gate, cli):
    expected = gate("--slice region").report["measures"]
    Path("steadygate.yml").write_text(
        "version: 1\nextends: default\ncandidate: column:new\nbaseline: column:old\ndata: "
        "val.csv\ntarget: y\nslice: [region]\n"
    )
    assert cli("check").report["measures"] == expected


def test_the_api_writes_and_prints_nothing(capfd):
    assert check(scores(4000)).verdict == "pass"
    assert tuple(capfd.readouterr()) == ("", "")
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--baseline ''", "--baseline none"),
        ("--target ' '", "--target none"),
        ("--baseline none --target none", "nothing to check"),
        ("--slice ''", "--slice is empty"),
        ("--policy ''", "neither a file nor a preset"),
        ("--policy strct", "Did you mean 'strict'?"),
        ("--metric auc", "roc_auc"),
        ("--threshold nan", "not a finite number"),
        ("--confidence 95", "--confidence"),
        ("--format docx", "--format"),
        ("--tresh 1", "No such option"),
        ("--target Z", "no column 'Z'"),
    ],
)
def test_bad_input_is_exit_2_and_replaces_the_last_report(gate, arguments, expected):
    assert gate().code == 0
    run = gate(arguments)
    assert (run.code, run.out, run.report["verdict"]) == (2, "", "error")
    assert expected in run.err
    assert expected in run.report["error"]["message"]
    assert "PASS" not in run.markdown
    SCHEMA.validate(run.report)


def test_going_without_a_baseline_is_said_aloud(cli):
    run = cli("check --candidate column:new --data val.csv")
    assert run.code == 2
    assert "--baseline none" in run.err
    assert "--target none" in run.err


def test_a_broken_policy_still_clears_its_own_folder(gate):
    Path("steadygate.yml").write_text("version: 1\nextends: default\nout: there\n")
    assert gate().code == 0
    Path("steadygate.yml").write_text("version: 1\nextends: default\nout: there\nrulez: 1\n")
    assert gate().code == 2
    assert json.loads(Path("there/report.json").read_text())["verdict"] == "error"


def test_only_the_gates_own_files_are_deleted(gate):
    gate()
    (FOLDER / "notes.txt").write_text("mine")
    gate("--format json")
    assert {path.name for path in FOLDER.iterdir()} == {"report.json", "notes.txt", RECORD}
    (FOLDER / "report.md").write_text("mine")
    run = gate()
    assert (run.code, run.markdown, run.report["verdict"]) == (2, "mine", "error")


@pytest.mark.parametrize(
    "stage",
    [
        "policy.load_policy",
        "run.Launcher",
        "inputs.read_table",
        "inputs.read_stored",
        "inputs.align",
        "measures.collect.measure_rows",
        "judge.judge",
        "measures.segments.search.find_segments",
        "render.summary.summarise",
        "render.html.compose",
        "render.junit.group_by_rule",
        "render.markdown.summarise",
    ],
)
@pytest.mark.parametrize("fault", [ZeroDivisionError, MemoryError, KeyboardInterrupt, SystemExit])
def test_a_fault_in_any_stage_is_exit_2(gate, monkeypatch, stage, fault):
    def fail(*_, **__):
        monkeypatch.setattr(f"steadygate.{stage}", sound)
        raise fault

    assert gate().code == 0
    sound = resolve_name(f"steadygate.{stage}")
    monkeypatch.setattr(f"steadygate.{stage}", fail)
    run = gate()
    assert (run.code, run.out, run.report["verdict"]) == (2, "", "error")
    assert "Traceback" not in run.err


def test_a_full_disk_leaves_no_report_at_all(gate, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    assert gate().code == 0
    monkeypatch.setattr(os, "fsync", full)
    run = gate()
    assert (run.code, run.out, list(FOLDER.iterdir())) == (2, "", [])
    assert "No space left" in run.err


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True, check=False
    )
    return state.stdout.strip()[:1] not in {"", "Z"}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_worker_and_no_verdict(gate, stop):
    assert gate().code == 0
    customers().to_csv("val.csv", index=False)
    Path("slow.py").write_text(
        "import os, time\ndef build():\n    open('part', 'w').write(str(os.getpid()))\n    "
        "os.rename('part', 'pid')\n    time.sleep(600)\n"
    )
    line = (
        "-m steadygate check --candidate python:slow:build --baseline none --data val.csv "
        "--target churn"
    )
    with subprocess.Popen(
        [sys.executable, *line.split()],
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until(Path("pid").exists)
        process.send_signal(stop)
    wait_until(lambda: not is_running(Path("pid").read_text()))
    if stop == signal.SIGKILL:
        assert not list(FOLDER.iterdir())
    else:
        assert (
            process.returncode,
            json.loads((FOLDER / "report.json").read_text())["verdict"],
        ) == (2, "error")


@pytest.mark.parametrize(
    ("line", "unneeded"),
    [
        ("check --help", {"numpy", "yaml"}),
        (
            "check --candidate column:new --baseline column:old --data val.csv --target y "
            "--format json,md",
            {"pandas", "sklearn", "jsonschema", "scipy.stats"},
        ),
    ],
)
@pytest.mark.usefixtures("gate")
def test_slow_imports_stay_off_paths_that_do_not_need_them(line, unneeded):
    program = [sys.executable, "-X", "importtime", "-m", "steadygate", *line.split()]
    log = subprocess.run(program, capture_output=True, text=True, check=True).stderr
    imported = {entry.rpartition("|")[2].strip() for entry in log.splitlines()}
    assert "click" in imported
    assert not imported & unneeded


def test_a_closed_pipe_changes_no_verdict(gate):
    line = (
        "-m steadygate check --candidate column:new --baseline column:old --data val.csv --target y"
    )
    process = subprocess.Popen([sys.executable, *line.split()], stdout=subprocess.PIPE)
    process.stdout.close()
    assert process.wait() == 0
    assert json.loads((FOLDER / "report.json").read_text())["verdict"] == "pass"


def test_formats_may_be_both_listed_and_repeated(gate):
    gate("--format json,md --format junit")
    assert {path.name for path in FOLDER.iterdir()} == {
        "report.json",
        "report.md",
        "junit.xml",
        RECORD,
    }
