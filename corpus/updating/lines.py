"""A line: a snapshot, and the versions that updates make of it by its recipe."""

from collections.abc import Sequence
from dataclasses import replace

from corpus.deletion.withdrawal import apply_notices
from corpus.filters.function_rules import FunctionRule
from corpus.filters.requests import PassRequest
from corpus.options import FilterOptions
from corpus.readers.files.inputs import Input
from corpus.selection import Selection
from corpus.snapshots.create import create_version
from corpus.snapshots.recipes import filters_of
from corpus.snapshots.replay import labellers_like, with_exclusions_of
from corpus.store import Store
from corpus.store.records import LineState, Row, Snapshot, functions_of_recipe
from corpus.updating.unchanged import state_of
from corpus.workspace import Workspace


def latest_of(store: Store, name: str) -> Snapshot:
    """The last version of a line, which may be named by any of its versions."""
    versions = store.snapshots.versions(name) or store.snapshots.versions(store.snapshots.find(name).line)
    return versions[-1]


def selection_of(store: Store, latest: Snapshot) -> Selection:
    """What the line takes today: its files, its collections or everything."""
    recipe = latest.recipe
    sources = _sources_by_files(store, latest) if recipe["sources"] else []
    return Selection(recipe["collections"], sources, recipe["where"])


def _sources_by_files(store: Store, latest: Snapshot) -> list[int]:
    """Its files, those that updates have read for it, and what has since been put into their collections."""
    own = {frozen.source for frozen in store.recipes.inputs(latest)}
    own.update(store.snapshots.line_state(latest.line).waiting_sources)
    later = [source for source in store.sources.all() if source.id > latest.recipe["last_source"]]
    joined = {
        source.id
        for collection, sources in store.sources.collections().items()
        if own.intersection(sources)
        for source in later
        if source.id in sources and not _is_there_by_name(source, collection)
    }
    return sorted(own | joined)


def _is_there_by_name(source: Row, collection: str) -> bool:
    """a/posts.csv and b/posts.csv both fall into the collection "posts", and may have nothing else in common."""
    return source.checksum is not None and Input(source.name).stem == collection


def add_sources(store: Store, line: str, sources: Sequence[int]) -> None:
    """Notes that these sources belong to the line's next version, whenever that comes."""
    state = store.snapshots.line_state(line)
    if not set(sources) <= set(state.waiting_sources):
        with store.transaction():
            store.snapshots.save_line_state(
                line, replace(state, waiting_sources=sorted({*state.waiting_sources, *sources}))
            )


def freeze_next(workspace: Workspace, latest: Snapshot, rules: Sequence[FunctionRule]) -> Snapshot:
    """Returns the next version, or the latest if nothing has changed."""
    store = workspace.store
    line = latest.line
    request = _request(store, latest, rules)
    apply_notices(store)
    # It is taken before the pass, since people may go on answering meanwhile.
    inputs = state_of(store, latest, request)
    state = store.snapshots.line_state(line)
    if inputs and (state.checked_inputs, state.checked_hash) == (inputs, latest.content_hash):
        return latest

    number = max(state.last_version, latest.version) + 1
    while f"{line}.{number}" in store.snapshots.names():  # someone has given a snapshot that name
        number += 1
    frozen = LineState(last_version=number, unfinished_since=state.unfinished_since or latest.version)
    version = create_version(workspace, latest, number, request, lambda: store.snapshots.save_line_state(line, frozen))
    checked = replace(store.snapshots.line_state(line), checked_inputs=inputs, checked_hash=version.content_hash)
    store.snapshots.save_line_state(line, checked)
    return version


def _request(store: Store, latest: Snapshot, rules: Sequence[FunctionRule]) -> PassRequest:
    places = {name: place for place, name in enumerate(functions_of_recipe(latest.recipe))}
    request = PassRequest(
        selection_of(store, latest),
        labellers_like(store, latest),
        FilterOptions(**filters_of(latest)),
        function_rules=sorted(rules, key=lambda rule: places.get(rule.name, len(places))),
    )
    return with_exclusions_of(store, latest, request)


def unreported_since(store: Store, line: str) -> Snapshot | None:
    """The version to compare the latest with, unless an update has done so and finished."""
    since = store.snapshots.line_state(line).unfinished_since
    earlier = store.snapshots.versions(line)[:-1]
    if since is None or not earlier:
        return None
    return next((version for version in earlier if version.version >= since), earlier[-1])


def finish(store: Store, line: str) -> None:
    """Notes that the update has run to its end."""
    state = store.snapshots.line_state(line)
    if state.unfinished_since is not None:
        with store.transaction():
            store.snapshots.save_line_state(line, replace(state, unfinished_since=None))
