"""A report of each verdict for each task, with long, Chinese and hostile labels."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from kit import amounts, check, check_classes, check_model, class_scores, fit_pipeline, scores
from steadygate.core.report import Failure, Report

LABELS = (
    "a label that goes on and on, far longer than anyone would want to read in a plot",
    "高价值客户即将流失",
    '</svg><img src=x onerror="document.title=1">',
    "W" * 120,
)


def make_reports():
    reports = {"error": Report(error=Failure(f"val.csv has no column {LABELS[2]!r}.\n{LABELS[3]}"))}
    for verdict, rows in (("pass", 4000), ("warn", 300), ("block", 4000)):
        shared = {"slice": "region", "show": "region"}
        region, bad = np.resize(LABELS, rows), verdict == "block"
        binary = scores(rows, drop=0.5 * bad)
        binary = binary.assign(y=np.where(binary.y, LABELS[1], LABELS[2]), region=region)
        reports[f"binary-{verdict}"] = check(binary, positive=LABELS[1], **shared)
        classes = class_scores(rows, 1, names=LABELS).assign(region=region)
        if bad:
            columns = list(classes.filter(like="new_"))
            classes.loc[::4, columns] = classes.loc[::4, columns[::-1]].to_numpy()
        reports[f"multiclass-{verdict}"] = check_classes(classes, **shared)
        reports[f"ordinal-{verdict}"] = check_classes(classes, class_order=list(LABELS), **shared)
        numbers = amounts(rows).assign(region=region)
        numbers["new"] += {"pass": 0, "warn": 0.15, "block": 2 * (region == LABELS[1])}[verdict]
        numbers[["y", "old", "new"]] *= 20_000
        reports[f"regression-{verdict}"] = check(numbers, **shared)
    return reports | {
        "first-release": check(scores(), baseline="none", slice="region"),
        "unlabelled": check(scores(drop=1), target="none", slice="region"),
        "labels-only": check(scores(), labels_only=True),
        "raw-scores": check(
            scores().eval("new = 9 * new\nold = 5 * old"), threshold=4, baseline_threshold=2
        ),
        "constant": check(scores().assign(new=0.3)),
        "identical": check(scores(), candidate="column:old"),
        "two-rows": check(scores().groupby("y").head(1)),
        "refits": check_model(
            fit_pipeline(),
            baseline=fit_pipeline(LogisticRegression(C=0.003)),
            refit=True,
            splits=12,
            jobs=1,
            slice="plan",
        ),
    }
