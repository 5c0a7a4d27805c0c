"""Gives each class one name across the data and the models, and puts the classes in order."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from steadygate.core.options import DataOptions
from steadygate.core.predictions import Problem
from steadygate.system.errors import GateError, count, quote_some
from steadygate.tables.columns import Categories, as_number, class_name, sort_names
from steadygate.tasks import TASKS
from steadygate.tasks.classification import BINARY, MULTICLASS, ORDINAL

MOST_CLASSES = 2000
# The conventional binary labels, as (negative, positive) in lower case.
PAIRS = (("0", "1"), ("false", "true"), ("no", "yes"), ("-1", "1"))
# With more rows than this in classes that the other side lacks, they look renamed, not rare.
RARE_SHARE = 0.05
DOUBTFUL_SHARE = 0.005


@dataclass(frozen=True)
class Vocabulary:
    """The classes that the data or one model knows, and the share of its rows in each."""

    owner: str
    shares: dict[str, float]

    @staticmethod
    def of(owner: str, known: Iterable[str], labels: Categories | None) -> "Vocabulary":
        shares = dict.fromkeys(known, 0.0)
        if labels is None:
            return Vocabulary(owner, dict.fromkeys(shares, 1 / max(len(shares), 1)))
        found = np.bincount(labels.codes, minlength=len(labels.names)) / len(labels.codes)
        return Vocabulary(owner, shares | dict(zip(labels.names, found.tolist(), strict=True)))

    def renamed(self, mapping: dict[str, str]) -> "Vocabulary":
        shares: dict[str, float] = defaultdict(float)
        for name, share in self.shares.items():
            shares[mapping.get(name, name)] += share
        shares.pop("", None)  # Mapped to nothing, a label is missing.
        return Vocabulary(self.owner, dict(shares))

    def share_outside(self, other: "Vocabulary") -> float:
        return sum(share for name, share in self.shares.items() if name not in other.shares)


def parse_label_map(entries: Sequence[str], observed: Collection[str]) -> dict[str, str]:
    """Split each FROM=TO where that gives known labels, since a label may itself contain `=`."""
    mapping = {}
    for entry in entries:
        cuts = [place for place, character in enumerate(entry) if character == "="]
        pairs = [(class_name(entry[:cut]), class_name(entry[cut + 1 :])) for cut in cuts]
        if not pairs:
            raise GateError(f"--label-map: write {entry!r} as FROM=TO.")
        old, new = max(pairs, key=lambda pair: (pair[0] in observed, pair[1] in observed))
        mapping[old] = new
    return mapping


def applicable_map(
    mapping: dict[str, str], names: Collection[str], *, is_data: bool
) -> dict[str, str]:
    """Return the label map, or {} if already applied. A permutation applies to the data only."""
    reshuffle = set(mapping) == set(mapping.values())
    applies = is_data if reshuffle else not set(names) <= set(mapping.values())
    return mapping if applies else {}


def as_pair(names: Collection[str]) -> tuple[str, str] | None:
    """Return (negative, positive) if the names are, or belong to, a conventional pair."""
    spelt = {name.lower(): name for name in names}
    for pair in PAIRS:
        if spelt.keys() <= set(pair) and len(spelt) == len(names):
            return spelt.get(pair[0], class_name(pair[0])), spelt.get(pair[1], class_name(pair[1]))
    return None


def require_matching(reference: Vocabulary, other: Vocabulary, *, is_data: bool) -> None:
    """Refuse two sets of classes that look like one set under different names."""
    ours, theirs = reference.shares.keys(), other.shares.keys()
    if is_data and ours < theirs and other.share_outside(reference) > 2 * RARE_SHARE:
        # The table may count from 1 where the model counts from 0, and lack its last class.
        theirs_first = sort_names(theirs)[: len(ours)]
        if _is_shifted(ours, theirs_first) and set(theirs_first) != ours and "0" not in ours:
            raise mismatch(reference.owner, ours, other.owner, theirs)
    if ours <= theirs or theirs <= ours:
        return
    stray = max(reference.share_outside(other), other.share_outside(reference))
    if stray > RARE_SHARE or len(ours & theirs) < 2 or _is_shifted(ours, theirs):
        raise mismatch(reference.owner, ours, other.owner, theirs)


def mismatch(first: str, ours: Iterable[str], second: str, theirs: Iterable[str]) -> GateError:
    return GateError(
        f"The classes of {first} and of {second} do not match. If they are the same classes under "
        "other names, map each with --label-map FROM=TO.",
        detail=f"In {first}: {quote_some(sort_names(ours), 12)}\n"
        f"In {second}: {quote_some(sort_names(theirs), 12)}",
    )


def require_distinct(vocabularies: Sequence[Vocabulary], declared: Collection[str]) -> None:
    """Refuse labels that differ only in case or a last full stop, unless a model knows both."""
    spellings = defaultdict(set)
    for name in {name for vocabulary in vocabularies for name in vocabulary.shares}:
        spellings[name.casefold().rstrip(".")].add(name)
    for names in spellings.values():
        if len(names) > 1 and not names <= set(declared):
            raise GateError(
                "Some labels look like one class spelt in several ways. Correct them, or map each "
                "with --label-map FROM=TO.",
                detail=f"The spellings: {quote_some(sorted(names))}",
            )


def refuse_doubtful_words(where: str, found: Mapping[str, float], kept: Collection[str]) -> None:
    """Refuse a common label such as None that could be a class, and would be taken for missing."""
    if all(as_number(name) is not None or name in {"True", "False"} for name in kept):
        return
    # Beside yes and no, NA is what R writes for a missing value.
    words = {"none"} if as_pair(kept) else {"none", "null", "na", "n/a"}
    for name, share in found.items():
        if name not in kept and name.lower() in words and share >= DOUBTFUL_SHARE:
            raise GateError(
                f"{where}: {share:.1%} of the labels are {name!r}, which no model predicts. If "
                f"that means no label, say --label-map '{name}='. If it is a class, say "
                f"--label-map '{name}={name}'."
            )


def require_no_strays(data: Vocabulary, declared: Collection[str]) -> None:
    """Raise if the models are binary but the data has further labels."""
    if len(set(declared)) == 2 and (strays := data.shares.keys() - set(declared)):
        share = sum(data.shares[name] for name in strays)
        raise GateError(
            f"The models know two classes, but {share:.2%} of {data.owner} holds others. If those "
            "mean no label, say so as in --label-map '?='; if they are classes, say --task "
            "multiclass.",
            detail=f"The other labels: {quote_some(sort_names(strays))}",
        )


def require_few_enough(owner: str, classes: int) -> None:
    if classes > MOST_CLASSES:
        raise GateError(
            f"There are {classes:,} classes in {owner}, and the limit is {MOST_CLASSES:,}. Check "
            "the column; for amounts say --task regression."
        )


def settle_problem(
    names: Collection[str], second_class: str | None, options: DataOptions
) -> Problem:
    """Order the classes. `second_class` is the one that a model lists second."""
    require_few_enough("the data and the models", len(names))
    implied = ORDINAL if options.class_order else MULTICLASS if len(names) > 2 else BINARY
    task = TASKS[options.task] if options.task else implied
    if task is BINARY:
        return Problem(task, _order_binary(names, second_class, options))
    if len(names) < 3:
        raise GateError(
            f"There are only {count(len(names), 'class', 'classes')}, so say --task binary."
        )
    if task is MULTICLASS:
        return Problem(task, sort_names(names))
    order = tuple(map(class_name, options.class_order)) or sort_names(names)
    if unlisted := set(names) - set(order):
        raise GateError(
            "--class-order must list every class.",
            detail=f"Missing: {quote_some(sort_names(unlisted))}",
        )
    grades = np.array([as_number(name) for name in order], float)
    if not (np.diff(grades) > 0).all():
        if not options.class_order:
            raise GateError(
                "The order of the classes is unknown. List them, lowest first, with --class-order.",
                detail=f"The classes: {quote_some(order, 12)}",
            )
        grades = np.arange(len(order), dtype=float)
    return Problem(task, order, grades)


def _order_binary(
    names: Collection[str], second_class: str | None, options: DataOptions
) -> tuple[str, str]:
    detail = f"The classes: {quote_some(sort_names(names), 12)}"
    if len(names) > 2:
        raise GateError(
            f"A binary task has two classes, but there are {len(names)}. Check the labels, or "
            "merge some with --label-map FROM=TO.",
            detail=detail,
        )
    pair = as_pair(names)
    positive = (
        class_name(options.positive) if options.positive else pair[1] if pair else second_class
    )
    if positive is None:
        raise GateError(
            "It is unclear which class is the positive one. Name it with --positive.", detail=detail
        )
    if pair and (len(names) == 2 or positive in pair):
        names = pair
    if positive not in names:
        positive = next(
            (name for name in names if name.casefold() == positive.casefold()), positive
        )
    others = [name for name in names if name != positive]
    if len(others) == 2:
        raise GateError(f"--positive: there is no class {positive!r}.", detail=detail)
    return (others[0] if others else f"not {positive}"), positive


def _is_shifted(ours: Collection[str], theirs: Collection[str]) -> bool:
    """Whether one side counts the same classes from another start, as a label encoder does."""
    first, second = (
        np.array([as_number(name) for name in sort_names(side)], float) for side in (ours, theirs)
    )
    return len(first) == len(second) and bool(np.ptp(first - second) == 0)
