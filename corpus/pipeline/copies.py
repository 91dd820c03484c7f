"""Recognising a withdrawn tweet's retweets and copies: by its text while we have it, and by hashes afterwards."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from corpus.digests import digest
from corpus.text.retweets import looks_cut, retweets_in

_CUT_TAIL = re.compile(r"(?:\\|(?:…|\.\.\.)(?: ?https?://\S+)?)$")
_PLAIN_RETWEET = re.compile(r"RT @(\w+):? ?")
_SHORTEST_START = 20
_STARTS = range(60, 281, 20)  # the lengths at which a tombstone remembers a text's beginning
_DISTINCTIVE = 30  # anyone may write "доброе утро"
_ANYONE = "*"


class Identified(NamedTuple):
    text: str
    digest: int
    platform: str
    post_id: str | None
    first_version: int | None
    repost_of: str | None
    author: str | None
    author_id: int | None
    account: str | None
    retweeted_author_id: int | None


class Name(NamedTuple):
    """What a user or a notice names: a tweet by its post's id, a user by their id, or a handle."""

    kind: str
    value: str
    platform: str = "x"  # of a user or handle; the ids of posts differ in shape

    @property
    def mark(self) -> int:
        return digest(f"{'' if self.platform == 'x' else self.platform + ' '}{self.kind} {self.value}")


def author_names(tweet: Identified) -> list[Name]:
    names = [Name("user", str(user), tweet.platform) for user in (tweet.account, tweet.author_id) if user]
    return [*names, Name("handle", tweet.author.lower(), tweet.platform)] if tweet.author else names


def post_names(tweet: Identified) -> list[Name]:
    return [Name("tweet", str(post)) for post in (tweet.post_id, tweet.first_version) if post]


def retweeted_names(tweet: Identified) -> list[Name]:
    """The post and the authors that it repeats and adds nothing to. A repost on VK has words of its own."""
    if tweet.platform != "x":
        return [Name("tweet", tweet.repost_of)] if tweet.repost_of and tweet.platform == "telegram" else []
    names = [Name("tweet", tweet.repost_of)] if tweet.repost_of else []
    names += [Name("user", str(tweet.retweeted_author_id))] if tweet.retweeted_author_id else []
    start = 0
    while prefix := _PLAIN_RETWEET.match(tweet.text, start):
        names.append(Name("handle", prefix[1].lower()))
        start = prefix.end()
    return names


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _stem(cut_text: str) -> str:
    """What a cut copy shares with the whole; nothing where that is too short to tell by."""
    stem = _squeezed(_CUT_TAIL.sub("", _squeezed(cut_text)))
    return stem if len(stem) >= _SHORTEST_START else ""


def _first_line(text: str) -> str:
    return _squeezed(text.strip().partition("\n")[0])


class Originals:
    """Tweets whose texts are at hand."""

    def __init__(self, tweets: Mapping[int, Identified]) -> None:
        self._tweets = tweets
        self._sorted = sorted((_squeezed(tweet.text), row) for row, tweet in tweets.items())

    def _saying(self, text: str, is_cut: bool) -> Iterator[int]:
        start = (_stem(text) if is_cut else "") or _squeezed(text)
        may_go_on = start != _squeezed(text)
        for place in range(bisect_left(self._sorted, (start,)), len(self._sorted)):
            whole, row = self._sorted[place]
            if whole != start and not (may_go_on and whole.startswith(start)):
                return
            # A dump cuts a text at a line's end, and nowhere else.
            if whole == start or not text.endswith("\\") or _first_line(self._tweets[row].text) == start:
                yield row

    def _opening(self, text: str) -> Iterator[int]:
        """A long text that this one begins with: a retweeter may add words of their own."""
        for whole, row in self._sorted[max((place := bisect_left(self._sorted, (_squeezed(text),))) - 1, 0) : place]:
            if len(whole) >= _STARTS[0] and _squeezed(text).startswith(whole):
                yield row

    def copied_by(self, tweet: Identified) -> int | None:
        """Only a row without an id is a copy, and not if it names another author."""
        if tweet.post_id is not None:
            return None
        for row in self._saying(tweet.text, looks_cut(tweet.text)):
            original = self._tweets[row]
            ours, theirs = set(author_names(tweet)), set(author_names(original))
            comparable = {name.kind for name in ours} & {name.kind for name in theirs}
            if not ours or ours & theirs or (not comparable and len(tweet.text) >= _DISTINCTIVE):
                return row
        return None

    def retweeted_by(self, tweet: Identified) -> Iterator[tuple[int, str | None]]:
        """Each original, with the retweeted handle where the original's own is unknown."""
        for depth, (handle, body) in enumerate(retweets_in(tweet.text)):
            for row in (*self._saying(body, looks_cut(tweet.text)), *self._opening(body)):
                original = self._tweets[row]
                if not depth and tweet.repost_of and original.post_id and tweet.repost_of != original.post_id:
                    continue
                if (original.author or "").lower() == handle.lower():
                    yield row, None
                elif original.author is None and len(body) >= _DISTINCTIVE:
                    yield row, handle.lower()


def marks_left_by(tweet: Identified) -> Iterator[int]:
    """What to remember of a tweet that is being erased."""
    yield tweet.digest
    yield from (name.mark for name in post_names(tweet))
    whole, author = _squeezed(tweet.text), (tweet.author or "").lower()
    stem = _stem(tweet.text) if looks_cut(tweet.text) else whole
    starts = [stem[:length] for length in _STARTS if length <= len(stem)]
    if len(line := _first_line(tweet.text)) >= _SHORTEST_START:
        starts.append(line)
    for text in {whole, *(f"{start}\1" for start in starts)}:
        anyone = [_ANYONE] * (len(text) >= _DISTINCTIVE)
        yield from (digest(f"copy {name} {text}") for name in {author, "", *anyone * (text == whole)})
        yield from (digest(f"retweet {name} {text}") for name in ([author] if author else anyone))


def marks_borne_by(tweet: Identified) -> list[int]:
    """The tweet is refused if any of these has been left."""
    marks = [tweet.digest, *(name.mark for name in (*post_names(tweet), *author_names(tweet), *retweeted_names(tweet)))]
    is_cut = looks_cut(tweet.text)

    def forms(text: str) -> list[str]:
        if not (is_cut and (stem := _stem(text))):
            return [_squeezed(text)]
        longest = max((length for length in _STARTS if length <= len(stem)), default=len(stem))
        # The first format's tombstones know a text by its first 60 characters.
        return [_squeezed(text), f"{stem if text.endswith(chr(92)) else stem[:longest]}\1", f"{stem[:60]}\0"]

    if tweet.post_id is None:
        names = (tweet.author or "").lower(), _ANYONE
        marks += [digest(f"copy {name} {form}") for name in names for form in forms(tweet.text)]
    for handle, body in retweets_in(tweet.text):
        handles = [handle.lower(), *[_ANYONE] * (tweet.repost_of is None)]
        marks += [digest(f"retweet {name} {form}") for name in handles for form in forms(body)]
    return marks
