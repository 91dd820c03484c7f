"""A snapshot's tokens as flat arrays, which is how they are counted and searched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from corpus.classes import Classes
from corpus.identity.authors import AUTHOR, author_key
from corpus.runtime.arrays import Ints, offsets_of, rows_of
from corpus.runtime.columns import Column, cells, text_column, without_empty
from corpus.store import Store
from corpus.store.records import Snapshot, in_batches
from corpus.terms.documents import BREAK, UNITS, Document, terms_by_text, terms_of

BREAK_ID = -1
PASSED_OVER = -2


class Numbered(NamedTuple):
    """Distinct terms in order, and each analysis's index among them, or BREAK_ID, or PASSED_OVER."""

    names: list[str]
    indices: Ints


@dataclass(frozen=True)
class Analyses:
    forms: list[str]
    kinds: list[str]
    lemmas: list[str]
    parts: list[str]
    features: list[str]

    @cached_property
    def term_columns(self) -> dict[str, Column]:
        """Each analysis as a term of either unit: see `terms_of`."""
        kinds = text_column(self.kinds)
        return {"form": terms_of(kinds, text_column(self.forms)), "lemma": terms_of(kinds, text_column(self.lemmas))}

    def numbered(self, unit: str) -> Numbered:
        if unit not in self._numbered:
            self._numbered[unit] = number_terms(self.term_columns[unit])
        return self._numbered[unit]

    @cached_property
    def _numbered(self) -> dict[str, Numbered]:
        return {}


@dataclass(frozen=True)
class TokenTable:
    """A row for each member that is not withdrawn. `tokens` index `analyses`, tweet after tweet."""

    tweets: Ints
    labels: Ints  # indices into `classes`
    digests: Ints
    authors: Ints  # hashes, or 0 where the author is unknown
    families: Ints  # the stored duplicate keys
    sources: Ints  # that first brought them
    offsets: Ints
    tokens: Ints
    analyses: Analyses
    classes: Classes

    @cached_property
    def rows(self) -> Ints:
        """Each token's row."""
        return rows_of(np.diff(self.offsets))

    @cached_property
    def by_class_and_author(self) -> Ints:
        """The rows in an order that no order of ingestion changes."""
        return np.lexsort((self.digests, self.authors, self.labels))

    def term_ids(self, unit: str) -> tuple[list[str], Ints]:
        """The sorted terms, and each token's index among them, or BREAK_ID, or PASSED_OVER."""
        names, of_analysis = self.analyses.numbered(unit)
        return names, of_analysis[self.tokens]

    def documents(self, rows: Sequence[int], clean_texts: Sequence[str]) -> list[Document]:
        lengths = np.diff(self.offsets)
        forms, lemmas = (terms_by_text(self.analyses.term_columns[unit], self.tokens, lengths) for unit in UNITS)
        return [Document(text, forms[row], lemmas[row]) for row, text in zip(rows, clean_texts, strict=True)]


def unpack_tokens(lists: Sequence[str]) -> tuple[Ints, Ints]:
    """The analyses of some tweets' stored `tokens` in one array, and how many each tweet has."""
    numbers, lengths = without_empty(pc.split_pattern(pc.ascii_trim(text_column(lists), "[]"), ","))
    return numbers.cast("int32").to_numpy(), lengths


def number_terms(column: Column) -> Numbered:
    names = pc.unique(column.filter(pc.not_equal(column, BREAK))).sort()
    indices = pc.index_in(column, names).fill_null(BREAK_ID)
    return Numbered(cells(names), pc.if_else(column.is_null(), PASSED_OVER, indices).to_numpy().astype(np.int32))


def _column_batches(
    store: Store, snapshot: Snapshot, columns: Sequence[str], only: Ints | None
) -> Iterator[list[Sequence[Any]]]:
    if only is None:
        yield from store.members.column_batches(snapshot, *columns)
        return
    for ids in in_batches(only):
        if rows := store.members.fetch(snapshot, ids, "tweet", *columns):
            yield list(zip(*rows, strict=True))


def load_tokens(store: Store, snapshot: Snapshot, only: Ints | None = None) -> TokenTable:
    """The tokens of a snapshot's members, or only of those with these sorted ids."""
    facts = [np.empty((6, 0), np.int64)]
    parts = [unpack_tokens([])]
    columns = "label", "digest", "duplicate_key", "source", "tokens", *AUTHOR
    with store.reading():
        for ids, labels, digests, families, sources, tokens, *author in _column_batches(store, snapshot, columns, only):
            classes = list(map(snapshot.classes.index, labels))
            facts.append(np.array([ids, classes, digests, list(map(author_key, *author)), families, sources]))
            parts.append(unpack_tokens(tokens))
        analysis_ids, lengths = map(np.concatenate, zip(*parts, strict=True))
        is_used = np.zeros(analysis_ids.max(initial=0) + 1, bool)
        is_used[analysis_ids] = True
        analyses = load_analyses(store, np.flatnonzero(is_used))
    indices = (np.cumsum(is_used, dtype=np.int32) - 1)[analysis_ids]
    offsets = offsets_of(lengths)
    return TokenTable(*np.hstack(facts), offsets=offsets, tokens=indices, analyses=analyses, classes=snapshot.classes)  # type: ignore[misc]


def load_analyses(store: Store, ids: Ints) -> Analyses:
    """Reads analyses in the order of `ids`, which must be sorted."""
    columns: list[list[str]] = [[], [], [], [], []]
    shared: dict[str, str] = {}  # equal strings are held once
    for batch in in_batches(ids, 20_000):
        rows = store.tags.analyses(batch)
        for index, (column, values) in enumerate(zip(columns, zip(*rows, strict=True), strict=True)):
            column += values if index in (0, 2) else map(shared.setdefault, values, values)
    return Analyses(*columns)
