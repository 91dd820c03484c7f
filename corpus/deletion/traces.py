"""What other people's tweets hold of a forgotten post or author: whom they answer, and cells of `extra`.

It is found by the hashes that a ban leaves, so one rule serves `forget` and every later ingest.
"""

import json
import re
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from corpus.identity.posts import HANDLE, POST, USER, Name
from corpus.runtime.digests import digest, to_json
from corpus.scheme import UNKNOWN
from corpus.text.folding import fold

_WORD = re.compile(r"\w+")
_PHRASE = 40  # characters at the start of a text, which show it within another
_SHORTEST_ALONE = 20  # a shorter text may be anyone's
_ABOUT_A_PERSON = re.compile("user|author|name|handle|mention|account|from|sender|автор|польз|ник|имя", re.IGNORECASE)
_ABOUT_ANOTHER_POST = re.compile("quot|цитат|repl|parent|ответ|retweet|repost|original|forward|fwd", re.IGNORECASE)
_ABOUT_OTHERS = re.compile(f"{_ABOUT_ANOTHER_POST.pattern}|mention|tagged|users|names|authors", re.IGNORECASE)
_OWN_AUTHOR = re.compile(
    "user|author|account|from|sender|name|full|first|last|display|nick|автор|польз|ник|имя", re.IGNORECASE
)
_BETWEEN_NAMES = re.compile(r"""[,;:|\n'"\[\]{}]+""")
_NAME = re.compile(r"[\w.-]+")
_MARKED_NAME = re.compile(r"(?:(?<!\w)@|\.(?:com|me|ru)/)([\w.-]*\w)|\b((?:user|channel|club|id)\d+|did:\w+:[\w.-]+)")
# The columns that point at another post, each with the words of the cells that describe that post.
_POINTERS = {"quote_of": "quot|цитат", "reply_to": "parent|replied|reply_?to", "conversation": None}
_REFERENCES = (("reply_to_author", "reply_to_author_id"), ("retweeted_author", "retweeted_author_id"))


class Referring(NamedTuple):
    """The columns of a tweet that may tell of someone else."""

    platform: str
    text: str
    reply_to: str | None
    quote_of: str | None
    conversation: str | None
    reply_to_author: str | None
    reply_to_author_id: int | None
    retweeted_author: str | None
    retweeted_author_id: int | None
    extra: str | None


class Trace(NamedTuple):
    """What must go if the mark is a ban's."""

    mark: int
    columns: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()  # of `extra`


def _words_of(text: str) -> str:
    return " ".join(_WORD.findall(fold(text)))


def _phrase_mark(words: str) -> int:
    return digest(f"phrase {words[:_PHRASE]}")


def phrase_marks_left_by(text: str) -> list[int]:
    words = _words_of(text)
    return [_phrase_mark(words)] if len(words) >= _SHORTEST_ALONE else []


def _person_marks(platform: str, spelt: object) -> list[int]:
    """A table of unknown origin may speak of X's accounts."""
    names = Name(HANDLE, str(spelt).lower()), Name(USER, str(spelt))
    platforms = (platform, "x") if platform == UNKNOWN else (platform,)
    return [name._replace(platform=place).mark for name in names for place in platforms]


def possible_traces(tweet: Referring) -> list[Trace]:
    traces = []
    for columns in _REFERENCES:
        for spelt in filter(None, (getattr(tweet, column) for column in columns)):
            traces += [Trace(mark, columns) for mark in _person_marks(tweet.platform, spelt)]

    cells = json.loads(tweet.extra) if tweet.extra else {}
    for column, describing in _POINTERS.items():
        post = getattr(tweet, column)
        if post and tweet.platform == "bluesky":  # its address holds its author's id
            traces.append(Trace(Name(USER, post.removeprefix("at://").partition("/")[0], "bluesky").mark, (column,)))
        if post and describing and cells:
            keys = tuple(key for key in cells if re.search(describing, key, re.IGNORECASE))
            traces.append(Trace(Name(POST, post).mark, keys=keys))

    for key, cell in cells.items():
        if marks := list(_marks_in_cell(tweet, key, cell)):
            keys = _with_its_neighbours(key, cells)
            traces += [Trace(mark, keys=keys) for mark in marks]
    return traces


def _marks_in_cell(tweet: Referring, key: str, cell: Any) -> Iterator[int]:
    if isinstance(cell, dict):
        for inner_key, inner in cell.items():
            yield from _marks_in_cell(tweet, f"{key}.{inner_key}", inner)
    elif isinstance(cell, list):
        for inner in cell:
            yield from _marks_in_cell(tweet, key, inner)
    elif isinstance(cell, str | int):
        yield from _marks_in_value(tweet, key, str(cell))


def _marks_in_value(tweet: Referring, key: str, value: str) -> Iterator[int]:
    names = [handle or account for handle, account in _MARKED_NAME.findall(value)]
    is_about_its_author = _OWN_AUTHOR.match(key) and not _ABOUT_OTHERS.search(key)
    is_about_a_person = _ABOUT_A_PERSON.search(key) or (value.startswith(("{", "[")) and _ABOUT_A_PERSON.search(value))
    if is_about_a_person and not is_about_its_author:
        # Anna Ivanova is no handle, but a list of mentions may have only spaces.
        names += _NAME.findall(value) if "mention" in key.lower() else map(str.strip, _BETWEEN_NAMES.split(value))
    for name in names:
        yield from _person_marks(tweet.platform, name)

    if len(value) >= _SHORTEST_ALONE:
        words = _words_of(value)
        own_words = _words_of(tweet.text)
        starts = [word.start() for word in _WORD.finditer(words) if word.start() <= max(len(words) - _PHRASE, 0)]
        # A cell may repeat the tweet's own text, which stays even if a forgotten one said the same.
        phrases = (words[start : start + _PHRASE] for start in starts)
        yield from (_phrase_mark(phrase) for phrase in phrases if phrase not in own_words)


def _with_its_neighbours(key: str, cells: dict[str, Any]) -> tuple[str, ...]:
    """With quoted_text go quoted_name and quoted_location."""
    if about := _ABOUT_ANOTHER_POST.search(key):
        return tuple(other for other in cells if other.startswith(key[: about.end()]))
    return (key,)


def removed(tweet: Referring, traces: list[Trace], banned: Container[int]) -> dict[str, Any]:
    """The columns that change when the traces of what is banned go, with their new values."""
    found = [trace for trace in traces if trace.mark in banned]
    changes: dict[str, Any] = {column: None for trace in found for column in trace.columns}
    if keys := {key for trace in found for key in trace.keys}:
        kept = {key: cell for key, cell in json.loads(tweet.extra or "{}").items() if key not in keys}
        changes["extra"] = to_json(kept) if kept else None
    return changes
