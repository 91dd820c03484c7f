"""The labelled tweets that an experiment works on."""

from collections.abc import Collection, Sequence

import numpy as np

from corpus.errors import CorpusError
from corpus.identity.families import (
    FAMILY_KEYS,
    families,
    members_with_family_keys,
    near_copies_in,
)
from corpus.runtime.arrays import Ints
from corpus.scheme import CLASSES
from corpus.selection import matching
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.documents import Document
from corpus.terms.token_table import load_tokens

_ROW = np.dtype(
    [
        ("tweet", np.int64),
        ("digest", np.int64),
        ("key", np.int64),
        ("label", np.int8),
        ("split", "U10"),
        ("origin", "U7"),
        ("date", "U10"),
    ]
)


class Pool:
    """Every row of an experiment, so that features are counted once. Sets of rows are arrays of places in it.

    `key` is equal within a family of posts, across all of the snapshots.
    """

    def __init__(self, store: Store, snapshots: Collection[Snapshot], classes: Sequence[str]) -> None:
        self.store = store
        self.documents: list[Document] = []
        self.rows = np.empty(0, _ROW)
        self.family_keys = np.empty(0, FAMILY_KEYS)
        with store.reading():
            self._places = {snapshot.id: self._load(snapshot, classes) for snapshot in snapshots}
        self.families = families(self.family_keys, near_copies=near_copies_in(snapshots), stored_keys=self.rows["key"])
        self.rows["key"] = self.families.keys(self.rows["key"])

    def take(self, snapshot: Snapshot, where: str | None = None) -> Ints:
        places = self._places[snapshot.id]
        if where:
            is_met = matching(self.store, where, self.store.tweets.last_id() + 1, snapshot)
            places = places[is_met[self.rows["tweet"][places]]]
        if not len(places):
            raise CorpusError(f"no tweet of {snapshot.name} is left" + (f" where {where}" if where else "") + ".")
        return places

    def _load(self, snapshot: Snapshot, classes: Sequence[str]) -> Ints:
        table = load_tokens(self.store, snapshot)
        columns = "duplicate_key", "split", "origin", "created_at", "clean_text"
        members, family_keys = members_with_family_keys(self.store, snapshot, *columns)
        rows = np.empty(len(table.tweets), _ROW)
        rows["tweet"], rows["digest"], rows["label"] = table.tweets, table.digests, table.labels
        rows["key"], rows["split"] = members["duplicate_key"], members["split"]
        rows["origin"] = members["origin"]
        rows["date"] = [date or "" for date in members["created_at"]]
        # In digest order, so that results do not depend on the order of ingestion.
        order = np.argsort(table.digests)
        order = order[np.isin(table.labels[order], [CLASSES.index(label) for label in classes])]
        self.documents += table.documents(order.tolist(), [members["clean_text"][row] for row in order])
        self.rows = np.concatenate([self.rows, rows[order]])
        self.family_keys = np.concatenate([self.family_keys, family_keys[order]])
        return np.arange(len(self.rows) - len(order), len(self.rows))

    def union(self, parts: Sequence[Ints]) -> Ints:
        """A tweet that several parts hold counts once, with its label in the first."""
        places = np.concatenate(parts)
        return np.sort(places[np.unique(self.rows["tweet"][places], return_index=True)[1]])
