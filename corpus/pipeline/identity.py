"""When two records are one tweet or one author, and what is kept of both."""

import json
from typing import Any

from corpus.classes import MIXED
from corpus.digests import digest, to_json
from corpus.readers.dates import date_from_id
from corpus.readers.records import Tweet

COUNTS = ("retweets", "favourites", "replies", "followers", "friends", "listed", "statuses")
IDENTITY = ("text", "platform", "post_id", "created_at", "author", "author_id")  # the arguments of tweet_digest
AUTHOR = ("platform", "author", "author_id", "account")  # those of author_key
METADATA = tuple(
    name for name in Tweet.__struct_fields__ if name not in ("line", "text", "tweet_id", "platform", "post_id", "label")
)


def tweet_digest(
    text: str, platform: str, post_id: str | None, created_at: str | None, author: str | None, author_id: int | None
) -> int:
    """The text is part of the identity, so rounded ids that collide lose nothing and no stored text changes."""
    place = "" if platform == "x" else f"{platform} "
    if post_id is not None:
        return digest(f"{place}{post_id}\0{text}")
    return digest(f"{place}\0{author or ''}\0{author_id or ''}\0{created_at or ''}\0{text}")


def author_key(platform: str, author: str | None, author_id: int | None, account: str | None) -> int:
    """0 where the author is unknown. The id outlives a change of handle."""
    if platform == "x":
        return author_id or (digest(author.lower()) if author else 0)
    name = account or author_id or (author and author.lower())
    return digest(f"{platform} {name}") if name else 0


def merge(field: str, one: Any, other: Any, tweet_id: int | None) -> Any:
    """The same whichever record came first."""
    if one is None or other is None or one == other:
        return other if one is None else one
    if field == "label":
        return MIXED
    if field == "extra":
        pairs = [*json.loads(one).items(), *json.loads(other).items()]
        return to_json(dict(sorted(pairs, key=to_json)))
    if field == "created_at" and (exact := date_from_id(tweet_id)) in (one, other):
        return exact
    return max(one, other) if field in (*COUNTS, "quotes") else min(one, other)
