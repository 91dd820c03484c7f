"""A stored vocabulary, ranked for reading or saved as a lexicon."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corpus.errors import CorpusError, check_choice
from corpus.runtime.frames import to_frame
from corpus.russian.rumorph import ContextTagger
from corpus.scheme import CLASSES, NEGATIVE, POSITIVE
from corpus.store import Store
from corpus.store.records import MIN_COUNT, Snapshot, in_batches
from corpus.terms.documents import UNITS
from corpus.terms.token_table import load_tokens
from corpus.terms.vocabulary import count_terms
from corpus.terms.weights import log_odds

RANKINGS = {"rf": "rf", "log-odds": "log_odds"}
SIGNIFICANT = 1.96
_dictionary = cache(ContextTagger)


class _Term(NamedTuple):
    label: str
    term: str
    a: int
    c: int
    rf: float
    log_odds: float
    authors: int | None
    example: Any


def top_terms(
    store: Store,
    snapshot: Snapshot,
    unit: str,
    n: int,
    rank: str,
    label: str | None,
    top: int | None,
    min_count: int = MIN_COUNT,
) -> pd.DataFrame:
    check_choice("ranking", rank, RANKINGS)
    check_choice("class", label or POSITIVE, CLASSES)
    check_terms(unit, n)
    by = RANKINGS[rank]
    labels = [label] if label else CLASSES
    with store.reading():
        if (store.terms.min_count(snapshot) or min_count + 1) <= min_count:
            stored = (store.terms.best(snapshot, unit, n, name, by, top, min_count) for name in labels)
            terms = [_Term(*row) for rows in stored for row in rows]
        else:
            parts = (part for _, part in count_terms(load_tokens(store, snapshot), unit, [n], min_count))
            terms = [_Term(*row) for part in parts for row in zip(*map(part.get, _Term._fields), strict=True)]
        terms.sort(key=lambda term: (-getattr(term, by), -term.a, term.term))
        terms = [term for name in labels for term in [one for one in terms if one.label == name][: top or None]]
        shown = (store.tweets.shown(ids, "id", "text") for ids in in_batches([term.example for term in terms]))
        examples = {tweet: text for rows in shown for tweet, text in rows}
    frame = to_frame(_Term._fields, [term._replace(example=examples.get(term.example)) for term in terms])
    dictionary = _dictionary()
    slang = [any(word.isalpha() and not dictionary.knows(word) for word in term.split()) for term in frame["term"]]
    frame.insert(len(_Term._fields) - 1, "slang", slang)
    return frame


def check_terms(unit: str, n: int) -> None:
    check_choice("unit", unit, UNITS)
    if n not in (1, 2):
        raise CorpusError("n must be 1 (words) or 2 (bigrams).")


def polar_counts(store: Store, snapshot: Snapshot, unit: str, n: int) -> pd.DataFrame:
    """By term: tweets in all classes, tweets in each polar one, and the z-score of positive against negative."""
    check_terms(unit, n)
    # Counted afresh: the stored vocabulary cannot tell a term that occurs once from one that never does.
    table = load_tokens(store, snapshot)
    batches = (zip(part["term"], part["label"], part["a"], strict=True) for _, part in count_terms(table, unit, [n], 1))
    rows = pd.DataFrame([row for batch in batches for row in batch], columns=["term", "label", "a"])
    counts = rows.pivot(index="term", columns="label", values="a").reindex(columns=list(CLASSES)).fillna(0).astype(int)
    counts["tweets"] = counts.sum(axis=1)
    positives, negatives = np.bincount(table.labels, minlength=2)[:2]
    polar = counts[counts[POSITIVE] + counts[NEGATIVE] > 0]
    counts["z"] = 0.0
    if positives and negatives:
        z = log_odds(polar[POSITIVE].to_numpy(), polar[NEGATIVE].to_numpy(), positives, negatives)
        counts.loc[polar.index, "z"] = z
    return counts
