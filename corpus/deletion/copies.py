"""Recognising a withdrawn tweet's retweets, forwards and copies by their text.

`Originals` does it while the tweet's text is at hand. Once that is erased only hashes remain: `keys_left_by_text` gives
those to store, and `tombstone_keys` those to look up for a tweet that comes later. Both ways share `_may_be_copy` and
the rules for cut texts and senders. Hashes cannot be searched by prefix, so a tombstone has a text's beginning at
fixed lengths only.
"""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from corpus.deletion.traces import phrase_keys_left_by
from corpus.identity.authors import author_names, have_same_author
from corpus.identity.posts import is_ambiguous, post_names
from corpus.identity.retweets import is_forward, retweeted_names
from corpus.identity.tweets import TweetIdentity
from corpus.readers.records import HIDDEN_SENDER
from corpus.readers.scopes import file_mark_of, is_local
from corpus.runtime.digests import digest
from corpus.scheme import UNKNOWN
from corpus.text.folding import wording
from corpus.text.retweets import retweets_in
from corpus.text.truncation import looks_cut

_CUT_TAIL = re.compile(r"(?:\\|(?:…|\.\.\.)(?: ?https?://\S+)?)$")
_LAST_NUMBER = re.compile(r"(?<!\d)\d+$")

# Lengths in characters.
_SHORTEST_STEM = 20
_DISTINCTIVE = 30  # anyone may write "доброе утро"
_LONG_TEXT = 60
_PREFIX_LENGTHS = range(_LONG_TEXT, 281, 20)  # at which a tombstone remembers a text's beginning
_FIRST_FORMAT_PREFIX = 60  # the only length that the first format's tombstones remember

# Stored tombstones depend on these spellings.
_ANYONE = "*"
_NO_AUTHOR = ""
_PREFIX_END = "\1"  # tells a text's beginning from a whole text
_FIRST_FORMAT_PREFIX_END = "\0"


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _stem(cut_text: str) -> str:
    """Returns what a cut copy shares with the whole text, or nothing where that is too short to tell by."""
    stem = _squeezed(_CUT_TAIL.sub("", _squeezed(cut_text)))
    return stem if len(stem) >= _SHORTEST_STEM else ""


def _first_line(text: str) -> str:
    return _squeezed(text.strip().partition("\n")[0])


def _may_be_copy(tweet: TweetIdentity) -> bool:
    """Whether a row can be a copy of a post that is stored elsewhere. One with a platform's id is a post itself."""
    if tweet.post_id is None:
        return True
    has_tables_own_id = tweet.platform == UNKNOWN and is_local(tweet.post_id)
    # With a number of its own, no author, and words that tell nothing, it may be anyone's post.
    return has_tables_own_id and (bool(author_names(tweet)) or len(tweet.text) >= _DISTINCTIVE)


def _is_forward(tweet: TweetIdentity) -> bool:
    return is_forward(tweet.platform, tweet.repost_of, tweet.retweeted_author, tweet.retweeted_author_id)


def _sender_of(forward: TweetIdentity) -> str:
    """Returns whom a forward names as its sender. A name or a bare number proves nothing without the same text."""
    name = None if forward.retweeted_author == HIDDEN_SENDER else forward.retweeted_author
    return str(forward.retweeted_account or name or forward.retweeted_author_id or _ANYONE).lower()


def _sender_names(original: TweetIdentity) -> set[str]:
    """Returns all that `_sender_of` may give for a forward of this tweet."""
    if original.platform not in ("telegram", UNKNOWN) or _is_forward(original):
        return set()
    senders = {str(name).lower() for name in (original.account, original.author, original.author_id) if name}
    if len(original.text) >= _DISTINCTIVE:
        senders.add(_ANYONE)
    return senders


class Retweeted(NamedTuple):
    """An original that a retweet repeats."""

    row: int
    assumed_handle: str | None  # the retweeted handle, where the original names no author to confirm it


class Originals:
    """Tweets whose texts are at hand, among which the original of a copy, a forward or a retweet is looked up."""

    def __init__(self, tweets: Mapping[int, TweetIdentity]) -> None:
        self._tweets = tweets
        self._post_ids = {tweet.post_id for tweet in tweets.values()}
        # One row stands for all in which an author says the same, or a bot's tweets would take quadratic time.
        distinct = {_what_lookups_compare(tweet): row for row, tweet in tweets.items()}
        self._by_text = sorted((_squeezed(tweets[row].text), row) for row in distinct.values())

    def copied_by(self, tweet: TweetIdentity) -> int | None:
        """Returns the row of which this tweet is a copy. A row that names another author is none."""
        if not _may_be_copy(tweet):
            return None
        for row in self._saying(tweet.text, looks_cut(tweet.text)):
            original = self._tweets[row]
            if tweet.post_id and file_mark_of(tweet.post_id) == file_mark_of(original.post_id):
                continue  # within one table, another id is another post
            is_same_author = have_same_author(tweet, original)
            if is_same_author or not author_names(tweet):
                return row
            if is_same_author is None and len(tweet.text) >= _DISTINCTIVE:
                return row
        return None

    def forwarded_by(self, tweet: TweetIdentity) -> int | None:
        """Returns the row that this tweet forwards. Telegram's exports do not give its id, so the text decides."""
        if not _is_forward(tweet):
            return None
        for row in self._saying(tweet.text, is_cut=False):
            if _sender_of(tweet) in _sender_names(self._tweets[row]):
                return row
        return None

    def retweeted_by(self, tweet: TweetIdentity) -> Iterator[Retweeted]:
        """Yields the originals that this tweet repeats after an "RT @"."""
        for depth, (handle, body) in enumerate(retweets_in(tweet.text)):
            # The outermost retweet may give its original's id, which outweighs its text.
            names_another_post = depth == 0 and tweet.repost_of and tweet.repost_of not in self._post_ids
            for row in (*self._saying(body, looks_cut(tweet.text)), *self._opening(body)):
                original = self._tweets[row]
                if names_another_post and original.post_id:
                    continue
                if (original.author or "").lower() == handle.lower():
                    yield Retweeted(row, None)
                elif original.author is None and len(body) >= _DISTINCTIVE:
                    yield Retweeted(row, handle.lower())

    def _saying(self, text: str, is_cut: bool) -> Iterator[int]:
        """Yields the rows that have this text or, if it is cut, that begin with it."""
        squeezed = _squeezed(text)
        stem = _stem(text) if is_cut else ""
        start = stem or squeezed
        may_go_on = start != squeezed
        for index in range(bisect_left(self._by_text, (start,)), len(self._by_text)):
            whole, row = self._by_text[index]
            if whole == start:
                yield row
            elif not (may_go_on and whole.startswith(start)):
                return
            # A dump cuts a text at a line's end, and nowhere else.
            elif not text.endswith("\\") or _first_line(self._tweets[row].text) == start:
                yield row

    def _opening(self, text: str) -> Iterator[int]:
        """Yields the row of a long text that this one begins with: a retweeter may add words of their own."""
        squeezed = _squeezed(text)
        index = bisect_left(self._by_text, (squeezed,))
        if index > 0:
            whole, row = self._by_text[index - 1]
            if len(whole) >= _LONG_TEXT and squeezed.startswith(whole):
                yield row


def _what_lookups_compare(tweet: TweetIdentity) -> Hashable:
    scope = tweet.platform, tweet.post_id is None, file_mark_of(tweet.post_id)
    return tweet.text, tweet.author, _is_forward(tweet), scope, *author_names(tweet)


def _copy_key(author: str, text: str) -> int:
    return digest(f"copy {author} {text}")


def _forward_key(sender: str, text: str) -> int:
    return digest(f"forward {sender} {text}")


def _retweet_key(handle: str, text: str) -> int:
    return digest(f"retweet {handle} {text}")


def _numbered_key(tweet: TweetIdentity) -> int:
    """Hashes a post alike whichever platform its file is taken for, and with its HTML or without."""
    last_number = _LAST_NUMBER.search(tweet.post_id or "")
    number = last_number[0] if last_number else None
    name = (tweet.author or "").partition("@")[0].lower()
    return digest(f"numbered {number} {name} {wording(tweet.text)}")


def keys_left_by_text(tweet: TweetIdentity) -> Iterator[int]:
    """Yields the tombstone keys by which the text of a tweet that is being erased is recognised later."""
    if _is_forward(tweet):
        return  # the words are someone else's
    yield from phrase_keys_left_by(tweet.text)
    if tweet.post_id and tweet.platform in ("x", UNKNOWN):
        yield _numbered_key(tweet)

    whole = _squeezed(tweet.text)
    for sender in _sender_names(tweet):
        yield _forward_key(sender, whole)

    author = (tweet.author or _NO_AUTHOR).lower()
    for form in {whole, *_prefixes_to_store(tweet.text)}:
        is_distinctive = len(form) >= _DISTINCTIVE
        copiers = {author, _NO_AUTHOR}
        if is_distinctive and form == whole:
            copiers.add(_ANYONE)
        for copier in copiers:
            yield _copy_key(copier, form)
        if author:
            yield _retweet_key(author, form)
        elif is_distinctive:
            yield _retweet_key(_ANYONE, form)


def _prefixes_to_store(text: str) -> list[str]:
    """Returns the beginnings by which a cut copy of this text may be looked up."""
    stem = _stem(text) if looks_cut(text) else _squeezed(text)
    prefixes = [stem[:length] for length in _PREFIX_LENGTHS if length <= len(stem)]
    first_line = _first_line(text)
    if len(first_line) >= _SHORTEST_STEM:
        prefixes.append(first_line)
    return [prefix + _PREFIX_END for prefix in prefixes]


def tombstone_keys(tweet: TweetIdentity, is_read_anew: bool = False) -> list[int]:
    """Returns the keys to look up for a tweet that is being ingested. It is refused if any of them is stored.

    `is_read_anew` says that its file was once read with other options, which may have given it another id or author.
    """
    names = *post_names(tweet), *author_names(tweet), *retweeted_names(tweet)
    keys = [tweet.digest, *(name.tombstone_key for name in names)]
    if _is_forward(tweet):
        keys.append(_forward_key(_sender_of(tweet), _squeezed(tweet.text)))
    if tweet.post_id and (tweet.platform != "x" or is_ambiguous(tweet.post_id)):
        keys.append(_numbered_key(tweet))
    if is_read_anew:
        keys.append(_copy_key(_NO_AUTHOR, _squeezed(tweet.text)))

    is_cut = looks_cut(tweet.text)
    if _may_be_copy(tweet):
        forms = _forms_to_look_up(tweet.text, is_cut)
        copiers = (tweet.author or _NO_AUTHOR).lower(), _ANYONE
        keys += [_copy_key(copier, form) for copier in copiers for form in forms]
    for handle, body in retweets_in(tweet.text):
        forms = _forms_to_look_up(body, is_cut)
        handles = [handle.lower()]
        if tweet.repost_of is None:
            handles.append(_ANYONE)
        keys += [_retweet_key(retweeted, form) for retweeted in handles for form in forms]
    return keys


def _forms_to_look_up(text: str, is_cut: bool) -> list[str]:
    """Returns a text as tombstones may know it: whole and, if it is cut, as the beginning of a longer one."""
    stem = _stem(text) if is_cut else ""
    if not stem:
        return [_squeezed(text)]
    if text.endswith("\\"):  # a dump has kept the first line
        prefix = stem
    else:
        longest = max((length for length in _PREFIX_LENGTHS if length <= len(stem)), default=len(stem))
        prefix = stem[:longest]
    return [_squeezed(text), prefix + _PREFIX_END, stem[:_FIRST_FORMAT_PREFIX] + _FIRST_FORMAT_PREFIX_END]
