"""The columns of a table that were not read, though they look as if they should be."""

from collections.abc import Sequence
from itertools import islice

from corpus.readers.headers import plain_name
from corpus.readers.lookalikes import field_of_column
from corpus.readers.records import Unread
from corpus.readers.tables import keyed, label_studio
from corpus.readers.tables.layout import Cells, Layout
from corpus.readers.tables.table_ids import chat_column
from corpus.readers.tables.table_platforms import LARGEST_ROW_NUMBER
from corpus.readers.values import cell_text, is_missing, is_rounded_id

_CELLS_TRIED = 20
# Every column of these tools is known, so only what a user may have added is of interest.
_SCRAPERS = ("twint", "twarc-csv")


def unread_columns(layout: Layout, rows: Sequence[Cells]) -> list[Unread]:
    unused = set(range(layout.width)) - set(layout.fields.values()) - _read_otherwise(layout)
    if layout.known_format or not (unused or layout.id_may_be_row_number):
        return []
    whole = [row for row in rows if len(row) == layout.width]
    suspects = []
    for column in sorted(unused):
        cells = _filled(whole, column)
        field = field_of_column(layout.name(column), cells) if cells else None
        if field and (field == "label" or layout.format not in _SCRAPERS):
            suspects.append(_unread(layout, column, field))
    column_of_ids = layout.fields.get("tweet_id")
    if layout.id_may_be_row_number and column_of_ids is not None:
        cells = _filled(whole, column_of_ids)
        if cells and all(_is_passed_over(cell, layout.platform) for cell in cells):
            suspects.append(_unread(layout, column_of_ids, "tweet_id"))
    # The user who names a field's column has chosen among them.
    return [unread for unread in suspects if unread.field not in layout.options.columns]


def _filled(rows: Sequence[Cells], column: int) -> list[object]:
    cells = (row[column] for row in rows)
    return list(islice((cell for cell in cells if cell != [] and not is_missing(cell)), _CELLS_TRIED))


def _is_passed_over(cell: object, platform: str) -> bool:
    """Whether a cell under a bare `id` is taken for the table's own number or key."""
    text = cell_text(cell).strip()
    if text.isdecimal():
        return len(text) < 20 and int(text) <= LARGEST_ROW_NUMBER
    return platform == "x" and not is_rounded_id(cell) and not text[1:].isdecimal() and "/" not in text


def _unread(layout: Layout, column: int, field: str) -> Unread:
    has_own_name = bool(layout.header) and layout.header[column] == layout.name(column) != ""
    if has_own_name:
        return Unread(layout.name(column), field)
    return Unread(layout.name(column) or f"column {column + 1}", field, number=column + 1)


def _read_otherwise(layout: Layout) -> set[int]:
    """Finds the columns that fill no field, but are used, or are known to say nothing new."""
    names = [plain_name(name) for name in layout.header]
    known = {name.removesuffix("str") for name in names if name.endswith("idstr")}
    if "key" in names:
        known.update(keyed.PREDICTIONS)
    if layout.platform == "bluesky":
        known.update(("did", "authordid"))
    if layout.format == label_studio.FORMAT:
        known.add("id")  # the task's number
    if layout.format == keyed.FORMAT:
        known.update(names)
    columns = {column for column, name in enumerate(names) if name in known}
    chat = chat_column(layout.header)
    if layout.platform != "x" and "tweet_id" in layout.fields and chat is not None:
        columns.add(chat)
    return columns | layout.tool_columns
