"""Finds the records in a JSON value, however they are wrapped, and reads each by its format or as a row."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from corpus.options import ReadOptions
from corpus.readers.files.json_values import RawValues
from corpus.readers.headers import find_fields
from corpus.readers.json_depth import is_too_deep
from corpus.readers.labels import class_named, given_meanings
from corpus.readers.lookalikes import is_list_of_posts, unread_keys
from corpus.readers.maps import Companions, Conventions, Format
from corpus.readers.paths import WRAPPER, Json, at, flattened
from corpus.readers.platforms import telegram
from corpus.readers.platforms.known import format_of
from corpus.readers.platforms.statuses import regular_statuses
from corpus.readers.platforms.x_formats import POST, STATUS
from corpus.readers.records import POSTS, TOO_DEEP, Record, Reject, TweetTable, Unread
from corpus.readers.streams import BAD_BYTES
from corpus.readers.tables import keyed, label_studio, toloka
from corpus.readers.tables.column_meanings import complete_layout, with_platform
from corpus.readers.tables.finding_columns import header_layout, layout_under
from corpus.readers.tables.layout import Layout
from corpus.readers.tables.rows import read_rows
from corpus.readers.tables.unread_columns import unread_columns

_MOST_COLUMNS = 1000
_NO_TEXT = "no field holds a text (name it with --column text=PATH)"
_decoder = json.JSONDecoder(strict=False)  # unlike msgspec, it takes lone surrogates, NaN and raw control characters


class _Item(NamedTuple):
    """A record with its format, or a flattened row with none."""

    format: Format | None
    record: Json


Found = _Item | Unread


@dataclass(frozen=True)
class Sample:
    """What a file's first records tell of it."""

    format: str
    conventions: Conventions
    layout: Layout | None  # of its rows, if it has no records of a known format
    unread: list[Unread]


def load(raw: bytes) -> list[Any]:
    """Decodes a record's bytes into values, with the error that ended them, if any, as the last.

    There is usually one, but a writer may have forgotten the line breaks between several, or encoded them twice.
    """
    values = _decode(raw)
    if values and isinstance(values[-1], ValueError):
        mended = telegram.mended(raw)
        if mended != raw:
            values = _decode(mended)
    loaded = []
    for value in values:
        if isinstance(value, str) and value.lstrip().startswith(("{", "[{")):
            loaded += _decode(value.encode(errors="surrogatepass"))
        else:
            loaded.append(value)
    return loaded


def _decode(raw: bytes) -> list[Any]:
    """Decodes the values that follow each other, and appends the error that ended them, if any."""
    if is_too_deep(raw):
        raise ValueError(TOO_DEEP)
    try:
        text = raw.decode(errors="surrogatepass").strip().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise ValueError(BAD_BYTES) from None
    values = list[Any]()
    end = 0
    while end < len(text):
        try:
            value, end = _decoder.raw_decode(text, end)
        except ValueError as error:
            failure = ValueError(f"not valid JSON: {getattr(error, 'msg', 'a number is too long')}")
            return [*values, failure]
        values.append(value)
        while end < len(text) and text[end] in ", \t\r\n":
            end += 1
    return values


@lru_cache(maxsize=256)
def _text_key(header: tuple[str, ...], given: str | None) -> str | None:
    column = find_fields(header, {"text": given} if given else {}).get("text")
    return None if column is None else header[column]


def _records_in(value: Any, conventions: Conventions, as_rows: bool = True) -> Iterator[Found]:
    """Finds the records in a value, at any depth. Without `as_rows`, only those of a known format or tool count."""
    if isinstance(value, list):
        for element in value:
            yield from _records_in(element, conventions, as_rows)
    if not isinstance(value, dict):
        return
    if annotated := _annotated_rows(value):
        yield from (_Item(None, row) for row in annotated)
        return

    text_path = conventions.options.columns.get("text")
    format = POST if conventions.companions.includes else format_of(value)
    is_page = format is not None and format.is_page
    if text_path and as_rows and not is_page:
        listed = _list_on_path(value, text_path)
        if listed is not None:
            yield from (_Item(None, flattened(element)) for element in listed if isinstance(element, dict))
            return
    if format:
        # With --column text=, a record of X is read as a row.
        is_overruled = text_path and format.platform == "x" and _text_key(tuple(flattened(value)), text_path)
        if not is_overruled:
            yield _Item(format, value)
            return
    yield from _records_in_unknown(value, conventions, as_rows)


def _records_in_unknown(value: Json, conventions: Conventions, as_rows: bool) -> Iterator[Found]:
    """Finds the records in an object of no known format. It wraps known records, is a row, or has lists of rows."""
    text_path = conventions.options.columns.get("text")
    row = flattened(value) if as_rows else {}
    key = _text_key(tuple(row), text_path)
    is_row = key is not None and not isinstance(row[key], list)
    text_is_nested = "." in str(key) and not text_path
    if not is_row or text_is_nested:
        parts = [part for part in value.values() if isinstance(part, dict | list)]
        if known := list(_records_in(parts, conventions, as_rows=False)):
            yield from known
            if as_rows:
                yield from _unread_beside(value, conventions)
            return
    if is_row or keyed.has_keys(tuple(row), [list(row.values())]):
        yield _Item(None, row)
    else:
        yield from _records_in_lists(row, conventions)


def _annotated_rows(record: Json) -> list[Json]:
    row = label_studio.row_of(record)
    return [row] if row else toloka.rows_of(record)


def _list_on_path(record: Json, path: str) -> list[Any] | None:
    """The list in which `--column text=comments.text` looks, where the record around it is a post too."""
    outer = path.rpartition(".")[0].removesuffix(".*")
    listed = at(record, outer) if outer else None
    return listed if isinstance(listed, list) else None


def _records_in_lists(wrapper: Json, conventions: Conventions) -> Iterator[Found]:
    """Finds the records in an object's lists, and names the labels and posts that are left beside them."""
    lists = {name: cell for name, cell in wrapper.items() if isinstance(cell, list)}
    for name, items in lists.items():
        records = list(_records_in(items, conventions))
        yield from records
        if records and class_named(name):
            yield Unread(name, "label")
        if records or not is_list_of_posts(items):
            continue
        # Beside another list, strings may be one column of several.
        if len(lists) == 1 and all(isinstance(item, str) for item in items) and _text_key((name,), None):
            yield from (_Item(None, {name: item}) for item in items)
        else:
            yield Unread(name, POSTS)
    yield from unread_keys(wrapper, lists)  # a label may stand once for a whole list


def _unread_beside(wrapper: Json, conventions: Conventions, prefix: str = "") -> Iterator[Unread]:
    """Names the labels and other posts beside records of a known format: {"tweet": {…}, "label": 1}."""
    others = {}
    for key, value in wrapper.items():
        if isinstance(value, dict) and not format_of(value):
            yield from _unread_beside(value, conventions, f"{prefix}{key}.")
        elif not any(_records_in(value, conventions, as_rows=False)):
            others[prefix + key] = value
    yield from unread_keys(others, ())


def examine(first_records: Iterable[bytes], options: ReadOptions, companions: Companions) -> Sample:
    """Works out, from a file's first records, its format and how its rows, labels and dates are read."""
    conventions = Conventions(options, given_meanings(options), companions=companions)
    values = []
    for raw in first_records:
        with suppress(ValueError, RecursionError):  # parsing will reject it
            values += load(raw)
    items = [item for value in values for item in _sound_items(value, conventions)]
    format_names = [item.format.name for item in items if item.format]
    header, cells = _as_table(items, values)
    layout = layout_under(header, cells, options)
    if layout:
        if "text" in layout.fields and "text" not in header_layout(header, options).fields:
            # The text was found by its values, so later records need to be told its key.
            options = replace(options, columns={**options.columns, "text": header[layout.fields["text"]]})
            layout = layout_under(header, cells, options) or layout
        layout = complete_layout(layout, cells, replace(options, columns={}) if format_names else options)
        conventions = replace(
            conventions, options=options, meanings=layout.meanings or conventions.meanings, day_first=layout.day_first
        )
    unread = _unread_in_statuses(items, options)
    if format_names:
        commonest = max(sorted(set(format_names)), key=format_names.count)
        return Sample(commonest, conventions, None, unread)
    return Sample("snscrape" if "renderedContent" in header else "JSON", conventions, layout, unread)


def _as_table(items: list[_Item], values: list[Any]) -> tuple[tuple[str, ...], list[list[Any]]]:
    """Lays records out as a header and rows. Of a known format's record, only the labels need working out."""
    rows = [
        record if format is None else {key: record.get(key) for key in ("text", "label", "sentiment")}
        for format, record in items
    ]
    rows = rows or [flattened(value) for value in values if isinstance(value, dict)]
    header = tuple(dict.fromkeys(key for row in rows for key in row))[:_MOST_COLUMNS]
    return header, [[row.get(key) for key in header] for row in rows]


def _unread_in_statuses(items: list[_Item], options: ReadOptions) -> list[Unread]:
    """Names the unread keys of one status with each set of keys, since `regular_statuses` does not look at them."""
    by_keys = {tuple(record): (format, record) for format, record in items if format and format.name == STATUS.name}
    return [unread for format, record in by_keys.values() for unread in format.unread(record, options)]


def _sound_items(value: Any, conventions: Conventions) -> list[_Item]:
    """Finds the records in a value. One of an unexpected shape gives none, and parsing will reject it."""
    try:
        return [item for item in _records_in(value, conventions) if isinstance(item, _Item)]
    except (TypeError, AttributeError, LookupError, RecursionError):
        return []


def parse_values(conventions: Conventions, sampled: Layout | None, values: Iterable[tuple[int, bytes]]) -> list[Record]:
    """Parses raw values, each with its line. `sampled` is the layout of the file's first rows."""
    parser = _ValueParser(conventions, sampled)
    has_defaults = not (conventions.options.columns or conventions.options.keep)
    remaining = iter(values)
    for line, raw in remaining:
        parser.add(line, raw)
        # The first record takes the long way, which notices keys that the file's first records did not have.
        if has_defaults and parser.records:
            parser.add_many(list(remaining))
    parser.read_waiting_rows()
    return parser.records


class _ValueParser:
    """Gathers the records of raw values, in their order."""

    def __init__(self, conventions: Conventions, sampled: Layout | None) -> None:
        self.records: list[Record] = []
        self._conventions = conventions
        self._sampled = sampled
        self._rows: list[tuple[int, Json]] = []  # they wait to be read together, until a record of a known format comes

    def add_many(self, values: RawValues) -> None:
        """Adds values, of which the regular statuses take the short way."""
        is_regular, tweets = regular_statuses([line for line, _ in values], [raw for _, raw in values])
        start = 0
        taken = 0  # of the tweets
        for are_regular, run in groupby(is_regular):
            size = len(list(run))
            if are_regular:
                self.read_waiting_rows()
                self.records.append(TweetTable(tweets, range(taken, taken + size)))
                taken += size
            else:
                for line, raw in values[start : start + size]:
                    self.add(line, raw)
            start += size

    def add(self, line: int, raw: bytes) -> None:
        try:
            for value in load(raw):
                for item in _records_or_error(value, self._conventions):
                    self._add_item(line, item)
        except ValueError as error:
            self.records.append(Reject.of(line, error, raw))
        except RecursionError:
            self.records.append(Reject.of(line, TOO_DEEP, raw))
        except (TypeError, AttributeError, LookupError, ArithmeticError):
            self.records.append(Reject.of(line, "a field has an unexpected shape", raw))

    def read_waiting_rows(self) -> None:
        if self._rows:
            self.records += _read_rows(self._rows, self._conventions, self._sampled)
            self._rows = []

    def _add_item(self, line: int, item: Found) -> None:
        if isinstance(item, Unread):
            self.records.append(item)
        elif item.format:
            self.read_waiting_rows()
            # A list, so that a record that fails half-way adds nothing.
            self.records += list(item.format.read(item.record, line, self._conventions))
        else:
            self._rows.append((line, item.record))


def _records_or_error(value: Any, conventions: Conventions) -> list[Found]:
    """Finds the records in a value, or raises ValueError with the reason for rejecting it."""
    if isinstance(value, ValueError):
        raise value
    if not isinstance(value, dict | list):
        raise ValueError("not a JSON object")
    items = list(_records_in(value, conventions))
    if not isinstance(value, dict) or WRAPPER in value or not all(isinstance(item, Unread) for item in items):
        return items
    if _list_on_path(value, conventions.options.columns.get("text", "")) == []:
        return items
    if isinstance(value.get("text"), dict | list):
        raise ValueError('the JSON holds columns, not records (in pandas, save with orient="records")')
    raise ValueError(_NO_TEXT)


def _read_rows(rows: list[tuple[int, Json]], conventions: Conventions, sampled: Layout | None) -> list[Record]:
    """Reads rows, each with its line. Neighbours with the same keys are read as one table."""
    records: list[Record] = []
    layouts: dict[tuple[str, ...], Layout] = {}
    tables: dict[tuple[str, ...], list[list[Any]]] = defaultdict(list)
    for header, group in groupby(rows, key=lambda pair: tuple(pair[1])):
        lines, neighbours = zip(*group, strict=True)
        cells = [list(row.values()) for row in neighbours]
        if header not in layouts:
            layouts[header] = _layout_of(header, cells, conventions, sampled)
        if "text" in layouts[header].fields or layouts[header].format == keyed.FORMAT:
            records += read_rows(layouts[header], lines, cells)
            tables[header] += cells
        else:
            records += [Reject.of(line, _NO_TEXT, repr(row)) for line, row in zip(lines, neighbours, strict=True)]
    for header, cells in tables.items():
        records += unread_columns(layouts[header], cells)
    return records


def _layout_of(
    header: tuple[str, ...], cells: list[list[Any]], conventions: Conventions, sampled: Layout | None
) -> Layout:
    layout = header_layout(header, conventions.options)
    layout = replace(layout, is_nested=True, meanings=conventions.meanings, day_first=conventions.day_first)
    if sampled:
        layout = layout.consistent_with(sampled)
    layout = with_platform(layout, cells, conventions.options)
    # The file's first records have told its platform, unless they lacked what these have.
    if sampled and set(header) <= set(sampled.header):
        return replace(layout, platform=sampled.platform)
    return layout
