"""A stored vocabulary, ranked for reading or saved as a lexicon."""

import numpy as np
import pandas as pd

from corpus.classes import CLASSES, NEGATIVE, POSITIVE
from corpus.errors import CorpusError, check_choice
from corpus.frames import to_frame
from corpus.morphology.context import ContextTagger
from corpus.pipeline.withdrawal import withdrawn
from corpus.store.database import Store, in_batches
from corpus.store.snapshots import Snapshot
from corpus.terms.documents import UNITS
from corpus.terms.token_table import load_tokens
from corpus.terms.vocabulary import count_terms
from corpus.terms.weights import log_odds

RANKINGS = {"rf": "rf", "log-odds": "log_odds"}
_COLUMNS = ["label", "term", "a", "c", "rf", "log_odds", "authors", "example"]
SIGNIFICANT = 1.96


def top_terms(
    store: Store,
    snapshot: Snapshot,
    unit: str,
    n: int,
    rank: str,
    label: str | None,
    top: int | None,
    min_count: int = 1,
) -> pd.DataFrame:
    check_choice("ranking", rank, RANKINGS)
    check_choice("class", label or POSITIVE, CLASSES)
    _check_terms(unit, n)
    # Ties are broken here, since the two databases sort text differently.
    terms = """FROM terms WHERE snapshot = :snapshot AND unit = :unit AND n = :n AND label = :label
        AND a + c >= :min_count"""
    by = RANKINGS[rank]
    cut = f"(SELECT min({by}) FROM (SELECT {by} {terms} ORDER BY {by} DESC LIMIT {int(top)}) AS top)" if top else "-1e9"
    rows = []
    for name in [label] if label else CLASSES:
        sql = f"SELECT {', '.join(_COLUMNS)} {terms} AND {by} >= {cut}"
        found = store.rows(sql, snapshot=snapshot.id, unit=unit, n=n, label=name, min_count=min_count)
        rows += sorted(found, key=lambda row: (-row[_COLUMNS.index(by)], -row[2], row[1]))[: top or None]
    examples = texts_of(store, [row[-1] for row in rows])
    frame = to_frame(_COLUMNS, [(*row[:-1], examples.get(row[-1])) for row in rows])
    dictionary = ContextTagger()
    slang = [any(word.isalpha() and not dictionary.knows(word) for word in term.split()) for term in frame["term"]]
    frame.insert(len(_COLUMNS) - 1, "slang", slang)
    return frame


def _check_terms(unit: str, n: int) -> None:
    check_choice("unit", unit, UNITS)
    if n not in (1, 2):
        raise CorpusError("n must be 1 (words) or 2 (bigrams).")


def texts_of(store: Store, tweets: list[int]) -> dict[int, str]:
    """Texts to show. A tweet that its author has deleted is not shown."""
    sql = "SELECT id, text FROM tweets WHERE id IN :ids"
    return {
        row[0]: row[1] for ids in in_batches(sorted(set(tweets) - withdrawn(store))) for row in store.rows(sql, ids=ids)
    }


def polar_counts(store: Store, snapshot: Snapshot, unit: str, n: int) -> pd.DataFrame:
    """By term: tweets in all classes, tweets in each polar one, and the z-score of positive against negative."""
    _check_terms(unit, n)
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


def as_lexicon(store: Store, snapshot: Snapshot, unit: str, n: int) -> pd.DataFrame:
    """Terms that lean to a polar class beyond chance, weighted by that z-score."""
    z = polar_counts(store, snapshot, unit, n)["z"]
    leaning = z[z.abs() >= SIGNIFICANT].round(3).sort_values(ascending=False, kind="stable")
    if leaning.empty:
        raise CorpusError(f"no term of {snapshot.name} tells positive from negative beyond chance.")
    return pd.DataFrame({"term": leaning.index, "weight": leaning.to_numpy()})
