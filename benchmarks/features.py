"""Every other feature at two sizes, a tenfold apart. Name words to run only those cases."""

import sys
from functools import partial

import numpy as np
import pandas as pd

import steadygate
from harness import FOLDER, GATE, gate, race, time_call
from scenarios import Scenario
from speed import make_scores

COLUMNS = {"candidate": "column:new", "baseline": "column:old", "target": "y"}
RNG = np.random.default_rng(5)


def classes(count, rows):
    drawn = Scenario(rows, "multiclass", classes=count).draw(RNG)
    outputs = {"old_": drawn.baseline, "new_": drawn.candidate}
    parts = [pd.DataFrame(output.scores).add_prefix(prefix) for prefix, output in outputs.items()]
    return pd.concat([pd.DataFrame({"y": drawn.truth}), *parts], axis=1)


def amounts(rows):
    drawn = Scenario(rows, "regression").draw(RNG)
    return pd.DataFrame(
        {"y": drawn.truth, "old": drawn.baseline.scores, "new": drawn.candidate.scores}
    )


def with_codes(count, rows):
    return make_scores(rows).assign(key=RNG.integers(1, count + 1, size=rows))


def with_features(count, rows):
    """Scores beside features, one of which marks the rows where the candidate is broken."""
    table = make_scores(rows).join(pd.DataFrame(RNG.random((rows, count)).round(4)).add_prefix("x"))
    return table.assign(new=table.new.where(table.x1 > 0.1, 1 - table.new))


def with_names(rows):
    table = make_scores(rows)
    return table.assign(y=np.where(table.y, "customer left", "customer stayed"))


BY_CLASS = {"candidate": "column:new_*", "baseline": "column:old_*"}
# Case: its table, the larger number of rows, and its options.
CASES = {
    "scores alone": (make_scores, 1_000_000, {}),
    "100 classes": (partial(classes, 100), 100_000, BY_CLASS),
    "1,000 classes": (partial(classes, 1000), 20_000, BY_CLASS),
    "regression": (amounts, 1_000_000, {}),
    "string labels": (with_names, 1_000_000, {"positive": "customer left"}),
    "weights": (partial(with_codes, 9), 1_000_000, {"weight": "key"}),
    "100,000 groups": (partial(with_codes, 100_000), 1_000_000, {"group": "key"}),
    "time blocks": (partial(with_codes, 100_000), 1_000_000, {"time": "key"}),
    "200 slices": (partial(with_codes, 200), 1_000_000, {"slice": "key"}),
    "segments in 20 columns": (partial(with_features, 20), 1_000_000, {}),
    "segments in 500 columns": (partial(with_features, 500), 100_000, {}),
    "with HTML": (make_scores, 1_000_000, {"format": "json,html"}),
    "with PDF": (make_scores, 1_000_000, {"format": "json,pdf"}),
    "with changes.csv": (make_scores, 1_000_000, {"format": "json,changes"}),
}


def time_case(name):
    make, most, own = CASES[name]
    options, commands, calls = COLUMNS | {"format": "json,md,junit"} | own, [], []
    for rows in (most // 10, most):
        table = make(rows)
        table.to_parquet(FOLDER / f"{rows}.parquet")
        flags = [f"--{key}={value}" for key, value in options.items()]
        commands.append([*gate(f"--data {rows}.parquet"), *flags])
        calls.append(time_call(partial(steadygate.check, data=table, **options), 3))
    print_case(name, f"{most:,}", race(commands, 3), calls)


def time_history():
    seed = FOLDER / "one.jsonl"
    seed.unlink(missing_ok=True)
    report = steadygate.check(data=make_scores(1000), history=seed, **COLUMNS)
    line, digest = seed.read_text(), report.provenance.inputs["candidate"].sha256
    for runs in (1000, 10_000):
        (FOLDER / f"{runs}.jsonl").write_text(
            "".join(line.replace(digest, f"{run:064x}") for run in range(runs))
        )
    for command in ("history", "calibrate"):
        lines = [[*GATE, command, f"--history={runs}.jsonl"] for runs in (1000, 10_000)]
        print_case(f"`{command}`", "10,000 runs", race(lines, 3))


def print_case(name, size, commands, calls=None):
    def growth(small, large):
        return f"{large.seconds:.2f} s | {large.seconds / small.seconds:.1f}"

    api = growth(*calls) if calls else " | "
    print(
        f"| {name} | {size} | {growth(*commands)} | {commands[1].megabytes:,.0f} MB | {api} |",
        flush=True,
    )


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    print(
        "\n| Case | Rows | Command | Over a tenth | Peak memory | API | Over a tenth |\n"
        + "| --- " * 7
        + "|"
    )
    for case in [*CASES, "history"]:
        if not sys.argv[1:] or any(word in case for word in sys.argv[1:]):
            time_history() if case == "history" else time_case(case)
