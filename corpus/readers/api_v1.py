"""Statuses of API v1.1, which X's account archives hold too."""

from typing import Annotated, Any

import msgspec

from corpus.readers.dates import parse_date
from corpus.readers.records import Notice, Tweet
from corpus.readers.values import parse_count, parse_id, parse_text

_Count = int | float | str | None  # archives hold strings, and old statuses "100+"
_SERVICE_MESSAGES = ("limit", "scrub_geo", "user_withheld", "disconnect", "warning", "info")


class _User(msgspec.Struct, gc=False):
    id_str: str | None = None
    id: _Count = None
    screen_name: str | None = None
    followers_count: _Count = None
    friends_count: _Count = None
    listed_count: _Count = None
    statuses_count: _Count = None


class _Extended(msgspec.Struct, gc=False):
    full_text: str | None = None


class _Edits(msgspec.Struct, gc=False):
    initial_tweet_id: str | None = None


class Status(msgspec.Struct, gc=False):
    id_str: str | None = None
    id: _Count = None
    created_at: str | int | None = None
    text: str | None = None
    full_text: str | None = None
    extended_tweet: _Extended | None = None
    truncated: bool | None = None
    retweeted_status: "Status | None" = None
    edit_history: _Edits | None = None
    user: _User | None = None
    lang: Annotated[str, msgspec.Meta(max_length=40)] | None = None
    retweet_count: _Count = None
    favorite_count: _Count = None
    reply_count: _Count = None
    label: str | int | float | None = None
    sentiment: str | int | float | None = None


_NOBODY = _User()


def read_status(status: Status, line: int) -> Tweet:
    original = status.retweeted_status
    text, truncated = _full_text(status)
    if original is not None:
        # A retweet's own text is cut at 140 characters.
        body, body_truncated = _full_text(original)
        handle = (original.user or _NOBODY).screen_name
        prefix = f"RT @{handle}" if handle else text.partition(": ")[0]
        if body and prefix.startswith("RT @"):
            text, truncated = f"{prefix}: {body}", body_truncated
    user = status.user or _NOBODY
    return Tweet(
        line,
        parse_text(text),
        parse_id(status.id_str or status.id),
        parse_date(status.created_at),
        user.screen_name or None,
        parse_id(user.id_str or user.id),
        status.lang,
        parse_count(status.retweet_count),
        parse_count(status.favorite_count),
        parse_count(status.reply_count),
        parse_count(user.followers_count),
        parse_count(user.friends_count),
        parse_count(user.listed_count),
        parse_count(user.statuses_count),
        parse_id(original.id_str or original.id) if original else None,
        parse_id(status.edit_history.initial_tweet_id) if status.edit_history else None,
        1 if truncated else None,
    )


def _full_text(status: Status) -> tuple[str, bool | None]:
    if status.extended_tweet and status.extended_tweet.full_text:
        return status.extended_tweet.full_text, False
    return status.full_text or status.text or "", status.truncated


def read_stream_message(message: dict[str, Any]) -> Notice | None:
    if isinstance(message.get("delete"), dict):
        status = message["delete"].get("status")
        return Notice(parse_id(status.get("id_str") or status["id"]) if status else None, "deleted")
    if "status_withheld" in message:
        return Notice(None, "withheld")
    kind = next((kind for kind in _SERVICE_MESSAGES if isinstance(message.get(kind), dict)), None)
    return Notice(None, kind) if kind and len(message) <= 2 else None
