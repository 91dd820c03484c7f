"""The labelled tweets that an experiment works on."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np

from corpus.classes import CLASSES
from corpus.errors import CorpusError
from corpus.pipeline.kinship import TIE_COLUMNS, TIES, Ties, families, near_copies_in, ties_of
from corpus.pipeline.selection import matching
from corpus.pipeline.tag import Tagging
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.documents import Document
from corpus.terms.token_table import Ints, load_tokens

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
        self.rows, self.ties = np.empty(0, _ROW), np.empty(0, TIES)
        with store.reading():
            self._places = {snapshot.id: self._load(snapshot, classes) for snapshot in snapshots}
        self.families = families(self.ties, near_copies=near_copies_in(snapshots), stored_keys=self.rows["key"])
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
        members, ties = members_with_ties(self.store, snapshot, *columns)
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
        self.ties = np.concatenate([self.ties, ties[order]])
        return np.arange(len(self.rows) - len(order), len(self.rows))

    def union(self, parts: Sequence[Ints]) -> Ints:
        """A tweet that several parts hold counts once, with its label in the first."""
        places = np.concatenate(parts)
        return np.sort(places[np.unique(self.rows["tweet"][places], return_index=True)[1]])


def members_with_ties(store: Store, snapshot: Snapshot, *names: str) -> tuple[dict[str, list[Any]], Ties]:
    """What `Members.columns` gives, and each member's ties, in one read."""
    find_ties = partial(ties_of, Tagging.of(snapshot.recipe["tagging"]).make_scanner())
    tied_by = "clean_text", *TIE_COLUMNS
    read = list(dict.fromkeys((*names, *tied_by)))
    members: dict[str, list[Any]] = {name: [] for name in ("tweet", *names)}
    ties = [np.empty(0, TIES)]
    for part in store.members.parts(snapshot, *read):
        columns = dict(zip(("tweet", *read), part, strict=True))
        ties.append(np.array(list(map(find_ties, *(columns[name] for name in tied_by))), TIES))
        for name, cells in members.items():
            cells += columns[name]
    return members, np.concatenate(ties)
