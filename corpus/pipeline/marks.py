"""Hashes by which a withdrawn tweet is recognised again: itself, its retweets and its copies without an id."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from corpus.digests import digest
from corpus.text.retweets import looks_cut, retweets_in

_CUT_TAIL = re.compile(r"(?:\\|(?:…|\.\.\.)(?: ?https?://\S+)?)$")
_PREFIX = 60  # what is sure to be left of a text after a retweet's cut
_SHORTEST_START = 20
_DISTINCTIVE = 30
_ANYONE = "*"


class Identified(NamedTuple):
    text: str
    digest: int
    tweet_id: int | None
    author: str | None
    author_id: int | None
    retweet_of: int | None
    first_version: int | None


def id_mark(tweet_id: int) -> int:
    return digest(f"tweet {tweet_id}")


def author_mark(author: str | int) -> int:
    return digest(f"user {author}" if isinstance(author, int) else f"handle {author.lower()}")


def marks_left_by(tweet: Identified) -> Iterator[int]:
    """What to remember of a tweet that is being withdrawn."""
    yield tweet.digest
    yield from (id_mark(tweet_id) for tweet_id in (tweet.tweet_id, tweet.first_version) if tweet_id)
    author, first_line = (tweet.author or "").lower(), tweet.text.strip().partition("\n")[0]
    for text in {_squeezed(tweet.text), _start(tweet.text), _start(first_line)} - {""}:
        # Anyone may write "доброе утро", so a short text under another name is not this tweet.
        names = [author, _ANYONE] if len(text) >= _DISTINCTIVE else [author]
        yield from (digest(f"copy {name} {text}") for name in {*names, ""})
        yield from (digest(f"retweet {name} {text}") for name in names if name)


def marks_borne_by(tweet: Identified) -> list[int]:
    """The tweet goes if any of these has been left."""
    marks = [tweet.digest, *own_marks(tweet), *([id_mark(tweet.retweet_of)] if tweet.retweet_of else ())]
    form = _start if looks_cut(tweet.text) else _squeezed
    if tweet.tweet_id is None:
        marks += [digest(f"copy {name} {form(tweet.text)}") for name in ((tweet.author or "").lower(), _ANYONE)]
    for retweeted, body in retweets_in(tweet.text):
        marks.append(author_mark(retweeted))
        marks += [digest(f"retweet {name} {form(body)}") for name in (retweeted.lower(), _ANYONE)]
    return marks


def own_marks(tweet: Identified) -> list[int]:
    """Those by which a user names a tweet: its ids and its author."""
    ids = [id_mark(tweet_id) for tweet_id in (tweet.tweet_id, tweet.first_version) if tweet_id]
    return ids + [author_mark(author) for author in (tweet.author, tweet.author_id) if author]


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _start(text: str) -> str:
    """What a cut copy shares with the whole; nothing where that is too short to tell by."""
    start = _squeezed(_CUT_TAIL.sub("", _squeezed(text)))[:_PREFIX]
    return f"{start}\0" if len(start) >= _SHORTEST_START else ""
