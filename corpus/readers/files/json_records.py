"""Reads the records of JSON values, each by its format or as a row."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from corpus.options import ReadOptions
from corpus.readers.files.json_decoding import load
from corpus.readers.files.json_finding import Found, FoundRecord, list_on_path, records_in
from corpus.readers.files.json_values import RawValues
from corpus.readers.labels import given_meanings
from corpus.readers.maps import Companions, Conventions
from corpus.readers.paths import WRAPPER, Json, flattened
from corpus.readers.platforms.statuses import regular_statuses
from corpus.readers.platforms.x_formats import STATUS
from corpus.readers.records import TOO_DEEP, Record, Reject, TweetTable, Unread
from corpus.readers.tables import keyed
from corpus.readers.tables.column_meanings import complete_layout, with_platform
from corpus.readers.tables.finding_columns import header_layout, layout_under
from corpus.readers.tables.layout import Layout
from corpus.readers.tables.rows import read_rows
from corpus.readers.tables.unread_columns import unread_columns

_MOST_COLUMNS = 1000
_NO_TEXT = "no field holds a text (name it with --column text=PATH)"


@dataclass(frozen=True)
class Sample:
    """What a file's first records tell of it."""

    format: str
    conventions: Conventions
    layout: Layout | None  # of its rows, if it has no records of a known format
    unread: list[Unread]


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


def _as_table(items: list[FoundRecord], values: list[Any]) -> tuple[tuple[str, ...], list[list[Any]]]:
    """Lays records out as a header and rows. Of a known format's record, only the labels need working out."""
    rows = [
        record if format is None else {key: record.get(key) for key in ("text", "label", "sentiment")}
        for format, record in items
    ]
    rows = rows or [flattened(value) for value in values if isinstance(value, dict)]
    header = tuple(dict.fromkeys(key for row in rows for key in row))[:_MOST_COLUMNS]
    return header, [[row.get(key) for key in header] for row in rows]


def _unread_in_statuses(items: list[FoundRecord], options: ReadOptions) -> list[Unread]:
    """Names the unread keys of one status with each set of keys, since `regular_statuses` does not look at them."""
    by_keys = {tuple(record): (format, record) for format, record in items if format and format.name == STATUS.name}
    return [unread for format, record in by_keys.values() for unread in format.unread(record, options)]


def _sound_items(value: Any, conventions: Conventions) -> list[FoundRecord]:
    """Finds the records in a value. One of an unexpected shape gives none, and parsing will reject it."""
    try:
        return [item for item in records_in(value, conventions) if isinstance(item, FoundRecord)]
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
    items = list(records_in(value, conventions))
    if not isinstance(value, dict) or WRAPPER in value or not all(isinstance(item, Unread) for item in items):
        return items
    if list_on_path(value, conventions.options.columns.get("text", "")) == []:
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
