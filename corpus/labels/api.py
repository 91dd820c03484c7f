"""How many labels each labeller has."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from corpus.classes import is_sentiment
from corpus.runtime.frames import to_frame
from corpus.scheme import CLASSES
from corpus.store import Store

if TYPE_CHECKING:
    from pandas import DataFrame


def label_counts(store: Store) -> DataFrame:
    """Every labeller, with who made its labels and how many it has of each class.

    Where any labeller has classes of its own, a last column counts those.
    """
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, given, tweets in store.labels.counts():
        counts[name][given] = tweets
    rows = []
    for labeller in store.labels.labellers().values():
        given = counts[labeller.name]
        own = [] if is_sentiment(labeller.classes) else labeller.classes
        by_sentiment = [0 if own else given[name] for name in CLASSES]
        by_own = ", ".join(f"{given[name]:,} {name}" for name in own) or None
        other = given.total() - sum(given[name] for name in own or CLASSES)
        rows.append((labeller.name, labeller.kind, labeller.origin, *by_sentiment, other, by_own))
    frame = to_frame(["labeller", "kind", "origin", *CLASSES, "other", "own_classes"], rows)
    return frame if frame["own_classes"].notna().any() else frame.drop(columns="own_classes")
