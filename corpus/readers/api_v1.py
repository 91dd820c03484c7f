"""Statuses of API v1.1, which X's account archives hold too."""

from typing import Annotated, Any

import msgspec

from corpus.readers.dates import parse_date
from corpus.readers.records import Notice, Tweet
from corpus.readers.values import parse_count, parse_id, parse_text
from corpus.text.retweets import whole_retweet

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] | None
_Id = int | float | str | None  # a float is kept as one, so that parse_id can refuse it
_SERVICE_MESSAGES = ("limit", "scrub_geo", "user_withheld", "disconnect", "warning", "info")


class _User(msgspec.Struct, gc=False):
    id_str: _Id = None
    id: _Id = None
    screen_name: str | None = None
    followers_count: _Count = None
    friends_count: _Count = None
    listed_count: _Count = None
    statuses_count: _Count = None


class _Extended(msgspec.Struct, gc=False):
    full_text: str | None = None


class _Edits(msgspec.Struct, gc=False):
    initial_tweet_id: _Id = None


class Status(msgspec.Struct, gc=False):
    id_str: _Id = None
    id: _Id = None
    created_at: str | int | None = None
    text: str | None = None
    full_text: str | None = None
    extended_tweet: _Extended | None = None
    truncated: bool | None = None
    retweeted_status: "Status | None" = None
    edit_history: _Edits | None = None
    user: _User | None = None
    lang: str | None = None
    retweet_count: _Count = None
    favorite_count: _Count = None
    reply_count: _Count = None
    label: Any = None
    sentiment: Any = None


_NOBODY = _User()
_COUNTS = frozenset(name for kind in (_User, Status) for name in kind.__struct_fields__ if name.endswith("_count"))


def status_of(fields: dict[str, Any]) -> Status:
    """For what does not decode as it is: archives hold counts as strings, and old statuses say "100+"."""
    try:
        return msgspec.convert(_with_counts(fields), Status, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"a field has an unexpected shape: {error}") from None


def _with_counts(fields: dict[str, Any]) -> dict[str, Any]:
    inner = {
        key: _with_counts(fields[key]) for key in ("user", "retweeted_status") if isinstance(fields.get(key), dict)
    }
    return fields | inner | {key: parse_count(fields[key]) for key in _COUNTS.intersection(fields)}


def read_status(status: Status, line: int) -> Tweet:
    original = status.retweeted_status
    text, truncated = _full_text(status)
    if original is not None:
        body, body_truncated = _full_text(original)
        if whole := whole_retweet(text, (original.user or _NOBODY).screen_name, body):
            text, truncated = whole, body_truncated
    user = status.user or _NOBODY
    return Tweet(
        line,
        parse_text(text),
        parse_id(status.id_str or status.id),
        parse_date(status.created_at),
        user.screen_name or None,
        parse_id(user.id_str or user.id),
        status.lang,
        status.retweet_count,
        status.favorite_count,
        status.reply_count,
        user.followers_count,
        user.friends_count,
        user.listed_count,
        user.statuses_count,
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
