"""The data checks, and what to say when one breaks a limit."""

from functools import partial

from steadygate.measures.entry import BASELINE, LABELS, Entry, Need, amount, share
from steadygate.measures.quality.entries import skill
from steadygate.metrics import SIGNED, UNIT

_ADD_ROWS = "Add validation rows."
_MODEL = Need("it needs a model, not its predictions")
_flag = partial(Entry, bounds=UNIT, loss=True)

ENTRIES = (
    share(
        "candidate.repeat_match_rate",
        "repeat match rate",
        "Remove randomness, and any dependence on other rows, from its predictions.",
        "the candidate repeats only {found.value} of its own predictions on a second run (limit "
        "{found.limit})",
        Need("the candidate is only predictions"),
        loss=False,
    ),
    Entry(
        "data.rows",
        "number of rows",
        _ADD_ROWS,
        "{found.value} rows are too few to vouch for a model (limit {found.limit})",
    ),
    Entry(
        "data.effective_rows",
        "effective number of rows",
        "Cap the largest weights, or add rows like those that carry them.",
        "the weights are so uneven that the rows count as {found.value} (limit {found.limit})",
        (Need("no --weight was given"),),
    ),
    Entry("data.labelled_rows", "number of labelled rows", _ADD_ROWS, needs=(LABELS,)),
    Entry("data.groups", "number of groups", _ADD_ROWS, needs=(Need("no --group was given"),)),
    share(
        "data.unlabelled_rate",
        "share of rows without a label",
        "Label them, or leave them out if that is expected.",
        "{found.value} of rows have no label, so no score covers them (limit {found.limit})",
        LABELS,
    ),
    amount(
        "data.unchecked_rows",
        "number of rows in unchecked slices",
        "Add rows, or slice by a coarser column. --show judges each rare value of 10 rows or more.",
        "{found.value} rows went unchecked, in slices that are too thin, pooled or without labels: "
        "{found.detail}",
        Need("no --slice was given"),
    ),
    amount(
        "candidate.overshoot",
        "overshoot",
        "Look at those rows' features, or bound the model's output.",
        "predictions lie up to {found.value} ranges outside all labels and baseline predictions "
        "(limit {found.limit}), in {found.detail}",
    ),
    _flag(
        "candidate.is_copy",
        "flag for a copy of the baseline",
        "Check that the paths name the new model and the old one.",
        "the candidate gives the baseline's predictions on every row, so it is a copy",
        (BASELINE,),
    ),
    _flag(
        "candidate.lost_probabilities",
        "flag for lost probabilities",
        "Have it give probabilities or, if only the order matters, use --policy ranking.",
        "the baseline gives probabilities and the candidate only raw scores, so its calibration "
        "went unchecked",
    ),
    skill(
        "skill.spearman",
        "rank correlation with the truth",
        "the candidate's order of the rows is no better than chance {found.against}",
        SIGNED,
    ),
    Entry("data.smallest_class", "size of the smallest class", _ADD_ROWS, needs=(LABELS,)),
    share(
        "data.overlap_rate",
        "overlap with the training data",
        "They were left out here; remove them from one of the tables.",
        "{found.value} of the validation rows are also in the training data (limit {found.limit})",
        Need("no --train-data was given"),
    ),
    share(
        "data.unseen_category_rate",
        "share of rows with unseen categories",
        "Check the export's spelling and spaces, or retrain on newer data.",
        "{found.value} of rows have a category that the candidate never saw (limit {found.limit})",
        Need("the candidate lists no categories, and no --train-data shows any"),
    ),
    amount(
        "data.constant_features",
        "number of constant features",
        "Fix the step that writes them, or give the baseline its own with --baseline-data.",
        "a model relies on features that are constant or empty here: {found.detail}",
        _MODEL,
    ),
    amount(
        "data.guessed_features",
        "number of features taken by position",
        "Confirm the order with --candidate-features or --baseline-features.",
        "a model records no feature names, so it got these in the table's order: {found.detail}",
        _MODEL,
    ),
    amount(
        "data.changed_features",
        "number of the baseline's features that changed",
        "Give it its own for these rows with --baseline-data.",
        "the baseline got features that have changed since its release: {found.detail}",
        _MODEL,
    ),
    share(
        "baseline.score_shift",
        "shift in the baseline's score",
        "Give it the code, table and cut-off of its release: --baseline-code, --baseline-data, "
        "--baseline-threshold.",
        "the baseline no longer scores as it did when released: its {found.detail}",
        BASELINE,
        Need("no --history holds this baseline's release on these rows"),
    ),
)
