"""The kinds of terms that methods count. A term is known by its hash, so that a kept model holds no one's words."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from corpus.learning.ngrams import LONGEST_CHARACTER_NGRAM, Ngrams, Tokens, character_ngrams, lemma_ngrams, word_ngrams
from corpus.runtime.arrays import sorted_set
from corpus.terms.documents import BREAK, Document, ngrams
from corpus.terms.words import Hashes, SplitTexts, hashes_of
from corpus.text.folding import fold

# The papers count words, or for vectors perhaps their lemmas. `best` counts the other three.
WORDS = "words"
PLAIN_LEMMAS = "plain lemmas"
WORD_NGRAMS = "word 1-2-grams"
LEMMAS = "lemmas"
CHARACTERS = "characters"

_NEGATED_PREFIX = "не_"
_TEXTS_AT_ONCE = 10_000


class Counts(NamedTuple):
    """`matrix` has a row for each document and a column for each of `terms`. Of n-grams it says only which occur."""

    matrix: Any
    terms: Hashes


def tokens_of(documents: Sequence[Document]) -> Tokens:
    forms = SplitTexts.of_words([document.forms for document in documents])
    lemmas = SplitTexts.of_words([document.lemmas for document in documents])
    is_word = np.array([word != BREAK for word in forms.words], bool)
    return Tokens(
        hashes_of(forms.words)[forms.ids], hashes_of(lemmas.words)[lemmas.ids], is_word[forms.ids], forms.rows
    )


def count_terms_of(kind: str, documents: Sequence[Document]) -> Counts:
    if kind in (WORDS, PLAIN_LEMMAS):
        return _count_words([document.forms if kind == WORDS else document.lemmas for document in documents])
    batches = (documents[start : start + _TEXTS_AT_ONCE] for start in range(0, len(documents), _TEXTS_AT_ONCE))
    return _stacked([_occurrences(_NGRAMS[kind](batch), len(batch)) for batch in batches])


def _count_words(texts: Sequence[Sequence[str]]) -> Counts:
    split = SplitTexts.of_words(list(filter(None, words)) for words in texts)
    matrix = split.matrix(np.ones(len(split.ids), np.int32))
    matrix.sum_duplicates()
    return Counts(matrix, hashes_of(split.words))


def _padded(document: Document) -> str:
    return f" {fold(document.text)} "


def _word_ngrams(documents: Sequence[Document]) -> Ngrams:
    tokens = tokens_of(documents)
    return word_ngrams(tokens, tokens.is_word)


_NGRAMS: dict[str, Callable[[Sequence[Document]], Ngrams]] = {
    WORD_NGRAMS: _word_ngrams,
    LEMMAS: lambda documents: lemma_ngrams(tokens_of(documents)),
    CHARACTERS: lambda documents: character_ngrams(list(map(_padded, documents))),
}


def _occurrences(found: Ngrams, documents: int) -> Counts:
    columns, terms = pd.factorize(found.hashes)
    matrix = sparse.csr_matrix((np.ones(len(columns), bool), (found.rows, columns)), (documents, len(terms)))
    return Counts(matrix, np.asarray(terms, np.uint64))


def _stacked(parts: Sequence[Counts]) -> Counts:
    """Puts batches one under another, and gives them the same columns."""
    terms = sorted_set(np.concatenate([part.terms for part in parts]))
    matrices = []
    for matrix, own_terms in parts:
        columns = np.searchsorted(terms, own_terms).astype(np.int32)[matrix.indices]
        matrices.append(sparse.csr_matrix((matrix.data, columns, matrix.indptr), (matrix.shape[0], len(terms))))
    return Counts(sparse.vstack(matrices, format="csr"), terms)


def possible_terms(kind: str, document: Document) -> list[str]:
    """Spells out every term that the document may have, for a reader who wants to know what a hash stands for."""
    if kind == CHARACTERS:
        text = _padded(document)
        sizes = range(2, LONGEST_CHARACTER_NGRAM + 1)
        return [text[start : start + size] for size in sizes for start in range(len(text) - size + 1)]
    if kind == LEMMAS:
        return [prefix + lemma for lemma in document.lemmas if lemma for prefix in ("", _NEGATED_PREFIX)]
    return list(ngrams(document.forms, 2 if kind == WORD_NGRAMS else 1))


def hashes_of_terms(kind: str, terms: Sequence[str]) -> Hashes:
    """The hashes of terms that are spelt out. Each is read as a text of its own, whose last n-gram is the whole."""
    if kind == WORDS:
        return hashes_of(terms)
    if kind == CHARACTERS:
        found = character_ngrams(terms)
    else:
        texts = [_words_in(kind, term) for term in terms]
        found = _NGRAMS[kind]([Document("", words, words) for words in texts])
    last = np.zeros(len(terms), int)
    np.maximum.at(last, found.rows, np.arange(len(found.rows)))
    return found.hashes[last]


def _words_in(kind: str, term: str) -> list[str]:
    if kind == LEMMAS and term.startswith(_NEGATED_PREFIX) and term != _NEGATED_PREFIX:
        return ["не", term.removeprefix(_NEGATED_PREFIX)]
    return term.split(" ")
