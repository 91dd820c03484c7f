"""Comparing the members of two snapshots."""

from collections import Counter
from typing import NamedTuple

from corpus.store import Store


class Change(NamedTuple):
    change: str
    old_label: str | None
    new_label: str | None
    tweets: int


def diff_snapshots(store: Store, old: str, new: str) -> list[Change]:
    """How many tweets were added, removed, withdrawn, relabelled or left unchanged, by their two labels."""
    with store.reading():
        before = _labels(store, old)
        after = _labels(store, new)
        withdrawn = store.notices.withdrawn()
    tweets = before.keys() | after.keys()
    counts = Counter((before.get(tweet), after.get(tweet), tweet in withdrawn) for tweet in tweets)
    changes = [
        Change(_kind_of_change(old_label, new_label, is_withdrawn), old_label, new_label, count)
        for (old_label, new_label, is_withdrawn), count in counts.items()
    ]
    return sorted(changes, key=str)  # None and a label cannot be compared


def _labels(store: Store, name: str) -> dict[int, str]:
    members = store.members.columns(store.snapshots.find(name), "label", withdrawn_too=True)
    return dict(zip(members["tweet"], members["label"], strict=True))


def _kind_of_change(old_label: str | None, new_label: str | None, is_withdrawn: bool) -> str:
    if is_withdrawn:
        return "withdrawn"
    if not old_label:
        return "added"
    if not new_label:
        return "removed"
    return "unchanged" if old_label == new_label else "relabelled"
