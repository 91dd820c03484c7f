"""Terms over time, and between two snapshots."""

from collections.abc import Container, Sequence

import numpy as np
import pandas as pd

from corpus.errors import CorpusError, check_choice
from corpus.runtime.arrays import Ints, Mask
from corpus.russian.tagging import Tagging
from corpus.scheme import CLASSES, PERIOD_LENGTHS
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.documents import UNITS
from corpus.terms.ranking import SIGNIFICANT, polar_counts
from corpus.terms.token_table import PASSED_OVER, TokenTable, load_tokens
from corpus.text.folding import fold

_EXPECTED = 5  # absence means something only where this many tweets were to be expected


def term_shares(store: Store, snapshot: Snapshot, terms: Sequence[str], unit: str, by: str) -> pd.DataFrame:
    """For each period and term, the share of tweets that hold it, and their classes."""
    check_choice("unit", unit, UNITS)
    check_choice("period", by, PERIOD_LENGTHS)
    with store.reading():
        table = load_tokens(store, snapshot)
        dates = store.members.columns(snapshot, "created_at")["created_at"]
    periods = pd.Series([date and date[: PERIOD_LENGTHS[by]] for date in dates], name="period", dtype=object)
    if periods.isna().all():
        raise CorpusError(f"no tweet of {snapshot.name} has a date.")
    text = _RunningText(table, unit)
    frames = []
    for term in terms:
        words = fold(term).split() or [""]
        if unit == "lemma":
            words = _as_lemmas(snapshot, words, text.term_ids)
        has_term = np.isin(np.arange(len(periods)), text.rows_with(words))
        frames.append(_shares_by_period(" ".join(words), has_term, table.labels, periods))
    return pd.concat(frames, ignore_index=True)


class _RunningText:
    """A snapshot's forms or lemmas, tweet after tweet, without the marks that a phrase may span."""

    def __init__(self, table: TokenTable, unit: str) -> None:
        names, ids = table.term_ids(unit)
        self.term_ids = {name: index for index, name in enumerate(names)}
        is_counted = ids != PASSED_OVER
        self._ids = ids[is_counted]
        self._rows = table.rows[is_counted]

    def rows_with(self, words: list[str]) -> Ints:
        """The tweet's row, for each time that these words follow one another."""
        if not all(word in self.term_ids for word in words):
            return np.zeros(0, int)
        starts = np.arange(max(len(self._ids) - len(words) + 1, 0))
        for shift, word in enumerate(words):
            is_word = self._ids[starts + shift] == self.term_ids[word]
            in_same_tweet = self._rows[starts + shift] == self._rows[starts]
            starts = starts[is_word & in_same_tweet]
        rows: Ints = self._rows[starts]
        return rows


def _as_lemmas(snapshot: Snapshot, words: list[str], lemmas: Container[str]) -> list[str]:
    """Lemmatises the words that are not among the snapshot's lemmas: people type "санкции" for "санкция"."""
    tagger = Tagging.of(snapshot.recipe["tagging"]).make_tagger()
    return [word if word in lemmas or not word else fold(tagger.read([word])[0][0]) for word in words]


def _shares_by_period(term: str, has_term: Mask, labels: Ints, periods: pd.Series) -> pd.DataFrame:
    by_class = {label: has_term & (labels == code) for code, label in enumerate(CLASSES)}
    frame = pd.DataFrame({"tweets": 1, "with_term": has_term, **by_class}).groupby(periods).sum().reset_index()
    frame.insert(0, "term", term)
    frame.insert(4, "share", frame["with_term"] / frame["tweets"])
    return frame


def term_changes(store: Store, old: Snapshot, new: Snapshot, unit: str, n: int, top: int | None) -> pd.DataFrame:
    """Terms that are new, gone, or lean beyond chance to one polar class before and the other after."""
    if unit == "lemma" and old.recipe["tagging"]["tagger"] != new.recipe["tagging"]["tagger"]:
        raise CorpusError("the snapshots have different taggers, whose lemmas would look like changes. Use --unit form")
    before = polar_counts(store, old, unit, n)[["tweets", "z"]].add_suffix("_before")
    after = polar_counts(store, new, unit, n)[["tweets", "z"]].add_suffix("_after")
    both = before.join(after, how="outer").fillna(0).sort_index()
    size_ratio = max(store.members.count(new), 1) / max(store.members.count(old), 1)
    parts = {
        change: both.loc[strengths.sort_values(ascending=False, kind="stable").index[: top or None]]
        for change, strengths in _changes(both, size_ratio).items()
    }
    frame = pd.concat(parts, names=["change", "term"]).reset_index()
    return frame.astype({"tweets_before": int, "tweets_after": int})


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
