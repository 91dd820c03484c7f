"""The short way for the commonest record of all: a regular v1.1 status, decoded into a struct and read by column.

It is several times as fast as the field map in x_formats.py, and a test holds the two to the same result.
"""

from collections.abc import Sequence
from itertools import compress
from operator import attrgetter
from typing import Annotated, Any

import pyarrow as pa
from msgspec import Meta, Struct, json

from corpus.readers.columns import Column, Parser, as_list, parse_column
from corpus.readers.dates import parse_date
from corpus.readers.fields import parse_client, parse_links, parse_post
from corpus.readers.json_depth import is_too_deep
from corpus.readers.tweet_tables import table_of
from corpus.readers.values import parse_handle, parse_id, parse_language, parse_text

_Count = Annotated[int, Meta(ge=0, le=2**63 - 1)] | None


class _User(Struct, gc=False):
    id_str: str
    screen_name: str | None = None
    followers_count: _Count = None
    friends_count: _Count = None
    listed_count: _Count = None
    statuses_count: _Count = None


class _Url(Struct, gc=False):
    expanded_url: str | None = None


class _Entities(Struct, gc=False):
    urls: tuple[_Url, ...] = ()


class _Status(Struct, gc=False):
    id_str: str
    created_at: str
    user: _User
    text: str = ""
    full_text: str = ""
    truncated: bool = False
    lang: str | None = None
    retweet_count: _Count = None
    favorite_count: _Count = None
    reply_count: _Count = None
    quote_count: _Count = None
    in_reply_to_status_id_str: str | None = None
    in_reply_to_screen_name: str | None = None
    in_reply_to_user_id_str: str | None = None
    quoted_status_id_str: str | None = None
    source: str | None = None
    entities: _Entities | None = None
    in_reply_to_status_id: Any = None
    # A status with any of these takes the long way.
    retweeted_status: None = None
    extended_tweet: None = None
    edit_history: None = None
    conversation_id_str: None = None
    label: None = None
    sentiment: None = None


_decode = json.Decoder(_Status).decode

_COUNTS = {
    "retweets": "retweet_count",
    "favourites": "favorite_count",
    "replies": "reply_count",
    "quotes": "quote_count",
    "followers": "user.followers_count",
    "friends": "user.friends_count",
    "listed": "user.listed_count",
    "statuses": "user.statuses_count",
}
_PARSED: dict[str, tuple[str, Parser]] = {
    "tweet_id": ("id_str", parse_id),
    "created_at": ("created_at", parse_date),
    "author": ("user.screen_name", parse_handle),
    "author_id": ("user.id_str", parse_id),
    "lang": ("lang", parse_language),
    "reply_to": ("in_reply_to_status_id_str", parse_post),
    "reply_to_author_id": ("in_reply_to_user_id_str", parse_id),
    "quote_of": ("quoted_status_id_str", parse_post),
    "client": ("source", parse_client),
}
_STAYING_EMPTY = ("author", "reply_to", "quote_of", "client")


def regular_statuses(lines: Sequence[int], raws: Sequence[bytes]) -> tuple[list[bool], pa.Table]:
    """Tells which records are regular statuses, and returns the tweets of those. The others need the field map."""
    decoded = list(map(_regular_status, raws))
    is_regular = [status is not None for status in decoded]
    statuses = list(filter(None, decoded))
    columns, unreadable = _read_columns(statuses)
    tweets = table_of({"line": list(compress(lines, is_regular)), **columns})
    if not unreadable:
        return is_regular, tweets
    indices = list(compress(range(len(raws)), is_regular))
    for row in unreadable:
        is_regular[indices[row]] = False
    return is_regular, tweets.filter([is_regular[index] for index in indices])


def _regular_status(raw: bytes) -> _Status | None:
    try:
        status = _decode(raw)
    except (ValueError, RecursionError):
        return None
    has_only_rounded_reply = status.in_reply_to_status_id and not status.in_reply_to_status_id_str
    if has_only_rounded_reply or not (status.full_text or status.text) or is_too_deep(raw):
        return None
    return status


def _read_columns(statuses: list[_Status]) -> tuple[dict[str, Column], set[int]]:
    """Returns a column for each field, and the indices of the statuses that have a value that cannot be read."""
    texts = [status.full_text or status.text for status in statuses]
    columns: dict[str, Column] = {
        "text": parse_column(parse_text, texts).values,
        "platform": ["x"] * len(statuses),
        "truncated": [1 if status.truncated else None for status in statuses],
        "reply_to_author": [status.in_reply_to_screen_name or None for status in statuses],
        "links": [status.entities and _links_in(status.entities) for status in statuses],
    }
    for field, path in _COUNTS.items():
        columns[field] = list(map(attrgetter(path), statuses))

    unreadable: set[int] = set()
    for field, (path, parse) in _PARSED.items():
        cells = list(map(attrgetter(path), statuses))
        if cells.count(None) == len(cells):
            continue
        columns[field], errors = parse_column(parse, cells)
        unreadable.update(errors)
        if field in _STAYING_EMPTY and "" in cells:
            pairs = zip(cells, as_list(columns[field]), strict=True)
            columns[field] = [cell and value for cell, value in pairs]
    return columns, unreadable


def _links_in(entities: _Entities) -> str | None:
    return parse_links([url.expanded_url for url in entities.urls]) if entities.urls else None
