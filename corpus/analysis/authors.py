"""Authors who wrote much of a class."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, NamedTuple

from corpus.analysis.checks import OK, WARNING, Check
from corpus.identity.authors import AUTHOR, author_key
from corpus.runtime.frames import to_frame
from corpus.store import Store
from corpus.store.records import Snapshot

if TYPE_CHECKING:
    import pandas as pd

_PROLIFIC = 0.1  # of a class


class _AuthorShare(NamedTuple):
    author: str
    label: str
    tweets: int
    share_of_class: float


def prolific_authors(store: Store, snapshot: Snapshot, top: int = 10) -> pd.DataFrame:
    """The authors with the most tweets in one class."""
    sizes = Counter[str]()
    counts = Counter[tuple[int, str]]()
    names = defaultdict(list)
    for group in store.members.counts(snapshot, "label", *AUTHOR):
        sizes[group.label] += group.tweets
        if key := author_key(group.platform, group.author, group.author_id, group.account):
            counts[key, group.label] += group.tweets
            names[key].append(group.author or f"user {group.account or group.author_id}")
    shares = [
        _AuthorShare(max(names[key]), label, tweets, tweets / sizes[label]) for (key, label), tweets in counts.items()
    ]
    shares.sort(key=lambda share: (-share.tweets, share))
    return to_frame(_AuthorShare._fields, shares[:top])


def author_check(store: Store, snapshot: Snapshot) -> Check:
    """Warns where one author wrote much of a class."""
    authors = prolific_authors(store, snapshot, 100)
    if authors.empty:
        return Check("prolific authors", OK, 0, "no author is known")
    top = authors.sort_values("share_of_class", ascending=False, kind="stable").iloc[0]
    share = float(top["share_of_class"])
    finding = f"the most prolific author wrote {share:.0%} of {top['label']}"
    if share >= _PROLIFIC:
        return Check("prolific authors", WARNING, round(share, 3), f"{finding}; see --max-per-author")
    return Check("prolific authors", OK, round(share, 3), finding)
