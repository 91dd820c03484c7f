"""The labelled tweets that an experiment works on."""

from collections.abc import Collection, Sequence

import numpy as np

from corpus.errors import CorpusError
from corpus.identity.families import families, near_copies_in
from corpus.learning.examples import EXAMPLE, read_members
from corpus.runtime.arrays import Ints
from corpus.selection import matching
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.documents import Document
from corpus.terms.token_table import load_tokens


class Pool:
    """Every example of an experiment, so that features are counted once. Sets of rows are arrays of indices into it."""

    def __init__(self, store: Store, snapshots: Collection[Snapshot], classes: Sequence[str]) -> None:
        self.store = store
        self.documents: list[Document] = []
        self.examples = np.empty(0, EXAMPLE)
        with store.reading():
            self._rows_of = {snapshot.id: self._add(snapshot, classes) for snapshot in snapshots}
        stored_keys = self.examples["duplicate_key"]
        self.families = families(self.examples, near_copies=near_copies_in(snapshots), stored_keys=stored_keys)
        self.keys = self.families.keys(stored_keys)  # equal within a family, across all of the snapshots

    def _add(self, snapshot: Snapshot, classes: Sequence[str]) -> Ints:
        """Adds its members in digest order, so that results do not depend on the order of ingestion."""
        members = read_members(self.store, snapshot)
        order = np.argsort(members["digest"])
        order = order[np.isin(members["label"][order], [snapshot.classes.index(label) for label in classes])]
        self.documents += load_tokens(self.store, snapshot).documents(order.tolist(), members["text"][order].tolist())
        self.examples = np.concatenate([self.examples, members[order]])
        return np.arange(len(self.examples) - len(order), len(self.examples))

    def take(self, snapshot: Snapshot, where: str | None = None) -> Ints:
        """The rows of a snapshot's members that meet the condition."""
        rows = self._rows_of[snapshot.id]
        if where:
            is_met = matching(self.store, where, self.store.tweets.last_id() + 1, snapshot)
            rows = rows[is_met[self.examples["tweet"][rows]]]
        if not len(rows):
            condition = f" where {where}" if where else ""
            raise CorpusError(f"no tweet of {snapshot.name} is left{condition}.")
        return rows

    def union(self, parts: Sequence[Ints]) -> Ints:
        """Joins sets of rows. A tweet that several hold counts once, with its label in the first."""
        rows = np.concatenate(parts)
        return np.sort(rows[np.unique(self.examples["tweet"][rows], return_index=True)[1]])
