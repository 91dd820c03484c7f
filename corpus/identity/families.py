"""Families: a post with its versions, retweets, copies and near copies. None ever stands on two sides of a split.

Each tweet gets a row of hashes, its family keys. Tweets that share a hash, or whose texts are near copies, are linked,
and a family is all that such links connect.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.identity.family_keys import FAMILY_COLUMNS, FAMILY_KEYS, FamilyKeys, as_family_keys, family_columns_of
from corpus.identity.near_copies import NearCopies, components, find_near_copies
from corpus.identity.posts import family_post_id
from corpus.runtime.columns import Column, Table
from corpus.russian.tagging import Tagging
from corpus.store import Store
from corpus.store.batches import TweetBatch
from corpus.store.records import PackedTweets, Snapshot, in_batches
from corpus.text.scanner import Scanner, scanner_for
from corpus.workspace import Workspace

# Like `key`, each of these links a tweet to every other that has the same hash in any of them.
_LINKING_FIELDS = ("plain_key", "post", "repost_of", "first_version", "quoted_key")


def family_keys_of(tweets: TweetBatch, scanner: Scanner, clean_texts: Column) -> FamilyKeys:
    """Computes the family keys of a batch that has FAMILY_COLUMNS."""
    return as_family_keys(family_columns_of(tweets, scanner, clean_texts))


def _family_columns_of_packed(extra_cues: tuple[str, ...], packed: PackedTweets) -> Table:
    tweets = TweetBatch.unpacked(packed)
    scanner = scanner_for(extra_cues)
    return family_columns_of(tweets, scanner, tweets.scanned(scanner).clean_texts)


def load_family_keys(
    workspace: Workspace, tweets: Sequence[int] | NDArray[Any], extra_cues: tuple[str, ...]
) -> FamilyKeys:
    """Computes the family keys of stored tweets, less those that are withdrawn, in the order of their ids."""
    batches = workspace.store.tweets.packed_batches(np.sort(tweets), FAMILY_COLUMNS, only_shown=True)
    parts = workspace.workers.map(partial(_family_columns_of_packed, extra_cues), (packed for _, packed in batches))
    return np.concatenate([np.empty(0, FAMILY_KEYS), *map(as_family_keys, parts)])


def peoples_family_keys(
    workspace: Workspace, extra_cues: tuple[str, ...], labellers: Sequence[str] | None = None
) -> FamilyKeys:
    """Computes the family keys of the tweets that people labelled, and of the other rows of the same posts."""
    store = workspace.store
    labelled = store.labels.labelled_by(store.labels.people() if labellers is None else labellers)
    tweets = set(labelled)
    for ids in in_batches(labelled):
        tweets.update(_rows_of_same_posts(store, ids))
    return load_family_keys(workspace, sorted(tweets), extra_cues)


def _rows_of_same_posts(store: Store, tweets: Sequence[int]) -> list[int]:
    columns = "post_id", "author", "account"
    rows = [row for row in store.tweets.fetch(tweets, *columns) if row.post_id]
    posts = {family_post_id(*row) for row in rows}
    with_same_ids = store.tweets.with_value("post_id", {row.post_id for row in rows}, "id", *columns)
    return [tweet for tweet, *cells in with_same_ids if family_post_id(*cells) in posts]


def members_with_family_keys(store: Store, snapshot: Snapshot, *names: str) -> tuple[dict[str, list[Any]], FamilyKeys]:
    """Reads what `Members.columns` gives, and computes each member's family keys on the way."""
    scanner = Tagging.of(snapshot.recipe["tagging"]).make_scanner()
    key_columns = "clean_text", *FAMILY_COLUMNS
    names_to_read = list(dict.fromkeys((*names, *key_columns)))
    members: dict[str, list[Any]] = {name: [] for name in ("tweet", *names)}
    family_keys = [np.empty(0, FAMILY_KEYS)]
    for part in store.members.column_batches(snapshot, *names_to_read):
        columns = dict(zip(("tweet", *names_to_read), part, strict=True))
        tweets = TweetBatch.of({name: columns[name] for name in key_columns})
        family_keys.append(family_keys_of(tweets, scanner, tweets["clean_text"]))
        for name, cells in members.items():
            cells += columns[name]
    return members, np.concatenate(family_keys)


@dataclass(frozen=True)
class Families:
    """The family of each row of some family keys."""

    numbers: NDArray[np.intp]  # for each row, equal within a family
    _near_copies: NearCopies | None = None

    def keys(self, own_keys: NDArray[np.int64]) -> NDArray[np.int64]:
        """Gives each of the first rows the lowest key in its family, so a tweet without relatives keeps its own."""
        numbers = self.numbers[: len(own_keys)]
        lowest = np.full(numbers.max(initial=0) + 1, np.iinfo(np.int64).max)
        np.minimum.at(lowest, numbers, own_keys)
        return lowest[numbers]

    def across_a_cut(self, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Marks the rows that are near copies of the given ones but of another family, since a chain was cut there."""
        is_given = np.zeros(len(self.numbers), bool)
        is_given[rows] = True
        return self._near_copies.across_a_cut(is_given) if self._near_copies else np.zeros_like(is_given)

    def related_to(self, rows: NDArray[Any]) -> NDArray[np.bool_]:
        """Marks the rows that must not stand on the other side of a split from the given ones."""
        return np.isin(self.numbers, self.numbers[rows]) | self.across_a_cut(rows)


def near_copies_in(snapshots: Iterable[Snapshot]) -> float:
    """Returns the lowest similarity at which these snapshots take texts for near copies, or 0 if none of them does."""
    thresholds = [snapshot.recipe["filters"].get("near_copies") for snapshot in snapshots]
    return float(min(filter(None, thresholds), default=0))


def families(*parts: FamilyKeys, near_copies: float, stored_keys: NDArray[np.int64] | None = None) -> Families:
    """Groups the rows of all the parts, taken in turn, into families.

    `near_copies` is the similarity from which texts are linked, or 0 for none. `stored_keys` are further hashes that
    link the first rows.
    """
    keys = _joined(parts, "key")
    if not len(keys):
        return Families(np.empty(0, np.intp))

    # A graph whose nodes are the distinct hashes: each row links its key to its other hashes.
    linked_rows, linked_hashes = _other_hashes(parts, keys, stored_keys)
    distinct, nodes = np.unique(np.concatenate([keys, linked_hashes]), return_inverse=True)
    key_nodes = nodes[: len(keys)]
    links = np.stack([key_nodes[linked_rows], nodes[len(keys) :]])

    # Each group of near copies is one more node, to which its rows link their keys.
    near = find_near_copies(_joined(parts, "word_pairs"), near_copies) if near_copies else None
    if near:
        rows, columns = np.nonzero(near.texts >= 0)
        group_nodes = len(distinct) + near.groups[near.texts[rows, columns]]
        links = np.concatenate([links, np.stack([key_nodes[rows], group_nodes])], axis=1)

    node_count = links.max(initial=len(distinct)) + 1
    return Families(components(node_count, links)[key_nodes], near)


def _joined(parts: Sequence[FamilyKeys], field: str) -> NDArray[Any]:
    return np.concatenate([part[field] for part in parts])


def _other_hashes(
    parts: Sequence[FamilyKeys], keys: NDArray[np.int64], stored_keys: NDArray[np.int64] | None
) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Lists the hashes that link rows besides their keys, as two arrays: the row of each, and the hash."""
    columns = [_joined(parts, field) for field in _LINKING_FIELDS]
    first_lines = _joined(parts, "first_line_key")
    cut_texts = _joined(parts, "plain_key")[_joined(parts, "is_cut")]
    columns.append(np.where(np.isin(first_lines, cut_texts), first_lines, 0))
    if stored_keys is not None:
        columns.append(np.concatenate([stored_keys, keys[len(stored_keys) :]]))

    rows = []
    hashes = []
    for column in columns:
        linked = np.flatnonzero((column != 0) & (column != keys))
        rows.append(linked)
        hashes.append(column[linked])
    return np.concatenate(rows), np.concatenate(hashes)


def related(family_keys: FamilyKeys, others: FamilyKeys, near_copies: float, *bridges: FamilyKeys) -> NDArray[np.bool_]:
    """Marks the rows of `family_keys` that are in one family with any of `others`, or are near copies of them.

    `bridges` are further tweets, through which two of those may be linked.
    """
    if not len(others):
        return np.zeros(len(family_keys), bool)
    together = families(family_keys, others, *bridges, near_copies=near_copies)
    rows_of_others = len(family_keys) + np.arange(len(others))
    return together.related_to(rows_of_others)[: len(family_keys)]
