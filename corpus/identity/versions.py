"""The texts that their authors have edited away."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from itertools import chain

import numpy as np

from corpus.identity.posts import AUTHOR, Identified, author_key, bare_id, key_across_files, post_key
from corpus.readers.scopes import PRIVATE_CHATS
from corpus.runtime.arrays import Mask
from corpus.store import Store
from corpus.store.records import Row


def _lateness(row: Row) -> tuple[int, str]:
    """On X each edit has a higher id. Elsewhere it keeps the id and has a time, which the first version may lack."""
    return row.tweet_id or 0, row.version_at or ""


def standing_version(rows: Iterable[Row]) -> Row:
    """Of one post's rows, with `tweet_id`, `version_at` and `text`, the latest and then the fullest."""
    return max(rows, key=lambda row: (_lateness(row), len(row.text)))


def in_other_files(store: Store, tweets: Collection[Identified]) -> dict[int, Identified]:
    """These posts' rows under whichever scope a file gave their id, where one of the rows is an edit."""
    keys = set(filter(None, map(key_across_files, tweets)))
    if not keys:
        return {}
    ids = {bare_id(tweet.post_id) for tweet in tweets if tweet.post_id}
    columns = "id", *Identified._fields
    spellings = [f"{kind}{post_id}" for post_id in ids for kind in ("", *PRIVATE_CHATS)]
    with_local_ids = chain.from_iterable(store.tweets.with_local_ids(*columns))
    rows = chain(store.tweets.with_value("post_id", spellings, *columns), with_local_ids)
    stored = ((row, Identified(*cells)) for row, *cells in rows)
    found = {row: tweet for row, tweet in stored if key_across_files(tweet) in keys}
    edited = {key_across_files(tweet) for tweet in found.values() if tweet.version_at}
    return {row: tweet for row, tweet in found.items() if key_across_files(tweet) in edited}


def superseded(store: Store, selected: Mask) -> Mask:
    """Those of which a later version is selected too, whether or not that one has a label or passes the filters."""
    posts: dict[Hashable, list[tuple[tuple[int, str], int]]] = defaultdict(list)
    for row in store.tweets.of_edited_posts("id", "post_id", "first_version", "tweet_id", "version_at", *AUTHOR):
        if row.id < len(selected) and selected[row.id]:
            author = author_key(row.platform, row.author, row.author_id, row.account)
            posts[post_key(row.post_id, row.first_version, author)].append((_lateness(row), row.id))
    edits = [Identified(*cells) for cells in store.tweets.edits_with_narrow_ids(*Identified._fields)]
    for row, tweet in in_other_files(store, edits).items():
        if row < len(selected) and selected[row]:
            posts[key_across_files(tweet)].append(((0, tweet.version_at or ""), row))

    is_superseded = np.zeros(len(selected), bool)
    for versions in posts.values():
        latest, _ = max(versions)
        is_superseded[[tweet for lateness, tweet in versions if lateness < latest]] = True
    return is_superseded
