"""A snapshot's tokens as flat arrays, which is how they are counted and searched."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.classes import CLASSES
from corpus.digests import digest
from corpus.store.database import Store, in_batches
from corpus.store.snapshots import Snapshot, as_frozen, member_batches
from corpus.terms.documents import BREAK, Document, term_of

Ints = NDArray[np.integer[Any]]

PACKED = np.dtype("<i4")
BREAK_ID, PASSED_OVER = -1, -2


@dataclass(frozen=True)
class Analyses:
    forms: list[str]
    kinds: list[str]
    lemmas: list[str]
    parts: list[str]
    features: list[str]

    def terms(self, unit: str) -> list[str | None]:
        return list(map(term_of, self.kinds, self.forms if unit == "form" else self.lemmas))


@dataclass(frozen=True)
class TokenTable:
    """A row for each member that is not erased. `tokens` index `analyses`, tweet after tweet."""

    tweets: Ints
    labels: Ints  # places in CLASSES
    digests: Ints
    authors: Ints  # hashes, or 0 where the author is unknown
    offsets: Ints
    tokens: Ints
    analyses: Analyses

    @cached_property
    def rows(self) -> Ints:
        """Each token's row."""
        return np.repeat(np.arange(len(self.tweets), dtype=np.int32), np.diff(self.offsets))

    def term_ids(self, unit: str) -> tuple[list[str], Ints]:
        """The sorted terms, and each token's place among them, or BREAK_ID, or PASSED_OVER."""
        terms = self.analyses.terms(unit)
        names = sorted({term for term in terms if term})
        places: dict[str | None, int] = {None: PASSED_OVER, BREAK: BREAK_ID}
        places.update((name, place) for place, name in enumerate(names))
        return names, np.array([places[term] for term in terms], dtype=np.int32)[self.tokens]

    def documents(self, rows: Sequence[int], clean_texts: Sequence[str]) -> list[Document]:
        forms, lemmas = self.analyses.terms("form"), self.analyses.terms("lemma")
        documents = []
        for row, text in zip(rows, clean_texts, strict=True):
            tokens = [token for token in self.tokens_of(row) if forms[token] is not None]
            documents.append(Document(text, [forms[t] or BREAK for t in tokens], [lemmas[t] or BREAK for t in tokens]))
        return documents

    def tokens_of(self, row: int) -> list[int]:
        tokens: list[int] = self.tokens[self.offsets[row] : self.offsets[row + 1]].tolist()
        return tokens


def author_key(author: str | None, author_id: int | None) -> int:
    """0 where the author is unknown. The id outlives a change of handle."""
    return author_id or (digest(author.lower()) if author else 0)


def load_tokens(store: Store, snapshot: Snapshot) -> TokenTable:
    facts, packed = [np.empty((0, 5), np.int64)], bytearray()
    with store.reading():
        for rows in member_batches(
            store, snapshot, f"m.label, t.digest, {as_frozen('author', 'author_id')}, g.analyses"
        ):
            batch = [
                (tweet, CLASSES.index(label), tweet_digest, author_key(author, author_id), len(analyses))
                for tweet, label, tweet_digest, author, author_id, analyses in rows
            ]
            facts.append(np.array(batch, np.int64))
            packed += b"".join([row[-1] for row in rows])
        ids = np.frombuffer(packed, PACKED)
        is_used = np.zeros(ids.max(initial=0) + 1, bool)
        is_used[ids] = True
        analyses = load_analyses(store, np.flatnonzero(is_used))
    tweets, labels, digests, authors, sizes = np.concatenate(facts).T.copy()
    offsets = np.concatenate([[0], np.cumsum(sizes // PACKED.itemsize)])
    return TokenTable(
        tweets, labels, digests, authors, offsets, (np.cumsum(is_used, dtype=np.int32) - 1)[ids], analyses
    )


def load_analyses(store: Store, ids: Ints) -> Analyses:
    """In the order of `ids`, which must be sorted."""
    columns: list[list[str]] = [[], [], [], [], []]
    shared: dict[str, str] = {}  # equal strings are held once
    for batch in in_batches(ids, 20_000):
        rows = store.rows("SELECT form, kind, lemma, pos, feats FROM analyses WHERE id IN :ids ORDER BY id", ids=batch)
        for index, (column, cells) in enumerate(zip(columns, zip(*rows, strict=True), strict=True)):
            column += cells if index in (0, 2) else map(shared.setdefault, cells, cells)
    return Analyses(*columns)
