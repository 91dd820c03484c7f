"""Working out, from a table's first rows, where its header is and what its columns hold."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from corpus.classes import NEGATIVE, POSITIVE, UNKNOWN
from corpus.errors import CorpusError
from corpus.options import ReadOptions
from corpus.readers import keyed, label_studio, toloka, youtube_takeout
from corpus.readers.dates import date_from_id, is_day_first, parse_date
from corpus.readers.headers import find_fields, is_bare_id, is_sure, last_resort_for, names_a_text, plain_name
from corpus.readers.known import platform_table
from corpus.readers.labels import class_named, given_meanings, label_meanings, labels_in
from corpus.readers.lookalikes import holds_classes
from corpus.readers.maps import Format
from corpus.readers.records import Contents, Parcel, UnrecognisedError
from corpus.readers.table_platforms import platform_column, platform_of, telling_ids
from corpus.readers.values import is_missing, is_prose, is_rounded_id, parse_id, spell

Cells = Sequence[object]

HEADER_WITHIN = 30

_ANNOTATION_TOOLS = (label_studio.FORMAT, toloka.FORMAT)
_HANDLE = re.compile(r"@?(?!x?\d+$)\w{2,20}")
_NAME = re.compile(r"(?![\d-])[\w./-]+(?:[ :]+\w+)?")
# Fields that their values give away.
_RECOGNISABLE: dict[str, Callable[[object], object]] = {
    "tweet_id": lambda cell: len(spell(cell)) >= 17 and date_from_id(parse_id(cell)),
    "created_at": lambda cell: (
        not spell(cell).isdecimal() and re.search(r"\d\d", spell(cell)) and parse_date(cell, True)
    ),
    "label": lambda cell: class_named(spell(cell).strip()),
}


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
    is_nested: bool = False  # flattened JSON
    options: ReadOptions = field(default_factory=ReadOptions)
    platform: str = UNKNOWN
    platform_column: int | None = None  # it overrules `platform` row by row

    def name(self, column: int) -> str:
        return self._names[column] if self.header else f"column {column + 1}"

    @cached_property
    def _names(self) -> list[str]:
        """A name that comes again is numbered: Mark, Mark (2)."""
        seen: Counter[str] = Counter()
        names = []
        for name in self.header:
            seen[name] += 1
            names.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
        return names

    @cached_property
    def known_format(self) -> Format | None:
        """The platform's format, if the table is its records, flattened."""
        return None if self.format in _ANNOTATION_TOOLS else platform_table(self.header)

    @property
    def tool_columns(self) -> set[int]:
        """The columns in which an annotation tool keeps its own books."""
        if self.format == label_studio.FORMAT:
            return label_studio.own_columns(self.header)
        return toloka.own_columns(self.header) if self.format == toloka.FORMAT else set()

    @property
    def left(self) -> list[int]:
        """The columns that go to `extra`. pandas' index does not."""
        unused = sorted(set(range(self.width)) - set(self.fields.values()))
        is_table = self.format not in ("RuTweetCorp", "SentiRuEval")
        return [column for column in unused if is_table and not re.fullmatch(r"|Unnamed: \d+", self.name(column))]

    def like(self, sampled: "Layout | None", meanings: Mapping[str, str], day_first: bool | None) -> "Layout":
        """Records of JSON differ in their keys, but a key means what it did in the first ones."""
        if sampled is None:
            return replace(self, meanings=meanings, day_first=day_first)
        places = {name: place for place, name in enumerate(self.header)}
        settled = {
            one: places[name] for one, column in sampled.fields.items() if (name := sampled.name(column)) in places
        }
        spare = {one: column for one, column in self.fields.items() if column not in settled.values()}
        spare = {
            one: column
            for one, column in spare.items()
            if one in sampled.fields or self.name(column) not in sampled.header
        }
        is_keyed = sampled.format == keyed.FORMAT and "text" not in spare
        format = keyed.FORMAT if is_keyed else self.format
        return replace(self, format=format, fields=spare | settled, meanings=meanings, day_first=day_first)


def described(format: str, parcels: Iterator[Parcel], layout: Layout) -> Contents:
    if layout.known_format:
        return Contents(layout.known_format.name, parcels)
    if layout.format in (*_ANNOTATION_TOOLS, youtube_takeout.FORMAT):
        format = layout.format
    taken = {name: layout.name(column) for name, column in sorted(layout.fields.items(), key=lambda pair: pair[1])}
    is_fixed = layout.format == "RuTweetCorp"
    return Contents(format, parcels, {} if is_fixed else taken, list(map(layout.name, layout.left)))


_RUTWEETCORP_COLUMNS = (
    "tweet_id created_at author text label replies retweets favourites statuses followers friends listed"
)
# The raw collection marks unlabelled rows with 2, and the column defaults to 0.
_RUTWEETCORP_LABELS = {"1": POSITIVE, "-1": NEGATIVE, "0": "", "2": ""}


def rutweetcorp_layout(options: ReadOptions, shift: int = 0) -> Layout:
    fields = {name: index for index, name in enumerate(_RUTWEETCORP_COLUMNS.split(), shift)}
    meanings = _RUTWEETCORP_LABELS | given_meanings(options.label_map)
    return Layout("RuTweetCorp", fields, 12 + shift, meanings=meanings, platform="x")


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
        header, below = tuple(spell(cell).strip() for cell in row), top[index + 1 :]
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
    return len(_filled(header)) > 3 and youtube_takeout.find_columns(header, below) is not None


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
    filled = [(place, row) for place, row in enumerate(rows[:200]) if _filled(row)]
    widths = Counter(len(row) for _, row in filled)
    regular = [(place, row) for place, row in filled if len(row) == widths.most_common(1)[0][0]]
    if "text" in options.columns or not regular:
        return None
    (first_row, first), data = regular[0], [row for _, row in regular]
    if (column := text_column(data[1:] or data, list(map(spell, first)))) is None:
        return None
    names = tuple(spell(cell).strip() for cell in first)
    is_numbering = names == tuple(map(str, range(len(names)))) or names == ("", *map(str, range(len(names) - 1)))
    if len(data) > 1 and (is_numbering or all(_NAME.fullmatch(name) for name in names if name)):
        layout = header_layout(
            names, replace(options, columns={**options.columns, "text": str(column + 1)}), first_row + 1
        )
        layout, data = replace(layout, fields={**layout.fields, "text": column}, options=options), data[1:]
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


def _filled(row: Cells) -> list[object]:
    return [cell for cell in row if cell not in ("", None, [])]


def _is_lone_header(index: int, found: Sequence[Mapping[str, int]], top: Sequence[Cells], was_named: bool) -> bool:
    """One known word could as well be a title, "Твиты", or a tweet, "Твит))"."""
    row, below = top[index], [other for other in top[index + 1 :] if _filled(other)]
    if len(_filled(row)) == 1 and any("text" in later and len(later) > 1 for later in found[index + 1 :]):
        return False
    if not was_named and not is_sure(spell(row[found[index]["text"]]), "text"):
        return not index and len(row) > 1 and all(_NAME.fullmatch(spell(cell).strip()) for cell in _filled(row))
    if was_named or not any(map(_filled, top[:index])):
        return was_named or len(row) > 1 or re.fullmatch(r"[\w\s]+", spell(row[0])) is not None
    fits = 2 * sum(len(other) == len(row) for other in below) > len(below)
    is_word = spell(row[found[index]["text"]]).strip().replace("_", "").isalpha()
    return is_word and fits and (len(row) > 1 or sum(map(bool, map(_filled, top[:index]))) < 2)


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


def _with_answers(layout: Layout, rows: Sequence[Cells]) -> Layout:
    """Takes an annotation tool's answers as the labels, and leaves its numbers of tasks."""
    fields = dict(layout.fields)
    id_column = fields.get("tweet_id")
    is_bare = layout.id_may_be_row_number and layout.format == label_studio.FORMAT
    if is_bare and id_column is not None:
        ids = [row[id_column] for row in rows]
        if label_studio.are_task_numbers(layout.header, id_column, ids):
            del fields["tweet_id"]
    if "label" not in layout.options.columns:
        free = [column for column in range(layout.width) if column not in layout.fields.values()]
        by_values = [column for column in free if holds_classes(_filled([row[column] for row in rows[:200]]))]
        by_name = [column for column in free if is_sure(layout.header[column].rpartition(":")[2], "label")]
        choose = label_studio.answer_column if layout.format == label_studio.FORMAT else toloka.answer_column
        answers = choose(layout.header, by_values or by_name)
        if answers is not None:
            fields["label"] = answers
    return replace(layout, fields=fields)


def settle(layout: Layout, rows: Sequence[Cells], options: ReadOptions) -> Layout:
    """Decide what label numbers and numeric dates mean, or say why that cannot be known."""
    for wanted, column in options.columns.items():
        if column and wanted not in layout.fields:
            raise CorpusError(f"there is no column {column!r} for {wanted}. It has: {', '.join(layout.header)}")
    data = [row for row in rows[layout.first_row :] if len(row) >= layout.width]

    def cells(name: str) -> list[object]:
        return [row[layout.fields[name]] for row in data] if name in layout.fields else []

    layout = replace(layout, fields=_by_their_values(layout, cells, options))
    if layout.format in _ANNOTATION_TOOLS:
        layout = _with_answers(layout, data)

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
    layout = replace(layout, meanings=meanings, day_first=is_day_first(cells("created_at"), options.dates))
    return with_platform(layout, data, options)


def with_platform(layout: Layout, rows: Sequence[Cells], options: ReadOptions) -> Layout:
    if layout.format in ("RuTweetCorp", "twint", "twarc-csv"):
        return replace(layout, platform="x")
    if layout.format == youtube_takeout.FORMAT:
        return replace(layout, platform="youtube")
    column = platform_column(layout.header, rows)
    if told := telling_ids(layout.header, layout.fields.get("tweet_id"), rows):
        platform, ids = told
        is_free = ids == layout.fields.get("tweet_id") or (
            ids not in layout.fields.values() and "tweet_id" not in options.columns
        )
        if is_free and options.platform in (None, platform):
            fields = {**layout.fields, "tweet_id": ids}
            return replace(layout, fields=fields, platform=platform, platform_column=column)
    platform = options.platform or platform_of(layout.header, layout.fields, rows, layout.day_first)
    return replace(layout, platform=platform, platform_column=column)


def _by_their_values(layout: Layout, cells: Callable[[str], list[object]], options: ReadOptions) -> dict[str, int]:
    """Some names mislead."""
    fields = dict(layout.fields)

    def guessed(name: str) -> list[str]:
        return [spell(cell) for cell in cells(name) if not is_missing(cell)] if name not in options.columns else []

    has_handles = "author" in fields and (
        "author" in options.columns or not last_resort_for(layout.name(fields["author"]))
    )
    ids = guessed("author_id")
    if not has_handles and ids and all(_HANDLE.fullmatch(one) for one in ids) and not _are_channels(layout):
        fields["author"] = fields.pop("author_id")
    labels = {spell(label) for cell in set(guessed("label")) for label in labels_in(cell)}
    has_header = layout.header and layout.format not in (keyed.FORMAT, "fastText")
    is_doubtful = labels and has_header and not is_sure(layout.name(fields["label"]), "label")
    if is_doubtful and not (options.label_map or any(map(class_named, labels))):
        del fields["label"]
    # Comments may carry the id of the post that they stand under.
    is_post_id = layout.header and "tweet_id" in fields and plain_name(layout.name(fields["tweet_id"])) == "postid"
    own = next((place for place, name in enumerate(layout.header) if is_bare_id(name)), None)
    if is_post_id and own is not None and len(set(ids := guessed("tweet_id"))) < 0.8 * len(ids):
        fields |= {"reply_to": fields["tweet_id"], "tweet_id": own}
    return fields


def _are_channels(layout: Layout) -> bool:
    """Whether the authors' ids are YouTube's, which are never handles."""
    is_named_so = last_resort_for(layout.name(layout.fields["author_id"])) is not None
    return is_named_so or layout.format == youtube_takeout.FORMAT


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
