"""How each field of a tweet is read from a cell. The text makes a tweet: no other field can reject it."""

import json
import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

from corpus.readers.dates import parse_date, parse_exact_date
from corpus.readers.labels import label_key, parse_label
from corpus.readers.records import Remark
from corpus.readers.values import cell_text, is_missing, parse_count, parse_handle, parse_id, parse_language, parse_text

Parsers = dict[str, Callable[[Any], Any]]

_ANCHOR = re.compile(r"<[^<>]*>")
_LINK = re.compile(r"""https?://[^\s'"<>]+?(?=,?(?:[\s'"<>]|$))""")
_NUL = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")
_POSTS = ("post_id", "reply_to", "quote_of", "conversation", "repost_of")
_COUNTS = ("retweets", "favourites", "replies", "quotes", "followers", "friends", "listed", "statuses")


def _word(cell: object) -> str | None:
    if isinstance(cell, list | dict):
        raise ValueError
    return None if is_missing(cell) else cell_text(cell).strip()[:500]


def parse_post(cell: object) -> str | None:
    """Reads an id of X as a post_id."""
    number = parse_id(cell)
    return str(number) if number else None


@lru_cache(maxsize=1024)
def parse_client(cell: object) -> str | None:
    """Reads the name of the app, which X wraps in a link."""
    name = _word(cell)
    if not name:
        return name
    return _ANCHOR.sub("", name) or None


def parse_links(cell: object) -> str | None:
    """Finds the distinct addresses in a text or a list, and joins them with spaces."""
    return " ".join(dict.fromkeys(_LINK.findall(str(cell)))) or None


def _signed_id(cell: object) -> int | None:
    """Reads an id that may be negative, as a VK community's is."""
    if not str(cell).startswith("-"):
        return parse_id(cell)
    number = parse_id(cell_text(cell)[1:])
    return -number if number else None


def _exact_text(cell: object) -> str:
    """Takes a text as it is, since only X escapes its texts."""
    return cell if isinstance(cell, str) else parse_text(cell)


def _label_parser(meanings: Mapping[str, str]) -> Callable[[Any], str | None]:
    """Makes a parser that reads each of a column's few labels once. A list cannot be a key of the cache."""
    parse = partial(parse_label, meanings=meanings)
    cached = lru_cache(None)(parse)
    return lambda cell: parse(cell) if type(cell) is list else cached(cell)


def parsers_for(platform: str, meanings: Mapping[str, str], day_first: bool | None) -> Parsers:
    """Gives each field its parser."""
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
    """Makes the remark for a cell that cannot be read. It never quotes the cell, so that all are counted together."""
    advice = ""
    if field == "created_at" and "--dates" in str(error):
        advice = " (see --dates)"
    elif field == "label" and "--label-map" in str(error):
        advice = " (see --label-map)"
    return Remark(f"have a value in {column!r} that cannot be read as {field}{advice}, which is left unknown")


def extra_of(cells: Mapping[str, Any]) -> str | None:
    """Writes the cells that are filled as a JSON object, for `tweets.extra`."""
    filled = {name: cell for name, cell in cells.items() if not (cell in ("", [], None) or cell != cell)}
    if not filled:
        return None
    try:
        serialised = json.dumps(filled, ensure_ascii=False, sort_keys=True, default=str, allow_nan=False)
    except (ValueError, TypeError):  # JSON has no NaN, nor keys of several types
        serialised = json.dumps({name: str(cell) for name, cell in filled.items()}, ensure_ascii=False, sort_keys=True)
    return _NUL.sub("\\1\ufffd", serialised) if "\\u0000" in serialised else serialised
