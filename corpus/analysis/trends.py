"""Terms over time, and between two snapshots."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from corpus.errors import CorpusError, check_choice
from corpus.russian.tagging import Tagging
from corpus.scheme import CLASSES, PERIOD_LENGTHS
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.documents import UNITS
from corpus.terms.ranking import SIGNIFICANT, polar_counts
from corpus.terms.token_table import PASSED_OVER, load_tokens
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
    names, ids = table.term_ids(unit)
    places = {name: place for place, name in enumerate(names)}
    ids, rows = ids[ids != PASSED_OVER], table.rows[ids != PASSED_OVER]
    frames = []
    for term in terms:
        words = fold(term).split() or [""]
        if unit == "lemma":  # people type "санкции" for "санкция"
            tagger = Tagging.of(snapshot.recipe["tagging"]).make_tagger()
            words = [word if word in places or not word else fold(tagger.read([word])[0][0]) for word in words]
        starts = np.arange(max(len(ids) - len(words) + 1, 0))
        for shift, word in enumerate(words):
            starts = starts[
                (ids[starts + shift] == places.get(word, len(names))) & (rows[starts + shift] == rows[starts])
            ]
        holds = np.isin(np.arange(len(periods)), rows[starts])
        counts = {
            "tweets": 1,
            "with_term": holds,
            **{name: holds & (table.labels == code) for code, name in enumerate(CLASSES)},
        }
        frame = pd.DataFrame(counts).groupby(periods).sum().reset_index()
        frame.insert(0, "term", " ".join(words))
        frame.insert(4, "share", frame["with_term"] / frame["tweets"])
        frames.append(frame)
    return pd.concat(frames, ignore_index=True)


def term_changes(store: Store, old: Snapshot, new: Snapshot, unit: str, n: int, top: int | None) -> pd.DataFrame:
    """Terms that are new, gone, or lean beyond chance to one polar class before and the other after."""
    if unit == "lemma" and old.recipe["tagging"]["tagger"] != new.recipe["tagging"]["tagger"]:
        raise CorpusError("the snapshots have different taggers, whose lemmas would look like changes. Use --unit form")
    before, after = (polar_counts(store, snapshot, unit, n)[["tweets", "z"]] for snapshot in (old, new))
    both = before.add_suffix("_before").join(after.add_suffix("_after"), how="outer").fillna(0).sort_index()
    ratio = max(store.members.count(new), 1) / max(store.members.count(old), 1)
    was = both["tweets_before"]
    is_now = both["tweets_after"]
    lean = both[["z_before", "z_after"]].abs().min(axis=1)
    turned = (lean >= SIGNIFICANT) & (both["z_before"] * both["z_after"] < 0)
    changes = {
        "new": is_now[(was == 0) & (is_now >= _EXPECTED * max(ratio, 1))],
        "gone": was[(is_now == 0) & (was >= _EXPECTED * max(1 / ratio, 1))],
        "now positive": lean[turned & (both["z_after"] > 0)],
        "now negative": lean[turned & (both["z_after"] < 0)],
    }
    parts = {
        name: both.loc[order.sort_values(ascending=False, kind="stable").index[: top or None]]
        for name, order in changes.items()
    }
    frame = pd.concat(parts, names=["change", "term"]).reset_index()
    return frame.astype({"tweets_before": int, "tweets_after": int})
