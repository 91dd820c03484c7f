"""Counting a snapshot's unigrams and bigrams, and storing them with their weights."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from corpus.runtime.arrays import Ints
from corpus.runtime.progress import Track, untracked
from corpus.scheme import CLASSES
from corpus.store import Store
from corpus.store.records import MIN_COUNT, Snapshot
from corpus.terms.documents import UNITS
from corpus.terms.token_table import PASSED_OVER, TokenTable, load_tokens
from corpus.terms.weights import log_odds, rf

_TOKENS_PER_SORT = 1_000_000
_ROWS_PER_INSERT = 20_000


def ensure_vocabulary(store: Store, snapshot: Snapshot, track: Track = untracked) -> bool:
    """Count and store the vocabulary, unless it is there or we may not write just now. Returns whether it did."""
    if (store.terms.min_count(snapshot) or MIN_COUNT + 1) <= MIN_COUNT:
        return False
    with store.writing_if_free() as may_write:
        if may_write:
            with track("Counting terms", None):
                _store_vocabulary(store, store.snapshots.find(snapshot.name))
        return may_write


def recount_outdated(store: Store) -> None:
    for name in store.terms.outdated():
        _store_vocabulary(store, store.snapshots.find(name))


def _store_vocabulary(store: Store, snapshot: Snapshot) -> None:
    table = load_tokens(store, snapshot)
    store.terms.replace(
        snapshot, ((unit, *part) for unit in UNITS for part in count_terms(table, unit, (1, 2), MIN_COUNT))
    )


def count_terms(
    table: TokenTable, unit: str, sizes: Sequence[int], min_count: int
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Batches of rows for `terms`, by column, each with its n."""
    return _Counter(table, unit, min_count).rows(sizes) if len(table.tokens) else iter(())


class _Counter:
    """Tweets are ranked by class, then author. One sort of (term, rank) then lines up every count needed."""

    def __init__(self, table: TokenTable, unit: str, min_count: int) -> None:
        self.table = table
        self.min_count = min_count
        self.order = np.lexsort((table.digests, table.authors, table.labels))
        self.names, ids = table.term_ids(unit)
        counted = ids != PASSED_OVER
        self.ids = ids[counted]
        self.ranks = np.argsort(self.order).astype(np.int32)[table.rows[counted]]

    def rows(self, sizes: Sequence[int]) -> Iterator[tuple[int, dict[str, Any]]]:
        words = self.ids >= 0
        pairs = words[:-1] & words[1:] & (self.ranks[:-1] == self.ranks[1:])
        for n in sizes:
            starts = words if n == 1 else pairs
            for low, high in self._term_ranges():
                firsts = self.ids[: len(starts)]
                places = np.flatnonzero(starts & (firsts >= low) & (firsts < high))
                codes = (self.ids[places] - low).astype(np.int64) * len(self.names)
                for columns in self._count(codes + self.ids[places + 1] if n == 2 else codes, self.ranks[places]):
                    first, second = np.divmod(columns.pop("code"), len(self.names))
                    terms = [self.names[place] for place in (first + low).tolist()]
                    if n == 2:
                        terms = [
                            f"{term} {self.names[place]}" for term, place in zip(terms, second.tolist(), strict=True)
                        ]
                    yield n, {"term": terms, **columns}

    def _term_ranges(self) -> Iterator[tuple[int, int]]:
        """Slices of the vocabulary, to bound the memory of a sort and keep its keys within 63 bits."""
        totals = np.cumsum(np.bincount(self.ids[self.ids >= 0], minlength=len(self.names)))
        widest = max(2**62 // (max(len(self.names), 1) * len(self.order)), 1)
        low = 0
        while low < len(self.names):
            high = min(int(np.searchsorted(totals, totals[low] + _TOKENS_PER_SORT, "right")), low + widest)
            yield low, high
            low = high

    def _count(self, codes: Ints, ranks: Ints) -> Iterator[dict[str, Any]]:
        if not len(codes):
            return
        table = self.table
        keys = np.sort(codes * len(self.order) + ranks)
        codes, ranks = np.divmod(keys[_changes(keys)], len(self.order))
        tweets = self.order[ranks]
        labels = table.labels[tweets]
        authors = table.authors[tweets]
        new_term = _changes(codes)
        new_group = new_term | _changes(labels)
        starts = np.flatnonzero(new_group)
        a = np.diff(starts, append=len(codes))
        total = np.diff(np.flatnonzero(new_term), append=len(codes))[np.cumsum(new_term)[starts] - 1]
        writers = np.add.reduceat((new_group | _changes(authors)) & (authors != 0), starts, dtype=np.int64)
        class_sizes = np.bincount(table.labels)
        kept = np.flatnonzero(total >= self.min_count)
        for offset in range(0, len(kept), _ROWS_PER_INSERT):
            part = kept[offset : offset + _ROWS_PER_INSERT]
            at = starts[part]
            inside = a[part]
            outside = total[part] - a[part]
            size = class_sizes[labels[at]]
            yield {
                "code": codes[at],
                "label": [CLASSES[label] for label in labels[at].tolist()],
                "a": inside.tolist(),
                "c": outside.tolist(),
                "rf": rf(inside, outside).tolist(),
                "log_odds": log_odds(inside, outside, size, len(self.order) - size).tolist(),
                "authors": [count or None for count in writers[part].tolist()],
                "example": table.tweets[tweets[at + inside // 2]].tolist(),
            }


def _changes(values: Ints) -> Any:
    return np.concatenate([[True], values[1:] != values[:-1]])
