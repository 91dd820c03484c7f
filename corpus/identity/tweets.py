"""What is the same stored tweet, and what is kept of it when it comes again."""

import json
from typing import Any, NamedTuple

from corpus.readers.dates import date_from_id
from corpus.readers.records import Tweet
from corpus.readers.scopes import is_local, local_id, without_file
from corpus.runtime.digests import digest, to_json
from corpus.scheme import MIXED, UNKNOWN

# The columns that `tweet_digest` takes, in its order.
IDENTITY = ("text", "platform", "post_id", "created_at", "author", "author_id", "account")
COUNTS = ("retweets", "favourites", "replies", "followers", "friends", "listed", "statuses")
# The columns that a later record of the same tweet may fill in.
METADATA = tuple(
    name for name in Tweet.__struct_fields__ if name not in ("line", "text", "tweet_id", "platform", "post_id", "label")
)

_ONLY_GROWING = (*COUNTS, "quotes", "version_at")


class TweetIdentity(NamedTuple):
    """The columns of a tweet that tell which post it is, whose it is, and what it repeats."""

    text: str
    digest: int
    platform: str
    post_id: str | None
    created_at: str | None
    first_version: int | None
    version_at: str | None
    repost_of: str | None
    author: str | None
    author_id: int | None
    account: str | None
    retweeted_author: str | None
    retweeted_author_id: int | None
    retweeted_account: str | None


def tweet_digest(
    text: str,
    platform: str,
    post_id: str | None,
    created_at: str | None,
    author: str | None,
    author_id: int | None,
    account: str | None = None,
) -> int:
    """Hashes what tells one stored tweet from another. The text is part of it, so no stored text ever changes.

    The file is no part of it, so a table that is saved again adds only its new rows. The author stands in for it.
    """
    prefix = "" if platform in ("x", UNKNOWN) else f"{platform} "
    if post_id is not None and not is_local(post_id):
        return digest(f"{prefix}{post_id}\0{text}")

    user_id: int | str = author_id or ""
    if not user_id and account and is_local(account):
        user_id = without_file(account)
    if user_id == author:  # a display name that stands in for an account
        user_id = ""
    person = f"{author or ''}\0{user_id}"
    if post_id is None:
        return digest(f"{prefix}\0{person}\0{created_at or ''}\0{text}")
    return digest(f"{prefix}{local_id(without_file(post_id))}\0{person}\0{text}")


def merge_field(field: str, old: Any, new: Any, tweet_id: int | None) -> Any:
    """Returns the value that a field keeps when a tweet comes again. It is the same whichever record came first."""
    if old is None:
        return new
    if new is None or old == new:
        return old
    if field == "label":
        return MIXED
    if field == "extra":
        cells = [*json.loads(old).items(), *json.loads(new).items()]
        return to_json(dict(sorted(cells, key=to_json)))
    if field == "created_at":
        exact_date = date_from_id(tweet_id)
        if exact_date in (old, new):
            return exact_date
    return max(old, new) if field in _ONLY_GROWING else min(old, new)
