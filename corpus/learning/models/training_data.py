"""What a model is trained on: snapshots' members, unlabelled tweets, and what the database knows of words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from corpus.identity.families import FAMILY_COLUMNS, FAMILY_KEYS, family_keys_of, members_with_family_keys
from corpus.learning.features import Features, measure
from corpus.learning.word_table import Tokens, WordTable, find, hashes_of, lemmas_of, vectors_from
from corpus.runtime.arrays import Ints, Numbers
from corpus.scheme import CLASSES, RULE
from corpus.selection import Selection, select
from corpus.store import Store
from corpus.store.records import BATCH, Snapshot, in_batches
from corpus.terms.lexicons import Lexicon
from corpus.text.scanner import Scanner
from corpus.workspace import Workspace

ROW = np.dtype(
    [
        *FAMILY_KEYS.descr,
        *((name, np.int64) for name in ("tweet", "digest", "source", "label")),
        ("is_test", np.bool_),
        ("origin", "U7"),
        ("text", object),  # clean
    ]
)
Rows = Numbers

FEWEST_WORDS = 300_000  # below this, vectors are noise
_MOST_TWEETS = 500_000
_MOST_LEMMAS = 80_000
_DIMENSIONS = 128
_NOT_WORDS = re.compile(r"https?://\S+|(?:\bRT )?@\w+")


@dataclass(frozen=True)
class Vocabulary:
    wording: WordTable
    tweets: int
    words: int
    vectors: int


def family_keys_in(rows: Rows) -> Numbers:
    return np.asarray(rows[list(FAMILY_KEYS.names or ())].astype(FAMILY_KEYS))


def members_of(store: Store, snapshots: Sequence[Snapshot]) -> Rows:
    """In digest order. A tweet that several snapshots hold counts once, with its label in the first."""
    parts = []
    for snapshot in snapshots:
        with store.reading():
            found, family_keys = members_with_family_keys(
                store, snapshot, "digest", "source", "label", "split", "origin", "clean_text"
            )
        rows = np.zeros(len(family_keys), ROW)
        rows[list(FAMILY_KEYS.names or ())] = family_keys
        for name in ("tweet", "digest", "source", "origin"):
            rows[name] = found[name]
        rows["label"], rows["text"] = list(map(CLASSES.index, found["label"])), found["clean_text"]
        rows["is_test"] = [split == "test" for split in found["split"]]
        parts.append(rows)
    return united(parts)


def united(parts: Sequence[Rows]) -> Rows:
    """In digest order, with each tweet's first row."""
    every = np.concatenate([np.empty(0, ROW), *parts])
    return np.asarray(every[np.unique(every["digest"], return_index=True)[1]])


def unlabelled_rows(store: Store, tweets: Ints, scanner: Scanner) -> Rows:
    """As neutral ones, which is the most that can be said of them."""
    columns = "id", "digest", "source", *FAMILY_COLUMNS
    rows = [
        (*family_keys_of(scanner, clean, *post), tweet, digest, source, CLASSES.index("neutral"), False, RULE, clean)
        for ids in in_batches(tweets)
        for tweet, digest, source, *post in store.tweets.shown(ids, *columns)
        if (clean := scanner.clean(post[0]))
    ]
    return np.sort(np.array(rows, ROW), order="digest")


def features_of(workspace: Workspace, rows: Rows, wording: WordTable) -> Features:
    texts = (list(rows["text"][start : start + BATCH]) for start in range(0, max(len(rows), 1), BATCH))
    return Features.joined(list(workspace.workers.map(partial(measure, wording=wording), texts)))


def _tokens(texts: Sequence[str]) -> Tokens:
    return Tokens.of(_NOT_WORDS.sub(" ", text) for text in texts)


def _text_sample(store: Store) -> Ints:
    """What people labelled stays out, so that a test on it is a test on unseen text."""
    is_read = select(store, Selection())
    is_read[store.labels.labelled_by(store.labels.people())] = False
    ids, digests = store.tweets.digest_table()
    return np.sort(ids[is_read[ids]][np.argsort(digests[is_read[ids]])][:_MOST_TWEETS])


def learn_words(workspace: Workspace, lexicons: Sequence[Lexicon]) -> Vocabulary:
    store = workspace.store
    workers = workspace.workers
    with store.reading():
        tweets = _text_sample(store)
        texts = ([text for (text,) in store.tweets.fetch(ids, "text")] for ids in in_batches(tweets))
        tokens = Tokens.joined(workers.map(_tokens, texts))
    counts = np.bincount(tokens.ids, minlength=len(tokens.words))
    kept = np.flatnonzero(counts >= 2)
    words = [tokens.words[place] for place in kept]
    batches = (words[start : start + BATCH] for start in range(0, len(words), BATCH))
    forms = hashes_of(words)
    lemmas = hashes_of(chain.from_iterable(workers.map(lemmas_of, batches)))
    distinct, places = np.unique(lemmas, return_inverse=True)
    totals = np.bincount(places, counts[kept] * np.array([word[0].isalpha() for word in words], bool))
    most_used = np.argsort(-totals, kind="stable")[: _MOST_LEMMAS * (totals.sum() >= FEWEST_WORDS)]
    common = np.sort(distinct[most_used[totals[most_used] >= 5]])
    weights = _mean_weights(lexicons)
    known = np.union1d(common, hashes_of(weights))
    vectors = np.zeros((len(known) + 1, _DIMENSIONS if len(common) > _DIMENSIONS else 0), np.float16)
    if vectors.size:
        lemma_of_word = np.full(len(counts), -1, np.int32)
        lemma_of_word[kept] = find(common, lemmas)
        vectors[find(known, common)] = vectors_from(lemma_of_word[tokens.ids], tokens.rows, len(common), _DIMENSIONS)
    table = np.zeros((len(known) + 1, 2), np.float32)
    table[listed := find(known, hashes_of(weights)), 0] = list(weights.values())
    table[:, 1] = _spread(vectors.astype(np.float32), np.sort(listed), table[:, 0])
    order = np.argsort(forms)
    wording = WordTable(forms[order], lemmas[order], known, table, vectors)
    return Vocabulary(wording, len(tweets), int(totals.sum()), len(common) * bool(vectors.size))


def _mean_weights(lexicons: Sequence[Lexicon]) -> dict[str, float]:
    """Of single words, each under its lemma too: people list "нравится" for "нравиться"."""
    mean: dict[str, float] = {}
    for lexicon in lexicons:
        words = {term: weight for term, weight in sorted(lexicon.weights.items()) if " " not in term}
        for term, weight in (dict(zip(lemmas_of(list(words)), words.values(), strict=True)) | words).items():
            mean[term] = mean.get(term, 0) + weight / lexicon.strongest / len(lexicons)
    return mean


def _spread(vectors: Numbers, listed: Ints, weights: Numbers) -> Numbers:
    """Weights for words that no lexicon lists, by the direction in which listed words go from bad to good."""
    from sklearn.linear_model import Ridge

    listed = listed[vectors[listed].any(1)]
    if len(listed) < _DIMENSIONS:
        return np.zeros(len(vectors))
    leaning = vectors @ Ridge(1).fit(vectors[listed], weights[listed]).coef_
    return np.asarray(np.sign(leaning) * np.maximum(np.abs(leaning) / max(np.abs(leaning).max(), 1e-6) - 0.15, 0))
