"""How each field of a tweet is read from a cell. The text makes a tweet: no other field can reject it."""

import json
import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

from corpus.readers.dates import parse_date, parse_exact_date
from corpus.readers.labels import label_key, parse_label
from corpus.readers.records import Remark
from corpus.readers.values import is_missing, parse_count, parse_handle, parse_id, parse_language, parse_text, spell

Parsers = dict[str, Callable[[Any], Any]]

_ANCHOR = re.compile(r"<[^<>]*>")
_NUL = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")
_POSTS = ("post_id", "reply_to", "quote_of", "conversation", "repost_of")
_COUNTS = ("retweets", "favourites", "replies", "quotes", "followers", "friends", "listed", "statuses")


def _word(cell: object) -> str | None:
    if isinstance(cell, list | dict):
        raise ValueError
    return None if is_missing(cell) else spell(cell).strip()[:500]


def parse_post(cell: object) -> str | None:
    return str(number) if (number := parse_id(cell)) else None


@lru_cache(maxsize=1024)
def parse_client(cell: object) -> str | None:
    return (name := _word(cell)) and (_ANCHOR.sub("", name) or None)


def parse_links(cell: object) -> str | None:
    return " ".join(dict.fromkeys(re.findall(r"""https?://[^\s'"<>]+?(?=,?(?:[\s'"<>]|$))""", str(cell)))) or None


def _signed_id(cell: object) -> int | None:
    """A VK community's is negative."""
    return -(parse_id(spell(cell)[1:]) or 0) or None if str(cell).startswith("-") else parse_id(cell)


def _exact_text(cell: object) -> str:
    """Only X escapes its texts."""
    return cell if isinstance(cell, str) else parse_text(cell)


def _label_parser(meanings: Mapping[str, str]) -> Callable[[Any], str | None]:
    """A column has few different labels, so each is parsed once. A list cannot be a key of the cache."""
    parse = partial(parse_label, meanings=meanings)
    cached = lru_cache(None)(parse)
    return lambda cell: parse(cell) if type(cell) is list else cached(cell)


def parsers_for(platform: str, meanings: Mapping[str, str], day_first: bool | None) -> Parsers:
    is_x = platform == "x"
    read_date = parse_date if day_first is None else partial(parse_date, day_first=day_first)
    return {
        "text": parse_text if is_x else _exact_text,
        **dict.fromkeys(("tweet_id", "retweet_of", "first_version"), parse_id),
        **dict.fromkeys(("author_id", "reply_to_author_id", "retweeted_author_id"), parse_id if is_x else _signed_id),
        **dict.fromkeys(_POSTS, parse_post if is_x else _word),
        **dict.fromkeys(("author", "reply_to_author", "retweeted_author"), parse_handle),
        **dict.fromkeys(_COUNTS, parse_count),
        "created_at": read_date,
        "version_at": partial(parse_exact_date, day_first=day_first),
        **dict.fromkeys(("account", "retweeted_account"), _word),
        "lang": parse_language,
        "client": parse_client,
        "links": parse_links,
        "truncated": lambda cell: 1 if label_key(cell) == "1" else None,
        "label": _label_parser(meanings),
    }


def unreadable(field: str, column: str, error: Exception) -> Remark:
    """It never quotes the cell, so that all such records are counted in one message."""
    advice = ""
    if field == "created_at" and "--dates" in str(error):
        advice = " (see --dates)"
    elif field == "label" and "--label-map" in str(error):
        advice = " (see --label-map)"
    return Remark(f"have a value in {column!r} that cannot be read as {field}{advice}, which is left unknown")


def extra_of(cells: Mapping[str, Any]) -> str | None:
    """JSON, without the cells that are empty."""
    filled = {name: cell for name, cell in cells.items() if not (cell in ("", [], None) or cell != cell)}
    if not filled:
        return None
    try:
        spelt = json.dumps(filled, ensure_ascii=False, sort_keys=True, default=str, allow_nan=False)
    except (ValueError, TypeError):  # JSON has no NaN, nor keys of several types
        spelt = json.dumps({name: str(cell) for name, cell in filled.items()}, ensure_ascii=False, sort_keys=True)
    return _NUL.sub("\\1\ufffd", spelt) if "\\u0000" in spelt else spelt
