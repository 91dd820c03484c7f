"""Working out, from a table's first rows, where its header and its columns are."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from corpus.options import ReadOptions
from corpus.readers.dates import date_from_id, parse_date
from corpus.readers.headers import find_fields, is_bare_id, is_sure, names_a_text, plain_name
from corpus.readers.labels import class_named
from corpus.readers.platforms import youtube_takeout
from corpus.readers.records import UnrecognisedError
from corpus.readers.tables import keyed, label_studio, toloka
from corpus.readers.tables.layout import (
    RUTWEETCORP_LABELS,
    SAMPLE_ROWS,
    Cells,
    Layout,
    filled_cells,
    rutweetcorp_layout,
)
from corpus.readers.values import cell_text, is_prose, is_rounded_id, parse_id

HEADER_WITHIN = 30

_NAME = re.compile(r"(?![\d-])[\w./-]+(?:[ :]+\w+)?")
_WHOLE_ID = re.compile(r"'?\d+|\d{3}(?:[\s,.]\d{3}){5}")  # a spreadsheet may group its 18 digits
_ZERO_FRACTION = re.compile(r"[.,]0+$")  # pandas saves -1 as -1.0 if its column has a gap


def _is_tweet_id(cell: object) -> bool:
    return len(cell_text(cell)) >= 17 and date_from_id(parse_id(cell)) is not None


def _is_date(cell: object) -> bool:
    text = cell_text(cell)
    return not text.isdecimal() and re.search(r"\d\d", text) is not None and parse_date(cell, True) is not None


def _is_class(cell: object) -> bool:
    return class_named(cell_text(cell).strip()) is not None


# Fields that their values give away.
_RECOGNISABLE = {"tweet_id": _is_tweet_id, "created_at": _is_date, "label": _is_class}


def find_layout(rows: Sequence[Cells], options: ReadOptions) -> Layout | None:
    """Finds a table's header among its first rows, and its columns. `complete_layout` must follow."""
    top = rows[:HEADER_WITHIN]
    fields_by_row = [find_fields(row, options.columns) for row in top]
    by_number = options.columns.get("text", "").isdecimal()
    for index, row in enumerate(top):
        if layout := _rutweetcorp_at(index, top, options):
            return layout
        header = tuple(cell_text(cell).strip() for cell in row)
        below = top[index + 1 :]
        if _is_header_by_other_signs(header, below):
            layout = layout_under(header, below, options, index + 1)
            if layout:
                return layout
        fields = fields_by_row[index]
        # --column text=2 finds a column in any row, so then the row must name some field itself.
        if "text" not in fields or (by_number and not find_fields(row, {})):
            continue
        if len(fields) > 1 or _is_lone_header(index, fields_by_row, top, "text" in options.columns):
            return header_layout(header, options, first_row=index + 1)
    if by_number:
        width = max(map(len, top), default=0)
        fields = _numbered_fields(width, options)
        if "text" in fields:
            return Layout("table", fields, width, options=options)
    return None


def _numbered_fields(width: int, options: ReadOptions) -> dict[str, int]:
    """The columns that --column gives by number, in a table without a header."""
    return find_fields([str(number) for number in range(1, width + 1)], options.columns)


def _rutweetcorp_at(index: int, top: Sequence[Cells], options: ReadOptions) -> Layout | None:
    """RuTweetCorp's layout, if this row has its 12 columns."""
    if options.columns:
        return None
    for shift in (0, 1):  # pandas puts its index in front, and a header of numbers above
        if _is_rutweetcorp(top[index][shift:]):
            first_row = index
            if not shift:
                # A damaged row above is data too, and will be rejected as such.
                first_row = next((above for above in range(index) if len(filled_cells(top[above])) > 6), index)
            return replace(rutweetcorp_layout(options, shift), first_row=first_row)
    return None


def _are_names(cells: Sequence[str]) -> bool:
    return all(_NAME.fullmatch(cell) for cell in cells if cell)


def _is_header_by_other_signs(header: tuple[str, ...], below: Sequence[Cells]) -> bool:
    """Whether a row is a tool's header, or one that tells several columns of prose apart."""
    if label_studio.is_header(header) or toloka.is_header(header) or keyed.has_keys(header, below):
        return True
    if _are_names(header) and any(map(names_a_text, header)) and "text" not in find_fields(header, {}):
        prose = prose_columns([row for row in below if len(row) == len(header)])
        if len(prose) > 1 and any(names_a_text(header[column]) for column in prose):
            return True
    return len(filled_cells(header)) > 3 and youtube_takeout.find_columns(header, below) is not None


def layout_under(
    header: tuple[str, ...], rows: Sequence[Cells], options: ReadOptions, first_row: int = 0
) -> Layout | None:
    """Finds the columns under a header that is certain. None if there are neither texts nor an export's keys."""
    layout = header_layout(header, options, first_row)
    if takeout := youtube_takeout.find_columns(header, rows[:HEADER_WITHIN]):
        kept = {name: column for name, column in takeout.items() if name not in options.columns}
        chosen = {name: column for name, column in layout.fields.items() if name in (*options.columns, "label")}
        if "text" in kept | chosen:
            return replace(layout, format=youtube_takeout.FORMAT, fields=kept | chosen)
    if "text" in layout.fields:
        return layout
    if options.columns.get("text"):
        return None
    if keyed.has_keys(header, rows):
        answers = None if "label" in options.columns else keyed.prediction_column(header)
        if answers is None:
            answers = layout.fields.get("label")
        if answers is not None:
            return replace(layout, format=keyed.FORMAT, fields={"label": answers}, id_may_be_row_number=False)
    column = text_column(rows, header, layout.tool_columns)
    return None if column is None else replace(layout, fields={**layout.fields, "text": column})


def prose_columns(rows: Sequence[Cells]) -> list[int]:
    """Finds the columns whose cells mostly have three words or more."""
    width = max(map(len, rows), default=0)
    whole = [row for row in rows[:SAMPLE_ROWS] if len(row) == width]
    columns = []
    for column in range(width):
        cells = [row[column] for row in whole]
        if 2 * sum(map(is_prose, cells)) > len(cells) and not _mostly(parse_date, cells):
            columns.append(column)
    return columns


def text_column(rows: Sequence[Cells], header: Sequence[str], left_out: Collection[int] = ()) -> int | None:
    """Finds the one column of prose. Of several, it is the one named as the text, such as text_original."""
    columns = [column for column in prose_columns(rows) if column not in left_out]
    if len(columns) > 1:
        columns = [column for column in columns if column < len(header) and names_a_text(header[column])]
    return columns[0] if len(columns) == 1 else None


def _mostly(read: Callable[[object], object], cells: Sequence[object]) -> bool:
    """Whether `read` makes something of more than four in five of the first cells."""
    hits = 0
    for cell in cells[:50]:
        with suppress(ValueError, TypeError):
            hits += bool(read(cell))
    return hits > 0.8 * len(cells[:50])


def guess_layout(rows: Sequence[Cells], options: ReadOptions) -> Layout | None:
    """Guesses the columns of a table whose header is missing, or does not name its texts."""
    filled = {index: row for index, row in enumerate(rows[:SAMPLE_ROWS]) if filled_cells(row)}
    if "text" in options.columns or not filled:
        return None
    [(width, _)] = Counter(map(len, filled.values())).most_common(1)
    first_row = next(index for index, row in filled.items() if len(row) == width)
    first, *rest = (row for row in filled.values() if len(row) == width)
    column = text_column(rest or [first], list(map(cell_text, first)))
    if column is None:
        return None
    names = tuple(cell_text(cell).strip() for cell in first)
    if rest and (_is_numbering(names) or _are_names(names)):
        with_text = replace(options, columns={**options.columns, "text": str(column + 1)})
        layout = header_layout(names, with_text, first_row + 1)
        layout = replace(layout, fields={**layout.fields, "text": column}, options=options)
        return _with_recognisable_fields(layout, rest)
    fields = _numbered_fields(width, options) | {"text": column}
    layout = Layout("table", fields, width, first_row=first_row, options=options)
    return _with_recognisable_fields(layout, [first, *rest])


def _is_numbering(names: tuple[str, ...]) -> bool:
    """Whether a row is pandas' header for columns without names, with or without its index."""
    numbers = tuple(map(str, range(len(names))))
    return names in (numbers, ("", *numbers[:-1]))


def _with_recognisable_fields(layout: Layout, rows: Sequence[Cells]) -> Layout:
    """Adds the ids, dates and labels that show by their values."""
    fields = dict(layout.fields)
    for field, recognises in _RECOGNISABLE.items():
        if field in fields or field in layout.options.columns:
            continue
        for column in range(layout.width):
            if column not in fields.values() and _mostly(recognises, [row[column] for row in rows]):
                fields[field] = column
                break
    return replace(layout, fields=fields)


def _is_lone_header(
    index: int, fields_by_row: Sequence[Mapping[str, int]], top: Sequence[Cells], was_named: bool
) -> bool:
    """Whether a row that names only the text is a header. It could be a title, "Твиты", or a tweet, "Твит))"."""
    row = top[index]
    has_header_below = any("text" in fields and len(fields) > 1 for fields in fields_by_row[index + 1 :])
    if len(filled_cells(row)) == 1 and has_header_below:
        return False
    if was_named:
        return True
    name = cell_text(row[fields_by_row[index]["text"]])
    if not is_sure(name, "text"):
        return (
            index == 0 and len(row) > 1 and all(_NAME.fullmatch(cell_text(cell).strip()) for cell in filled_cells(row))
        )
    above = [other for other in top[:index] if filled_cells(other)]
    if not above:
        return len(row) > 1 or re.fullmatch(r"[\w\s]+", name) is not None
    below = [other for other in top[index + 1 :] if filled_cells(other)]
    fits_rows_below = 2 * sum(len(other) == len(row) for other in below) > len(below)
    is_word = name.strip().replace("_", "").isalpha()
    return is_word and fits_rows_below and (len(row) > 1 or len(above) == 1)


def header_layout(header: tuple[str, ...], options: ReadOptions, first_row: int = 0) -> Layout:
    """Matches a header's names to fields, with the quirks of the scrapers that it shows."""
    if label_studio.is_header(header) or toloka.is_header(header):
        return _annotated_layout(header, options, first_row)
    fields = find_fields(header, options.columns)
    names = set(map(plain_name, header))
    kind = "table"
    if {"tweet", "timezone", "conversationid"} <= names:
        # Its dates are in the scraping machine's zone, so the ids tell the time better.
        kind = "twint"
        fields = {name: index for name, index in fields.items() if name not in ("created_at", "time", "reply_to")}
    elif any(name.startswith("twarc") or name == "referencedtweetsretweetedid" for name in names):
        kind = "twarc-csv"
    if {"fulltext", "text"} <= names and "long_text" not in fields and "text" not in options.columns:
        fields["long_text"] = [*map(plain_name, header)].index("text")  # scrapers differ on which is the whole
    if "client" not in fields and "source" in header and "tweet_id" in fields and "author" in fields:
        fields["client"] = header.index("source")
    bare_id = _has_bare_id(header, fields, options)
    return Layout(kind, fields, len(header), header, first_row, id_may_be_row_number=bare_id, options=options)


def _annotated_layout(header: tuple[str, ...], options: ReadOptions, first_row: int) -> Layout:
    """Finds a post's fields among the data that an annotation tool was given. `complete_layout` finds the answers."""
    tool = label_studio.FORMAT if label_studio.is_header(header) else toloka.FORMAT
    layout = Layout(tool, {}, len(header), header, first_row, options=options)
    own = layout.tool_columns
    names = ["" if column in own else toloka.name_in_data(name) for column, name in enumerate(header)]
    fields = find_fields(header, {"label": "", **options.columns}, names)
    return replace(layout, fields=fields, id_may_be_row_number=_has_bare_id(names, fields, options))


def _has_bare_id(names: Sequence[str], fields: Mapping[str, int], options: ReadOptions) -> bool:
    """Whether the ids come from a column named just `id`, which the user has not chosen."""
    return "tweet_id" in fields and "tweet_id" not in options.columns and is_bare_id(names[fields["tweet_id"]])


def no_text_column(first_row: Cells, options: ReadOptions) -> UnrecognisedError:
    """Makes the error for a table in which no texts were found."""
    seen = ", ".join(cell_text(cell)[:25] for cell in first_row[:12])
    wanted = f"there is no column {options.columns['text']!r}" if "text" in options.columns else "no column of texts"
    return UnrecognisedError(
        f"{wanted} among: {seen}\nName it: --column text=NAME, or --column text=NUMBER where there is no header"
    )


def _is_rutweetcorp(row: Cells) -> bool:
    cells = [cell_text(cell).strip() for cell in row]
    return (
        len(cells) >= 12
        and not any(cells[12:])
        and (is_rounded_id(row[0]) or _WHOLE_ID.fullmatch(cells[0]) is not None)
        and _ZERO_FRACTION.sub("", cells[4]) in RUTWEETCORP_LABELS
        and not cells[3].isdecimal()
        and all(re.fullmatch(r"[\d\s,.-]*|NULL", cell) for cell in cells[5:12])
    )
