"""From a table's rows to tweets. CSV, spreadsheets, Parquet, dumps and JSON without a field map all end here."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, repeat
from typing import Any

import pyarrow as pa

from corpus.readers.columns import Column, Parser, any_is_blank, as_list, parse_column
from corpus.readers.dates import in_utc
from corpus.readers.fields import Parsers, extra_of, parsers_for, unreadable
from corpus.readers.labels import labels_in
from corpus.readers.maps import Conventions, Format
from corpus.readers.platforms import youtube_takeout
from corpus.readers.records import EMPTY_TEXT, Record, Reject, Remark, Tweet, TweetTable
from corpus.readers.tables import keyed, toloka
from corpus.readers.tables.by_column import columns_of, widths_of
from corpus.readers.tables.layout import FIXED_FORMATS, Cells, Layout, filled_cells
from corpus.readers.tables.table_ids import (
    account_of_id,
    as_number,
    bluesky_account,
    chats_of,
    parse_any_id,
    post_in_chat,
)
from corpus.readers.tables.table_platforms import LARGEST_ROW_NUMBER, platform_named
from corpus.readers.tables.totals import find_totals_row
from corpus.readers.tables.unread_columns import unread_columns
from corpus.readers.tweet_tables import table_of
from corpus.readers.values import DAMAGED_ID, cell_text, is_missing, is_rounded_id, parse_id
from corpus.scheme import MIXED, UNKNOWN
from corpus.text.retweets import whole_retweet

ROWS_PER_BLOCK = 5000

# Outside X, the columns of ids fill other fields.
_POST_FIELDS = {
    "tweet_id": "post_id",
    "retweet_of": "repost_of",
    "reply_to": "reply_to",
    "quote_of": "quote_of",
    "conversation": "conversation",
}
_ACCOUNT_FIELDS = {"author_id": "account", "retweeted_author_id": "retweeted_account"}
_REPEATED_HEADER = "the header is repeated"
_TOTALS = "the row holds the table's totals"
_SEVERAL_CLASSES = Remark("were given several classes, and are mixed")


def read_block(layout: Layout, lines: Sequence[int], rows: Sequence[Cells]) -> list[Record]:
    """Reads rows, and says which of their columns were left."""
    totals: list[Record] = []
    index = find_totals_row(layout, rows)
    if index is not None:
        totals.append(Reject.of(lines[index], _TOTALS, "\t".join(map(cell_text, filled_cells(rows[index])))))
        lines = [*lines[:index], *lines[index + 1 :]]
        rows = [*rows[:index], *rows[index + 1 :]]
    return [*unread_columns(layout, rows), *read_rows(layout, lines, rows), *totals]


def read_rows(layout: Layout, lines: Sequence[int], rows: Sequence[Cells]) -> list[Record]:
    """Reads rows a whole column at a time, which is fast. A part that fails is halved down to the bad row."""
    if not rows:
        return []
    try:
        return _read_columns(layout, lines, rows)
    except (ValueError, TypeError) as error:
        if len(rows) == 1:
            return _read_bad_row(layout, lines[0], rows[0], error)
        half = len(rows) // 2
        return read_rows(layout, lines[:half], rows[:half]) + read_rows(layout, lines[half:], rows[half:])


def _read_bad_row(layout: Layout, line: int, row: Cells, error: Exception) -> list[Record]:
    """Rejects a row, unless it is a table's empty one, or only has spare empty cells at its end."""
    cells = ["" if cell is None else cell_text(cell) for cell in row]
    if not "".join(cells).strip():
        return [Reject(line, EMPTY_TEXT)] if layout.is_nested else []
    if len(cells) > layout.width and not "".join(cells[layout.width :]).strip():
        return read_rows(layout, [line], [row[: layout.width]])
    if tuple(cell.strip() for cell in cells) == layout.header:
        reason = _REPEATED_HEADER
    elif isinstance(error, ValueError):
        reason = str(error)
    else:
        reason = "a cell holds a list or an object"
    return [Reject.of(line, reason, "\t".join(cells))]


def _read_columns(layout: Layout, lines: Sequence[int], rows: Sequence[Cells]) -> list[Record]:
    """Reads all the rows, or raises ValueError or TypeError if any is bad."""
    if wrong_widths := widths_of(rows) - {layout.width}:
        raise ValueError(f"the row has {wrong_widths.pop()} cells where {layout.width} are expected")
    columns = columns_of(rows)
    if _repeats_header(layout, rows, columns):
        raise ValueError(_REPEATED_HEADER)
    if layout.format == keyed.FORMAT:
        return _read_keyed(layout, lines, rows)
    if layout.known_format:
        return _read_as_records(layout, layout.known_format, lines, rows)
    if layout.platform_column is not None:
        return _read_by_platform(layout, layout.platform_column, lines, rows)
    return _read_tweets(layout, lines, rows, columns)


def _repeats_header(layout: Layout, rows: Sequence[Cells], columns: Sequence[Column]) -> bool:
    if layout.is_nested or not layout.header:
        return False
    return layout.header[0] in as_list(columns[0]) and layout.header in map(tuple, rows)


def _read_as_records(layout: Layout, format: Format, lines: Sequence[int], rows: Sequence[Cells]) -> list[Record]:
    """Reads a table of a platform's records by that platform's field map."""
    conventions = Conventions(layout.options, layout.meanings or {}, layout.day_first)
    records: list[Record] = []
    for line, row in zip(lines, rows, strict=True):
        if any(row):
            records += format.read(dict(zip(layout.header, row, strict=True)), line, conventions)
    return records


def _read_tweets(
    layout: Layout, lines: Sequence[int], rows: Sequence[Cells], columns: Sequence[Column]
) -> list[Record]:
    cells = {field: columns[column] for field, column in layout.fields.items()}
    _join_parts(cells, layout)
    parsers = _parsers_of(layout)
    values: dict[str, Column] = {
        "text": _parse_texts(parsers["text"], cells.pop("text"), layout),
        "platform": [layout.platform] * len(lines),
    }
    remarks: list[Record] = []
    if layout.format == toloka.FORMAT and "label" in cells:
        cells["label"] = toloka.accepted_answers(layout.header, layout.fields["label"], rows, remarks)
    for field, column in cells.items():
        values[field] = _parse_column(parsers[field], column, remarks, field, layout.name(layout.fields.get(field, 0)))
    remarks += _remarks_on(cells, values)

    if layout.platform != "x":
        _scope_ids(values, layout.platform, chats_of(layout.platform, layout.header, columns))
    if "tweet_id" in values and "created_at" in values and layout.format not in FIXED_FORMATS:
        values["created_at"] = list(map(in_utc, as_list(values["created_at"]), as_list(values["tweet_id"])))
    if extra := {layout.name(column): column for column in layout.extra_columns}:
        values["extra"] = [extra_of({name: row[column] for name, column in extra.items()}) for row in rows]
    return [*_tweets_of(lines, values), *remarks]


def _parse_texts(parse: Parser, cells: Column, layout: Layout) -> Column:
    texts, errors = parse_column(parse, cells)
    if errors:
        raise errors[min(errors)]
    if any_is_blank(texts):
        raise ValueError(EMPTY_TEXT)
    if layout.format == "twarc-csv":  # it writes a line break as \n
        return [text.replace("\\n", "\n") for text in as_list(texts)]
    return texts


def _remarks_on(cells: dict[str, Column], values: dict[str, Column]) -> list[Remark]:
    """Gives a remark for each cell that held several classes, and for each id that was rounded."""
    remarks = []
    labels = as_list(values.get("label", ()))
    if MIXED in labels:
        pairs = zip(as_list(cells["label"]), labels, strict=True)
        remarks += [_SEVERAL_CLASSES for cell, label in pairs if label == MIXED and len(labels_in(cell)) > 1]
    if not all(as_list(values.get("tweet_id", ()))):
        remarks += [DAMAGED_ID for cell in as_list(cells["tweet_id"]) if is_rounded_id(cell)]
    return remarks


def _tweets_of(lines: Sequence[int], values: dict[str, Column]) -> list[Record]:
    """Builds tweets from a column for each field. What Arrow has parsed stays in a table."""
    if any(isinstance(column, pa.Array) for column in values.values()):
        return [TweetTable(table_of({"line": lines, **values}), range(len(lines)))]
    columns = [values.get(field, repeat(None)) for field in Tweet.__struct_fields__[1:]]  # the first is the line
    return list(map(Tweet, lines, *columns))


def _read_keyed(layout: Layout, lines: Sequence[int], rows: Sequence[Cells]) -> list[Record]:
    if not all(map(any, rows)):
        raise ValueError("the row is empty")
    records: list[Record] = []
    labels: Column = [None] * len(rows)
    column = layout.fields.get("label")
    if column is not None:
        cells = [row[column] for row in rows]
        labels = _parse_column(_parsers_of(layout)["label"], cells, records, "label", layout.name(column))
    is_prediction = column == keyed.prediction_column(layout.header)
    for line, row, label in zip(lines, rows, as_list(labels), strict=True):
        records.append(keyed.keyed_record(layout.header, line, row, label, is_prediction))
    return records


def _read_by_platform(layout: Layout, column: int, lines: Sequence[int], rows: Sequence[Cells]) -> list[Record]:
    """Reads each run of rows under the platform that its cells name.

    A row that names a platform we do not know is not X's, whatever the rest of the table looks like.
    """

    def platform_of_row(index: int) -> str:
        cell = rows[index][column]
        if is_missing(cell):
            return layout.platform
        return platform_named(cell) or UNKNOWN

    records: list[Record] = []
    for platform, run in groupby(range(len(rows)), platform_of_row):
        indices = list(run)
        part = slice(indices[0], indices[-1] + 1)
        records += _read_columns(replace(layout, platform=platform, platform_column=None), lines[part], rows[part])
    return records


def _parsers_of(layout: Layout) -> Parsers:
    """Picks each field's parser. Texts are always unescaped as X's are: many a table is from X and does not say so."""
    parsers = parsers_for("x", layout.meanings or {}, layout.day_first)
    if layout.platform != "x":
        parsers |= dict.fromkeys((*_POST_FIELDS, *_ACCOUNT_FIELDS), parse_any_id)
    if layout.format == youtube_takeout.FORMAT:
        parsers["text"] = youtube_takeout.comment_text
    if layout.id_may_be_row_number:
        parsers["tweet_id"] = _id_unless_row_number if layout.platform == "x" else _any_id_unless_row_number
    return parsers


def _scope_ids(values: dict[str, Column], platform: str, chats: Sequence[str | None]) -> None:
    """Rewrites the ids in `values` as a platform other than X has them: a post's within its chat or file."""
    for column, field in _POST_FIELDS.items():
        if column in values:
            posts = as_list(values.pop(column))
            values[field] = [post_in_chat(platform, chat, post) for chat, post in zip(chats, posts, strict=True)]
    for column, field in _ACCOUNT_FIELDS.items():
        if column in values:
            author_ids = as_list(values[column])
            values[field] = [account_of_id(platform, author_id) for author_id in author_ids]
            values[column] = list(map(as_number, author_ids))
    if platform == "bluesky" and "post_id" in values:
        given = as_list(values["account"]) if "account" in values else repeat(None)
        values["account"] = [
            bluesky_account(post) or other for post, other in zip(values["post_id"], given, strict=False)
        ]
        if "author" in values:  # some tables give the DID in place of the handle
            values["author"] = [None if str(name).startswith("did:") else name for name in as_list(values["author"])]


def _join_parts(cells: dict[str, Column], layout: Layout) -> None:
    """Joins, in `cells`, a date or a text that is spread over two columns."""
    if "time" in cells:
        days = as_list(cells["created_at"]) if "created_at" in cells else repeat(None)
        cells["created_at"] = list(map(_with_time, days, as_list(cells.pop("time"))))
    if long_texts := as_list(cells.pop("long_text", ())):
        _take_longer_texts(cells, long_texts)
    originals = as_list(cells.pop("original_text", ()))
    if originals and layout.is_nested:  # scrapers cut a retweet's text as X does
        cells["text"] = [
            (isinstance(original, str) and whole_retweet(str(text), None, original)) or text
            for text, original in zip(as_list(cells["text"]), originals, strict=True)
        ]


def _take_longer_texts(cells: dict[str, Column], long_texts: Sequence[Any]) -> None:
    """Takes the longer of each row's two texts, which is then not truncated."""
    texts = list(as_list(cells["text"]))
    truncated = list(as_list(cells.get("truncated", ())))
    for index, long_text in enumerate(long_texts):
        if (
            isinstance(long_text, str)
            and not is_missing(long_text)
            and len(long_text) > len(cell_text(texts[index] or ""))
        ):
            texts[index] = long_text
            if truncated:
                truncated[index] = False
    cells["text"] = texts
    if truncated:
        cells["truncated"] = truncated


def _parse_column(parse: Parser, column: Column, remarks: list[Record], field: str, name: str) -> Column:
    """Parses a column. A cell that cannot be read gives None, and adds to `remarks`."""
    values, errors = parse_column(parse, column)
    remarks += [unreadable(field, name, error) for error in errors.values()]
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
    """Adds a time of day to a date that has none."""
    date = str(day).removesuffix(" 00:00:00")
    if is_missing(day) or is_missing(time) or ":" in date or ":" not in str(time):
        return day
    return f"{date} {time}"
