"""When two records are one tweet, and what is kept of both."""

from typing import Any

from corpus.classes import MIXED
from corpus.digests import digest
from corpus.readers.dates import date_from_id

COUNTS = ("retweets", "favourites", "replies", "followers", "friends", "listed", "statuses")
METADATA = ("created_at", "author", "author_id", "lang", *COUNTS, "retweet_of", "first_version", "truncated")


def tweet_digest(
    text: str, tweet_id: int | None, created_at: str | None, author: str | None, author_id: int | None
) -> int:
    """The text is part of the identity, so rounded ids that collide lose nothing and no stored text changes."""
    if tweet_id is not None:
        return digest(f"{tweet_id}\0{text}")
    return digest(f"\0{author or ''}\0{author_id or ''}\0{created_at or ''}\0{text}")


def merge(field: str, one: Any, other: Any, tweet_id: int | None) -> Any:
    """The same whichever record came first."""
    if one is None or other is None or one == other:
        return other if one is None else one
    if field == "label":
        return MIXED
    if field == "created_at" and (exact := date_from_id(tweet_id)) in (one, other):
        return exact
    return max(one, other) if field in COUNTS else min(one, other)
