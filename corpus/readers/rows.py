"""From a table's rows to tweets. CSV, spreadsheets, Parquet, dumps and flat JSON all end here."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import repeat
from typing import Any

from corpus.readers.dates import parse_date
from corpus.readers.labels import label_key, parse_label
from corpus.readers.layout import Cells, Layout
from corpus.readers.records import Record, Reject, Tweet
from corpus.readers.values import (
    DAMAGED_ID,
    is_missing,
    is_rounded_id,
    parse_count,
    parse_handle,
    parse_id,
    parse_language,
    parse_text,
    spell,
)

_LARGEST_ROW_NUMBER = 10**9
_PLAIN_COLUMNS: dict[object, re.Pattern[str]] = {
    parse_count: re.compile(r"(?:[0-9]{1,18}+\n)*+"),
    parse_id: re.compile(r"(?:[1-8][0-9]{0,18}+\n)*+"),
    parse_handle: re.compile(r"(?:(?!NULL\n)[A-Za-z0-9_]++\n)*+"),
}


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
            return []
        if len(cells) > layout.width and not "".join(cells[layout.width :]).strip():
            return read_rows(layout, lines, [rows[0][: layout.width]])
        reason = error if isinstance(error, ValueError) else "a cell holds a list or an object"
        if tuple(cell.strip() for cell in cells) == layout.header:
            reason = "the header is repeated"
        return [Reject.of(lines[0], reason, "\t".join(cells))]


def _read_columns(layout: Layout, lines: Sequence[int], rows: Sequence[Cells]) -> list[Record]:
    if wrong := set(map(len, rows)) - {layout.width}:
        raise ValueError(f"the row has {wrong.pop()} cells where {layout.width} are expected")
    columns = list(zip(*rows, strict=True))
    cells: dict[str, Iterable[object]] = {field: columns[index] for field, index in layout.fields.items()}
    if "time" in cells:
        cells["created_at"] = map(_with_time, cells["created_at"], cells.pop("time"))
    if longer := list(cells.pop("long_text", ())):  # API data, flattened into a table
        cells["text"] = [text if is_missing(long) else long for text, long in zip(cells["text"], longer, strict=True)]
        flags = zip(cells.get("truncated", repeat(None)), longer, strict=False)
        cells["truncated"] = [is_missing(long) and flag for flag, long in flags]
    parsers = _parsers(layout)
    values = {field: _parse_column(parsers.get(field, parse_count), column) for field, column in cells.items()}
    texts = values["text"]
    if not all(map(str.strip, texts)):
        raise ValueError("the text is empty")
    if layout.header and layout.header[layout.fields["text"]] in texts and layout.header in map(tuple, rows):
        raise ValueError("the header is repeated")
    if layout.format == "twarc-csv":  # it writes a line break as \n
        values["text"] = [text.replace("\\n", "\n") for text in texts]
    nothing = repeat(None)
    records: list[Record] = list(
        map(Tweet, lines, *(values.get(name, nothing) for name in Tweet.__struct_fields__[1:]))
    )
    if None in values.get("tweet_id", ()):
        records += [DAMAGED_ID] * sum(map(is_rounded_id, cells["tweet_id"]))
    return records


def _parse_column(parse: Callable[[Any], Any], column: Iterable[Any]) -> list[Any]:
    """A column of plain digits or plain handles is recognised in one match, with no call for each cell."""
    if type(column) is tuple and parse in _PLAIN_COLUMNS:
        with suppress(TypeError):  # cells that are not text
            joined = "\n".join(column) + "\n"
            if _PLAIN_COLUMNS[parse].fullmatch(joined) and joined.count("\n") == len(column):
                return list(column if parse is parse_handle else map(int, column))
    return list(map(parse, column))


def _parsers(layout: Layout) -> dict[str, Callable[[Any], Any]]:
    return {
        "text": parse_text,
        "tweet_id": _id_unless_row_number if layout.id_may_be_row_number else parse_id,
        "created_at": parse_date if layout.day_first is None else partial(parse_date, day_first=layout.day_first),
        "author": parse_handle,
        "author_id": parse_id,
        "lang": parse_language,
        "retweet_of": parse_id,
        "truncated": lambda cell: 1 if label_key(cell) == "1" else None,
        "label": lru_cache(None)(partial(parse_label, meanings=layout.meanings or {})),
    }


def _id_unless_row_number(cell: object) -> int | None:
    try:
        number = parse_id(cell)
    except ValueError:  # the table's own key, such as a UUID
        return None
    return number if number and number > _LARGEST_ROW_NUMBER else None


def _with_time(day: object, time: object) -> object:
    spelt = str(day).removesuffix(" 00:00:00")
    return day if is_missing(day) or is_missing(time) or ":" in spelt or ":" not in str(time) else f"{spelt} {time}"
