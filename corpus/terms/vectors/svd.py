"""The quick trainer: positive PMI of neighbours, reduced by SVD (Levy, Goldberg and Dagan, 2015).

It serves as well as skip-gram here, needs no extra, and gives the same on any number of cores.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from corpus.options import VectorOptions
from corpus.runtime.arrays import Ints, Numbers, find
from corpus.store.records import BATCH, in_batches
from corpus.terms.vectors.randomized_svd import randomized_svd
from corpus.terms.vectors.stored import Vectors
from corpus.terms.words import SplitTexts, hashes_of, lemmas_of
from corpus.workspace import Workspace

# For vectors that a command trains unasked.
FEWEST_WORDS = 300_000  # below this, they are noise
MOST_TWEETS = 500_000

_MOST_TERMS = 80_000
_CONTEXT_SMOOTHING = 0.75
_TWEETS_AT_ONCE = 20_000  # the more, the fewer distinct words for each
# Each branch begins with a plain letter or sign, which lets the search skip all others.
_NOT_WORDS = re.compile(r"https?://\S+|RT(?<!\wRT) @\w+|@\w+")


@dataclass(frozen=True)
class RunningText:
    """Tweets as words. `repeated` are the ids of the words that occur twice or more, and `terms` their units."""

    split: SplitTexts
    repeated: Ints
    counts: Ints  # of the repeated words, and 0 for numbers and marks
    terms: list[str]
    unit: str

    @property
    def repeated_words(self) -> list[str]:
        return [self.split.words[word] for word in self.repeated.tolist()]


def read_running_text(workspace: Workspace, tweets: Ints, unit: str) -> RunningText:
    store = workspace.store
    with store.reading():
        id_batches = in_batches(np.sort(tweets), _TWEETS_AT_ONCE)
        batches = ([text for (text,) in store.tweets.fetch(ids, "text")] for ids in id_batches)
        split = SplitTexts.joined(workspace.workers.map(_split, batches))
    counts = np.bincount(split.ids, minlength=len(split.words))
    repeated = np.flatnonzero(counts >= 2)
    words = [split.words[word] for word in repeated.tolist()]
    is_word = np.array([word[0].isalpha() for word in words], bool)
    terms = words
    if unit == "lemma":
        parts = (words[start : start + BATCH] for start in range(0, len(words), BATCH))
        terms = list(chain.from_iterable(workspace.workers.map(lemmas_of, parts)))
    return RunningText(split, repeated, counts[repeated] * is_word, terms, unit)


def _split(texts: Sequence[str]) -> SplitTexts:
    return SplitTexts.of(_NOT_WORDS.sub(" ", text) for text in texts)


def svd_vectors(text: RunningText, options: VectorOptions) -> Vectors:
    """Vectors of the commonest terms. There are none unless the terms outnumber the dimensions."""
    hashes, firsts, term_of_word = np.unique(hashes_of(text.terms), return_index=True, return_inverse=True)
    totals = np.bincount(term_of_word, text.counts)
    commonest = np.argsort(-totals, kind="stable")[:_MOST_TERMS]
    kept = np.sort(commonest[totals[commonest] >= options.min_count])
    if len(kept) <= options.size:
        return Vectors.of({}, text.unit, options.size)

    row_of_word = np.full(len(text.split.words), -1, np.int32)
    row_of_word[text.repeated] = find(hashes[kept], hashes[term_of_word])
    terms = row_of_word[text.split.ids]
    neighbours = _count_neighbours(terms[terms >= 0], text.split.rows[terms >= 0], len(kept), options.window)
    matrix = _reduced(_positive_pmi(neighbours), options.size, options.seed)
    return Vectors([text.terms[word] for word in firsts[kept].tolist()], matrix, text.unit).centred()


def _count_neighbours(terms: Ints, tweets: Ints, size: int, window: int) -> Any:
    """How often each two terms stand near each other in a tweet, weighted by 1 / their distance."""
    from scipy import sparse

    counts = sparse.csr_matrix((size, size), dtype=np.float32)
    for distance in range(1, min(window, len(terms)) + 1):
        in_one_tweet = tweets[:-distance] == tweets[distance:]
        if not in_one_tweet.any():
            break
        # SciPy is much quicker with pairs that come sorted.
        cells = np.sort(((terms[:-distance].astype(np.int64) << 32) | terms[distance:])[in_one_tweet])
        pairs = (cells >> 32).astype(np.int32), cells.astype(np.int32)
        counts += sparse.csr_matrix((np.full(len(cells), 1 / distance, np.float32), pairs), (size, size))
    return counts + counts.T


def _positive_pmi(counts: Any) -> Any:
    """Turns counts, in place, into max(0, log(P(context | term) / P(context)))."""
    totals = np.asarray(counts.sum(1)).ravel() + 1
    contexts = totals**_CONTEXT_SMOOTHING / (totals**_CONTEXT_SMOOTHING).sum()
    given_the_term = counts.data / np.repeat(totals, np.diff(counts.indptr))
    counts.data = np.log(given_the_term / contexts[counts.indices]).clip(0)
    counts.eliminate_zeros()
    return counts


def _reduced(pmi: Any, dimensions: int, seed: int) -> Numbers:
    from sklearn.preprocessing import normalize

    left, strengths = randomized_svd(normalize(pmi), dimensions, seed)
    return np.asarray(normalize(left * np.sqrt(strengths)), np.float32)
