"""Following a recipe: an export's, or that of a snapshot in this database."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from corpus.errors import CorpusError, check_choice
from corpus.filters.function_rules import FunctionRule
from corpus.filters.requests import PassRequest
from corpus.filters.rules import DELETED, HELD_OUT
from corpus.identity.export_keys import digest_of, key_of
from corpus.ingest.files import ingest
from corpus.ingest.tallies import Tally
from corpus.labels.labellers import COMPUTED_KINDS
from corpus.options import FilterOptions, ReadOptions
from corpus.readers.files.inputs import STDIN, checksum_of, inputs_of
from corpus.selection import Selection, digests_of
from corpus.snapshots.recipe_labellers import labeller_for
from corpus.snapshots.recipes import Input, Recipe, filters_of, recipe_labeller, versions
from corpus.store import Store
from corpus.store.records import Snapshot, functions_of_recipe
from corpus.workspace import Workspace

_MENDED = (
    "It comes from a version with faults that are mended since, and that changes a corpus which has any of these: "
    "posts of several chats with one number, edits, forwards, phone numbers, private messages, a stray class under "
    "--balance, or files that were misread. CHANGELOG.md has the details."
)
_STORED_TODAY = (
    "The recipe's tweets have the keys of an earlier version, but this database held its files already. "
    "Build it in a new database."
)


class Replayed(NamedTuple):
    request: PassRequest  # what to freeze
    tallies: list[Tally]
    differences: list[str]  # between the files and the recipe's inputs, as sentences


class _Match(NamedTuple):
    """A file, and the recipe's inputs that it stands for: those of its checksum, or else those of its name."""

    file: str
    inputs: list[Input]
    by_checksum: bool


class _Reading(NamedTuple):
    """Files that are read in one way, which is that of `like`."""

    like: Input
    files: list[str]


def replay(workspace: Workspace, recipe: Recipe, given: Sequence[Any], folder: Path, name: str) -> Replayed:
    """Ingests a recipe's files and sets up its labellers, for a snapshot of this name.

    If no files are given, they are looked for in the recipe's folder and the current one.
    """
    store = workspace.store
    options = FilterOptions(**recipe.filters)
    PassRequest(Selection(where=options.where)).check(store)

    files = _given_files(given) if given else _files_nearby(recipe, folder)
    matches = [_match(recipe, file) for file in files]
    matched = [input_ for match in matches for input_ in match.inputs]
    tallies, warnings = _ingest(workspace, _readings(recipe, matches), given)
    sources = {tally.source_id for tally in tallies}
    differences = [
        *_changed_files(matches),
        *_missing_inputs(recipe, matched),
        *warnings,
        *_extra_sources(store, sources, matched),
    ]
    request = PassRequest(
        Selection(sources=sorted(sources), where=options.where),
        [labeller_for(store, wanted, name) for wanted in recipe.labellers],
        options,
        deleted=list(map(digest_of, recipe.deleted)),
        held_out=list(map(digest_of, recipe.held_out)),
        function_rules=[
            FunctionRule(rule.name, rule.version, dropped=list(map(digest_of, rule.dropped))) for rule in recipe.rules
        ],
    )
    return Replayed(request, tallies, differences)


def _given_files(given: Sequence[Any]) -> list[str]:
    files = [file for input_ in inputs_of(given, ReadOptions()) for file in input_.files]
    if STDIN in files or "records" in files:
        raise CorpusError("a recipe's inputs are known by their checksums, so they must be files.")
    return files


def _files_nearby(recipe: Recipe, folder: Path) -> list[str]:
    """The files that have the names of the recipe's inputs, in its folder or else in the current one."""
    names = dict.fromkeys(Path(input_.name).name for input_ in recipe.inputs)
    paths_by_name = {name: [path for path in (folder / name, Path(name)) if path.is_file()] for name in names}
    if missing := [name for name, paths in paths_by_name.items() if not paths]:
        raise CorpusError(f"the recipe's inputs are neither here nor beside it. Name them: {', '.join(missing[:10])}")
    return [str(paths[0]) for paths in paths_by_name.values()]


def _match(recipe: Recipe, file: str) -> _Match:
    checksum = checksum_of(file)
    if same := [input_ for input_ in recipe.inputs if input_.checksum == checksum]:
        return _Match(file, same, by_checksum=True)
    named = [input_ for input_ in recipe.inputs if input_.name == Path(file).name]
    return _Match(file, named, by_checksum=False)


def _readings(recipe: Recipe, matches: list[_Match]) -> list[_Reading]:
    """Groups the files by how they are read, in the order in which to read them."""
    is_inherited = all(input_.inherited for input_ in recipe.inputs)
    readings: dict[str, _Reading] = {}
    for match in matches:
        inputs = match.inputs if match.by_checksum else match.inputs[:1]
        for input_ in inputs or [Input(match.file, inherited=is_inherited)]:
            way = f"{input_.labels} {input_.reading} {input_.inherited} {input_.returned}"
            readings.setdefault(way, _Reading(input_, [])).files.append(match.file)
    # Where files overlap, the digests of an earlier format come first, as they did when the recipe was made.
    return sorted(readings.values(), key=lambda reading: (reading.like.returned, not reading.like.inherited))


def _ingest(workspace: Workspace, readings: list[_Reading], given: Sequence[Any]) -> tuple[list[Tally], list[str]]:
    """Ingests the files. Returns their tallies, and warnings where stored tweets keep the recipe's keys out."""
    all_tallies = []
    warnings = []
    for like, files in readings:
        # A folder is passed on as it was given, if it can be: ingest then passes over its files that hold no tweets.
        paths = list(given) if given and len(readings) == 1 else files
        tallies = ingest(workspace, paths, ReadOptions(**like.reading), like.labels, like.inherited)
        if like.inherited and any(tally.known and not tally.is_inherited for tally in tallies):
            warnings.append(_STORED_TODAY)
        all_tallies += tallies
    return all_tallies, warnings


def _changed_files(matches: list[_Match]) -> list[str]:
    return [
        f"{match.file} differs from the recipe's {match.inputs[0].name}."
        for match in matches
        if not match.by_checksum and any(input_.checksum for input_ in match.inputs)
    ]


def _missing_inputs(recipe: Recipe, matched: list[Input]) -> list[str]:
    return [f"The recipe's input {input_.name} was not given." for input_ in recipe.inputs if input_ not in matched]


def _extra_sources(store: Store, sources: set[int], matched: list[Input]) -> list[str]:
    known = {input_.checksum for input_ in matched} | {input_.name for input_ in matched}
    return [
        f"{source.name} is not among the recipe's inputs."
        for source in store.sources.all()
        if source.id in sources and source.checksum not in known and Path(source.name).name not in known
    ]


def other_causes(store: Store, recipe: Recipe, built: Snapshot) -> list[str]:
    """Why the same inputs may have given another hash."""
    installed = versions(recipe.tagger)
    causes = [
        f"The recipe was made with {name} {version}, and this is {installed[name]}."
        for name, version in recipe.versions.items()
        if name in installed and installed[name] != version
    ]
    if any(input_.inherited for input_ in recipe.inputs):
        causes.append(_MENDED)
    if recipe.held_out_for:
        causes.append(f"It held out what people had labelled. Ingest that first: {', '.join(recipe.held_out_for)}.")
    if recipe.own_cues:
        causes.append(f"Its texts were cleaned of these cues too: {' '.join(recipe.own_cues)}")
    if held_out := _count_beyond(store, built, HELD_OUT, recipe.held_out):
        causes.append(
            f"{held_out:,} more tweets were held out, since people have labelled them or their copies here. "
            "To hold out only the recipe's, add --no-held-out."
        )
    if deleted := _count_beyond(store, built, DELETED, recipe.deleted):
        causes.append(f"{deleted:,} more of its tweets are deleted or forgotten here.")
    return causes or ["Tweets that were deleted or forgotten in one database only count too."]


def _count_beyond(store: Store, snapshot: Snapshot, rule: str, keys: list[str]) -> int:
    """How many tweets the snapshot left out under a rule, besides those with these keys."""
    excluded = set(map(key_of, store.recipes.exclusions(snapshot, rule)))
    return len(excluded.difference(keys))


def request_like(
    store: Store, old: Snapshot, labellers: Sequence[str], collections: Sequence[str], given: dict[str, Any]
) -> PassRequest:
    """What to freeze by another snapshot's recipe. Whatever is given replaces the recipe's value."""
    inherited = filters_of(old)
    for name in ("held_out", "near_copies"):
        if name not in old.recipe["filters"]:  # it is older than the option, and a new snapshot gets the default
            del inherited[name]
    options = FilterOptions(**inherited | given)
    selection = Selection(collections or _collections_like(store, old), where=options.where)
    request = with_exclusions_of(store, old, PassRequest(selection, labellers or labellers_like(store, old), options))
    return replace(request, held_out=()) if given.get("held_out") is False else request


def with_exclusions_of(store: Store, old: Snapshot, request: PassRequest) -> PassRequest:
    """Keeps out what a recipe kept out of a snapshot, since no notice or label here says why."""
    if not old.recipe.get("given_exclusions"):
        return request
    held_out = set(store.recipes.exclusions(old, HELD_OUT))
    # A tweet is held out only from under a computed label, and the first labeller's label wins.
    first_people = list(takewhile(store.labels.people().__contains__, request.labellers))
    held_out -= set(digests_of(store, np.array(store.labels.labelled_by(first_people), int)).tolist())
    deleted = store.recipes.exclusions(old, DELETED)
    return replace(request, deleted=deleted, held_out=sorted(held_out), held_out_through=old.recipe["last_tweet"])


def check_rules_like(store: Store, old: Snapshot, given: Sequence[FunctionRule], left_out: Sequence[str]) -> None:
    """Refuses to follow a snapshot without its functions, whose verdicts say nothing of other tweets or labels."""
    earlier = functions_of_recipe(old.recipe)
    today = {rule.name: rule.version for rule in given}
    for name in left_out:
        check_choice(f"function among the rules of {old.name} named", name, earlier)
        if name in today:
            raise CorpusError(f"{name} is given both by --rule and by --without-rule.")
    for name, version in earlier.items():
        if name not in today and name not in left_out:
            raise CorpusError(
                f"{old.name} was filtered by the function {name}, whose code is not stored.\n"
                f"Give it again with --rule FILE.py:{name}, or leave it out with --without-rule {name}"
            )
        if today.get(name, version) != version:
            store.say(f"{old.name} was filtered by version {version} of {name}, and this is version {today[name]}.")


def _collections_like(store: Store, old: Snapshot) -> Sequence[str]:
    """A snapshot's collections or, if it was built from files, those that the files went into."""
    if old.recipe["collections"] or not old.recipe["sources"]:
        return list(old.recipe["collections"])
    old_sources = {frozen.source for frozen in store.recipes.inputs(old)}
    collections = [name for name, sources in store.sources.collections().items() if old_sources & set(sources)]
    store.say(f"Taking the collections of its files: {', '.join(collections)}. For others, add --collection.")
    return collections


def labellers_like(store: Store, old: Snapshot) -> list[str]:
    """A snapshot's labellers: computed ones as they were set then, and the others with their labels of today."""
    return [
        labeller_for(store, wanted, old.name) if wanted.kind in COMPUTED_KINDS else wanted.name
        for wanted in map(recipe_labeller, old.recipe["labellers"])
    ]
