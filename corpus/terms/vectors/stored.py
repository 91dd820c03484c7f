"""A set of word vectors, and how it is stored."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpus.errors import CorpusError
from corpus.runtime.arrays import Numbers
from corpus.store import Store
from corpus.terms.words import lemmas_of

_STORED = np.dtype("<f4")


@dataclass(frozen=True)
class Vectors:
    """`matrix` has a row for each of `words`, which are forms or lemmas as `unit` says."""

    words: list[str]
    matrix: Numbers
    unit: str

    @classmethod
    def of(cls, by_word: Mapping[str, Numbers], unit: str, size: int) -> "Vectors":
        return cls(list(by_word), np.array(list(by_word.values()), np.float32).reshape(len(by_word), size), unit)

    def centred(self) -> "Vectors":
        """Takes away what all the vectors share, and gives each the length 1."""
        from sklearn.preprocessing import normalize

        return Vectors(self.words, normalize(self.matrix - self.matrix.mean(0)), self.unit)

    def by_lemma(self) -> "Vectors":
        """Gives each lemma the mean of its forms' vectors."""
        if self.unit == "lemma":
            return self
        lemmas, rows, forms = np.unique(lemmas_of(self.words), return_inverse=True, return_counts=True)
        sums = np.zeros((len(lemmas), self.matrix.shape[1]), np.float32)
        np.add.at(sums, rows, self.matrix)
        return Vectors(lemmas.tolist(), sums / forms[:, None].astype(np.float32), "lemma")


def lexicon_direction(vectors: Numbers, weights: Numbers) -> Numbers:
    """The direction in which a lexicon's words go from bad to good. Along it, words that no lexicon has get a score."""
    from sklearn.linear_model import Ridge

    return np.asarray(Ridge(1).fit(vectors, weights).coef_)


def check_new_name(store: Store, name: str) -> None:
    if name in store.vectors.sets():
        raise CorpusError(f"vectors named {name!r} exist. Choose another name, or run: corpus vectors drop {name}")


def store_vectors(store: Store, name: str, vectors: Vectors, settings: dict[str, Any]) -> None:
    rows = sorted(zip(vectors.words, (vector.tobytes() for vector in vectors.matrix.astype(_STORED)), strict=True))
    content = hashlib.sha256()
    for word, vector in rows:
        content.update(word.encode() + vector)
    shape = {"unit": vectors.unit, "size": vectors.matrix.shape[1]}
    store.vectors.add(name, content.hexdigest()[:16], settings | shape, rows)


def load_vectors(store: Store, name: str) -> Vectors:
    stored = store.vectors.find(name)
    rows = store.vectors.words_and_vectors(stored.id)
    matrix = np.frombuffer(b"".join([vector for _, vector in rows]), _STORED)
    words = [word for word, _ in rows]
    return Vectors(words, matrix.reshape(len(words), stored.settings["size"]), stored.settings["unit"])
