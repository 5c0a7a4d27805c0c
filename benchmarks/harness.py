"""Times whole processes side by side, and prints the ratios."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from multiprocessing import Pool
from pathlib import Path

from threadpoolctl import threadpool_limits

FOLDER = Path(__file__).parents[1] / "build" / "bench"
GATE = [str(Path(sys.executable).with_name("steadygate"))]
QUIET = {"DO_NOT_TRACK": "1", "MLFLOW_DISABLE_TELEMETRY": "true"}
# A process starts from its parent's peak memory, so a small parent does the measuring.
MEASURE = """
import os, subprocess, sys, time
started = time.perf_counter()
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(process.pid, 0)
print(time.perf_counter() - started, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float


def run_once(command, codes=(0, 1)):
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *command],
        cwd=FOLDER,
        env=os.environ | QUIET,
        capture_output=True,
        text=True,
        check=True,
    )
    seconds, megabytes, code = map(float, done.stdout.split())
    if code not in codes or "Traceback" in done.stderr:
        sys.exit(f"{command} failed with exit code {code:g}:\n{done.stderr}")
    return Timing(seconds, megabytes)


def race(commands, repeats=5, codes=(0, 1)):
    """Run the commands in turn, several times over, and return each one's median."""
    rounds = [[run_once(command, codes) for command in commands] for _ in range(repeats)]
    return [
        Timing(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs))
        for runs in zip(*rounds, strict=True)
    ]


def time_call(function, repeats=5):
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - started)
    return Timing(statistics.median(seconds), 0)


def gate(arguments):
    return [*GATE, "check", *arguments.split()]


def script(code):
    return [sys.executable, "-c", code]


def print_row(job, ours, reference, theirs):
    memory = f"{ours.megabytes:,.0f} MB" if ours.megabytes else ""
    cells = [
        job,
        f"{ours.seconds:.3g} s",
        memory,
        reference,
        f"{theirs.seconds:.3g} s",
        f"{ours.seconds / theirs.seconds:.3f}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def print_table(header, describe, cases, *arguments):
    """Print a row of cells for each case, simulated on all cores."""
    print(f"\n| {header} |\n" + "| --- " * (header.count("|") + 1) + "|", flush=True)
    with Pool(initializer=threadpool_limits, initargs=(1,)) as pool:
        for job in [pool.apply_async(describe, (case, *arguments)) for case in cases]:
            print(f"| {' | '.join(job.get())} |", flush=True)


def print_header():
    FOLDER.mkdir(parents=True, exist_ok=True)
    print("| Job | Steadygate | Peak memory | Against | Its time | Ratio |\n" + "| --- " * 6 + "|")
