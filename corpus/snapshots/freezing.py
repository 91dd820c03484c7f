"""What a snapshot must remember so that its recipe never changes, and suffices to build it elsewhere."""

from typing import Any

import numpy as np

from corpus.filters.passes import DELETED, HELD_OUT, Pass
from corpus.labels.labellers import COMPUTED, usual_origin
from corpus.runtime.arrays import Ints
from corpus.scheme import UNKNOWN
from corpus.selection import digests_of
from corpus.store import Store
from corpus.store.records import Labeller, Row, Snapshot


def freeze_recipe(store: Store, snapshot: Snapshot, outcome: Pass) -> None:
    """Call it in the transaction that adds the snapshot."""
    chosen = set(snapshot.recipe["source_ids"])
    sources = {source.id: source for source in store.sources.all() if source.id in chosen or not chosen}
    from_files = []
    for place, labeller in enumerate(outcome.labellers):
        theirs = outcome.facts[outcome.winners == place]
        if _files_hold_its_labels(store, labeller, set(sources), theirs["tweet"]):
            from_files.append(labeller)
        elif labeller.kind not in COMPUTED:
            labels = map(outcome.labels.__getitem__, theirs["label"].tolist())
            store.recipes.add_labels(snapshot, labeller.name, list(zip(theirs["tweet"].tolist(), labels, strict=True)))

    givers = {labeller.name: store.labels.sources(labeller.name) for labeller in from_files}
    origins = {labeller.name: labeller.origin for labeller in store.labels.labellers().values()}
    inputs = []
    for source in sources.values():
        names = [name for name, given_by in givers.items() if source.id in given_by]
        inputs += [
            _input(source, name, origins) for name in names or [(source.reading or {}).get("labels", "imported")]
        ]
    store.recipes.add_inputs(snapshot, inputs)
    store.recipes.add_exclusions(snapshot, DELETED, sorted(_withdrawn(store, outcome, set(sources))))
    store.recipes.add_exclusions(snapshot, HELD_OUT, outcome.dropped_by(HELD_OUT)["digest"].tolist())


def _withdrawn(store: Store, outcome: Pass, sources: set[int]) -> set[int]:
    """The digests of what the files hold and a rebuild must not bring back."""
    forgotten = store.sources.forgotten_in(sources)
    # A ban may have been lifted since, and the tweet stored from another file.
    stored_again = {digest for digest, tweet in store.tweets.by_digest(forgotten).items() if outcome.selected[tweet]}
    hidden = digests_of(store, np.flatnonzero(outcome.selected & outcome.is_withdrawn))
    return (forgotten - stored_again) | set(hidden.tolist())


def _files_hold_its_labels(store: Store, labeller: Labeller, selected: set[int], tweets: Ints) -> bool:
    """Whether ingesting the selected sources, in any order, gives these tweets the labels that they have."""
    givers = store.labels.sources(labeller.name) if labeller.kind == "imported" else {}
    others = [source for source, replaced_labels in givers.items() if source not in selected or replaced_labels]
    if not givers:
        return False
    if not others:
        return True
    return not any(np.isin(ids, tweets).any() for ids in store.tweets.ids_from(others, store.tweets.last_id() + 1))


def _input(source: Row, labeller: str, origins: dict[str, str]) -> dict[str, Any]:
    reading = {name: value for name, value in (source.reading or {}).items() if name != "labels"}
    # A labeller that was dropped held nothing out, and must not in a rebuild.
    if (origin := origins.get(labeller, UNKNOWN)) != usual_origin(labeller, "imported"):
        reading["origin"] = origin
    return {"source": source.id, "labeller": labeller, "checksum": source.checksum, "reading": reading}
