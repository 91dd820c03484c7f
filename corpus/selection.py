"""Choosing tweets: by collection, source, SQL condition and labeller."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.errors import CorpusError, check_choice
from corpus.runtime.arrays import Mask
from corpus.scheme import PEOPLE
from corpus.store import Store
from corpus.store.records import Snapshot, in_batches

Codes = NDArray[np.int32]  # indexed by tweets.id
_IDS_PER_QUERY = 200_000


@dataclass(frozen=True)
class Selection:
    """Empty means every tweet; but the demo's posts never slip into a corpus of real ones."""

    collections: Sequence[str] = ()
    sources: Sequence[int] = ()
    where: str | None = None


def sources_of(store: Store, selection: Selection) -> list[int]:
    """None stands for all."""
    sources = set(selection.sources)
    collections = store.sources.collections()
    for name in selection.collections:
        check_choice("collection", name, collections)
        sources.update(collections[name])
    if not sources and any(source.made_up for source in store.sources.all()):
        sources = {source.id for source in store.sources.all() if not source.made_up}
    return sorted(sources)


def select(store: Store, selection: Selection, withdrawn_too: bool = False) -> Mask:
    """Tweets that are selected and not erased."""
    mask = np.zeros(store.tweets.last_id() + 1, bool)
    for ids in store.tweets.ids_from(sources_of(store, selection), len(mask)):
        mask[ids] = True
    if not withdrawn_too:
        mask[[tweet for tweet in store.notices.withdrawn() if tweet < len(mask)]] = False
    return mask & matching(store, selection.where, len(mask)) if selection.where else mask


def select_within(store: Store, selection: Selection, snapshot: str | None) -> NDArray[np.intp]:
    """Sorted ids. A snapshot that nothing narrows is taken whole, even the demo's."""
    chosen = np.flatnonzero(select(store, selection))
    if not snapshot:
        return chosen
    members = np.array(store.members.columns(store.snapshots.find(snapshot))["tweet"], int)
    return np.intersect1d(members, chosen) if selection.collections or selection.where else members


def matching(store: Store, where: str, size: int, snapshot: Snapshot | None = None) -> Mask:
    """With a snapshot, the condition sees its members as they were frozen."""
    mask = np.zeros(size, bool)
    try:
        found = store.tweets.meeting(where, size, store.members.as_tweets(snapshot) if snapshot else None)
        while ids := list(islice(found, _IDS_PER_QUERY)):
            mask[ids] = True
    except (CorpusError, IndexError) as error:
        raise CorpusError(f"the condition on tweets, {where}, failed: {error}") from None
    return mask


def digests_of(store: Store, tweets: NDArray[np.integer[Any]]) -> NDArray[np.int64]:
    """For sorted ids. Digests put tweets in an order that ingestion cannot change."""
    return np.fromiter((row[0] for ids in in_batches(tweets) for row in store.tweets.fetch(ids, "digest")), np.int64)


def label_codes(store: Store, labellers: Sequence[str], size: int) -> tuple[list[str], Codes, Codes]:
    """The labels in use, each tweet's place among them or -1, and the place of the labeller that gave it.

    The first labeller that has a label wins.
    """
    places: dict[str, int] = {}
    codes = np.full(size, -1, np.int32)
    winners = np.full(size, -1, np.int32)
    is_peoples = np.zeros(size, bool)
    overruled = 0
    stored = store.labels.labellers()
    for place, name in reversed(list(enumerate(labellers))):
        for rows in store.labels.batches(name, size):
            tweets = [tweet for tweet, _ in rows]
            given = np.array([places.setdefault(label, len(places)) for _, label in rows], np.int32)
            if stored[name].origin == PEOPLE:
                overruled += int((is_peoples[tweets] & (codes[tweets] != given)).sum())
            codes[tweets] = given
            winners[tweets] = place
            is_peoples[tweets] = stored[name].origin == PEOPLE
    if overruled:
        store.say(f"Annotators disagree {overruled:,} times, and the first named wins. For a judge, use corpus task.")
    return list(places), codes, winners
