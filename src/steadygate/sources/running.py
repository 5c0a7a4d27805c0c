"""Runs the models on their tables, and says what that showed about them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from steadygate.core.options import LoadingOptions
from steadygate.core.report import Measure, Origin
from steadygate.sources.features import list_free_columns, refuse_strays
from steadygate.sources.feeding import Feed
from steadygate.sources.launch import Loading
from steadygate.sources.models import Model, ModelAnswers
from steadygate.sources.released_code import describe_code
from steadygate.sources.released_tables import ReleasedTable, read_at_release, read_stated
from steadygate.sources.source import Source, Sources
from steadygate.system.errors import GateError, count, quote_some
from steadygate.system.files import hash_path
from steadygate.system.hashes import extend_hash, hash_texts, require_pinned_whole
from steadygate.system.progress import Progress
from steadygate.system.revisions import is_same_source
from steadygate.tables.table import Table


def run_models(
    sources: Sequence[Loading],
    tables: Sequence[Table],
    prediction_columns: set[int],
    options: LoadingOptions,
    progress: Progress,
) -> Sources:
    """Run each model. `tables` are the validation table and any training table."""
    data, released = tables[0], _read_released(sources, tables, options)
    then = [
        old.table.take(old.rows) if old and old.holds_all_rows else today
        for old, today in zip(released, tables, strict=True)
    ]
    given = {"candidate": [*tables, None], "baseline": [*then, None]}
    models = {}
    for source in sources:
        own = given[source.role][0] or data
        names = (data.columns[place] for place in prediction_columns)
        taken = {place for name in names if (place := own.find(name)) is not None}
        models[source.role] = Model(source, own, options, taken)
    feeds = {
        role: model.feed(given[role][0] or data, given[role][1]) for role, model in models.items()
    }
    _refuse_stray_columns(models, feeds, tables[1:], options)
    waiting = {
        role: model.start_predicting(
            given[role][1],
            partial(progress.advance, f"Predicting with the {role}", total=data.rows),
        )
        for role, model in models.items()
    }
    answers = {role: collect() for role, collect in waiting.items()}
    if options.output and not any(found.chosen for found in answers.values()):
        raise GateError("--output does not apply, since no model gives several outputs. Remove it.")
    _refuse_misread(models, feeds, answers, options)

    used = _list_used_files(models)
    by_role = {
        role: Source(
            found.answers,
            _identify(models[role], used[role], found.chosen, options),
            models[role].notes,
            model=models[role],
            unseen=found.unseen,
            repeated=found.repeated,
        )
        for role, found in answers.items()
    }
    notes = [*_describe_features(models, answers)]
    differing: list[list[str]] = [[] for _ in tables]
    if baseline := models.get("baseline"):
        differing = [
            old.list_differing(today, baseline.features.used) if old else []
            for old, today in zip(released, tables, strict=True)
        ]
        notes[:0] = [
            *(
                describe_code(baseline.source.code, used["baseline"])
                if baseline.source.code
                else ()
            ),
            *_describe_table(released[0], differing[0]),
        ]
    has_own_table = then[0] is not data
    origins = {"baseline_data": released[0].origin} if released[0] and has_own_table else {}
    # Where the validation table's features changed, those of the training table did too.
    known = [
        old is not today or not (has_own_table and differing[0])
        for old, today in zip(then, tables, strict=True)
    ]
    measures = _count_doubtful(feeds, [] if has_own_table else differing[0], tables)
    baseline_tables = [
        table if is_known else None for table, is_known in zip(then, known, strict=True)
    ]
    left_alone = cache(partial(_is_left_alone, models, used, options))  # It may have to ask Git.
    return Sources(by_role, baseline_tables, origins, measures, notes, left_alone)


def _read_released(
    sources: Sequence[Loading], tables: Sequence[Table], options: LoadingOptions
) -> list[ReleasedTable | None]:
    if not any(source.role == "baseline" for source in sources):
        return [None for _ in tables]
    data, *train = tables
    stated = options.baseline_data is not None
    return [
        read_stated(data, options) if stated else read_at_release(data, options.data, options),
        *(read_at_release(table, options.train_data, options) for table in train),
    ]


def _refuse_stray_columns(
    models: Mapping[str, Model],
    feeds: Mapping[str, Feed],
    train: Sequence[Table],
    options: LoadingOptions,
) -> None:
    others = [model.features.used for model in models.values() if not model.features.guessed]
    others += [list_free_columns(table, options) for table in train]
    for role, feed in feeds.items():
        if feed.by_position:
            refuse_strays(role, models[role].label, feed.features, feed.table, others)


def _refuse_misread(
    models: Mapping[str, Model],
    feeds: Mapping[str, Feed],
    answers: Mapping[str, ModelAnswers],
    options: LoadingOptions,
) -> None:
    """Raise if most of a column's values are unseen categories for every model that uses it."""
    strange = {
        role: {
            name for name, rows in found.unseen_counts.items() if 2 * rows > feeds[role].table.rows
        }
        for role, found in answers.items()
        if found.recorded
    }
    # Unseen values are normal in id, group and time columns.
    expected = {options.id, options.group, options.time}
    for role, names in strange.items():
        for name in sorted(names - expected):
            takers = [other for other, model in models.items() if name in model.features.names]
            if all(name in strange.get(other, ()) for other in takers):
                table, rows = feeds[role].table, answers[role].unseen_counts[name]
                whom = "either model" if len(takers) > 1 else f"the {role}"
                raise GateError(
                    f"{table.name}, column {name!r}: {rows:,} of {table.rows:,} rows hold a value "
                    f"that {whom} never saw, so the table does not spell it as training did. "
                    "Export it as it was for training, or as Parquet. If the values are meant to "
                    "be new, name the column with --group or --time."
                )


def _list_used_files(models: Mapping[str, Model]) -> dict[str, set[Path]]:
    used = {role: model.list_used_files() for role, model in models.items()}
    new, old = models.get("candidate"), models.get("baseline")
    if new and old and new.source.channel is old.source.channel and old.source.code:
        # In a shared worker, the candidate was first to import the modules that both use.
        words = old.source.artifact.words
        stems = {part for word in words or () for part in word.split(".")}
        if words is None or any(path.stem in stems for path in used["candidate"]):
            used["baseline"] |= used["candidate"]
    return used


def _is_left_alone(
    models: Mapping[str, Model], used: Mapping[str, set[Path]], options: LoadingOptions
) -> bool:
    """Whether the model is unchanged in Git, so identical predictions are not a path mistake."""
    candidate, baseline = options.candidate, options.baseline
    if len(models) < 2 or not isinstance(candidate, str):
        return False
    code = models["baseline"].source.code
    if candidate.startswith("python:"):
        return candidate == baseline and bool(code and code.holds_all(used["baseline"]))
    return is_same_source(candidate, baseline)


def _identify(model: Model, used: set[Path], chosen: bool, options: LoadingOptions) -> Origin:
    """Return a model's origin, with the project files that it used in its hash."""
    origin, digests = model.origin, sorted(map(hash_path, used))
    if model.source.artifact.format == "factory":
        return replace(origin, sha256=hash_texts([origin.name, *digests]))
    if origin.sha256 is None:
        return origin
    digests += [f"output {options.output}"] if chosen else []
    whole, pin = extend_hash(origin.sha256, digests), getattr(options, f"{model.role}_sha256")
    require_pinned_whole(model.role, origin.name, pin, origin.sha256, whole)
    return replace(origin, sha256=whole)


def _count_doubtful(
    feeds: Mapping[str, Feed], changed: list[str], tables: Sequence[Table]
) -> dict[str, Measure]:
    constant = dict.fromkeys(name for feed in feeds.values() for name in feed.constant)
    for train in tables[1:]:
        # A feature that varied in training has lost something; one that did not may have been
        # emptied in both tables, which only the baseline can show.
        relied_on = feeds["baseline"].constant if "baseline" in feeds else ()
        constant = {name: None for name in constant if name in relied_on or _varies(train, name)}
    guessed = dict.fromkeys(
        name for feed in feeds.values() if feed.by_position for name in feed.features.columns
    )
    listed = {"constant": list(constant), "guessed": list(guessed), "changed": changed}
    return {
        f"data.{kind}_features": replace(
            Measure.plain(len(names), "count"), reason=quote_some(names) or None
        )
        for kind, names in listed.items()
    }


def _varies(table: Table, name: str) -> bool:
    place = table.find(name)
    return place is None or len(table.column_at(place).categories.names) > 1


def _describe_table(released: ReleasedTable | None, differing: list[str]) -> Iterator[str]:
    if released is None:
        return
    name = released.origin.name
    if released.holds_all_rows:
        changes = (
            f"these differ here: {quote_some(differing)}" if differing else "they are the same here"
        )
        yield f"The baseline got its features from {name}; {changes}."
    elif (released.rows >= 0).any():
        yield f"The baseline got today's table, since {name} lacks some of its rows."
    else:
        yield (
            f"The baseline got today's table, since the rows of {name} could not be matched to it. "
            "If they are the same rows, name the column that joins them with --id."
        )


def _describe_features(
    models: Mapping[str, Model], answers: Mapping[str, ModelAnswers]
) -> Iterator[str]:
    for role, found in answers.items():
        if found.unseen is not None and found.unseen.any():
            yield (
                f"The {role} never saw some categories of {quote_some(found.unseen_counts, 4)} "
                f"({count(int(found.unseen.sum()), 'row')})."
            )
    if len(models) == 2 and not any(model.features.guessed for model in models.values()):
        new, old = (model.features.used for model in models.values())
        changes = [
            f"{verb} {quote_some(columns, 4)}"
            for verb, ours, theirs in (("adds", new, old), ("drops", old, new))
            if (columns := sorted(set(ours) - set(theirs)))
        ]
        if changes:
            yield f"The models' features differ: the candidate {' and '.join(changes)}."
