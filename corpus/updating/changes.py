"""What an update brought: the tweets that came and went, and the terms that are new or have changed sides."""

from collections import Counter

import numpy as np
from pandas import DataFrame

from corpus.analysis.trends import changes_between
from corpus.runtime.arrays import Ints
from corpus.runtime.frames import to_frame
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.token_table import load_tokens

_TERMS_OF_A_KIND = 20
_KINDS = ("added", "removed", "withdrawn", "relabelled")
CHANGES = ["change", "label", "tweets"]
TERMS = ["change", "term", "tweets_before", "z_before", "tweets_after", "z_after"]


def tweet_changes(store: Store, old: Snapshot, new: Snapshot) -> tuple[DataFrame, Ints]:
    """Counts what came, went or changed its label. Returns the sorted ids of the added tweets too."""
    before = _labels(store, old)
    after = _labels(store, new)
    withdrawn = store.notices.withdrawn()
    added = sorted(after.keys() - before.keys())
    counts = Counter(("added", after[tweet]) for tweet in added)
    for tweet, label in before.items():
        if tweet not in after:
            counts["withdrawn" if tweet in withdrawn else "removed", label] += 1
        elif after[tweet] != label:
            counts["relabelled", after[tweet]] += 1
    rows = [(kind, label, counts[kind, label]) for kind in _KINDS for label in new.classes if counts[kind, label]]
    return to_frame(CHANGES, rows), np.array(added, int)


def _labels(store: Store, snapshot: Snapshot) -> dict[int, str]:
    members = store.members.columns(snapshot, "label", withdrawn_too=True)
    return dict(zip(members["tweet"], members["label"], strict=True))


def term_changes(store: Store, old: Snapshot, new: Snapshot, added: Ints) -> DataFrame:
    """Compares the added tweets with the old version. In the whole new one, the old tweets would drown any change."""
    if not len(added):
        return to_frame(TERMS, [])
    changes = changes_between(load_tokens(store, old), load_tokens(store, new, added), "lemma", 1, _TERMS_OF_A_KIND)
    return changes[changes["change"] != "gone"].reset_index(drop=True)[TERMS]
