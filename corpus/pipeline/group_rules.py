"""Filter rules that judge a tweet among the others that are left. None depends on the order of ingestion."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.pipeline.rules import Filters

# What is known of each candidate. Unknown ids and authors are 0.
FACTS = np.dtype(
    [
        *((name, np.int64) for name in ("key", "digest", "tweet_id", "retweet_of", "first_version", "author", "time")),
        *((name, np.int32) for name in ("tweet", "label")),
        ("is_retweet", np.bool_),
        ("rule", np.int8),
    ]
)
Facts = NDArray[Any]
Verdicts = NDArray[np.bool_]


def retweet(tweets: Facts, filters: Filters) -> Verdicts:
    """A retweet stays only where it is the one witness of its text."""
    originals = tweets[~tweets["is_retweet"]]
    by_id = (tweets["retweet_of"] != 0) & np.isin(tweets["retweet_of"], originals["tweet_id"])
    verdicts: Verdicts = tweets["is_retweet"] & (by_id | np.isin(tweets["key"], originals["key"]))
    return verdicts


def edited(tweets: Facts, filters: Filters) -> Verdicts:
    """Each edit of a post has an id of its own; the latest stands."""
    verdicts = np.zeros(len(tweets), bool)
    firsts = np.where(tweets["first_version"] != 0, tweets["first_version"], tweets["tweet_id"])
    chained = np.flatnonzero(np.isin(firsts, tweets["first_version"][tweets["first_version"] != 0]))
    versions = tweets[chained]
    verdicts[chained] = _places(firsts[chained], -versions["tweet_id"], versions["digest"]) > 0
    return verdicts


def conflict(tweets: Facts, filters: Filters) -> Verdicts:
    """Copies of one text with different labels."""
    order = np.argsort(tweets["key"])
    keys, labels = tweets["key"][order], tweets["label"][order]
    return np.isin(tweets["key"], keys[1:][(keys[1:] == keys[:-1]) & (labels[1:] != labels[:-1])])


def duplicate(tweets: Facts, filters: Filters) -> Verdicts:
    return _places(tweets["key"], tweets["tweet_id"] == 0, tweets["is_retweet"], tweets["time"], tweets["digest"]) > 0


def author_cap(tweets: Facts, filters: Filters) -> Verdicts:
    """Unknown authors are never one author."""
    over = _places(tweets["author"], tweets["digest"]) >= (filters.max_per_author or len(tweets))
    verdicts: Verdicts = over & (tweets["author"] != 0)
    return verdicts


def balance(tweets: Facts, filters: Filters) -> Verdicts:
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


GROUP_RULES: dict[str, Callable[[Facts, Filters], Verdicts]] = {
    rule.__name__: rule for rule in (retweet, edited, conflict, duplicate, author_cap, balance)
}
