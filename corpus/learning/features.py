"""A batch of clean texts as numbers. All of it is done on arrays, which is what makes predicting quick."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from corpus.learning.word_table import Hashes, Tokens, WordTable, find, hashes_of
from corpus.runtime.arrays import Ints, Numbers
from corpus.russian.negation import NEGATED, NEGATIONS

BITS = 19  # n-grams are hashed into this many
MEASURES = ("positive", "negative", "most positive", "most negative")
STYLE = ("length", "capitals", "exclamation", "question", "ellipsis", "swearing", "drawn out", "first person")

_ODD = np.uint64(0x9E3779B97F4A7C15)
# Lexicons leave swearing out, and people nearly always call it negative.
_SWEARING = re.compile(
    r"бля(?:[дт]|$)|сук[аиу]$|.*пизд|(?:на|по|ни|о|а|до)?ху[йеяи]|(?:за|на|вы|у|по|долбо|раз[ъь])?еб[аулис]|муда[кч]|говн|дерьм|пид[оа]р"
)
_DRAWN_OUT = re.compile(r".*?([а-я])\1\1")
_FIRST_PERSON = ("я", "меня", "мне", "мной", "мой", "моя", "мое", "мои")
_LONGEST = 1000  # characters of a text that are read


@dataclass(frozen=True)
class Features:
    ngrams: Any  # sparse: characters, words and their pairs, and lemmas
    measures: Numbers  # MEASURES for each column of the wording's weights, then STYLE
    vectors: Numbers

    def __len__(self) -> int:
        return len(self.measures)

    @property
    def dense(self) -> Numbers:
        return np.hstack([self.measures, self.vectors])

    def __getitem__(self, rows: Any) -> "Features":
        return Features(self.ngrams[rows], self.measures[rows], self.vectors[rows])

    @classmethod
    def joined(cls, parts: Sequence["Features"]) -> "Features":
        ngrams = sparse.vstack([part.ngrams for part in parts], format="csr")
        return cls(
            ngrams, *(np.concatenate([getattr(part, name) for part in parts]) for name in ("measures", "vectors"))
        )


def buckets(hashes: Hashes, salt: int) -> Ints:
    return (((hashes + np.uint64(salt)) * _ODD) >> np.uint64(64 - BITS)).astype(np.int64)


def _block(rows: Ints, columns: Ints, size: int, length: float) -> Any:
    """Ones where a row has a column, scaled so that each row has this length."""
    cells = np.sort((rows.astype(np.int64) << BITS) | columns)
    cells = cells[np.diff(cells, prepend=-1) != 0]
    counts = np.bincount(cells >> BITS, minlength=size)
    values = np.repeat((length / np.sqrt(np.maximum(counts, 1))).astype(np.float32), counts)
    starts = np.concatenate([[0], np.cumsum(counts)])
    return sparse.csr_matrix((values, (cells & (2**BITS - 1)).astype(np.int32), starts), (size, 2**BITS))


def _characters(texts: Sequence[str]) -> Any:
    padded = [f" {text.lower().replace('ё', 'е')} " for text in texts]
    codes = np.frombuffer("".join(padded).encode("utf-32-le", "replace"), "<u4").astype(np.uint64)
    rows = np.repeat(np.arange(len(texts)), list(map(len, padded)))
    running = codes
    owners = []
    columns = []
    for extra in range(1, 5):
        running = running[:-1] * _ODD + codes[extra:]
        within = rows[:-extra] == rows[extra:]
        owners.append(rows[extra:][within])
        columns.append(buckets(running[within], extra))
    return _block(np.concatenate(owners), np.concatenate(columns), len(texts), 1.4)


def measure(clean_texts: Sequence[str], wording: WordTable) -> Features:
    texts = [text[:_LONGEST] for text in clean_texts]
    tokens = Tokens.of(texts)
    size = len(texts)
    ids = tokens.ids
    rows = tokens.rows
    hashes = hashes_of(tokens.words)
    lemmas = wording.lemmatise(tokens.words, hashes)
    is_word = np.array([word[0].isalnum() for word in tokens.words], bool)[ids]
    follows = np.concatenate([[False], (rows[1:] == rows[:-1]) & is_word[:-1]])[: len(ids)]
    # By either of the two words before it, within a sentence.
    after_negation = follows & np.roll(np.isin(lemmas, hashes_of(NEGATIONS))[ids], 1)
    is_negated = after_negation | (follows & np.roll(after_negation, 1))

    forms = hashes[ids]
    pairs = buckets((np.roll(forms, 1) * _ODD + forms)[follows], 6)
    words = _block(np.concatenate([rows, rows[follows]]), np.concatenate([buckets(forms, 5), pairs]), size, 0.7)
    marked = _block(rows[is_word], buckets((lemmas[ids] + is_negated.astype(np.uint64))[is_word], 7), size, 0.7)

    places = find(wording.lemmas, lemmas)
    measures = []
    for weights in wording.weights[places].astype(np.float32).T:
        signed = weights[ids] * np.where(is_negated, NEGATED, 1)
        sides = [np.maximum(sign * signed, 0) for sign in (1, -1)]
        strongest = np.zeros((2, size))
        for side, most in zip(sides, strongest, strict=True):
            np.maximum.at(most, rows[side > 0], side[side > 0])
        measures += [*(np.log1p(np.bincount(rows, side, size)) for side in sides), *strongest]
    capitals = [sum(map(str.isupper, text.split())) for text in texts]
    lengths = np.bincount(rows, is_word, size)
    marks = [[mark in text for text in texts] for mark in ("!", "?", "..")]
    measures += [np.log1p(lengths) / 2, np.array(capitals) / np.maximum(lengths, 1), *map(np.array, marks)]
    kinds = [[pattern.match(word) is not None for word in tokens.words] for pattern in (_SWEARING, _DRAWN_OUT)]
    for kind in (*kinds, np.isin(hashes, hashes_of(_FIRST_PERSON))):
        measures.append(np.bincount(rows, np.array(kind, bool)[ids], size) > 0)

    holds = sparse.csr_matrix(
        (is_word.astype(np.float32), ids, np.concatenate([[0], np.cumsum(tokens.lengths)])), (size, len(hashes))
    )
    vectors = holds @ wording.vectors[places].astype(np.float32)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    return Features(_characters(texts) + words + marked, np.array(measures, np.float32).T, vectors)
