"""The texts that their authors have edited away."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np

from corpus.pipeline.identity import AUTHOR, author_key, post_key
from corpus.pipeline.selection import Mask
from corpus.store import Store
from corpus.store.records import Row


def _lateness(row: Row) -> tuple[int, str]:
    """On X each edit has a higher id. Elsewhere it keeps the id and has a time, which the first version may lack."""
    return row.tweet_id or 0, row.version_at or ""


def standing_version(rows: Iterable[Row]) -> Row:
    """Of one post's rows, with `tweet_id`, `version_at` and `text`, the latest and then the fullest."""
    return max(rows, key=lambda row: (_lateness(row), len(row.text)))


def superseded(store: Store, selected: Mask) -> Mask:
    """Those of which a later version is selected too, whether or not that one has a label or passes the filters."""
    posts: dict[Hashable, list[tuple[tuple[int, str], int]]] = defaultdict(list)
    for row in store.tweets.of_edited_posts("id", "post_id", "first_version", "tweet_id", "version_at", *AUTHOR):
        if row.id < len(selected) and selected[row.id]:
            author = author_key(row.platform, row.author, row.author_id, row.account)
            posts[post_key(row.post_id, row.first_version, author)].append((_lateness(row), row.id))

    is_superseded = np.zeros(len(selected), bool)
    for versions in posts.values():
        latest, _ = max(versions)
        is_superseded[[tweet for lateness, tweet in versions if lateness < latest]] = True
    return is_superseded
