"""From a table's rows to tweets. CSV, spreadsheets, Parquet, dumps and JSON without a field map all end here."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, repeat
from typing import Any

from corpus.readers.dates import in_utc
from corpus.readers.fields import Parsers, extra_of, parsers_for, unreadable
from corpus.readers.labels import labels_in
from corpus.readers.maps import Conventions
from corpus.readers.platforms import youtube_takeout
from corpus.readers.records import EMPTY_TEXT, Record, Reject, Remark, Tweet
from corpus.readers.tables import keyed, toloka
from corpus.readers.tables.layout import Cells, Layout
from corpus.readers.tables.table_ids import (
    account_of_id,
    as_number,
    bluesky_account,
    chats_of,
    parse_any_id,
    post_in_chat,
)
from corpus.readers.tables.table_platforms import LARGEST_ROW_NUMBER, platform_named
from corpus.readers.tables.unread_columns import unread_columns
from corpus.readers.values import DAMAGED_ID, is_missing, is_rounded_id, parse_count, parse_handle, parse_id, spell
from corpus.scheme import MIXED, UNKNOWN
from corpus.text.retweets import whole_retweet

ROWS_PER_BLOCK = 5000

# Outside X, the columns of ids fill other fields.
_POST_FIELDS = {"tweet_id": "post_id", "retweet_of": "repost_of"} | {
    name: name for name in ("reply_to", "quote_of", "conversation")
}
_ACCOUNT_FIELDS = {"author_id": "account", "retweeted_author_id": "retweeted_account"}
_SEVERAL_CLASSES = Remark("were given several classes, and are mixed")
_PLAIN_COLUMNS: dict[object, re.Pattern[str]] = {
    parse_count: re.compile(r"(?:[0-9]{1,18}+\n)*+"),
    parse_id: re.compile(r"(?:[1-8][0-9]{0,18}+\n)*+"),
    parse_handle: re.compile(r"(?:(?!NULL\n)[A-Za-z0-9_]++\n)*+"),
}


def read_block(layout: Layout, lines: Sequence[int], rows: Sequence[Cells]) -> list[Record]:
    """Reads rows, and says which of their columns were left."""
    return [*unread_columns(layout, rows), *read_rows(layout, lines, rows)]


def read_rows(layout: Layout, lines: Sequence[int], rows: Sequence[Cells]) -> list[Record]:
    """Whole columns are parsed at once, which is fast. A part that fails is halved down to the bad row."""
    if not rows:
        return []
    try:
        return _read_columns(layout, lines, rows)
    except (ValueError, TypeError) as error:
        if len(rows) > 1:
            half = len(rows) // 2
            return read_rows(layout, lines[:half], rows[:half]) + read_rows(layout, lines[half:], rows[half:])
        cells = ["" if cell is None else spell(cell) for cell in rows[0]]
        if not "".join(cells).strip():
            return [Reject(lines[0], EMPTY_TEXT)] * layout.is_nested
        if len(cells) > layout.width and not "".join(cells[layout.width :]).strip():
            return read_rows(layout, lines, [rows[0][: layout.width]])
        reason = error if isinstance(error, ValueError) else "a cell holds a list or an object"
        if tuple(cell.strip() for cell in cells) == layout.header:
            reason = "the header is repeated"
        return [Reject.of(lines[0], reason, "\t".join(cells))]


def _read_columns(layout: Layout, lines: Sequence[int], rows: Sequence[Cells]) -> list[Record]:
    if wrong := set(map(len, rows)) - {layout.width}:
        raise ValueError(f"the row has {wrong.pop()} cells where {layout.width} are expected")
    if not layout.is_nested and layout.header in map(tuple, rows):
        raise ValueError("the header is repeated")
    if layout.format == keyed.FORMAT:
        return _read_keyed(layout, lines, rows)
    if platform := layout.known_format:
        conventions = Conventions(layout.options, layout.meanings or {}, layout.day_first)
        posts = (
            (line, dict(zip(layout.header, row, strict=True)))
            for line, row in zip(lines, rows, strict=True)
            if any(row)
        )
        return [record for line, post in posts for record in platform.read(post, line, conventions)]
    if layout.platform_column is not None:
        return _read_by_platform(layout, layout.platform_column, lines, rows)

    columns = list(zip(*rows, strict=True))
    cells: dict[str, Sequence[Any]] = {field: columns[index] for field, index in layout.fields.items()}
    _join_parts(cells, layout)
    parsers = _parsers_of(layout)
    texts = list(map(parsers["text"], cells.pop("text")))
    if not all(map(str.strip, texts)):
        raise ValueError(EMPTY_TEXT)
    records: list[Record] = []
    if layout.format == toloka.FORMAT and "label" in cells:
        cells["label"] = toloka.accepted_answers(layout.header, layout.fields["label"], rows, records)
    values: dict[str, Any] = {"platform": repeat(layout.platform)}
    for field, column in cells.items():
        values[field] = _parse_column(parsers[field], column, records, field, layout.name(layout.fields.get(field, 0)))
    if MIXED in values.get("label", ()):
        given = zip(cells["label"], values["label"], strict=True)
        records += [_SEVERAL_CLASSES for cell, label in given if label == MIXED and len(labels_in(cell)) > 1]
    # twarc-csv writes a line break as \n.
    values["text"] = [text.replace("\\n", "\n") for text in texts] if layout.format == "twarc-csv" else texts
    if None in values.get("tweet_id", ()):
        records += [DAMAGED_ID] * sum(map(is_rounded_id, cells["tweet_id"]))
    if layout.platform != "x":
        _scope_ids(values, layout.platform, chats_of(layout.platform, layout.header, columns))
    if "tweet_id" in values and "created_at" in values and layout.format not in ("RuTweetCorp", "SentiRuEval"):
        values["created_at"] = list(map(in_utc, values["created_at"], values["tweet_id"]))
    if left := {layout.name(index): index for index in layout.left}:
        values["extra"] = [extra_of({name: row[index] for name, index in left.items()}) for row in rows]
    fields = Tweet.__struct_fields__[1 : 1 + max(map(Tweet.__struct_fields__.index, values))]
    return [*map(Tweet, lines, *(values.get(name, repeat(None)) for name in fields)), *records]


def _read_keyed(layout: Layout, lines: Sequence[int], rows: Sequence[Cells]) -> list[Record]:
    if not all(map(any, rows)):
        raise ValueError("the row is empty")
    records: list[Record] = []
    labels: list[str | None] = [None] * len(rows)
    column = layout.fields.get("label")
    if column is not None:
        cells = [row[column] for row in rows]
        labels = _parse_column(_parsers_of(layout)["label"], cells, records, "label", layout.name(column))
    is_prediction = column == keyed.prediction_column(layout.header)
    for line, row, label in zip(lines, rows, labels, strict=True):
        records.append(keyed.keyed_record(layout.header, line, row, label, is_prediction))
    return records


def _read_by_platform(layout: Layout, column: int, lines: Sequence[int], rows: Sequence[Cells]) -> list[Record]:
    """A row that names a platform we do not know is not X's, whatever the rest of the table looks like."""

    def platform_of_row(place: int) -> str:
        cell = rows[place][column]
        return layout.platform if is_missing(cell) else platform_named(cell) or UNKNOWN

    records: list[Record] = []
    for platform, run in groupby(range(len(rows)), platform_of_row):
        places = list(run)
        part = slice(places[0], places[-1] + 1)
        records += _read_columns(replace(layout, platform=platform, platform_column=None), lines[part], rows[part])
    return records


def _parsers_of(layout: Layout) -> Parsers:
    """Texts are unescaped as X's are, whatever the platform: many a table is from X and does not say so."""
    parsers = parsers_for("x", layout.meanings or {}, layout.day_first)
    if layout.platform != "x":
        parsers |= dict.fromkeys((*_POST_FIELDS, *_ACCOUNT_FIELDS), parse_any_id)
    if layout.format == youtube_takeout.FORMAT:
        parsers["text"] = youtube_takeout.comment_text
    if layout.id_may_be_row_number:
        parsers["tweet_id"] = _id_unless_row_number if layout.platform == "x" else _any_id_unless_row_number
    return parsers


def _scope_ids(values: dict[str, Any], platform: str, chats: Sequence[str | None]) -> None:
    for column, field in _POST_FIELDS.items():
        if column in values:
            posts = values.pop(column)
            values[field] = [post_in_chat(platform, chat, post) for chat, post in zip(chats, posts, strict=True)]
    for column, field in _ACCOUNT_FIELDS.items():
        if column in values:
            values[field] = [account_of_id(platform, author_id) for author_id in values[column]]
            values[column] = list(map(as_number, values[column]))
    if platform == "bluesky" and "post_id" in values:
        given = values.get("account", repeat(None))
        values["account"] = [
            bluesky_account(post) or other for post, other in zip(values["post_id"], given, strict=False)
        ]
        if "author" in values:  # some tables give the DID in place of the handle
            values["author"] = [None if str(name).startswith("did:") else name for name in values["author"]]


def _join_parts(cells: dict[str, Sequence[Any]], layout: Layout) -> None:
    """A date or a text may be spread over two columns."""
    if "time" in cells:
        cells["created_at"] = list(map(_with_time, cells.get("created_at", repeat(None)), cells.pop("time")))
    if longer := cells.pop("long_text", None):
        pairs = list(zip(cells["text"], longer, strict=True))
        is_longer = [
            isinstance(long, str) and not is_missing(long) and len(long) > len(spell(text or ""))
            for text, long in pairs
        ]
        cells["text"] = [pair[chosen] for pair, chosen in zip(pairs, is_longer, strict=True)]
        if "truncated" in cells:
            cells["truncated"] = [
                flag and not chosen for flag, chosen in zip(cells["truncated"], is_longer, strict=True)
            ]
    if (originals := cells.pop("original_text", None)) and layout.is_nested:  # scrapers cut a retweet's text as X does
        pairs = list(zip(cells["text"], originals, strict=True))
        cells["text"] = [
            (isinstance(body, str) and whole_retweet(str(text), None, body)) or text for text, body in pairs
        ]


def _parse_column(
    parse: Callable[[Any], Any], column: Sequence[Any], remarks: list[Record], field: str, name: str
) -> list[Any]:
    """A column of plain digits or plain handles is recognised in one match, with no call for each cell."""
    with suppress(TypeError):  # cells that are not text
        joined = "\n".join(column) + "\n" if parse in _PLAIN_COLUMNS else ""
        if joined and _PLAIN_COLUMNS[parse].fullmatch(joined) and joined.count("\n") == len(column):
            return list(column if parse is parse_handle else map(int, column))
    with suppress(ValueError, TypeError):
        return list(map(parse, column))
    values = []
    for cell in column:
        try:
            values.append(parse(cell))
        except (ValueError, TypeError) as error:
            values.append(None)
            remarks.append(unreadable(field, name, error))
    return values


def _id_unless_row_number(cell: object) -> int | None:
    try:
        number = parse_id(cell)
    except (ValueError, TypeError):  # the table's own key, such as a UUID
        return None
    return number if number and number > LARGEST_ROW_NUMBER else None


def _any_id_unless_row_number(cell: object) -> str | None:
    identifier = parse_any_id(cell)
    number = as_number(identifier)
    return None if number is not None and number <= LARGEST_ROW_NUMBER else identifier


def _with_time(day: object, time: object) -> object:
    spelt = str(day).removesuffix(" 00:00:00")
    return day if is_missing(day) or is_missing(time) or ":" in spelt or ":" not in str(time) else f"{spelt} {time}"
