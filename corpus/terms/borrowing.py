"""What the words that are used alike suggest of a word's polarity. It takes the corpus's vectors, and no lexicon."""

from dataclasses import dataclass

import numpy as np

from corpus.options import VectorOptions
from corpus.runtime.arrays import Ints, Mask, Numbers
from corpus.selection import Selection
from corpus.store.records import Snapshot
from corpus.terms.polarity import SPREAD_ALONE, Polarities
from corpus.terms.vectors.sample import sample_tweets
from corpus.terms.vectors.stored import Vectors
from corpus.terms.vectors.svd import FEWEST_WORDS, MOST_TWEETS, read_running_text, svd_vectors
from corpus.terms.words import lemmas_of
from corpus.workspace import Workspace

_VECTORS = VectorOptions(method="svd", unit="lemma", size=200, window=8, min_count=5)
_NEIGHBOURS = 15
_NEIGHBOURS_KEPT = 8
_NEIGHBOURS_WEIGHT = 1.25  # above 1, since their own polarities are shrunk


@dataclass(frozen=True)
class Loan:
    """For each word, the polarity that others suggest, and its nearest neighbours."""

    suggested: Numbers
    neighbours: list[str | None]


def own_vectors(workspace: Workspace, snapshot: Snapshot) -> Vectors | None:
    """Vectors from the snapshot's sources as they were when it was frozen, unlabelled tweets too, if those suffice."""
    store = workspace.store
    with store.reading():
        selection = Selection(sources=[source.source for source in store.recipes.inputs(snapshot)])
        last = store.tweets.last_id()
        later = np.arange(snapshot.recipe.get("last_tweet", last), last) + 1
        text = read_running_text(workspace, sample_tweets(store, selection, later, MOST_TWEETS), "lemma")
    if text.counts.sum() < FEWEST_WORDS:
        return None
    vectors = svd_vectors(text, _VECTORS)
    return vectors if vectors.words else None


def borrow(words: list[str], takes_part: Mask, own: Polarities, vectors: Vectors) -> Loan:
    """Adds two opinions: the mean of a word's neighbours, and a ridge fit of all the polarities to the vectors."""
    from sklearn.linear_model import Ridge
    from sklearn.neighbors import NearestNeighbors

    loan = Loan(np.zeros(len(words)), [None] * len(words))
    members, matrix = _with_vectors(words, np.flatnonzero(takes_part), vectors)
    if len(members) <= _NEIGHBOURS:
        return loan
    polarities = own.estimates[members]
    reliability = 1 - (own.deviations[members] / SPREAD_ALONE) ** 2
    nearest = NearestNeighbors(n_neighbors=_NEIGHBOURS, algorithm="brute").fit(matrix).kneighbors(return_distance=False)
    of_neighbours = np.average(polarities[nearest], axis=1, weights=reliability[nearest])
    fitted = Ridge(1).fit(matrix, polarities, reliability).predict(matrix)
    loan.suggested[members] = _NEIGHBOURS_WEIGHT * of_neighbours + fitted
    for member, neighbours in zip(members.tolist(), members[nearest[:, :_NEIGHBOURS_KEPT]].tolist(), strict=True):
        loan.neighbours[member] = " ".join(words[neighbour] for neighbour in neighbours)
    return loan


def _with_vectors(words: list[str], chosen: Ints, vectors: Vectors) -> tuple[Ints, Numbers]:
    """Those of the chosen words that have vectors, and these. The vectors' lemmas are the fast tagger's."""
    row_of = {word: row for row, word in enumerate(vectors.words)}
    spelt = [words[index] for index in chosen.tolist()]
    lemmas = lemmas_of(spelt)
    rows = np.array([row_of.get(word, row_of.get(lemma, -1)) for word, lemma in zip(spelt, lemmas, strict=True)], int)
    return chosen[rows >= 0], vectors.matrix[rows[rows >= 0]].astype(float)
