"""The baseline's own features for the validation rows, where the table has changed since."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from steadygate.core.options import DataOptions, is_none
from steadygate.core.report import Origin
from steadygate.stats.arrays import Bools, Ints
from steadygate.system.errors import GateError
from steadygate.system.git import ask_git, find_root, list_git
from steadygate.system.revisions import PREFIX, find_in_repository, has_changed, split_revision
from steadygate.tables.columns import Column
from steadygate.tables.read import read_table
from steadygate.tables.roles import find_ids, match_ids, role_columns
from steadygate.tables.table import Table

# To help match rows across tables, a column must differ between this many adjacent rows.
FEWEST_CHANGES = 10
MOST_REMOVED_TABLES = 3
# The Kolmogorov-Smirnov distance that ordinary drift stays under and a change of unit exceeds.
SHIFTED_SHARE = 0.15


@dataclass(frozen=True)
class ReleasedTable:
    """A table as the baseline had it. `rows` gives its row for each of today's, or -1."""

    table: Table
    origin: Origin
    rows: Ints

    @property
    def holds_all_rows(self) -> bool:
        return bool((self.rows >= 0).all())

    def list_differing(self, today: Table, columns: Collection[str]) -> list[str]:
        """Return the columns whose values differ on shared rows or, if none, in distribution."""
        shared, differing = np.flatnonzero(self.rows >= 0), []
        for name in columns:
            now, then = today.find(name), self.table.find(name)
            if now is None or then is None:
                differing += [name] if now != then else []
                continue
            ours, theirs = today.column_at(now), self.table.column_at(then)
            if len(shared):
                changed = bool(_differ(ours.take(shared), theirs.take(self.rows[shared])).any())
            else:
                changed = _has_shifted(ours, theirs)
            differing += [name] if changed else []
        return differing


def read_stated(data: Table, options: DataOptions) -> ReleasedTable:
    """Return --baseline-data, which must hold every validation row."""
    table, origin = read_table(options.baseline_data, "--baseline-data", role_columns(options))
    if options.id:
        rows = match_ids(data.column(options.id, "--id"), table.column(options.id, "--id"))
    else:
        rows = np.arange(data.rows)
    # With --id, trust the user's join unless the tables' values contradict it.
    if (not options.id and table.rows != data.rows) or not _lines_up(
        data, table, rows, options, without_evidence=True
    ):
        raise GateError(
            f"--baseline-data: the rows of {table.name} are not those of {data.name}. Give the "
            "same rows, and name the column that joins them with --id."
        )
    return ReleasedTable(table, origin, rows)


def read_at_release(today: Table, name: object, options: DataOptions) -> ReleasedTable | None:
    """Return a table as of a git: baseline's revision, if it is tracked and has changed since."""
    baseline = options.baseline
    if not (isinstance(name, str) and isinstance(baseline, str) and baseline.startswith(PREFIX)):
        return None
    revision = split_revision(baseline)[0]
    found = (
        _match(today, f"{PREFIX}{revision}:{path}", options)
        for path in _list_earlier(name, revision)
    )
    first = next(found, None)
    return next((one for one in chain([first], found) if one and one.holds_all_rows), first)


def _list_earlier(name: str, revision: str) -> list[str]:
    """Return the table's path if it differed at a revision, or where it may have moved from."""
    path = find_in_repository(name)
    changed = has_changed(path, revision) if path else False
    if path and changed is not None and name.startswith(PREFIX):
        versions = (f"{one}:{path}" for one in (revision, split_revision(name)[0]))
        changed = len({ask_git("rev-parse", "--verify", one) for one in versions}) > 1
    if changed is None:
        removed = list_git(
            find_root() or Path(),
            "diff",
            "--name-only",
            "--no-renames",
            "--diff-filter=D",
            revision,
        )
        return [one for one in removed if Path(one).suffix == Path(name).suffix][
            :MOST_REMOVED_TABLES
        ]
    return [str(path)] if changed else []


def _match(today: Table, source: str, options: DataOptions) -> ReleasedTable:
    table, origin = read_table(source, "The baseline's table", role_columns(options))
    # Rows may have been added to the end, or taken from it.
    rows = np.where(np.arange(today.rows) < table.rows, np.arange(today.rows), -1)
    joined = bool(options.id) and all(
        one.find(str(options.id)) is not None for one in (today, table)
    )
    if joined:
        rows = find_ids(*(one.column(str(options.id), "--id").texts() for one in (today, table)))
    if not _lines_up(today, table, rows, options, without_evidence=joined):
        rows = np.full(today.rows, -1)
    return ReleasedTable(table, origin, rows)


def _lines_up(
    today: Table, then: Table, rows: Ints, options: DataOptions, *, without_evidence: bool
) -> bool:
    """Whether matched rows are the same rows, going by the labels or else by most columns.

    Equal ids may be mere row numbers, and a few labels may have been corrected. So a column
    speaks for the match if it differs under half as often as it would between neighbouring rows.
    """
    shared = np.flatnonzero(rows >= 0)

    def vote(names: Sequence[str]) -> list[bool]:
        votes = []
        for name in names:
            if (now := today.find(name)) is not None and (old := then.find(name)) is not None:
                ours, theirs = today.column_at(now).take(shared), then.column_at(old)
                by_chance = _differ(ours, ours.take(np.roll(np.arange(len(shared)), 1))).sum()
                if by_chance >= FEWEST_CHANGES:
                    votes.append(_differ(ours, theirs.take(rows[shared])).sum() < by_chance / 2)
        return votes

    if not len(shared):
        return False
    if any(by_labels := vote([] if is_none(options.target) else [options.target])):
        return True
    if without_evidence and options.id and not by_labels:
        return True
    votes = vote([name for name in today.named.values() if name != options.id])
    return sum(votes) > len(votes) / 2 if votes else without_evidence


def _has_shifted(first: Column, second: Column) -> bool:
    """Whether two samples of numbers are far apart, by the Kolmogorov-Smirnov distance."""
    if first.is_nested or second.is_nested or first.numbers is None or second.numbers is None:
        return False
    samples = [np.sort(first.numbers), np.sort(second.numbers)]
    values = np.concatenate([one[:: len(one) // 1000 + 1] for one in samples])
    ours, theirs = (np.searchsorted(one, values, "right") / len(one) for one in samples)
    by_chance = 2 * np.sqrt(sum(1 / len(one) for one in samples))
    return bool(np.abs(ours - theirs).max() > SHIFTED_SHARE + by_chance)


def _differ(first: Column, second: Column) -> Bools:
    if first.is_nested or second.is_nested:
        pairs = zip(first.cells.to_pylist(), second.cells.to_pylist(), strict=True)
        return np.array([one != other for one, other in pairs], bool)
    if first.numbers is not None and second.numbers is not None:
        return ~np.isclose(first.numbers, second.numbers, rtol=1e-9, atol=0, equal_nan=True)
    ours, theirs = first.categories, second.categories
    places = {name: place for place, name in enumerate(ours.names)}
    differing: Bools = (
        np.array([places.get(name, -1) for name in theirs.names])[theirs.codes] != ours.codes
    )
    return differing
