"""Telling what an unread field looks like, so that the user hears of a label or a list of posts that was left."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from corpus.readers.headers import AUTHOR_WORDS, ELSEWHERE, is_sure, names_a_text, words_of
from corpus.readers.labels import class_named, labels_in
from corpus.readers.paths import Json, flattened
from corpus.readers.records import POSTS, Unread
from corpus.readers.values import is_prose

_LABEL_WORDS = frozenset(
    (
        "label labels sentiment sentiments polarity tonality tone class target mark annotation annotations gold "
        "verdict prediction predictions метка метки тональность оценка разметка класс"
    ).split()
)
_ID_WORDS = frozenset({"id", "ид", "идентификатор", "uuid", "guid", "uri"})
_PERSON_WORDS = AUTHOR_WORDS | frozenset(
    "username nick nickname login handle sender creator poster writer reviewer commenter by автор отправитель".split()
)
_NAME_WORDS = frozenset({"name", "displayname", "имя"})
_DATE_WORDS = frozenset("date time datetime timestamp ts dt at created published posted дата время".split())
_CLASS_WORD = re.compile(r"(?i)pos(?:itive)?|neg(?:ative)?|neutral|(?:позитив|негатив|нейтраль)н\w\w")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?!\d)|\d\d\.\d\d\.\d{4}(?!\d)")
# A table's cell may hold a list as JSON or as Python prints it: [{'text': 'Спасибо за выпуск', …
_PRINTED_POSTS = re.compile(r"""\[\{.{0,2000}?['"](?:text|content|body|message|comment)['"]: ?['"][^\s'"]+ \S""", re.S)
_LIST_KEYS = ("items", "data", "list", "comments", "results")
_ITEMS_TRIED = 5


@lru_cache(maxsize=4096)
def field_by_name(name: str) -> str | None:
    """The field of the post itself that a name suggests.

    >>> [field_by_name(name) for name in ("Mark 2", "review_id", "sender.name", "postedAt", "user.created_at")]
    ['label', 'tweet_id', 'author', 'created_at', None]
    """
    words = [word for word in words_of(name) if not word.isdecimal() and word != "str"]
    if not words:
        return None
    # Russian puts the main word first, and English last.
    main = words[-1] if name.isascii() else words[0]
    if main in _LABEL_WORDS or (words[0] in ("label", "sentiment") and main not in _ID_WORDS):
        return "label"
    if not (ELSEWHERE - AUTHOR_WORDS).isdisjoint(words):
        return None
    if not _PERSON_WORDS.isdisjoint(words):
        return "author" if main in _PERSON_WORDS | _NAME_WORDS | _ID_WORDS else None
    if main in _ID_WORDS or words[0] in _ID_WORDS:
        return "tweet_id"
    if main in _DATE_WORDS or words[0] == "date":
        return "created_at"
    return None


def holds_classes(cells: Sequence[object]) -> bool:
    """Whether most of these cells name a class."""
    naming = [cell for cell in cells if any(map(_is_class, labels_in(cell)))]
    return 2 * len(naming) > len(cells)


def _is_class(label: object) -> bool:
    return isinstance(label, str) and len(label) < 20 and class_named(label.strip()) is not None


def field_of_column(name: str, cells: Sequence[object]) -> str | None:
    """The field that a column looks like, by its name or by some of its filled cells."""
    if holds_classes(cells):
        return "label"
    if field := field_by_name(name):
        return field
    if any(map(is_list_of_posts, cells)):
        return POSTS
    if names_a_text(name) and any(map(is_prose, cells)):
        return "text"
    is_dated = all(isinstance(cell, str) and len(cell) < 40 and _DATE.match(cell) for cell in cells)
    return "created_at" if is_dated and ELSEWHERE.isdisjoint(words_of(name)) else None


def is_list_of_posts(value: object) -> bool:
    if isinstance(value, str):
        return _PRINTED_POSTS.match(value) is not None
    return isinstance(value, list) and any(map(_is_post, value[:_ITEMS_TRIED]))


def _is_post(item: object) -> bool:
    if not isinstance(item, dict):
        return is_prose(item)
    cells = flattened(item)
    texts = [cell for name, cell in cells.items() if isinstance(cell, str) and is_sure(name, "text")]
    # A hashtag is an object with a text too, but has one word, and neither author nor date.
    is_signed = any(field_by_name(name) in ("author", "created_at") for name in cells)
    return any(is_signed or " " in text for text in texts)


def unread_keys(record: Json, known: Collection[str]) -> Iterator[Unread]:
    """Yields the labels and lists of posts that someone has added to a platform's record.

    Its other ids, authors and dates are the platform's own, among which its format has chosen.
    """
    for key, value in record.items():
        if key in known or value in (None, "", [], {}):
            continue
        kind = type(value)
        if field_by_name(key) == "label" or (kind is str and _CLASS_WORD.fullmatch(value)):
            yield Unread(key, "label")
        elif kind is list and is_list_of_posts(value):
            yield Unread(key, POSTS)
        elif kind is dict:
            for inner in _LIST_KEYS:
                if inner in value and is_list_of_posts(value[inner]):
                    yield Unread(f"{key}.{inner}", POSTS)
            for inner in ("label", "sentiment"):
                if inner in value and holds_classes([value[inner]]):
                    yield Unread(f"{key}.{inner}", "label")
