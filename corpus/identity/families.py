"""Which tweets are one post: its versions, retweets, copies and near copies.

Such a family never stands on two sides of a split.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.identity.near_copies import NearCopies, components, find_near_copies, word_pairs
from corpus.identity.posts import with_writer
from corpus.runtime.digests import digest
from corpus.russian.tagging import Tagging
from corpus.store import Store
from corpus.store.records import Row, Snapshot, in_batches
from corpus.text.folding import duplicate_key
from corpus.text.retweets import retweets_in
from corpus.text.scanner import Scanner, scanner_for
from corpus.workspace import Workspace

# Hashes that tie a tweet to every other that has one of them; 0 is none.
# `key` is the duplicate key, and `plain_key` what it would be without the user's own cues.
_MUTUAL = ("key", "plain_key", "post", "repost_of", "first_version", "quoted_key")
# A text's first line ties it only to a copy that a dump has cut there.
FAMILY_KEYS = np.dtype(
    [*((name, np.int64) for name in (*_MUTUAL, "first_line_key")), ("is_cut", np.bool_), ("word_pairs", object, 2)]
)
FAMILY_COLUMNS = (
    "text",
    "post_id",
    "repost_of",
    "first_version",
    "author",
    "account",
)  # the arguments of family_keys_of

FamilyKeys = NDArray[Any]


def _post_number(post_id: str | None) -> int:
    return 0 if not post_id else int(post_id) if post_id.isdigit() and len(post_id) < 19 else digest(post_id)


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
    key = duplicate_key(clean_text)
    return (
        key,
        key if scanner.is_usual else _plain_key(text),
        _post_number(with_writer(post_id, author, account)),
        _post_number(repost_of) if repost_of else 0,
        _post_number(str(first_version)) if first_version else 0,
        _plain_key(chain[-1][1])
        if text.find("RT @", 1) > 0 and (chain := retweets_in(text))
        else 0,  # ого RT @kot: мяу
        _plain_key(text.strip().partition("\n")[0]) if "\n" in text else 0,
        text.endswith("\\"),
        word_pairs(clean_text),
    )


def _plain_key(text: str) -> int:
    return duplicate_key(cleaned) if (cleaned := scanner_for().clean(text)) else 0


def family_keys_of_rows(extra_cues: tuple[str, ...], rows: Sequence[Row]) -> FamilyKeys:
    scanner = scanner_for(extra_cues)
    return np.array([family_keys_of(scanner, scanner.clean(row[0]), *row) for row in rows], FAMILY_KEYS)


def load_family_keys(
    workspace: Workspace, tweets: Sequence[int] | NDArray[Any], extra_cues: tuple[str, ...]
) -> FamilyKeys:
    batches = (list(map(tuple, workspace.store.tweets.shown(ids, *FAMILY_COLUMNS))) for ids in in_batches(tweets))
    return np.concatenate(
        [np.empty(0, FAMILY_KEYS), *workspace.workers.map(partial(family_keys_of_rows, extra_cues), batches)]
    )


def peoples_family_keys(
    workspace: Workspace, extra_cues: tuple[str, ...], labellers: Sequence[str] | None = None
) -> FamilyKeys:
    """Those of the tweets that people labelled, and of the other stored versions of the same posts."""
    store = workspace.store
    labelled = store.labels.labelled_by(store.labels.people() if labellers is None else labellers)
    tweets = set(labelled)
    for ids in in_batches(labelled):
        theirs = [row for row in store.tweets.fetch(ids, "post_id", "author", "account") if row.post_id]
        posts = {with_writer(*row) for row in theirs}
        sharing = store.tweets.with_value(
            "post_id", {row.post_id for row in theirs}, "id", "post_id", "author", "account"
        )
        tweets.update(tweet for tweet, *post in sharing if with_writer(*post) in posts)
    return load_family_keys(workspace, sorted(tweets), extra_cues)


@dataclass(frozen=True)
class Families:
    numbers: NDArray[np.intp]  # for each row, equal within a family
    _near_copies: NearCopies | None = None

    def keys(self, own_keys: NDArray[np.int64]) -> NDArray[np.int64]:
        """For the first rows. A family is known by its lowest key, so a tweet without relatives keeps its own."""
        numbers = self.numbers[: len(own_keys)]
        lowest = np.full(numbers.max(initial=0) + 1, np.iinfo(np.int64).max)
        np.minimum.at(lowest, numbers, own_keys)
        return lowest[numbers]

    def across_a_cut(self, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Which rows are near copies of the given ones though of another family, since a chain was cut there."""
        is_given = np.zeros(len(self.numbers), bool)
        is_given[rows] = True
        return self._near_copies.across_a_cut(is_given) if self._near_copies else np.zeros_like(is_given)

    def related_to(self, rows: NDArray[Any]) -> NDArray[np.bool_]:
        """Which rows must not stand on the other side from the given ones."""
        return np.isin(self.numbers, self.numbers[rows]) | self.across_a_cut(rows)


def near_copies_in(snapshots: Iterable[Snapshot]) -> float:
    """The similarity from which these snapshots take texts for near copies, or 0 if none of them does."""
    return float(min(filter(None, (one.recipe["filters"].get("near_copies") for one in snapshots)), default=0))


def families(*parts: FamilyKeys, near_copies: float, stored_keys: NDArray[np.int64] | None = None) -> Families:
    """Those of the rows of the parts in turn. `stored_keys` tie the first rows too."""

    def whole(name: str) -> NDArray[Any]:
        return np.concatenate([part[name] for part in parts])

    keys = whole("key")
    first_lines = whole("first_line_key")
    if not len(keys):
        return Families(np.empty(0, np.intp))
    columns = [*map(whole, _MUTUAL[1:]), first_lines * np.isin(first_lines, whole("plain_key")[whole("is_cut")])]
    if stored_keys is not None:
        columns.append(np.concatenate([stored_keys, keys[len(stored_keys) :]]))

    # A graph whose nodes are hashes: each row links its key to its other hashes, and to its group of near copies.
    tied = [np.flatnonzero((column != 0) & (column != keys)) for column in columns]
    hashes = np.concatenate([keys, *(column[rows] for column, rows in zip(columns, tied, strict=True))])
    distinct, nodes = np.unique(hashes, return_inverse=True)
    own = nodes[: len(keys)]
    links = [np.stack([own[np.concatenate(tied)], nodes[len(keys) :]])]
    near = find_near_copies(whole("word_pairs"), near_copies) if near_copies else None
    if near:
        rows, sets = np.nonzero(near.texts >= 0)
        links.append(np.stack([own[rows], len(distinct) + near.groups[near.texts[rows, sets]]]))
    every_link = np.concatenate(links, axis=1)
    return Families(components(every_link.max(initial=len(distinct)) + 1, every_link)[own], near)


def related(family_keys: FamilyKeys, others: FamilyKeys, near_copies: float, *bridges: FamilyKeys) -> NDArray[np.bool_]:
    """Which of `ties` are in one family with any of `others`, or are near copies of them."""
    if not len(others):
        return np.zeros(len(family_keys), bool)
    found = families(family_keys, others, *bridges, near_copies=near_copies)
    return found.related_to(len(family_keys) + np.arange(len(others)))[: len(family_keys)]


def members_with_family_keys(store: Store, snapshot: Snapshot, *names: str) -> tuple[dict[str, list[Any]], FamilyKeys]:
    """What `Members.columns` gives, and each member's ties, in one read."""
    find_keys = partial(family_keys_of, Tagging.of(snapshot.recipe["tagging"]).make_scanner())
    tied_by = "clean_text", *FAMILY_COLUMNS
    read = list(dict.fromkeys((*names, *tied_by)))
    members: dict[str, list[Any]] = {name: [] for name in ("tweet", *names)}
    family_keys = [np.empty(0, FAMILY_KEYS)]
    for part in store.members.parts(snapshot, *read):
        columns = dict(zip(("tweet", *read), part, strict=True))
        family_keys.append(np.array(list(map(find_keys, *(columns[name] for name in tied_by))), FAMILY_KEYS))
        for name, cells in members.items():
            cells += columns[name]
    return members, np.concatenate(family_keys)
