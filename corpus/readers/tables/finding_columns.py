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
from corpus.readers.tables.layout import RUTWEETCORP_LABELS, Cells, Layout, filled_cells, rutweetcorp_layout
from corpus.readers.values import is_prose, is_rounded_id, parse_id, spell

HEADER_WITHIN = 30

_NAME = re.compile(r"(?![\d-])[\w./-]+(?:[ :]+\w+)?")
# Fields that their values give away.
_RECOGNISABLE: dict[str, Callable[[object], object]] = {
    "tweet_id": lambda cell: len(spell(cell)) >= 17 and date_from_id(parse_id(cell)),
    "created_at": lambda cell: (
        not spell(cell).isdecimal() and re.search(r"\d\d", spell(cell)) and parse_date(cell, True)
    ),
    "label": lambda cell: class_named(spell(cell).strip()),
}


def find_layout(rows: Sequence[Cells], options: ReadOptions) -> Layout | None:
    """Where the columns are, or None. `settle` must follow, to learn how their values are spelt."""
    top = rows[:HEADER_WITHIN]
    found = [find_fields(row, options.columns) for row in top]
    by_number = options.columns.get("text", "").isdecimal()
    for index, row in enumerate(top):
        for shift in (0, 1):  # pandas puts its index in front
            if _is_rutweetcorp(row[shift:]) and not options.columns:
                # A damaged row above is data too, and will be rejected as such.
                first = next(place for place, above in enumerate(top) if len(filled_cells(above)) > 6 or above is row)
                return replace(rutweetcorp_layout(options, shift), first_row=max(first, shift * index))
        header = tuple(spell(cell).strip() for cell in row)
        below = top[index + 1 :]
        if _is_header_by_other_signs(header, below) and (layout := layout_under(header, below, options, index + 1)):
            return layout
        names_text = "text" in found[index] and not (by_number and not find_fields(row, {}))
        if names_text and (len(found[index]) > 1 or _is_lone_header(index, found, top, "text" in options.columns)):
            return header_layout(header, options, first_row=index + 1)
    if by_number and (widest := max(top, key=len, default=())):
        numbers = tuple(str(number + 1) for number in range(len(widest)))
        fields = find_fields(numbers, options.columns)
        return Layout("table", fields, len(widest), options=options) if "text" in fields else None
    return None


def _is_header_by_other_signs(header: tuple[str, ...], below: Sequence[Cells]) -> bool:
    """Whether a row is a tool's header, or one that tells several columns of prose apart."""
    if label_studio.is_header(header) or toloka.is_header(header) or keyed.has_keys(header, below):
        return True
    are_names = all(_NAME.fullmatch(name) for name in header if name)
    if are_names and any(map(names_a_text, header)) and "text" not in find_fields(header, {}):
        prose = prose_columns([row for row in below if len(row) == len(header)])
        if len(prose) > 1 and any(names_a_text(header[column]) for column in prose):
            return True
    return len(filled_cells(header)) > 3 and youtube_takeout.find_columns(header, below) is not None


def layout_under(
    header: tuple[str, ...], rows: Sequence[Cells], options: ReadOptions, first_row: int = 0
) -> Layout | None:
    """Where the columns are, in a table whose header is certain. None if it has neither texts nor an export's keys."""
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
        answers = layout.fields.get("label") if answers is None else answers
        if answers is not None:
            return replace(layout, format=keyed.FORMAT, fields={"label": answers}, id_may_be_row_number=False)
    column = text_column(rows, header, layout.tool_columns)
    return None if column is None else replace(layout, fields={**layout.fields, "text": column})


def prose_columns(rows: Sequence[Cells]) -> list[int]:
    """The columns whose cells mostly have three words or more."""
    width = max(map(len, rows), default=0)
    found = []
    for place in range(width):
        cells = [row[place] for row in rows[:200] if len(row) == width]
        if 2 * sum(map(is_prose, cells)) > len(cells) and not _mostly(parse_date, cells):
            found.append(place)
    return found


def text_column(rows: Sequence[Cells], header: Sequence[str], left_out: Collection[int] = ()) -> int | None:
    """The one column of prose. Of several, the one that is named as the text, such as text_original."""
    found = [place for place in prose_columns(rows) if place not in left_out]
    if len(found) > 1:
        found = [place for place in found if place < len(header) and names_a_text(header[place])]
    return found[0] if len(found) == 1 else None


def _mostly(read: Callable[[object], object], cells: Sequence[object]) -> bool:
    hits = 0
    for cell in cells[:50]:
        with suppress(ValueError, TypeError):
            hits += bool(read(cell))
    return hits > 0.8 * len(cells[:50])


def guess_layout(rows: Sequence[Cells], options: ReadOptions) -> Layout | None:
    """For a table whose header is missing, or does not name its texts."""
    filled = [(place, row) for place, row in enumerate(rows[:200]) if filled_cells(row)]
    widths = Counter(len(row) for _, row in filled)
    regular = [(place, row) for place, row in filled if len(row) == widths.most_common(1)[0][0]]
    if "text" in options.columns or not regular:
        return None
    (first_row, first) = regular[0]
    data = [row for _, row in regular]
    if (column := text_column(data[1:] or data, list(map(spell, first)))) is None:
        return None
    names = tuple(spell(cell).strip() for cell in first)
    is_numbering = names == tuple(map(str, range(len(names)))) or names == ("", *map(str, range(len(names) - 1)))
    if len(data) > 1 and (is_numbering or all(_NAME.fullmatch(name) for name in names if name)):
        layout = header_layout(
            names, replace(options, columns={**options.columns, "text": str(column + 1)}), first_row + 1
        )
        layout = replace(layout, fields={**layout.fields, "text": column}, options=options)
        data = data[1:]
    else:
        given = find_fields([str(place + 1) for place in range(len(first))], options.columns)
        layout = Layout("table", given | {"text": column}, len(first), first_row=first_row, options=options)
    fields = dict(layout.fields)
    for name, read in _RECOGNISABLE.items():
        free = (place for place in range(layout.width) if place not in fields.values() and name not in fields)
        if (
            name not in options.columns
            and (place := next((at for at in free if _mostly(read, [row[at] for row in data])), None)) is not None
        ):
            fields[name] = place
    return replace(layout, fields=fields)


def _is_lone_header(index: int, found: Sequence[Mapping[str, int]], top: Sequence[Cells], was_named: bool) -> bool:
    """One known word could as well be a title, "Твиты", or a tweet, "Твит))"."""
    row = top[index]
    below = [other for other in top[index + 1 :] if filled_cells(other)]
    if len(filled_cells(row)) == 1 and any("text" in later and len(later) > 1 for later in found[index + 1 :]):
        return False
    if not was_named and not is_sure(spell(row[found[index]["text"]]), "text"):
        return not index and len(row) > 1 and all(_NAME.fullmatch(spell(cell).strip()) for cell in filled_cells(row))
    if was_named or not any(map(filled_cells, top[:index])):
        return was_named or len(row) > 1 or re.fullmatch(r"[\w\s]+", spell(row[0])) is not None
    fits = 2 * sum(len(other) == len(row) for other in below) > len(below)
    is_word = spell(row[found[index]["text"]]).strip().replace("_", "").isalpha()
    return is_word and fits and (len(row) > 1 or sum(map(bool, map(filled_cells, top[:index]))) < 2)


def header_layout(header: tuple[str, ...], options: ReadOptions, first_row: int = 0) -> Layout:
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
    bare_id = "tweet_id" in fields and "tweet_id" not in options.columns and is_bare_id(header[fields["tweet_id"]])
    return Layout(kind, fields, len(header), header, first_row, id_may_be_row_number=bare_id, options=options)


def _annotated_layout(header: tuple[str, ...], options: ReadOptions, first_row: int) -> Layout:
    """A post's fields are looked for only in the data that the tool was given. `settle` finds the answers."""
    tool = label_studio.FORMAT if label_studio.is_header(header) else toloka.FORMAT
    layout = Layout(tool, {}, len(header), header, first_row, options=options)
    own = layout.tool_columns
    names = ["" if column in own else toloka.name_in_data(name) for column, name in enumerate(header)]
    fields = find_fields(header, {"label": "", **options.columns}, names)
    bare_id = "tweet_id" in fields and "tweet_id" not in options.columns and is_bare_id(names[fields["tweet_id"]])
    return replace(layout, fields=fields, id_may_be_row_number=bare_id)


def no_text_column(first_row: Cells, options: ReadOptions) -> UnrecognisedError:
    seen = ", ".join(spell(cell)[:25] for cell in first_row[:12])
    wanted = f"there is no column {options.columns['text']!r}" if "text" in options.columns else "no column of texts"
    return UnrecognisedError(
        f"{wanted} among: {seen}\nName it: --column text=NAME, or --column text=NUMBER where there is no header"
    )


def _is_rutweetcorp(row: Cells) -> bool:
    cells = [spell(cell).strip() for cell in row]
    return (
        len(cells) >= 12
        and not any(cells[12:])
        and (is_rounded_id(row[0]) or re.fullmatch(r"'?\d+", cells[0]) is not None)
        and cells[4] in RUTWEETCORP_LABELS
        and not cells[3].isdecimal()
        and all(re.fullmatch(r"[\d\s,.-]*|NULL", cell) for cell in cells[5:12])
    )
