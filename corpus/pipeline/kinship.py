"""Which tweets are one post: its versions, retweets and copies. Such a family never stands on two sides of a split."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.digests import digest
from corpus.pipeline.labellers import people
from corpus.pipeline.workspace import Workspace
from corpus.store.records import Row, in_batches
from corpus.text.folding import duplicate_key
from corpus.text.retweets import retweets_in
from corpus.text.scanner import Scanner, scanner_for

# Hashes that tie a tweet to every other that has one of them; 0 is none.
# `key` is the duplicate key, and `plain_key` what it would be without the user's own cues.
_MUTUAL = ("key", "plain_key", "post", "repost_of", "first_version", "quoted_key")
# A text's first line ties it only to a copy that a dump has cut there.
TIES = np.dtype([*((name, np.int64) for name in (*_MUTUAL, "first_line_key")), ("is_cut", np.bool_)])
TIE_COLUMNS = ("text", "post_id", "repost_of", "first_version")  # the arguments of ties_of

Ties = NDArray[Any]


def _post_number(post_id: str | None) -> int:
    return 0 if not post_id else int(post_id) if post_id.isdigit() and len(post_id) < 19 else digest(post_id)


def ties_of(
    scanner: Scanner, clean_text: str, text: str, post_id: str | None, repost_of: str | None, first_version: int | None
) -> tuple[int, ...]:
    key = duplicate_key(clean_text)
    return (
        key,
        key if scanner.is_usual else _plain_key(text),
        _post_number(post_id),
        _post_number(repost_of) if repost_of else 0,
        _post_number(str(first_version)) if first_version else 0,
        _plain_key(chain[-1][1])
        if text.find("RT @", 1) > 0 and (chain := retweets_in(text))
        else 0,  # ого RT @kot: мяу
        _plain_key(text.strip().partition("\n")[0]) if "\n" in text else 0,
        text.endswith("\\"),
    )


def _plain_key(text: str) -> int:
    return duplicate_key(cleaned) if (cleaned := scanner_for().clean(text)) else 0


def ties_of_rows(extra_cues: tuple[str, ...], rows: Sequence[Row]) -> Ties:
    scanner = scanner_for(extra_cues)
    return np.array([ties_of(scanner, scanner.clean(row[0]), *row) for row in rows], TIES)


def load_ties(workspace: Workspace, tweets: Sequence[int] | NDArray[Any], extra_cues: tuple[str, ...]) -> Ties:
    batches = (list(map(tuple, workspace.store.tweets.shown(ids, *TIE_COLUMNS))) for ids in in_batches(tweets))
    return np.concatenate([np.empty(0, TIES), *workspace.workers.map(partial(ties_of_rows, extra_cues), batches)])


def peoples_ties(workspace: Workspace, extra_cues: tuple[str, ...], labellers: Sequence[str] | None = None) -> Ties:
    """Those of the tweets that people labelled, and of the other stored versions of the same posts."""
    store = workspace.store
    labelled = store.labels.labelled_by(people(store) if labellers is None else labellers)
    tweets = set(labelled)
    for ids in in_batches(labelled):
        posts = {post for (post,) in store.tweets.fetch(ids, "post_id") if post}
        tweets.update(tweet for (tweet,) in store.tweets.with_value("post_id", posts, "id"))
    return load_ties(workspace, sorted(tweets), extra_cues)


def families(*parts: Ties, stored_keys: NDArray[np.int64] | None = None) -> NDArray[np.intp]:
    """A number for each row of the parts in turn, equal within a family. `stored_keys` tie the first rows too."""
    from scipy.sparse import coo_matrix, csgraph

    def whole(name: str) -> NDArray[Any]:
        return np.concatenate([part[name] for part in parts])

    keys, first_lines = whole("key"), whole("first_line_key")
    columns = [*map(whole, _MUTUAL[1:]), first_lines * np.isin(first_lines, whole("plain_key")[whole("is_cut")])]
    if stored_keys is not None:
        columns.append(np.concatenate([stored_keys, keys[len(stored_keys) :]]))
    tied = [np.flatnonzero((column != 0) & (column != keys)) for column in columns]
    hashes = np.concatenate([keys, *(column[rows] for column, rows in zip(columns, tied, strict=True))])
    distinct, nodes = np.unique(hashes, return_inverse=True)
    own, others = nodes[: len(keys)], nodes[len(keys) :]
    graph = coo_matrix((np.ones(len(others), bool), (own[np.concatenate(tied)], others)), (len(distinct),) * 2)
    return np.asarray(csgraph.connected_components(graph, directed=False)[1][own] if len(keys) else own)


def family_keys(numbers: NDArray[np.intp], keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each row's family is known by its lowest key, so a tweet without relatives keeps its own."""
    lowest = np.full(numbers.max(initial=0) + 1, np.iinfo(np.int64).max)
    np.minimum.at(lowest, numbers, keys)
    return lowest[numbers]


def related(ties: Ties, others: Ties) -> NDArray[np.bool_]:
    """Which of `ties` are in one family with any of `others`."""
    if not len(others):
        return np.zeros(len(ties), bool)
    numbers = families(ties, others)
    return np.isin(numbers[: len(ties)], numbers[len(ties) :])
