"""What a model knows of words: their lemmas, their weights in lexicons, and their vectors.

Words are known by their hashes only, so a model that is passed on holds no one's text.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpus.options import VectorOptions
from corpus.runtime.arrays import Ints, Numbers, find
from corpus.selection import Selection
from corpus.terms.lexicons import Lexicon
from corpus.terms.vectors.sample import sample_tweets
from corpus.terms.vectors.stored import Vectors, lexicon_direction
from corpus.terms.vectors.svd import FEWEST_WORDS, MOST_TWEETS, RunningText, read_running_text, svd_vectors
from corpus.terms.words import Hashes, hashes_of, lemmas_of
from corpus.workspace import Workspace

_OWN_VECTORS = VectorOptions(method="svd", unit="lemma", size=128, window=4, min_count=5)
_FEWEST_LISTED = 128  # lexicon words with a vector, from which the lexicons' direction can be told
_WEAKEST_LEANING = 0.15  # as a share of the strongest; most words lean a little by chance


@dataclass(frozen=True)
class WordTable:
    """`forms` and `lemmas` are sorted. `weights` and `vectors` have a row for each lemma, and a last one of zeros."""

    forms: Hashes  # met in training, which spares looking them up in the dictionary again
    lemmas_of_forms: Hashes
    lemmas: Hashes
    weights: Numbers  # a column by the lexicons, and one by the direction of their words' vectors
    vectors: Numbers

    @classmethod
    def empty(cls) -> "WordTable":
        none = hashes_of([])
        return cls(none, none, none, np.zeros((1, 0)), np.zeros((1, 0)))

    def lemmatise(self, words: Sequence[str], hashes: Hashes) -> Hashes:
        """The hashes of these words' lemmas."""
        rows = find(self.forms, hashes)
        lemmas = np.zeros_like(hashes)
        lemmas[rows >= 0] = self.lemmas_of_forms[rows[rows >= 0]]
        lemmas[rows < 0] = hashes_of(lemmas_of([words[index] for index in np.flatnonzero(rows < 0).tolist()]))
        return lemmas


@dataclass(frozen=True)
class LearntWords:
    """The stored tweets as words, and their vectors."""

    text: RunningText
    vectors: Vectors
    tweets: int

    @property
    def running_words(self) -> int:
        return int(self.text.counts.sum())

    def table(self, lexicons: Sequence[Lexicon]) -> WordTable:
        """Spreads the lexicons' weights over the vectors."""
        return _table_of(self.text, _mean_weights(lexicons), self.vectors)


def learn_words(workspace: Workspace, given: Vectors | None) -> LearntWords:
    """Trains vectors on the stored tweets, unless some are given."""
    store = workspace.store
    with store.reading():
        # What people labelled stays out, so that a test on it is a test on unseen text.
        tweets = sample_tweets(store, Selection(), store.labels.labelled_by(store.labels.people()), MOST_TWEETS)
        text = read_running_text(workspace, tweets, "lemma")
    vectors = Vectors.of({}, "lemma", 0)
    if given:
        vectors = given.by_lemma().centred()
    elif text.counts.sum() >= FEWEST_WORDS:
        vectors = svd_vectors(text, _OWN_VECTORS)
    return LearntWords(text, vectors, len(tweets))


def _table_of(text: RunningText, lexicon: dict[str, float], vectors: Vectors) -> WordTable:
    with_vectors = hashes_of(vectors.words)
    lemmas = np.union1d(with_vectors, hashes_of(lexicon))
    matrix = np.zeros((len(lemmas) + 1, vectors.matrix.shape[1] if vectors.words else 0), np.float16)
    if vectors.words:
        matrix[find(lemmas, with_vectors)] = vectors.matrix

    listed = find(lemmas, hashes_of(lexicon))
    weights = np.zeros((len(lemmas) + 1, 2), np.float32)
    weights[listed, 0] = list(lexicon.values())
    weights[:, 1] = _spread(matrix.astype(np.float32), np.sort(listed), weights[:, 0])

    forms = hashes_of(text.repeated_words)
    order = np.argsort(forms)
    return WordTable(forms[order], hashes_of(text.terms)[order], lemmas, weights, matrix)


def _mean_weights(lexicons: Sequence[Lexicon]) -> dict[str, float]:
    """The lexicons' mean weights of single words, each under its lemma too: people list "нравится" for "нравиться"."""
    mean: dict[str, float] = {}
    for lexicon in lexicons:
        words = {term: weight for term, weight in sorted(lexicon.weights.items()) if " " not in term}
        lemmas = dict(zip(lemmas_of(list(words)), words.values(), strict=True))
        for term, weight in (lemmas | words).items():
            mean[term] = mean.get(term, 0) + weight / lexicon.strongest / len(lexicons)
    return mean


def _spread(vectors: Numbers, listed: Ints, weights: Numbers) -> Numbers:
    """Gives every word a weight, from how far its vector lies in the direction of the listed good or bad words."""
    listed = listed[vectors[listed].any(1)]
    if len(listed) < _FEWEST_LISTED:
        return np.zeros(len(vectors))
    leaning = vectors @ lexicon_direction(vectors[listed], weights[listed])
    strength = np.abs(leaning) / max(np.abs(leaning).max(), 1e-6)
    return np.asarray(np.sign(leaning) * np.maximum(strength - _WEAKEST_LEANING, 0))
