"""What a model knows of words: their lemmas, their weights in lexicons, and their vectors.

Words are known by their hashes only, so a model that is passed on holds no one's text.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from corpus.runtime.arrays import Ints, Numbers
from corpus.russian.taggers import load_tagger
from corpus.text.folding import fold

Hashes = NDArray[np.uint64]

_TOKEN = re.compile(r"[^\W_]{1,40}(?:-[^\W_]{1,40})?|[.!?…]+")


def hashes_of(words: Iterable[str]) -> Hashes:
    return np.fromiter((xxh3_64_intdigest(word.encode(errors="replace")) for word in words), np.uint64)


def lemmas_of(words: Sequence[str]) -> list[str]:
    return [fold(lemma) for lemma, _, _ in load_tagger("pymorphy").read(words)]


def find(known: Hashes, wanted: Hashes) -> Ints:
    """Places in a sorted array, or -1."""
    places = np.minimum(np.searchsorted(known, wanted), max(len(known) - 1, 0))
    return np.where(known[places] == wanted, places, -1) if len(known) else np.full(len(wanted), -1)


@dataclass(frozen=True)
class Tokens:
    """Clean texts as places among their distinct words. The marks that end a sentence are words here."""

    words: list[str]
    ids: Ints
    lengths: Ints

    @classmethod
    def of(cls, clean_texts: Iterable[str]) -> "Tokens":
        places: defaultdict[str, int] = defaultdict(count().__next__)
        split = [_TOKEN.findall(text.lower().replace("ё", "е")) for text in clean_texts]
        ids = np.fromiter(map(places.__getitem__, chain.from_iterable(split)), np.int32)
        return cls(list(places), ids, np.fromiter(map(len, split), np.int32))

    @classmethod
    def joined(cls, parts: Iterable["Tokens"]) -> "Tokens":
        places: defaultdict[str, int] = defaultdict(count().__next__)
        ids = [np.zeros(0, np.int32)]
        lengths = [np.zeros(0, np.int32)]
        for part in parts:
            ids.append(np.fromiter(map(places.__getitem__, part.words), np.int32)[part.ids])
            lengths.append(part.lengths.astype(np.int32))
        return cls(list(places), np.concatenate(ids), np.concatenate(lengths))

    @cached_property
    def rows(self) -> Ints:
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)


@dataclass(frozen=True)
class WordTable:
    """`forms` and `lemmas` are sorted. `weights` and `vectors` have a row for each lemma, and a last one of zeros."""

    forms: Hashes  # met in training, which spares looking them up in the dictionary again
    lemmas_of_forms: Hashes
    lemmas: Hashes
    weights: Numbers  # by the lexicons; and by the direction in which their words' vectors go from bad to good
    vectors: Numbers

    def lemmatise(self, words: Sequence[str], hashes: Hashes) -> Hashes:
        places = find(self.forms, hashes)
        lemmas: Any = self.lemmas_of_forms[places] if len(self.forms) else hashes.copy()
        unknown = np.flatnonzero(places < 0)
        lemmas[unknown] = hashes_of(lemmas_of([words[place] for place in unknown.tolist()]))
        return np.asarray(lemmas)


def vectors_from(lemmas: Ints, rows: Ints, size: int, dimensions: int, window: int = 4) -> Numbers:
    """Positive PMI of neighbours, reduced by SVD (Levy, Goldberg and Dagan, 2015). `lemmas` are below `size`, or -1.

    It serves as well as skip-gram here, is quicker, needs no extra and gives the same on any number of cores.
    """
    from scipy import sparse
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    lemmas, rows = lemmas[lemmas >= 0], rows[lemmas >= 0]
    counts = sparse.csr_matrix((size, size), dtype=np.float32)
    for distance in range(1, window + 1):
        near = rows[:-distance] == rows[distance:]
        pairs = lemmas[:-distance][near], lemmas[distance:][near]
        counts += sparse.csr_matrix((np.full(near.sum(), 1 / distance, np.float32), pairs), (size, size))
    counts = counts + counts.T
    totals = np.asarray(counts.sum(1)).ravel() + 1
    contexts = totals**0.75 / (totals**0.75).sum()
    counts.data = np.log(counts.data / np.repeat(totals, np.diff(counts.indptr)) / contexts[counts.indices]).clip(0)
    counts.eliminate_zeros()
    left, strengths, _ = randomized_svd(normalize(counts), dimensions, n_iter=4, random_state=0)
    vectors = normalize(left * np.sqrt(strengths))
    return np.asarray(normalize(vectors - vectors.mean(0)), np.float32)
