"""Which platform a table's posts are from. It is X, or any other, only where something says so."""

import re
from collections.abc import Sequence

from corpus.readers.headers import ELSEWHERE, plain_name, words_of
from corpus.readers.platforms import x_ids
from corpus.readers.platforms.known import PLATFORM_READERS
from corpus.readers.tables.layout import SAMPLE_ROWS, Cells, Layout
from corpus.readers.values import is_missing

LARGEST_ROW_NUMBER = 10**9

_PLATFORM_BY_WORD = {
    word: platform.name for platform in PLATFORM_READERS for word in (platform.name, *platform.aliases)
}
_UNMISTAKABLE_IDS = {
    platform.name: platform.unmistakable_id for platform in PLATFORM_READERS if platform.unmistakable_id
}
_PLATFORM_COLUMNS = ("platform", "network", "socialnetwork", "платформа", "соцсеть")
_LINK_COLUMNS = ("url", "link", "permalink", "posturl", "ссылка")
_OF_ANOTHER_POST = ELSEWHERE - {"url", "link"} | {"root", "thread", "conversation", "subject", "embed", "top"}
_X_WORD = re.compile("tweet|twit|твит|^ttext$")
_X_FIELD = re.compile("(?:idstr|statusid|restid|screenname)$")  # of X's API, which others have copied
_FOREIGN_ID = re.compile("message|comment")


def platform_named(cell: object) -> str | None:
    return _PLATFORM_BY_WORD.get(plain_name(cell))


def platform_column(header: Sequence[str], rows: Sequence[Cells]) -> int | None:
    """Finds a column that gives each row's platform. One of the same name may hold iOS and Android."""
    for column, name in enumerate(header):
        if plain_name(name) in _PLATFORM_COLUMNS and any(platform_named(row[column]) for row in rows):
            return column
    return None


def unmistakable_ids(header: Sequence[str], id_column: int | None, rows: Sequence[Cells]) -> tuple[str, int] | None:
    """Finds a column whose ids could only be one platform's. Returns that platform and the column."""
    columns = [column for column, name in enumerate(header) if _OF_ANOTHER_POST.isdisjoint(words_of(name))]
    for column in sorted(columns, key=lambda column: column != id_column):
        ids = [row[column] for row in rows[:SAMPLE_ROWS] if not is_missing(row[column])]
        for platform, shape in _UNMISTAKABLE_IDS.items():
            fitting = [cell for cell in ids if isinstance(cell, str) and shape.fullmatch(cell.strip())]
            if 2 * len(fitting) > len(ids):
                return platform, column
    return None


def is_from_x(layout: Layout, rows: Sequence[Cells]) -> bool:
    """Whether a table's header and first rows show it to be X's. The signs are tried from the surest."""
    names = [plain_name(name) for name in layout.header]
    rows = rows[:SAMPLE_ROWS]
    id_column = layout.fields.get("tweet_id")
    date_column = layout.fields.get("created_at")
    id_name = names[id_column] if names and id_column is not None else ""
    link_columns = [column for column, name in enumerate(names) if name in _LINK_COLUMNS or column == id_column]
    if _X_WORD.search(id_name) or any(x_ids.are_links([row[column] for row in rows]) for column in link_columns):
        return True

    ids = [] if id_column is None else [x_ids.id_or_none(row[id_column]) for row in rows]
    if ids and date_column is not None:
        dates = [x_ids.date_or_none(row[date_column], layout.day_first) for row in rows]
        agree = x_ids.agree_with_dates(ids, dates)
        if agree is not None:
            return agree
    if _X_FIELD.search(id_name):
        return True
    if _FOREIGN_ID.search(id_name):
        return False

    long_ids = [number for number in ids if number and number > LARGEST_ROW_NUMBER]
    if 2 * sum(map(x_ids.carries_time, long_ids)) > len(long_ids):
        return True
    has_ids_of_its_own = id_name not in ("", "id") and any(ids) and not long_ids
    speaks_of_tweets = any(_X_WORD.search(name) or _X_FIELD.search(name) for name in names)
    return speaks_of_tweets and not has_ids_of_its_own
