"""Hashes by which a withdrawn tweet is recognised again: itself, its retweets and its copies without an id."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from corpus.digests import digest
from corpus.text.retweets import looks_cut, split_retweet

_CUT_TAIL = re.compile(r"(?:\\|(?:…|\.\.\.)(?: ?https?://\S+)?)$")
_PREFIX = 60  # what is sure to be left of a text after a retweet's cut
_DISTINCTIVE = 20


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
    first_line = tweet.text.strip().partition("\n")[0]
    for text in {_squeezed(tweet.text), _start(tweet.text), _start(first_line)} - {""}:
        yield digest(f"copy {text}")
        # Without the author's handle only a distinctive text tells their retweets from anyone's "спасибо".
        if tweet.author or len(text) >= _DISTINCTIVE:
            yield digest(f"retweet {(tweet.author or '').lower()} {text}")


def marks_borne_by(tweet: Identified) -> list[int]:
    """The tweet goes if any of these has been left."""
    marks = [tweet.digest]
    marks += [id_mark(tweet_id) for tweet_id in (tweet.tweet_id, tweet.retweet_of, tweet.first_version) if tweet_id]
    marks += [author_mark(author) for author in (tweet.author, tweet.author_id) if author]
    form = _start if looks_cut(tweet.text) else _squeezed
    if tweet.tweet_id is None:
        marks.append(digest(f"copy {form(tweet.text)}"))
    retweeted, body = split_retweet(tweet.text)
    if retweeted:
        marks.append(author_mark(retweeted))
        marks += [digest(f"retweet {handle} {form(body)}") for handle in (retweeted.lower(), "")]
    return marks


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _start(text: str) -> str:
    """What a cut copy shares with the whole; nothing where that is too short to tell by."""
    start = _squeezed(_CUT_TAIL.sub("", _squeezed(text)))[:_PREFIX]
    return f"{start}\0" if len(start) >= _DISTINCTIVE else ""
