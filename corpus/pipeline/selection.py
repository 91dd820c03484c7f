"""Choosing tweets: by collection, source, SQL condition and labeller."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from corpus.errors import CorpusError, check_choice
from corpus.store.database import Store, in_batches

Mask = NDArray[np.bool_]  # indexed by tweets.id

MADE_UP = "made-up sample"  # the format of the demo's source
_IDS_PER_QUERY = 200_000


@dataclass(frozen=True)
class Selection:
    """Empty means every tweet; but the demo's posts never slip into a corpus of real ones."""

    collections: Sequence[str] = ()
    sources: Sequence[int] = ()
    where: str | None = None


def select(store: Store, selection: Selection) -> Mask:
    """Tweets that are selected and not erased."""
    sources = set(selection.sources)
    for name in selection.collections:
        check_choice("collection", name, sorted(set(store.column("SELECT collection FROM collection_sources"))))
        sources |= set(store.column("SELECT source FROM collection_sources WHERE collection = :name", name=name))
    if not sources and store.value("SELECT id FROM sources WHERE format = :format", format=MADE_UP):
        sources = set(store.column("SELECT id FROM sources WHERE format <> :format", format=MADE_UP))
    sql = "SELECT id FROM tweets WHERE id > :start AND id <= :end AND text IS NOT NULL"
    if sources:
        sql += """ AND (source IN :sources OR id IN (
            SELECT tweet FROM repeats WHERE tweet > :start AND tweet <= :end AND source IN :sources))"""
    mask = np.zeros(store.last_id("tweets") + 1, bool)
    for start in range(0, len(mask), _IDS_PER_QUERY):
        mask[store.column(sql, start=start, end=start + _IDS_PER_QUERY, sources=sorted(sources))] = True
    return mask & matching(store, selection.where, len(mask)) if selection.where else mask


def matching(store: Store, where: str, size: int) -> Mask:
    """The user's condition runs on a connection of its own that cannot write."""
    mask = np.zeros(size, bool)
    try:
        with store.query(f"SELECT id FROM tweets WHERE id < {size} AND ({where}\n)") as (_, rows):
            while ids := [row[0] for row in islice(rows, _IDS_PER_QUERY)]:
                mask[ids] = True
    except (CorpusError, IndexError) as error:
        raise CorpusError(f"the condition on tweets, {where}, failed: {error}") from None
    return mask


def digests_of(store: Store, tweets: NDArray[np.intp]) -> NDArray[np.int64]:
    """For sorted ids. Digests put tweets in an order that ingestion cannot change."""
    sql = "SELECT digest FROM tweets WHERE id IN :ids ORDER BY id"
    return np.fromiter((digest for ids in in_batches(tweets) for digest in store.column(sql, ids=ids)), np.int64)


def label_codes(store: Store, labellers: Sequence[str], size: int) -> tuple[list[str], NDArray[np.int32]]:
    """The labels in use, and each tweet's place among them or -1. The first labeller that has a label wins."""
    places: dict[str, int] = {}
    codes = np.full(size, -1, np.int32)
    sql = "SELECT tweet, label FROM labels WHERE labeller = :name AND tweet > :start AND tweet <= :end"
    for name in reversed(labellers):
        for start in range(0, size, _IDS_PER_QUERY):
            rows = store.rows(sql, name=name, start=start, end=start + _IDS_PER_QUERY)
            codes[[tweet for tweet, _ in rows]] = [places.setdefault(label, len(places)) for _, label in rows]
    return list(places), codes
