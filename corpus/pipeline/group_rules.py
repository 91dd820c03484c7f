"""Filter rules that judge a tweet among the others that are left. None depends on the order of ingestion."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.options import FilterOptions
from corpus.pipeline.kinship import TIES

KEPT = -1  # as a tweet's `rule`

# What is known of each candidate. Unknown ids and authors are 0.
FACTS = np.dtype(
    [
        *TIES.descr,
        *((name, np.int64) for name in ("digest", "tweet_id", "author", "handle", "time")),
        *((name, np.int32) for name in ("tweet", "label", "length")),
        ("is_retweet", np.bool_),
        ("rule", np.int8),
    ]
)
Facts = NDArray[Any]
Verdicts = NDArray[np.bool_]


def retweet(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """A retweet stays only where it is the one witness of its text."""
    originals = tweets[~tweets["is_retweet"]]
    by_id = (tweets["repost_of"] != 0) & np.isin(tweets["repost_of"], originals["post"])
    verdicts: Verdicts = tweets["is_retweet"] & (by_id | np.isin(tweets["key"], originals["key"]))
    return verdicts


def edited(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """Each edit of a post on X has an id of its own, and the latest stands. Of rows with one id, the fullest does."""
    verdicts = np.zeros(len(tweets), bool)
    firsts = np.where(tweets["first_version"] != 0, tweets["first_version"], tweets["post"])
    # Several posts may share an id that was rounded, so it takes their author too.
    may_be_rounded = (tweets["tweet_id"] > 10**15) & (tweets["tweet_id"] % 1000 == 0) & (firsts == tweets["post"])
    may_be_rounded &= ~np.isin(firsts, tweets["first_version"])
    firsts[may_be_rounded] = ((firsts ^ tweets["author"]) * (tweets["author"] != 0))[may_be_rounded]
    known = np.flatnonzero(firsts)
    preferences = -tweets["tweet_id"][known], -tweets["length"][known], tweets["digest"][known]
    verdicts[known] = _places(firsts[known], *preferences) > 0
    return verdicts


def conflict(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """Copies of one text with different labels."""
    order = np.argsort(tweets["key"])
    keys, labels = tweets["key"][order], tweets["label"][order]
    return np.isin(tweets["key"], keys[1:][(keys[1:] == keys[:-1]) & (labels[1:] != labels[:-1])])


def duplicate(tweets: Facts, limits: FilterOptions) -> Verdicts:
    return _places(tweets["key"], tweets["post"] == 0, tweets["is_retweet"], tweets["time"], tweets["digest"]) > 0


def author_cap(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """Unknown authors are never one author."""
    over = _places(tweets["author"], tweets["digest"]) >= (limits.max_per_author or len(tweets))
    verdicts: Verdicts = over & (tweets["author"] != 0)
    return verdicts


def balance(tweets: Facts, limits: FilterOptions) -> Verdicts:
    """Cuts every class to the size of the smallest. Digests are as good as a random order."""
    smallest = np.unique(tweets["label"], return_counts=True)[1].min()
    verdicts: Verdicts = _places(tweets["label"], tweets["digest"]) >= smallest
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
