"""Filter rules that compare the tweets that are left, and say which to drop. `rules.py` lists them.

None depends on the order of ingestion.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.options import FilterOptions
from corpus.runtime.arrays import changes, is_in

KEPT = -1  # as a tweet's `rule`

# What is known of each candidate. Unknown ids and authors are 0.
FACTS = np.dtype(
    [
        *((name, np.int64) for name in ("key", "post", "repost_of", "first_version")),  # as in FAMILY_KEYS
        ("digest", np.int64),
        ("tweet_id", np.int64),
        ("author", np.int64),  # the author's key
        ("handle", np.int64),  # the digest of their handle on X
        ("time", np.int64),  # in microseconds
        ("tweet", np.int32),  # tweets.id
        ("label", np.int32),
        ("length", np.int32),
        ("is_retweet", np.bool_),
        ("has_ambiguous_id", np.bool_),
        ("is_superseded", np.bool_),
        ("is_peoples", np.bool_),
        ("rule", np.int8),  # the index of the rule that dropped it, or KEPT
    ]
)
_STRAY = 20  # a class is a stray one if the next larger has this many times its tweets
Facts = NDArray[Any]
Verdicts = NDArray[np.bool_]  # true for each row to drop


def retweet(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """Drops retweets whose original is present. One that is the only witness of its text stays."""
    originals = np.compress(~tweets["is_retweet"], tweets)
    retweets = np.compress(tweets["is_retweet"], tweets)
    by_id = (retweets["repost_of"] != 0) & is_in(retweets["repost_of"], originals["post"])
    verdicts = np.zeros(len(tweets), bool)
    verdicts[tweets["is_retweet"]] = by_id | is_in(retweets["key"], originals["key"])
    return verdicts


def edited(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """Drops all but the latest version of a post. Where no time tells its rows apart, the others are cut copies."""
    verdicts: Verdicts = tweets["is_superseded"].copy()
    posts = np.where(tweets["first_version"] != 0, tweets["first_version"], tweets["post"])
    # It takes the author to tell posts with an ambiguous id apart, unless an edit vouches for the id.
    is_ambiguous = tweets["has_ambiguous_id"] & ~is_in(posts, tweets["first_version"])
    with_author = np.where(tweets["author"] != 0, posts ^ tweets["author"], 0)
    posts[is_ambiguous] = with_author[is_ambiguous]
    rivals = np.flatnonzero((posts != 0) & ~verdicts)
    preferences = -tweets["tweet_id"][rivals], -tweets["length"][rivals], tweets["digest"][rivals]
    verdicts[rivals] = _ranks(posts[rivals], *preferences) > 0
    return verdicts


def conflict(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """Drops all copies of a text whose labels differ."""
    order = np.argsort(tweets["key"])
    keys = tweets["key"][order]
    labels = tweets["label"][order]
    differs_from_previous = (keys[1:] == keys[:-1]) & (labels[1:] != labels[:-1])
    return is_in(tweets["key"], keys[1:][differs_from_previous])


def duplicate(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """Drops all copies of a text but one: that with an id, then no retweet, then the earliest."""
    return _ranks(tweets["key"], tweets["post"] == 0, tweets["is_retweet"], tweets["time"], tweets["digest"]) > 0


def author_cap(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """Drops an author's tweets beyond the limit. Unknown authors are never one author."""
    over = _ranks(tweets["author"], tweets["digest"]) >= (limits.max_per_author or len(tweets))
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
    has_tiny_class = len(sizes) > 2 and sizes[0] * _STRAY < sizes[1]
    smallest = sizes[1] if has_tiny_class else sizes[0]
    verdicts: Verdicts = _ranks(tweets["label"], ~tweets["is_peoples"], tweets["digest"]) >= smallest
    return verdicts


def _ranks(groups: NDArray[Any], *preferences: NDArray[Any]) -> NDArray[np.intp]:
    """Each row's rank in its group, from 0, with the lowest preferences first."""
    ordered = np.sort(groups)
    rivals = np.flatnonzero(is_in(groups, ordered[~changes(ordered)]))  # most rows are alone in their groups
    order = rivals[np.lexsort([column[rivals] for column in (*reversed(preferences), groups)])]
    ordered = groups[order]
    ranks = np.zeros(len(groups), np.intp)
    ranks[order] = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    return ranks
