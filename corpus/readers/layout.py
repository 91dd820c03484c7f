"""Working out, from a table's first rows, where its header is and what its columns hold."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from corpus.classes import NEGATIVE, POSITIVE
from corpus.errors import CorpusError
from corpus.readers.dates import is_day_first
from corpus.readers.headers import find_fields, is_bare_id, plain_name
from corpus.readers.labels import class_named, given_meanings, label_meanings
from corpus.readers.records import ReadOptions, UnrecognisedError
from corpus.readers.values import is_rounded_id, spell

Cells = Sequence[object]

HEADER_WITHIN = 30


@dataclass(frozen=True)
class Layout:
    format: str
    fields: Mapping[str, int]
    width: int
    header: tuple[str, ...] = ()
    first_row: int = 0  # how many rows stand above the data
    meanings: Mapping[str, str] | None = None
    day_first: bool | None = None
    id_may_be_row_number: bool = False


_RUTWEETCORP_COLUMNS = (
    "tweet_id created_at author text label replies retweets favourites statuses followers friends listed"
)
# The raw collection marks unlabelled rows with 2, and the column defaults to 0.
_RUTWEETCORP_LABELS = {"1": POSITIVE, "-1": NEGATIVE, "0": "", "2": ""}


def rutweetcorp_layout(options: ReadOptions, shift: int = 0) -> Layout:
    fields = {field: index for index, field in enumerate(_RUTWEETCORP_COLUMNS.split(), shift)}
    return Layout("RuTweetCorp", fields, 12 + shift, meanings=_RUTWEETCORP_LABELS | given_meanings(options.label_map))


def find_layout(rows: Sequence[Cells], options: ReadOptions) -> Layout | None:
    """Where the columns are, or None. `settle` must follow, to learn how their values are spelt."""
    top = rows[:HEADER_WITHIN]
    found = [find_fields(row, options.columns) for row in top]
    by_number = options.columns.get("text", "").isdecimal()
    for index, row in enumerate(top):
        for shift in (0, 1):  # pandas puts its index in front
            if _is_rutweetcorp(row[shift:]) and not options.columns:
                # A damaged row above is data too, and will be rejected as such.
                first = next(place for place, above in enumerate(top) if len(_filled(above)) > 6 or above is row)
                return replace(rutweetcorp_layout(options, shift), first_row=max(first, shift * index))
        names_text = "text" in found[index] and not (by_number and not find_fields(row, {}))
        if names_text and (len(found[index]) > 1 or _is_lone_header(index, found, top, "text" in options.columns)):
            return header_layout(tuple(spell(cell).strip() for cell in row), options, first_row=index + 1)
    if by_number and (widest := max(top, key=len, default=())):
        numbers = tuple(str(number + 1) for number in range(len(widest)))
        fields = find_fields(numbers, options.columns)
        return Layout("table", fields, len(widest)) if "text" in fields else None
    return None


def _filled(row: Cells) -> list[object]:
    return [cell for cell in row if cell not in ("", None)]


def _is_lone_header(index: int, found: Sequence[Mapping[str, int]], top: Sequence[Cells], was_named: bool) -> bool:
    """One known word could as well be a title, "Твиты", or a tweet, "Твит))"."""
    row, below = top[index], [other for other in top[index + 1 :] if _filled(other)]
    if len(_filled(row)) == 1 and any("text" in later and len(later) > 1 for later in found[index + 1 :]):
        return False
    if was_named or not any(map(_filled, top[:index])):
        return was_named or len(row) > 1 or re.fullmatch(r"[\w\s]+", spell(row[0])) is not None
    fits = 2 * sum(len(other) == len(row) for other in below) > len(below)
    is_word = spell(row[found[index]["text"]]).strip().replace("_", "").isalpha()
    return is_word and fits and (len(row) > 1 or sum(map(bool, map(_filled, top[:index]))) < 2)


def header_layout(header: tuple[str, ...], options: ReadOptions, first_row: int = 0) -> Layout:
    fields = find_fields(header, options.columns)
    names = set(map(plain_name, header))
    kind = "table"
    if {"tweet", "timezone", "conversationid"} <= names:
        # Its dates are in the scraping machine's zone, so the ids tell the time better.
        kind = "twint"
        fields = {field: index for field, index in fields.items() if field not in ("created_at", "time")}
    elif any(name.startswith("twarc") or name == "referencedtweetsretweetedid" for name in names):
        kind = "twarc-csv"
    bare_id = "tweet_id" in fields and "tweet_id" not in options.columns and is_bare_id(header[fields["tweet_id"]])
    return Layout(kind, fields, len(header), header, first_row, id_may_be_row_number=bare_id)


def settle(layout: Layout, rows: Sequence[Cells], options: ReadOptions) -> Layout:
    """Decide what label numbers and numeric dates mean, or say why that cannot be known."""
    for field, column in options.columns.items():
        if column and field not in layout.fields:
            raise CorpusError(f"there is no column {column!r} for {field}. It has: {', '.join(layout.header)}")
    data = [row for row in rows[layout.first_row :] if len(row) >= layout.width]

    def cells(field: str) -> list[object]:
        return [row[layout.fields[field]] for row in data] if field in layout.fields else []

    meanings = layout.meanings
    if meanings is None and "label" in layout.fields:
        index = layout.fields["label"]
        name = layout.header[index] if layout.header else str(index + 1)
        classes = [column for column in layout.header if class_named(column)]
        if name in classes and len(classes) > 1 and not options.label_map:
            raise CorpusError(
                f"the columns {', '.join(classes)} each name a class, so a 0 in one says nothing.\n"
                f"Make one column of labels, or read one class: --column label={name} --label-map 1={name},0="
            )
        known = _RUTWEETCORP_LABELS if plain_name(name) == "ttype" else None
        meanings = known | given_meanings(options.label_map) if known else None
        meanings = meanings or label_meanings(name, cells("label"), options.label_map)
    return replace(layout, meanings=meanings, day_first=is_day_first(cells("created_at"), options.dates))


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
        and cells[4] in _RUTWEETCORP_LABELS
        and not cells[3].isdecimal()
        and all(re.fullmatch(r"[\d\s,.-]*|NULL", cell) for cell in cells[5:12])
    )
