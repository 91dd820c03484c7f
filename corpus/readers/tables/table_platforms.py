"""Which platform a table's posts are from. It is X, or any other, only where something says so."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from corpus.readers.dates import date_from_id, parse_date
from corpus.readers.headers import ELSEWHERE, plain_name, words_of
from corpus.readers.values import is_missing, parse_id, spell
from corpus.scheme import UNKNOWN

Cells = Sequence[object]

LARGEST_ROW_NUMBER = 10**9
_SPELLINGS = {
    "x": "x twitter твиттер",
    "telegram": "telegram tg телеграм",
    "vk": "vk vkontakte вк вконтакте",
    "youtube": "youtube ютуб",
    "bluesky": "bluesky bsky",
    "mastodon": "mastodon",
}
_PLATFORM_BY_WORD = {word: platform for platform, words in _SPELLINGS.items() for word in words.split()}
_PLATFORM_COLUMNS = ("platform", "network", "socialnetwork", "платформа", "соцсеть")
_LINK_COLUMNS = ("url", "link", "permalink", "posturl", "ссылка")
_X_LINK = re.compile(r"https?://(?:\w+\.)?(?:twitter|x)\.com/.*status(?:es)?/\d")
# Ids that no other platform's could be taken for.
_ID_SHAPES = {
    "bluesky": re.compile(r"at://[^/]+/app\.bsky\.feed\.post/[\w.~:-]+"),
    "youtube": re.compile(r"Ug[\w-]{10,}4AaABA\w+(?:\.[\w-]+)?|Ug[\w-]{10,}CoAEC(?:\.[\w-]+)?"),
}
_OF_ANOTHER_POST = ELSEWHERE - {"url", "link"} | {"root", "thread", "conversation", "subject", "embed", "top"}
_X_WORD = re.compile("tweet|twit|твит|^ttext$")
_X_FIELD = re.compile("(?:idstr|statusid|restid|screenname)$")  # of X's API, which others have copied
_FOREIGN_ID = re.compile("message|comment")
# Facebook's and Instagram's ids are shorter, and would pass for tweets of 2010 or 2011.
_SUREST_X_ID = 10**17
_SAMPLE = 200


def platform_named(cell: object) -> str | None:
    return _PLATFORM_BY_WORD.get(plain_name(cell))


def platform_column(header: Sequence[str], rows: Sequence[Cells]) -> int | None:
    """A column that gives each row's platform. One of the same name may hold iOS and Android."""
    for place, name in enumerate(header):
        if plain_name(name) in _PLATFORM_COLUMNS and any(platform_named(row[place]) for row in rows):
            return place
    return None


def telling_ids(header: Sequence[str], id_column: int | None, rows: Sequence[Cells]) -> tuple[str, int] | None:
    """A platform, and the column whose ids could only be that platform's."""
    columns = [place for place, name in enumerate(header) if _OF_ANOTHER_POST.isdisjoint(words_of(name))]
    for column in sorted(columns, key=lambda place: place != id_column):
        ids = [row[column] for row in rows[:_SAMPLE] if not is_missing(row[column])]
        for platform, shape in _ID_SHAPES.items():
            fitting = [cell for cell in ids if isinstance(cell, str) and shape.fullmatch(cell.strip())]
            if 2 * len(fitting) > len(ids):
                return platform, column
    return None


def platform_of(header: Sequence[str], fields: Mapping[str, int], rows: Sequence[Cells], day_first: bool | None) -> str:
    """X or unknown, by a table's header and its first rows."""
    names = [plain_name(name) for name in header]
    rows = rows[:_SAMPLE]
    id_column = fields.get("tweet_id")
    id_name = names[id_column] if names and id_column is not None else ""
    link_columns = [place for place, name in enumerate(names) if name in _LINK_COLUMNS or place == id_column]
    if _X_WORD.search(id_name) or any(_are_links_to_x([row[place] for row in rows]) for place in link_columns):
        return "x"

    ids = [_number(row[id_column]) if id_column is not None else None for row in rows]
    dates = [_date(row[fields["created_at"]], day_first) if "created_at" in fields else None for row in rows]
    gap = _usual_gap(ids, dates)
    if gap is not None and gap <= timedelta(days=1):
        return "x"
    if gap is not None and gap > timedelta(days=365):
        return UNKNOWN  # Mastodon's and Discord's ids carry the time too, but count it otherwise
    if _X_FIELD.search(id_name):
        return "x"
    if _FOREIGN_ID.search(id_name):
        return UNKNOWN

    long_ids = [number for number in ids if number and number > LARGEST_ROW_NUMBER]
    timed_ids = [number for number in long_ids if number >= _SUREST_X_ID and date_from_id(number)]
    if 2 * len(timed_ids) > len(long_ids):
        return "x"
    has_ids_of_its_own = id_name not in ("", "id") and any(ids) and not long_ids
    speaks_of_tweets = any(_X_WORD.search(name) or _X_FIELD.search(name) for name in names)
    return "x" if speaks_of_tweets and not has_ids_of_its_own else UNKNOWN


def _are_links_to_x(cells: Cells) -> bool:
    filled = [spell(cell).strip() for cell in cells if not is_missing(cell)]
    return bool(filled) and all(_X_LINK.match(cell) for cell in filled)


def _number(cell: object) -> int | None:
    with suppress(ValueError, TypeError):
        return parse_id(cell)
    return None


def _date(cell: object, day_first: bool | None) -> str | None:
    with suppress(ValueError, TypeError):
        return parse_date(cell, day_first)
    return None


def _usual_gap(ids: Sequence[int | None], dates: Sequence[str | None]) -> timedelta | None:
    """The median distance between a row's date and the time that its id would carry on X."""
    gaps = sorted(
        abs(datetime.fromisoformat(date) - datetime.fromisoformat(carried))
        for number, date in zip(ids, dates, strict=True)
        if date and (carried := date_from_id(number))
    )
    return gaps[len(gaps) // 2] if gaps else None
