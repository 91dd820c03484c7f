"""Knowing without a filter pass that a line's next version would be its latest again."""

from dataclasses import asdict

import numpy as np
from xxhash import xxh3_128_hexdigest

from corpus.filters.requests import PassRequest
from corpus.labels.labellers import COMPUTED_KINDS
from corpus.runtime.arrays import Ints
from corpus.runtime.digests import fingerprint
from corpus.selection import select
from corpus.snapshots.recipes import versions
from corpus.store import Store
from corpus.store.records import Labeller, Snapshot


def state_of(store: Store, latest: Snapshot, request: PassRequest) -> str | None:
    """A hash of all that the pass depends on. None with a condition or a function, which may look at anything."""
    if request.selection.where or request.function_rules:
        return None
    labellers = store.labels.labellers()
    with store.reading():
        return fingerprint(
            {
                "versions": versions(latest.recipe["tagging"]["tagger"]),
                "options": asdict(request.options),
                "exclusions": [sorted(request.deleted), sorted(request.held_out)],
                "last tweet": store.tweets.last_id(),
                "selected": _hashed(np.flatnonzero(select(store, request.selection, withdrawn_too=True))),
                "metadata": store.tweets.metadata_changes(),
                "withdrawn": sorted(store.notices.withdrawn().items()),
                "labellers": [_state_of_labeller(store, labellers.get(name)) for name in request.labellers],
                "cues": asdict(store.labels.cues()),
                "lexicons": store.lexicons.hashes(),
                "labelled by people": store.labels.labelled_by(store.labels.people()),
            }
        )


def _state_of_labeller(store: Store, labeller: Labeller | None) -> list[object]:
    if labeller is None:
        return []
    # Computed labels follow from the tweets and the settings.
    by_label = {} if labeller.kind in COMPUTED_KINDS else store.groups.by_label(labeller.name)
    labels = {label: _hashed(np.sort(tweets)) for label, tweets in by_label.items()}
    return [labeller.name, labeller.kind, labeller.origin, labeller.settings, labels]


def _hashed(tweets: Ints) -> str:
    return xxh3_128_hexdigest(tweets.tobytes())
