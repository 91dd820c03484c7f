"""Choosing tweets: by collection, source, SQL condition and labeller."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.errors import CorpusError, check_choice
from corpus.runtime.arrays import Ints, Mask
from corpus.scheme import DISPUTED, PEOPLE
from corpus.store import Store
from corpus.store.records import Snapshot, in_batches

Codes = NDArray[np.int32]  # indexed by tweets.id
NO_LABEL = -1
NO_CLASS = -2
_IDS_PER_QUERY = 200_000


@dataclass(frozen=True)
class Selection:
    """Which tweets to take. An empty one takes all, but the demo's posts never slip into a corpus of real ones."""

    collections: Sequence[str] = ()
    sources: Sequence[int] = ()
    where: str | None = None


def sources_of(store: Store, selection: Selection) -> list[int]:
    """The ids of the selected sources. An empty list stands for all."""
    sources = set(selection.sources)
    collections = store.sources.collections()
    for name in selection.collections:
        check_choice("collection", name, collections)
        sources.update(collections[name])
    if not sources and any(source.made_up for source in store.sources.all()):
        sources = {source.id for source in store.sources.all() if not source.made_up}
    return sorted(sources)


def select(store: Store, selection: Selection, withdrawn_too: bool = False) -> Mask:
    """A mask of the selected tweets. Erased ones are never among them."""
    mask = np.zeros(store.tweets.last_id() + 1, bool)
    for ids in store.groups.held_by(sources_of(store, selection)):
        mask[ids[ids < len(mask)]] = True
    if not withdrawn_too:
        mask[[tweet for tweet in store.notices.withdrawn() if tweet < len(mask)]] = False
    if selection.where:
        mask &= matching(store, selection.where, len(mask))
    return mask


def select_within(store: Store, selection: Selection, snapshot: str | None) -> NDArray[np.intp]:
    """The sorted ids of the selected tweets, among a snapshot's members if one is named.

    A snapshot that nothing narrows is taken whole, even the demo's.
    """
    chosen = np.flatnonzero(select(store, selection))
    if not snapshot:
        return chosen
    members = np.array(store.members.columns(store.snapshots.find(snapshot))["tweet"], int)
    return members[np.isin(members, chosen)] if selection.collections or selection.where else members


def matching(store: Store, where: str, size: int, snapshot: Snapshot | None = None) -> Mask:
    """A mask of the tweets that meet an SQL condition. With a snapshot, it sees the members as they were frozen."""
    mask = np.zeros(size, bool)
    try:
        members = store.members.as_tweets(snapshot) if snapshot else None
        tweets = store.tweets.matching(where, size, members)
        while ids := list(islice(tweets, _IDS_PER_QUERY)):
            mask[ids] = True
    except (CorpusError, IndexError) as error:
        raise CorpusError(f"the condition on tweets, {where}, failed: {error}") from None
    return mask


def digests_of(store: Store, tweets: Ints) -> NDArray[np.int64]:
    """The digests of tweets, whose ids must be sorted. They give an order that ingestion cannot change."""
    return np.fromiter((row[0] for ids in in_batches(tweets) for row in store.tweets.fetch(ids, "digest")), np.int64)


class LabelCodes(NamedTuple):
    """Every tweet's label as a number. Both arrays hold NO_LABEL for a tweet without one."""

    labels: list[str]
    codes: Codes  # indexes `labels`
    winners: Codes  # the index of the labeller that gave it

    def among(self, classes: Sequence[str]) -> Ints:
        """For each tweet: its label as an index into the classes, or NO_CLASS, or NO_LABEL."""
        indexes = [classes.index(label) if label in classes else NO_CLASS for label in self.labels]
        return np.array([*indexes, NO_LABEL], np.int8)[self.codes]  # NO_LABEL, being -1, picks the last


def label_codes(store: Store, labellers: Sequence[str], size: int) -> LabelCodes:
    """Reads the labellers' labels. The first labeller that has one for a tweet wins."""
    code_of: dict[str, int] = {}
    codes = np.full(size, NO_LABEL, np.int32)
    winners = np.full(size, NO_LABEL, np.int32)
    is_peoples = np.zeros(size, bool)
    overruled = 0
    for index, name in reversed(list(enumerate(labellers))):  # so that earlier ones overwrite later ones
        by_people = store.labels.labeller(name).origin == PEOPLE
        for label, tweets in _tweets_by_label(store, name, size):
            code = code_of.setdefault(label, len(code_of))
            if label == DISPUTED:  # it hides a computed label, but not one that people have agreed on in another round
                tweets = tweets[~is_peoples[tweets]]
            if by_people:
                is_decided = is_peoples[tweets] & (codes[tweets] != code_of.get(DISPUTED, NO_LABEL))
                overruled += int((is_decided & (codes[tweets] != code)).sum())
            codes[tweets] = code
            winners[tweets] = index
            is_peoples[tweets] = by_people
    if overruled:
        store.say(f"Annotators disagree {overruled:,} times, and the first named wins. For a judge, use corpus task.")
    return LabelCodes(list(code_of), codes, winners)


def _tweets_by_label(store: Store, labeller: str, size: int) -> list[tuple[str, Ints]]:
    """Labels come in the order of their first tweets, which is the same in both databases."""
    groups = [(str(label), tweets[tweets < size]) for label, tweets in store.groups.by_label(labeller).items()]
    return sorted((group for group in groups if len(group[1])), key=lambda group: group[1].min())
