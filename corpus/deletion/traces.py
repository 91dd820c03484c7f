"""What other people's tweets hold of a forgotten post or author: whom they answer, and cells of `extra`.

It is found by tombstone keys, so one rule serves `forget` and every later ingest.
"""

import json
import re
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from corpus.identity.names import HANDLE, POST, USER, Name
from corpus.runtime.digests import digest, to_json
from corpus.scheme import UNKNOWN
from corpus.text.folding import fold

_WORD = re.compile(r"\w+")
_PHRASE_LENGTH = 40  # characters at the start of a text, which show it within another
_SHORTEST_PHRASE = 20  # a shorter text may be anyone's

# What the name of a cell of `extra` says that it holds.
_ABOUT_A_PERSON = re.compile("user|author|name|handle|mention|account|from|sender|автор|польз|ник|имя", re.IGNORECASE)
_ABOUT_ANOTHER_POST = re.compile("quot|цитат|repl|parent|ответ|retweet|repost|original|forward|fwd", re.IGNORECASE)
_ABOUT_OTHERS = re.compile(f"{_ABOUT_ANOTHER_POST.pattern}|mention|tagged|users|names|authors", re.IGNORECASE)
_ABOUT_OWN_AUTHOR = re.compile(
    "user|author|account|from|sender|name|full|first|last|display|nick|автор|польз|ник|имя", re.IGNORECASE
)

_BETWEEN_NAMES = re.compile(r"""[,;:|\n'"\[\]{}]+""")
_NAME = re.compile(r"[\w.-]+")
# Names that are plain in any cell: @anna, t.me/anna; user5, did:plc:abc
_MARKED_NAME = re.compile(r"(?:(?<!\w)@|\.(?:com|me|ru)/)([\w.-]*\w)|\b((?:user|channel|club|id)\d+|did:\w+:[\w.-]+)")

# The columns that point at another post, each with a pattern for the names of the cells that describe that post.
_POST_COLUMNS = {"quote_of": "quot|цитат", "reply_to": "parent|replied|reply_?to", "conversation": None}
# The pairs of columns that name another person. Either one takes both with it.
_PERSON_COLUMNS = (("reply_to_author", "reply_to_author_id"), ("retweeted_author", "retweeted_author_id"))


class TweetReferences(NamedTuple):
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
    """The parts of a tweet that must go if a tombstone has this key."""

    tombstone_key: int
    columns: tuple[str, ...] = ()
    cell_names: tuple[str, ...] = ()  # in `extra`


def _words_of(text: str) -> str:
    return " ".join(_WORD.findall(fold(text)))


def _phrase_key(words: str) -> int:
    return digest(f"phrase {words[:_PHRASE_LENGTH]}")


def phrase_keys_left_by(text: str) -> list[int]:
    """Returns the tombstone key by which an erased text is recognised within a cell, unless the text is too short."""
    words = _words_of(text)
    return [_phrase_key(words)] if len(words) >= _SHORTEST_PHRASE else []


def _person_keys(platform: str, person: object) -> list[int]:
    """Returns the tombstone keys of a value that may be a handle or an id. A table of unknown origin may mean X's."""
    spellings = (HANDLE, str(person).lower()), (USER, str(person))
    platforms = (UNKNOWN, "x") if platform == UNKNOWN else (platform,)
    return [Name(kind, value, site).tombstone_key for kind, value in spellings for site in platforms]


def possible_traces(tweet: TweetReferences) -> list[Trace]:
    """Lists all that a tweet says of other people and posts, whether or not they are banned."""
    traces = []
    for columns in _PERSON_COLUMNS:
        for column in columns:
            if person := getattr(tweet, column):
                traces += [Trace(key, columns) for key in _person_keys(tweet.platform, person)]

    cells = json.loads(tweet.extra) if tweet.extra else {}
    for column, pattern in _POST_COLUMNS.items():
        post_id = getattr(tweet, column)
        if not post_id:
            continue
        if tweet.platform == "bluesky":  # a post's address holds its author's id
            author = post_id.removeprefix("at://").partition("/")[0]
            traces.append(Trace(Name(USER, author, "bluesky").tombstone_key, (column,)))
        if pattern and cells:
            describing = tuple(name for name in cells if re.search(pattern, name, re.IGNORECASE))
            traces.append(Trace(Name(POST, post_id).tombstone_key, cell_names=describing))

    for name, cell in cells.items():
        if keys := list(_keys_in_cell(tweet, name, cell)):
            cell_names = _with_its_neighbours(name, cells)
            traces += [Trace(key, cell_names=cell_names) for key in keys]
    return traces


def _keys_in_cell(tweet: TweetReferences, name: str, cell: Any) -> Iterator[int]:
    """Yields the tombstone keys of the people and the texts that a cell may hold, at any depth."""
    if isinstance(cell, dict):
        for inner_name, inner in cell.items():
            yield from _keys_in_cell(tweet, f"{name}.{inner_name}", inner)
    elif isinstance(cell, list):
        for inner in cell:
            yield from _keys_in_cell(tweet, name, inner)
    elif isinstance(cell, str | int):
        value = str(cell)
        for person in _people_in(name, value):
            yield from _person_keys(tweet.platform, person)
        if len(value) >= _SHORTEST_PHRASE:
            yield from _phrase_keys_in(value, tweet.text)


def _people_in(cell_name: str, value: str) -> list[str]:
    """Returns what may be other people's handles or ids in a cell's value."""
    people = [handle or account for handle, account in _MARKED_NAME.findall(value)]
    is_json_of_people = value.startswith(("{", "[")) and _ABOUT_A_PERSON.search(value)
    is_about_a_person = _ABOUT_A_PERSON.search(cell_name) or is_json_of_people
    is_about_own_author = _ABOUT_OWN_AUTHOR.match(cell_name) and not _ABOUT_OTHERS.search(cell_name)
    if not is_about_a_person or is_about_own_author:
        return people
    # Anna Ivanova is not two handles, but a list of mentions may have only spaces.
    if "mention" in cell_name.lower():
        return people + _NAME.findall(value)
    return people + list(map(str.strip, _BETWEEN_NAMES.split(value)))


def _phrase_keys_in(value: str, own_text: str) -> Iterator[int]:
    """Yields a key for each word of a cell at which a forgotten text may begin."""
    words = _words_of(value)
    own_words = _words_of(own_text)
    last_start = max(len(words) - _PHRASE_LENGTH, 0)
    for word in _WORD.finditer(words):
        start = word.start()
        if start > last_start:
            return
        phrase = words[start : start + _PHRASE_LENGTH]
        # A cell may repeat the tweet's own text, which stays even if a forgotten one said the same.
        if phrase not in own_words:
            yield _phrase_key(phrase)


def _with_its_neighbours(name: str, cells: dict[str, Any]) -> tuple[str, ...]:
    """Returns the names of the cells that go with this one: with quoted_text go quoted_name and quoted_location."""
    if about := _ABOUT_ANOTHER_POST.search(name):
        return tuple(other for other in cells if other.startswith(name[: about.end()]))
    return (name,)


def changes_to_remove(tweet: TweetReferences, traces: list[Trace], banned_keys: Container[int]) -> dict[str, Any]:
    """Returns the new values of the columns that change when the traces of what is banned are removed."""
    banned = [trace for trace in traces if trace.tombstone_key in banned_keys]
    changes: dict[str, Any] = {column: None for trace in banned for column in trace.columns}
    cell_names = {name for trace in banned for name in trace.cell_names}
    if cell_names:
        kept = {name: cell for name, cell in json.loads(tweet.extra or "{}").items() if name not in cell_names}
        changes["extra"] = to_json(kept) if kept else None
    return changes
