"""The versions of edited posts: which one stands, and which their authors have edited away."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from itertools import chain

import numpy as np

from corpus.identity.authors import AUTHOR, author_key
from corpus.identity.posts import bare_id, key_across_files, version_key
from corpus.identity.tweets import TweetIdentity
from corpus.readers.scopes import PRIVATE_CHATS
from corpus.runtime.arrays import Mask
from corpus.store import Store
from corpus.store.records import Row

_Recency = tuple[int, str]


def _recency(row: Row) -> _Recency:
    """Orders a post's versions.

    On X each edit has a higher id. Elsewhere it keeps the id and has a time, which the first version may lack.
    """
    return row.tweet_id or 0, row.version_at or ""


def standing_version(rows: Iterable[Row]) -> Row:
    """Picks the latest of one post's rows, and of those the longest. They need `tweet_id`, `version_at` and `text`."""
    return max(rows, key=lambda row: (_recency(row), len(row.text)))


def versions_across_files(store: Store, tweets: Collection[TweetIdentity]) -> dict[int, TweetIdentity]:
    """Finds these posts' rows under whichever scope a file gave their id, for the posts of which a row is an edit."""
    wanted = set(filter(None, map(key_across_files, tweets)))
    if not wanted:
        return {}
    bare_ids = {bare_id(tweet.post_id) for tweet in tweets if tweet.post_id}
    versions = {row: tweet for row, tweet in _in_any_scope(store, bare_ids) if key_across_files(tweet) in wanted}
    edited = {key_across_files(tweet) for tweet in versions.values() if tweet.version_at}
    return {row: tweet for row, tweet in versions.items() if key_across_files(tweet) in edited}


def _in_any_scope(store: Store, bare_ids: Collection[str]) -> Iterator[tuple[int, TweetIdentity]]:
    """Yields the rows that may have one of these ids: as it is, in a private chat, or within any file."""
    columns = "id", *TweetIdentity._fields
    spellings = [f"{kind}{post_id}" for post_id in bare_ids for kind in ("", *PRIVATE_CHATS)]
    with_these_ids = store.tweets.with_value("post_id", spellings, *columns)
    with_local_ids = chain.from_iterable(store.tweets.with_local_ids(*columns))
    for row, *cells in chain(with_these_ids, with_local_ids):
        yield row, TweetIdentity(*cells)


def superseded(store: Store, selected: Mask) -> Mask:
    """Marks the selected tweets of which a later version is selected too, even one that has no label or is dropped."""
    is_superseded = np.zeros(len(selected), bool)
    for versions in _selected_versions(store, selected):
        latest, _ = max(versions)
        is_superseded[[row for recency, row in versions if recency < latest]] = True
    return is_superseded


def _selected_versions(store: Store, selected: Mask) -> Iterable[list[tuple[_Recency, int]]]:
    """Lists the selected rows of each edited post, with their recency."""
    posts: dict[Hashable, list[tuple[_Recency, int]]] = defaultdict(list)
    for version in store.tweets.of_edited_posts("id", "post_id", "first_version", "tweet_id", "version_at", *AUTHOR):
        if version.id < len(selected) and selected[version.id]:
            author = author_key(version.platform, version.author, version.author_id, version.account)
            key = version_key(version.post_id, version.first_version, author)
            posts[key].append((_recency(version), version.id))

    edits = [TweetIdentity(*cells) for cells in store.tweets.edits_with_narrow_ids(*TweetIdentity._fields)]
    for row, tweet in versions_across_files(store, edits).items():
        if row < len(selected) and selected[row]:
            recency = 0, tweet.version_at or ""
            posts[key_across_files(tweet)].append((recency, row))
    return posts.values()
