"""Reading new files as a line's inputs were read, and joining them to its selection."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from corpus.errors import CorpusError
from corpus.ingest.files import ingest
from corpus.ingest.tallies import Tally
from corpus.options import FilePath, ReadOptions
from corpus.readers.files.inputs import Opened, checksum_of, inputs_of
from corpus.selection import sources_of
from corpus.snapshots.recipes import Input, recipe_input
from corpus.store import Store
from corpus.store.records import Row, Snapshot
from corpus.updating.lines import add_sources, selection_of
from corpus.workspace import Workspace


class _Way(NamedTuple):
    """How a file is read, and whose its labels are."""

    options: ReadOptions
    labeller: str


def read_new_files(workspace: Workspace, latest: Snapshot, given: Any, collection: str | None) -> list[Tally]:
    """Ingests what the line has not read yet."""
    store = workspace.store
    collection = _collection_for(store, latest, collection)
    if (paths := _paths_among(given)) is not None:
        given = [path for path in paths if inputs_of(path, ReadOptions())[0].files]  # an empty folder is no fault
        if not given:
            return []
    tallies = []
    for way, inputs in _by_way(store, latest, given):
        options = replace(way.options, collection=collection)
        is_read = partial(_is_among, _read_to_the_end(store, latest))
        read = ingest(workspace, inputs, options, way.labeller, is_read=is_read)
        add_sources(store, latest.line, [tally.source_id for tally in read])
        tallies += read
    return tallies


def _collection_for(store: Store, latest: Snapshot, asked: str | None) -> str | None:
    """Where new files go. With None, each is a collection of its own, as in any ingest."""
    chosen = latest.recipe["collections"]
    if chosen and asked and asked not in chosen:
        raise CorpusError(f"{latest.line} takes only these collections, so choose one of them: {', '.join(chosen)}.")
    if asked:
        return asked
    own = {frozen.source for frozen in store.recipes.inputs(latest)}
    collections = store.sources.collections()
    if chosen:  # the one that has grown last
        return str(max(chosen, key=lambda name: max(collections.get(name, [0]))))
    holding_all = [name for name, sources in collections.items() if own <= set(sources)]
    return holding_all[0] if len(holding_all) == 1 and latest.recipe["sources"] else None


def _read_to_the_end(store: Store, latest: Snapshot) -> dict[str, list[Row]]:
    """The line's sources by their checksums, which a source gets when all of it is stored."""
    chosen = set(sources_of(store, selection_of(store, latest)))
    by_checksum: dict[str, list[Row]] = {}
    for source in store.sources.all():
        if source.checksum and (source.id in chosen or not chosen):
            by_checksum.setdefault(source.checksum, []).append(source)
    return by_checksum


def _is_among(sources: dict[str, list[Row]], opened: Opened) -> bool:
    """The files of an archive share its checksum, and differ by their paths in it."""
    inside = PurePath(opened.member.path).parts
    same = sources.get(opened.checksum or "", [])
    return any(not inside or PurePath(source.name).parts[-len(inside) :] == inside for source in same)


def _by_way(store: Store, latest: Snapshot, given: Any) -> list[tuple[_Way, Any]]:
    """Groups what was given by how it is to be read."""
    frozen = map(recipe_input, store.recipes.inputs(latest))
    inputs = [input_ for input_ in frozen if input_.checksum and not input_.returned]
    ways = _ways_of(inputs) or [_Way(ReadOptions(), "imported")]
    if len(ways) == 1:
        return [(ways[0], given)]
    paths = _paths_among(given)
    if paths is None:
        raise _unknown_way(latest, "these records")
    groups = []
    for path in paths:
        files = inputs_of(path, ReadOptions())[0].files
        ways_of_files = [_ways_for(store, inputs, file) for file in files]
        if not all(ways_of_files):
            raise _unknown_way(latest, str(path))
        if all(ways == ways_of_files[0] for ways in ways_of_files):  # so a folder can stay whole
            groups += [(way, [path]) for way in ways_of_files[0]]
        else:
            groups += [(way, [file]) for file, ways in zip(files, ways_of_files, strict=True) for way in ways]
    return groups


def _paths_among(given: Any) -> Sequence[FilePath] | None:
    """None if records were given."""
    paths = [given] if isinstance(given, str | PathLike) else given
    are_paths = isinstance(paths, Sequence) and all(isinstance(path, str | PathLike) for path in paths)
    return paths if are_paths else None


def _ways_for(store: Store, inputs: list[Input], file: str) -> list[_Way]:
    """How to read a file: as it was read before, or as the inputs of its name or else of its suffix all were."""
    path = Path(file)
    if not path.is_file():
        return []
    checksum = checksum_of(file)
    if ways := _ways_of([input_ for input_ in inputs if input_.checksum == checksum]):
        return ways
    if readings := store.sources.readings_of(checksum):
        return [_Way(ReadOptions.among(readings[-1]), readings[-1].get("labels", "imported"))]
    named = [input_ for input_ in inputs if input_.name == path.name]
    ways = _ways_of(named or [input_ for input_ in inputs if Path(input_.name).suffix == path.suffix])
    return ways if len(ways) == 1 else []


def _ways_of(inputs: list[Input]) -> list[_Way]:
    ways = [_Way(ReadOptions(**input_.reading), input_.labels) for input_ in inputs]
    return list({repr(way): way for way in ways}.values())


def _unknown_way(latest: Snapshot, what: str) -> CorpusError:
    return CorpusError(
        f"the inputs of {latest.name} were read in several ways, and nothing says which is right for {what}.\n"
        "First store the new files with corpus ingest and their own options, and then give them to update again."
    )
