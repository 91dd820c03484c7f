"""What is measured of each document before anything is fitted, and so is safe to share between folds."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import sparse

from corpus.learning.methods.terms import (
    PLAIN_LEMMAS,
    WORDS,
    Counts,
    count_terms_of,
    hashes_of_terms,
    possible_terms,
    tokens_of,
)
from corpus.learning.ngrams import Tokens, lexicon_measures
from corpus.runtime.arrays import Numbers, find, is_in
from corpus.terms.documents import Document
from corpus.terms.lexicons import Lexicon, LexiconHit
from corpus.terms.vectors.stored import Vectors
from corpus.terms.words import Hashes, hashes_of

PAPER_LEXICON = "lexicon"
SIGNED_LEXICON = "signed lexicon"
STYLE = "style"
MEASURE_NAMES = {
    PAPER_LEXICON: ("count", "sum", "maximum"),
    SIGNED_LEXICON: ("positive sum", "negative sum", "positive maximum", "negative maximum"),
    STYLE: ("length", "capitals", "exclamation", "question"),
}


@dataclass(frozen=True, eq=False)
class HashedVectors:
    """Word vectors as a model holds them: `matrix` has a row for each of `words`, which are sorted hashes."""

    words: Hashes
    matrix: Numbers
    unit: str

    @classmethod
    def of(cls, vectors: Vectors) -> "HashedVectors":
        hashes = hashes_of(vectors.words)
        order = np.argsort(hashes)
        return cls(hashes[order], vectors.matrix[order], vectors.unit)


def hashed_word(word_hash: int) -> str:
    return f"{word_hash:016x}"


def hashed_lexicon(lexicon: Lexicon) -> Lexicon:
    """A lexicon as a model holds it, with each word's hash in its place."""
    weights = {
        " ".join(map(hashed_word, hashes_of(term.split(" ")).tolist())): weight
        for term, weight in lexicon.weights.items()
    }
    return Lexicon(lexicon.name, weights)


def pick_columns(counts: Counts, terms: Hashes, factors: Numbers) -> Any:
    """The matrix to multiply counts by, to get a column for each of the sorted terms, times its factor."""
    columns = find(terms, counts.terms)
    known = np.flatnonzero(columns >= 0)
    return sparse.csr_matrix((factors[columns[known]], (known, columns[known])), (len(counts.terms), len(terms)))


class Texts:
    """Documents, whose counts and measures are computed when they are first asked for."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self._known: dict[Hashable, Any] = {}

    def _remembered(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in self._known:
            self._known[key] = compute()
        return self._known[key]

    def counts(self, kind: str) -> Counts:
        counts: Counts = self._remembered(kind, lambda: count_terms_of(kind, self.documents))
        return counts

    def spell(self, kind: str, terms: Hashes) -> list[str]:
        """The terms that these hashes stand for, each found again in the first document that has it."""
        counts = self.counts(kind)
        columns = np.flatnonzero(is_in(counts.terms, terms))
        holders = counts.matrix[:, columns].tocsc()
        rows = set(holders.indices[holders.indptr[:-1]].tolist())
        candidates = sorted({term for row in rows for term in possible_terms(kind, self.documents[row])})
        spellings = dict(zip(hashes_of_terms(kind, candidates).tolist(), candidates, strict=True))
        return [spellings[term] for term in terms.tolist()]

    def measures(self, kind: str, source: Lexicon | HashedVectors | None) -> Numbers:
        """A row of numbers for each document, from a hashed lexicon, from vectors or from the text alone."""
        key = kind, source.content_hash if isinstance(source, Lexicon) else source
        return np.asarray(self._remembered(key, lambda: np.asarray(self._measure(kind, source), float)))

    def _measure(self, kind: str, source: Lexicon | HashedVectors | None) -> Any:
        if source is None:
            return list(map(_style, self.documents))
        if isinstance(source, HashedVectors):
            return self._mean_vectors(source)
        matches = list(map(source.matches, self._hashed_documents))
        if kind == PAPER_LEXICON:
            return [_paper_measures([weight for _, weight in hits]) for hits in matches]
        return self._signed_measures(matches, source.strongest)

    @cached_property
    def _hashed_documents(self) -> list[Document]:
        hashed = cache(lambda word: hashed_word(int(hashes_of([word])[0])))
        return [
            Document("", tuple(map(hashed, document.forms)), tuple(map(hashed, document.lemmas)))
            for document in self.documents
        ]

    @cached_property
    def _tokens(self) -> Tokens:
        return tokens_of(self.documents)

    def _signed_measures(self, matches: list[list[LexiconHit]], strongest: float) -> Numbers:
        starts = np.searchsorted(self._tokens.rows, np.arange(len(matches))).tolist()
        weights = np.zeros(len(self._tokens.rows))
        for start, hits in zip(starts, matches, strict=True):
            for position, weight in hits:
                weights[start + position] = weight / strongest
        return np.column_stack(lexicon_measures(self._tokens, weights, len(matches)))

    def _mean_vectors(self, vectors: HashedVectors) -> Any:
        """The 2018 paper's mean, which is over a text's distinct known words."""
        counts = self.counts(WORDS if vectors.unit == "form" else PLAIN_LEMMAS)
        known = (counts.matrix > 0) @ pick_columns(counts, vectors.words, np.ones(len(vectors.words), np.float32))
        return known @ vectors.matrix / np.maximum(known.getnnz(axis=1), 1)[:, None]


def _paper_measures(weights: list[float]) -> list[float]:
    return [len(weights), sum(weights), max(weights, default=0)]


def _style(document: Document) -> list[float]:
    text = document.text
    words = sum(map(bool, document.forms))
    capitals = sum(map(str.isupper, text)) / max(len(text), 1)
    return [np.log1p(words) / 2, 2 * capitals, "!" in text, "?" in text]
