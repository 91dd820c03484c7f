"""Terms over time, and between two snapshots."""

from collections.abc import Container, Sequence

import numpy as np
import pandas as pd

from corpus.classes import is_sentiment
from corpus.errors import CorpusError, check_choice
from corpus.runtime.arrays import Mask
from corpus.russian.tagging import Tagging
from corpus.scheme import NEGATIVE, NO_DATE, PERIOD_LENGTHS, POSITIVE
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.counts import count_terms
from corpus.terms.documents import UNITS
from corpus.terms.ranking import check_terms
from corpus.terms.stream import TermStream
from corpus.terms.token_table import TokenTable, load_tokens
from corpus.terms.weights import SIGNIFICANT, log_odds
from corpus.text.folding import fold

_EXPECTED = 5  # absence means something only where this many tweets were to be expected


def term_shares(store: Store, snapshot: Snapshot, terms: Sequence[str], unit: str, by: str) -> pd.DataFrame:
    """For each period and term, the share of tweets that hold it, and their classes."""
    check_choice("unit", unit, UNITS)
    check_choice("period", by, PERIOD_LENGTHS)
    with store.reading():
        table = load_tokens(store, snapshot)
        dates = store.members.columns(snapshot, "created_at")["created_at"]
    periods = periods_of(dates, by)
    if (periods == NO_DATE).all():
        raise CorpusError(f"no tweet of {snapshot.name} has a date.")
    stream = TermStream.as_written(table, unit)
    frames = []
    for term in terms:
        words = fold(term).split() or [""]
        if unit == "lemma":
            words = as_lemmas(snapshot, words, stream.index_of)
        has_term = np.isin(np.arange(len(periods)), stream.find(words)[0])
        frames.append(shares_by_period(" ".join(words), has_term, table, periods))
    return pd.concat(frames, ignore_index=True)


def periods_of(dates: Sequence[str | None], by: str) -> pd.Series:
    return pd.Series([date[: PERIOD_LENGTHS[by]] if date else NO_DATE for date in dates], name="period", dtype=object)


def as_lemmas(snapshot: Snapshot, words: list[str], lemmas: Container[str]) -> list[str]:
    """Lemmatises the words that are not among the snapshot's lemmas: people type "санкции" for "санкция"."""
    tagger = Tagging.of(snapshot.recipe["tagging"]).make_tagger()
    return [word if word in lemmas or not word else fold(tagger.read([word])[0][0]) for word in words]


def shares_by_period(term: str, has_term: Mask, table: TokenTable, periods: pd.Series) -> pd.DataFrame:
    by_class = {label: has_term & (table.labels == code) for code, label in enumerate(table.classes)}
    frame = pd.DataFrame({"tweets": 1, "with_term": has_term, **by_class}).groupby(periods).sum().reset_index()
    frame.insert(0, "term", term)
    frame.insert(4, "share", frame["with_term"] / frame["tweets"])
    return frame


def term_changes(store: Store, old: Snapshot, new: Snapshot, unit: str, n: int, top: int | None) -> pd.DataFrame:
    """Terms that are new, gone, or lean beyond chance to one polar class before and the other after."""
    if unit == "lemma" and old.recipe["tagging"]["tagger"] != new.recipe["tagging"]["tagger"]:
        raise CorpusError("the snapshots have different taggers, whose lemmas would look like changes. Use --unit form")
    if not is_sentiment([*old.classes, *new.classes]):
        store.say("Only new and gone terms are shown: a change of polarity takes positive and negative tweets.")
    check_terms(unit, n)
    # Counted afresh: the stored vocabulary cannot tell a term that occurs once from one that never does.
    return changes_between(load_tokens(store, old), load_tokens(store, new), unit, n, top)


def changes_between(old: TokenTable, new: TokenTable, unit: str, n: int, top: int | None) -> pd.DataFrame:
    """The same for any two sets of tweets."""
    before = _polar_counts(old, unit, n)[["tweets", "z"]].add_suffix("_before")
    after = _polar_counts(new, unit, n)[["tweets", "z"]].add_suffix("_after")
    both = before.join(after, how="outer").fillna(0).sort_index()
    size_ratio = max(len(new.tweets), 1) / max(len(old.tweets), 1)
    parts = {
        change: both.loc[strengths.sort_values(ascending=False, kind="stable").index[: top or None]]
        for change, strengths in _changes(both, size_ratio).items()
    }
    frame = pd.concat(parts, names=["change", "term"]).reset_index()
    return frame.astype({"tweets_before": int, "tweets_after": int})


def _polar_counts(table: TokenTable, unit: str, n: int) -> pd.DataFrame:
    """By term: tweets in all classes, tweets in each polar one, and the z-score of positive against negative."""
    batches = count_terms(table, TermStream.as_written(table, unit), n, min_count=1)
    rows = [
        row for batch in batches for row in zip(*(batch[name].tolist() for name in ("term", "label", "a")), strict=True)
    ]
    by_class = pd.DataFrame(rows, columns=["term", "label", "a"]).pivot(index="term", columns="label", values="a")
    counts = by_class.reindex(columns=list(table.classes)).fillna(0).astype(int)
    counts["tweets"] = counts.sum(axis=1)
    positives, negatives = np.bincount(table.labels, minlength=2)[:2]
    counts["z"] = 0.0
    if is_sentiment(table.classes) and positives and negatives:
        polar = counts[counts[POSITIVE] + counts[NEGATIVE] > 0]
        z = log_odds(polar[POSITIVE].to_numpy(), polar[NEGATIVE].to_numpy(), positives, negatives)
        counts.loc[polar.index, "z"] = z
    return counts


def _changes(both: pd.DataFrame, size_ratio: float) -> dict[str, pd.Series]:
    """For each kind of change, its terms and the strength to rank them by. `size_ratio` is new to old."""
    before = both["tweets_before"]
    after = both["tweets_after"]
    weaker_lean = both[["z_before", "z_after"]].abs().min(axis=1)
    has_turned = (weaker_lean >= SIGNIFICANT) & (both["z_before"] * both["z_after"] < 0)
    return {
        "new": after[(before == 0) & (after >= _EXPECTED * max(size_ratio, 1))],
        "gone": before[(after == 0) & (before >= _EXPECTED * max(1 / size_ratio, 1))],
        "now positive": weaker_lean[has_turned & (both["z_after"] > 0)],
        "now negative": weaker_lean[has_turned & (both["z_after"] < 0)],
    }
