"""Recognising a withdrawn tweet's retweets and copies: by its text while we have it, and by hashes afterwards."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping

from corpus.deletion.traces import phrase_marks_left_by
from corpus.identity.posts import (
    Identified,
    author_names,
    have_same_author,
    is_ambiguous,
    is_forward,
    post_names,
    retweeted_names,
)
from corpus.readers.records import HIDDEN_SENDER
from corpus.readers.scopes import file_mark_of, is_local
from corpus.runtime.digests import digest
from corpus.scheme import UNKNOWN
from corpus.text.folding import wording
from corpus.text.retweets import looks_cut, retweets_in

_CUT_TAIL = re.compile(r"(?:\\|(?:…|\.\.\.)(?: ?https?://\S+)?)$")
_LAST_NUMBER = re.compile(r"(?<!\d)\d+$")
_SHORTEST_START = 20
_STARTS = range(60, 281, 20)  # the lengths at which a tombstone remembers a text's beginning
_DISTINCTIVE = 30  # anyone may write "доброе утро"
_ANYONE = "*"


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _stem(cut_text: str) -> str:
    """What a cut copy shares with the whole; nothing where that is too short to tell by."""
    stem = _squeezed(_CUT_TAIL.sub("", _squeezed(cut_text)))
    return stem if len(stem) >= _SHORTEST_START else ""


def _first_line(text: str) -> str:
    return _squeezed(text.strip().partition("\n")[0])


def _has_no_id(tweet: Identified) -> bool:
    """A table's own number for a row does not keep it from being a copy of a post that is stored elsewhere."""
    return tweet.post_id is None or (tweet.platform == UNKNOWN and is_local(tweet.post_id))


def _place_of(tweet: Identified) -> tuple[str, bool, str | None]:
    return tweet.platform, tweet.post_id is None, file_mark_of(tweet.post_id)


def _may_be_anyones(tweet: Identified) -> bool:
    """Whether a table's row has a number of its own, no author, and words that tell nothing."""
    return tweet.post_id is not None and not author_names(tweet) and len(tweet.text) < _DISTINCTIVE


def _copy_mark(author: str, text: str) -> int:
    """`author` is empty for a copy that names none."""
    return digest(f"copy {author} {text}")


def _numbered_mark(tweet: Identified) -> int:
    """The same for a post whichever platform its file is taken for, and with its HTML or without."""
    number = _LAST_NUMBER.search(tweet.post_id or "")
    name = (tweet.author or "").partition("@")[0].lower()
    return digest(f"numbered {number and number[0]} {name} {wording(tweet.text)}")


def _is_forward(tweet: Identified) -> bool:
    return is_forward(tweet.platform, tweet.repost_of, tweet.retweeted_author, tweet.retweeted_author_id)


def _sender_of(forward: Identified) -> str:
    """What a forward says of whose post it is. A name or a bare number proves nothing without the same text."""
    name = None if forward.retweeted_author == HIDDEN_SENDER else forward.retweeted_author
    return str(forward.retweeted_account or name or forward.retweeted_author_id or _ANYONE).lower()


def _as_a_sender(tweet: Identified) -> set[str]:
    """All that its forwards may say of it."""
    if tweet.platform not in ("telegram", UNKNOWN) or _is_forward(tweet):
        return set()
    senders = {str(name).lower() for name in (tweet.account, tweet.author, tweet.author_id) if name}
    return senders | {_ANYONE} if len(tweet.text) >= _DISTINCTIVE else senders


class Originals:
    """Tweets whose texts are at hand."""

    def __init__(self, tweets: Mapping[int, Identified]) -> None:
        self._tweets = tweets
        self._post_ids = {tweet.post_id for tweet in tweets.values()}
        # One stands for all in which an author says the same, or a bot's tweets would take quadratic time.
        distinct = {
            (tweet.text, tweet.author, _is_forward(tweet), _place_of(tweet), *author_names(tweet)): row
            for row, tweet in tweets.items()
        }
        self._sorted = sorted((_squeezed(tweets[row].text), row) for row in distinct.values())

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
        if not _has_no_id(tweet) or _may_be_anyones(tweet):
            return None
        for row in self._saying(tweet.text, looks_cut(tweet.text)):
            original = self._tweets[row]
            if tweet.post_id and file_mark_of(tweet.post_id) == file_mark_of(original.post_id):
                continue  # within one table, another id is another post
            is_theirs = have_same_author(tweet, original)
            if not author_names(tweet) or is_theirs or (is_theirs is None and len(tweet.text) >= _DISTINCTIVE):
                return row
        return None

    def forwarded_by(self, tweet: Identified) -> int | None:
        """Telegram's exports do not give the id of the post that a forward repeats."""
        if not _is_forward(tweet):
            return None
        same_text = self._saying(tweet.text, is_cut=False)
        return next((row for row in same_text if _sender_of(tweet) in _as_a_sender(self._tweets[row])), None)

    def retweeted_by(self, tweet: Identified) -> Iterator[tuple[int, str | None]]:
        """Each original, with the retweeted handle where the original's own is unknown."""
        for depth, (handle, body) in enumerate(retweets_in(tweet.text)):
            for row in (*self._saying(body, looks_cut(tweet.text)), *self._opening(body)):
                original = self._tweets[row]
                if not depth and tweet.repost_of and original.post_id and tweet.repost_of not in self._post_ids:
                    continue
                if (original.author or "").lower() == handle.lower():
                    yield row, None
                elif original.author is None and len(body) >= _DISTINCTIVE:
                    yield row, handle.lower()


def text_marks_left_by(tweet: Identified) -> Iterator[int]:
    """What to remember of the text of a tweet that is being erased."""
    if _is_forward(tweet):
        return  # the words are someone else's
    whole = _squeezed(tweet.text)
    author = (tweet.author or "").lower()
    yield from phrase_marks_left_by(tweet.text)
    if tweet.post_id and tweet.platform in ("x", UNKNOWN):
        yield _numbered_mark(tweet)
    yield from (digest(f"forward {sender} {whole}") for sender in _as_a_sender(tweet))
    stem = _stem(tweet.text) if looks_cut(tweet.text) else whole
    starts = [stem[:length] for length in _STARTS if length <= len(stem)]
    if len(line := _first_line(tweet.text)) >= _SHORTEST_START:
        starts.append(line)
    for text in {whole, *(f"{start}\1" for start in starts)}:
        anyone = [_ANYONE] * (len(text) >= _DISTINCTIVE)
        yield from (_copy_mark(name, text) for name in {author, "", *anyone * (text == whole)})
        yield from (digest(f"retweet {name} {text}") for name in ([author] if author else anyone))


def tombstone_keys(tweet: Identified, is_read_anew: bool = False) -> list[int]:
    """The tweet is refused if any of these has been left.

    `is_read_anew` says that its file was once read with other options, which may have given it another id or author.
    """
    marks = [tweet.digest, *(name.mark for name in (*post_names(tweet), *author_names(tweet), *retweeted_names(tweet)))]
    is_cut = looks_cut(tweet.text)

    def forms(text: str) -> list[str]:
        if not (is_cut and (stem := _stem(text))):
            return [_squeezed(text)]
        longest = max((length for length in _STARTS if length <= len(stem)), default=len(stem))
        # The first format's tombstones know a text by its first 60 characters.
        return [_squeezed(text), f"{stem if text.endswith(chr(92)) else stem[:longest]}\1", f"{stem[:60]}\0"]

    if _is_forward(tweet):
        marks.append(digest(f"forward {_sender_of(tweet)} {_squeezed(tweet.text)}"))
    if tweet.post_id and (tweet.platform != "x" or is_ambiguous(tweet.post_id)):
        marks.append(_numbered_mark(tweet))
    if is_read_anew:
        marks.append(_copy_mark("", _squeezed(tweet.text)))
    if _has_no_id(tweet) and not _may_be_anyones(tweet):
        names = (tweet.author or "").lower(), _ANYONE
        marks += [_copy_mark(name, form) for name in names for form in forms(tweet.text)]
    for handle, body in retweets_in(tweet.text):
        handles = [handle.lower(), *[_ANYONE] * (tweet.repost_of is None)]
        marks += [digest(f"retweet {name} {form}") for name in handles for form in forms(body)]
    return marks
