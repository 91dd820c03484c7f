"""What a snapshot must remember so that its recipe never changes, and suffices to build it elsewhere."""

from typing import Any

import numpy as np

from corpus.classes import as_settings
from corpus.filters.outcomes import Pass
from corpus.filters.requests import PassRequest
from corpus.filters.rules import DELETED, HELD_OUT
from corpus.labels.labellers import COMPUTED_KINDS, usual_origin
from corpus.runtime.arrays import Ints
from corpus.scheme import UNKNOWN
from corpus.selection import digests_of
from corpus.store import Store
from corpus.store.records import Labeller, Row, Snapshot, functions_of_recipe


def freeze_recipe(store: Store, snapshot: Snapshot, request: PassRequest, outcome: Pass) -> None:
    """Stores a snapshot's labels, inputs and exclusions. Call it in the transaction that adds the snapshot."""
    chosen = set(snapshot.recipe["source_ids"])
    sources = [source for source in store.sources.all() if source.id in chosen or not chosen]
    source_ids = {source.id for source in sources}
    in_files = _freeze_labels(store, snapshot, outcome, source_ids)
    store.recipes.add_inputs(snapshot, _inputs(store, sources, in_files))
    # The request's are kept even if this selection lacks them, since one that is made like it may not.
    deleted = _withdrawn(store, outcome, source_ids).union(request.deleted)
    held_out = {*outcome.dropped_by(HELD_OUT)["digest"].tolist(), *request.held_out} - deleted
    store.recipes.add_exclusions(snapshot, DELETED, sorted(deleted))
    store.recipes.add_exclusions(snapshot, HELD_OUT, sorted(held_out))
    for rule in functions_of_recipe(snapshot.recipe):
        store.recipes.add_exclusions(snapshot, rule, outcome.dropped_by(rule)["digest"].tolist())


def _freeze_labels(store: Store, snapshot: Snapshot, outcome: Pass, sources: set[int]) -> list[str]:
    """Stores the labels that a rebuild can neither compute nor read. Returns the labellers that it can read."""
    in_files = []
    for index, labeller in enumerate(outcome.labellers):
        labelled = outcome.facts[outcome.winners == index]
        if _files_hold_its_labels(store, labeller, sources, labelled["tweet"]):
            in_files.append(labeller.name)
        elif labeller.kind not in COMPUTED_KINDS:
            tweets = labelled["tweet"].tolist()
            labels = map(outcome.labels.__getitem__, labelled["label"].tolist())
            store.recipes.add_labels(snapshot, labeller.name, list(zip(tweets, labels, strict=True)))
    return in_files


def _files_hold_its_labels(store: Store, labeller: Labeller, selected: set[int], tweets: Ints) -> bool:
    """Whether ingesting the selected sources, in any order, gives these tweets the labels that they have."""
    sources = store.labels.sources(labeller.name) if labeller.kind == "imported" else {}
    if not sources:
        return False
    # A rebuild would not read these, or might read them in another order.
    unsafe = [source for source, replaced_labels in sources.items() if source not in selected or replaced_labels]
    if not unsafe:
        return True
    return not any(np.isin(ids, tweets).any() for ids in store.groups.held_by(unsafe))


def _inputs(store: Store, sources: list[Row], labellers: list[str]) -> list[dict[str, Any]]:
    """How to read each source: once for each of these labellers that it gave labels to, or else as it was read."""
    sources_by_labeller = {name: store.labels.sources(name) for name in labellers}
    stored = store.labels.labellers()
    inputs = []
    for source in sources:
        names = [name for name, its_sources in sources_by_labeller.items() if source.id in its_sources]
        if not names:
            names = [(source.reading or {}).get("labels", "imported")]
        inputs += [_input(source, name, stored.get(name)) for name in names]
    return inputs


def _input(source: Row, labeller: str, stored: Labeller | None) -> dict[str, Any]:
    reading = {name: value for name, value in (source.reading or {}).items() if name not in ("labels", "classes")}
    reading |= as_settings(stored.classes if stored else ())
    # A labeller that was dropped held nothing out, and must not in a rebuild.
    origin = stored.origin if stored else UNKNOWN
    if origin != usual_origin(labeller, "imported"):
        reading["origin"] = origin
    return {"source": source.id, "labeller": labeller, "checksum": source.checksum, "reading": reading}


def _withdrawn(store: Store, outcome: Pass, sources: set[int]) -> set[int]:
    """The digests of what the files hold and a rebuild must not bring back."""
    forgotten = store.sources.forgotten_in(sources)
    # A ban may have been lifted since, and the tweet stored from another file.
    stored_again = {digest for digest, tweet in store.tweets.by_digest(forgotten).items() if outcome.in_sources[tweet]}
    hidden = digests_of(store, np.flatnonzero(outcome.in_sources & outcome.is_withdrawn))
    return (forgotten - stored_again) | set(hidden.tolist())
