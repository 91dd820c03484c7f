"""The short way for the commonest record of all: a regular v1.1 status, decoded straight into a struct.

It is three times as fast as the field map in x_formats.py, and a test holds the two to the same result.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct, json

from corpus.readers.dates import parse_date
from corpus.readers.fields import parse_client, parse_links, parse_post
from corpus.readers.records import Tweet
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


def regular_status(raw: bytes, line: int) -> Tweet | None:
    """Decodes a regular status. Returns None for any record that needs the field map."""
    try:
        status = _decode(raw)
        user = status.user
        text = status.full_text or status.text
        reply_to = status.in_reply_to_status_id_str
        if not text or (status.in_reply_to_status_id and not reply_to):
            return None
        urls = status.entities.urls if status.entities else ()
        return Tweet(
            line,
            parse_text(text),
            platform="x",
            tweet_id=parse_id(status.id_str),
            created_at=parse_date(status.created_at),
            author=user.screen_name and parse_handle(user.screen_name),
            author_id=parse_id(user.id_str),
            lang=parse_language(status.lang),
            retweets=status.retweet_count,
            favourites=status.favorite_count,
            replies=status.reply_count,
            quotes=status.quote_count,
            followers=user.followers_count,
            friends=user.friends_count,
            listed=user.listed_count,
            statuses=user.statuses_count,
            truncated=1 if status.truncated else None,
            reply_to=reply_to and parse_post(reply_to),
            reply_to_author=status.in_reply_to_screen_name or None,
            reply_to_author_id=parse_id(status.in_reply_to_user_id_str) if status.in_reply_to_user_id_str else None,
            quote_of=status.quoted_status_id_str and parse_post(status.quoted_status_id_str),
            client=status.source and parse_client(status.source),
            links=parse_links([url.expanded_url for url in urls]) if urls else None,
        )
    except (ValueError, RecursionError):
        return None
