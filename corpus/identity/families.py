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

from corpus.identity.near_copies import NearCopies, components, find_near_copies, word_pairs
from corpus.identity.posts import family_post_id
from corpus.runtime.digests import digest
from corpus.russian.tagging import Tagging
from corpus.store import Store
from corpus.store.records import Row, Snapshot, in_batches
from corpus.text.folding import duplicate_key
from corpus.text.retweets import retweets_in
from corpus.text.scanner import Scanner, scanner_for
from corpus.workspace import Workspace

# In every hash, 0 stands for none.
FAMILY_KEYS = np.dtype(
    [
        ("key", np.int64),  # the duplicate key of the clean text
        ("plain_key", np.int64),  # what that would be without the user's own cues
        ("post", np.int64),
        ("repost_of", np.int64),
        ("first_version", np.int64),
        ("quoted_key", np.int64),  # the plain key of "мяу" in "ого RT @kot: мяу"
        ("first_line_key", np.int64),  # it links a text only to a copy that a dump has cut there
        ("is_cut", np.bool_),
        ("word_pairs", object, 2),
    ]
)
# Like `key`, each of these links a tweet to every other that has the same hash in any of them.
_LINKING_FIELDS = ("plain_key", "post", "repost_of", "first_version", "quoted_key")
# The columns that `family_keys_of` takes after the clean text, in its order.
FAMILY_COLUMNS = ("text", "post_id", "repost_of", "first_version", "author", "account")

FamilyKeys = NDArray[Any]  # of the dtype FAMILY_KEYS

_MOST_DIGITS = 18  # that always fit 64 bits


def _post_number(post_id: str | None) -> int:
    if not post_id:
        return 0
    if post_id.isdigit() and len(post_id) <= _MOST_DIGITS:
        return int(post_id)
    return digest(post_id)


def _plain_key(text: str) -> int:
    clean_text = scanner_for().clean(text)
    return duplicate_key(clean_text) if clean_text else 0


def family_keys_of(
    scanner: Scanner,
    clean_text: str,
    text: str,
    post_id: str | None,
    repost_of: str | None,
    first_version: int | None,
    author: str | None,
    account: str | None,
) -> tuple[Any, ...]:
    """Computes one tweet's row of FAMILY_KEYS, which names and explains its fields.

    It runs for every tweet and its result goes straight into an array, so that is a plain tuple.
    """
    key = duplicate_key(clean_text)
    plain_key = key if scanner.is_usual else _plain_key(text)
    post = _post_number(family_post_id(post_id, author, account))
    reposted = _post_number(repost_of) if repost_of else 0
    first_post = _post_number(str(first_version)) if first_version else 0

    quoted_key = 0
    if text.find("RT @", 1) > 0:
        retweets = retweets_in(text)
        if retweets:
            _, innermost_text = retweets[-1]
            quoted_key = _plain_key(innermost_text)

    first_line_key = _plain_key(text.strip().partition("\n")[0]) if "\n" in text else 0
    is_cut = text.endswith("\\")
    return key, plain_key, post, reposted, first_post, quoted_key, first_line_key, is_cut, word_pairs(clean_text)


def _family_keys_of_batch(extra_cues: tuple[str, ...], rows: Sequence[Row]) -> FamilyKeys:
    """Computes the family keys of rows of FAMILY_COLUMNS, in a worker."""
    scanner = scanner_for(extra_cues)
    return np.array([family_keys_of(scanner, scanner.clean(row[0]), *row) for row in rows], FAMILY_KEYS)


def load_family_keys(
    workspace: Workspace, tweets: Sequence[int] | NDArray[Any], extra_cues: tuple[str, ...]
) -> FamilyKeys:
    """Computes the family keys of stored tweets, less those that are withdrawn."""
    batches = (list(map(tuple, workspace.store.tweets.shown(ids, *FAMILY_COLUMNS))) for ids in in_batches(tweets))
    parts = workspace.workers.map(partial(_family_keys_of_batch, extra_cues), batches)
    return np.concatenate([np.empty(0, FAMILY_KEYS), *parts])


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
        arguments = [columns[name] for name in key_columns]
        rows = list(map(partial(family_keys_of, scanner), *arguments))
        family_keys.append(np.array(rows, FAMILY_KEYS))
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
