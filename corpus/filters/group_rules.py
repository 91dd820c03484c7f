"""Filter rules that judge a tweet among the others that are left. None depends on the order of ingestion."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.identity.families import FAMILY_KEYS
from corpus.options import FilterOptions

KEPT = -1  # as a tweet's `rule`

# What is known of each candidate. Unknown ids and authors are 0.
FACTS = np.dtype(
    [
        *FAMILY_KEYS.descr,
        *((name, np.int64) for name in ("digest", "tweet_id", "author", "handle", "time")),
        *((name, np.int32) for name in ("tweet", "label", "length")),
        *((name, np.bool_) for name in ("is_retweet", "has_ambiguous_id", "is_superseded", "is_peoples")),
        ("rule", np.int8),
    ]
)
_STRAY = 20  # a class is a stray one if the next larger has this many times its tweets
Facts = NDArray[Any]
Verdicts = NDArray[np.bool_]


def retweet(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """A retweet stays only where it is the one witness of its text."""
    originals = tweets[~tweets["is_retweet"]]
    by_id = (tweets["repost_of"] != 0) & np.isin(tweets["repost_of"], originals["post"])
    verdicts: Verdicts = tweets["is_retweet"] & (by_id | np.isin(tweets["key"], originals["key"]))
    return verdicts


def edited(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """The latest version of a post stands. Where no time tells rows of one post apart, the others are cut copies."""
    verdicts: Verdicts = tweets["is_superseded"].copy()
    posts = np.where(tweets["first_version"] != 0, tweets["first_version"], tweets["post"])
    # It takes the author to tell such posts apart, unless an edit vouches for the id.
    is_ambiguous = tweets["has_ambiguous_id"] & ~np.isin(posts, tweets["first_version"])
    posts[is_ambiguous] = ((posts ^ tweets["author"]) * (tweets["author"] != 0))[is_ambiguous]
    rivals = np.flatnonzero((posts != 0) & ~verdicts)
    preferences = -tweets["tweet_id"][rivals], -tweets["length"][rivals], tweets["digest"][rivals]
    verdicts[rivals] = _places(posts[rivals], *preferences) > 0
    return verdicts


def conflict(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """Copies of one text with different labels."""
    order = np.argsort(tweets["key"])
    keys = tweets["key"][order]
    labels = tweets["label"][order]
    return np.isin(tweets["key"], keys[1:][(keys[1:] == keys[:-1]) & (labels[1:] != labels[:-1])])


def duplicate(tweets: Facts, limits: FilterOptions) -> Verdicts:
    return _places(tweets["key"], tweets["post"] == 0, tweets["is_retweet"], tweets["time"], tweets["digest"]) > 0


def author_cap(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """Unknown authors are never one author."""
    over = _places(tweets["author"], tweets["digest"]) >= (limits.max_per_author or len(tweets))
    verdicts: Verdicts = over & (tweets["author"] != 0)
    return verdicts


def balance(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """Cuts every class to the size of the smallest, people's labels last. Digests are as good as a random order.

    A stray class sets no size: one that only people's corrections brought, or a tiny third one.
    """
    computed_labels = tweets["label"][~tweets["is_peoples"]]
    labels, sizes = np.unique(tweets["label"], return_counts=True)
    if len(np.unique(computed_labels)) > 1:
        sizes = sizes[np.isin(labels, computed_labels)]
    sizes = np.sort(sizes)
    smallest = sizes[1] if len(sizes) > 2 and sizes[0] * _STRAY < sizes[1] else sizes[0]
    verdicts: Verdicts = _places(tweets["label"], ~tweets["is_peoples"], tweets["digest"]) >= smallest
    return verdicts


def _places(groups: NDArray[Any], *preferences: NDArray[Any]) -> NDArray[np.intp]:
    """Each row's place in its group, from 0, with the lowest preferences first."""
    order = np.lexsort((*reversed(preferences), groups))
    ordered = groups[order]
    places = np.empty(len(order), np.intp)
    places[order] = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    return places


GROUP_RULES: dict[str, Callable[[Facts, FilterOptions], Verdicts]] = {
    rule.__name__: rule for rule in (retweet, edited, conflict, duplicate, author_cap, balance)
}
