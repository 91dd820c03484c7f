"""The labelled tweets that an experiment works on."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from corpus.classes import CLASSES
from corpus.errors import CorpusError
from corpus.pipeline.selection import matching
from corpus.pipeline.withdrawal import withdrawn
from corpus.store.database import Store
from corpus.store.snapshots import Snapshot, as_frozen, member_columns
from corpus.terms.documents import Document
from corpus.terms.token_table import Ints, load_tokens

_ROW = np.dtype(
    [
        ("tweet", np.int64),
        ("digest", np.int64),
        ("key", np.int64),
        ("label", np.int8),
        ("split", "U10"),
        ("date", "U10"),
    ]
)


@dataclass
class Pool:
    """Every row of an experiment, so that features are counted once. Sets of rows are arrays of places in it."""

    store: Store
    classes: Sequence[str]
    documents: list[Document] = field(default_factory=list)
    rows: NDArray[np.void] = field(default_factory=lambda: np.empty(0, _ROW))
    _places: dict[int, Ints] = field(default_factory=dict)

    def take(self, snapshot: Snapshot, where: str | None = None) -> Ints:
        if snapshot.id not in self._places:
            self._places[snapshot.id] = self._load(snapshot)
        places = self._places[snapshot.id]
        if where:
            places = places[matching(self.store, where, self.store.last_id("tweets") + 1)[self.rows["tweet"][places]]]
        if not len(places):
            raise CorpusError(f"no tweet of {snapshot.name} is left" + (f" where {where}" if where else "") + ".")
        return places

    def _load(self, snapshot: Snapshot) -> Ints:
        with self.store.reading():
            table = load_tokens(self.store, snapshot)
            columns = f"m.duplicate_key, m.split, {as_frozen('created_at')}, g.clean_text"
            _, keys, splits, dates, texts = member_columns(self.store, snapshot, columns)
        rows = np.empty(len(keys), _ROW)
        rows["tweet"], rows["digest"], rows["label"] = table.tweets, table.digests, table.labels
        rows["key"], rows["split"], rows["date"] = keys, splits, [date or "" for date in dates]
        # In digest order, so that results do not depend on the order of ingestion.
        order = np.argsort(table.digests)
        order = order[np.isin(table.labels[order], [CLASSES.index(label) for label in self.classes])]
        order = order[~np.isin(table.tweets[order], list(withdrawn(self.store)))]
        self.documents += table.documents(order.tolist(), [texts[row] for row in order])
        self.rows = np.concatenate([self.rows, rows[order]])
        return np.arange(len(self.rows) - len(order), len(self.rows))

    def union(self, parts: Sequence[Ints]) -> Ints:
        """A tweet that several parts hold counts once, with its label in the first."""
        places = np.concatenate(parts)
        return np.sort(places[np.unique(self.rows["tweet"][places], return_index=True)[1]])
