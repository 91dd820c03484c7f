"""Finds the records in a JSON value, however they are wrapped, and reads each by its format or as a row."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import Any

from corpus.options import ReadOptions
from corpus.readers.files.json_values import WRAPPER, is_too_deep
from corpus.readers.headers import find_fields
from corpus.readers.labels import class_named, given_meanings
from corpus.readers.lookalikes import is_list_of_posts, unread_keys
from corpus.readers.maps import Companions, Conventions, Format
from corpus.readers.paths import Json, at, flattened
from corpus.readers.platforms import telegram
from corpus.readers.platforms.known import format_of
from corpus.readers.platforms.statuses import regular_status
from corpus.readers.platforms.x_formats import POST
from corpus.readers.records import POSTS, TOO_DEEP, Record, Reject, Unread
from corpus.readers.streams import BAD_BYTES
from corpus.readers.tables import keyed, label_studio, toloka
from corpus.readers.tables.column_meanings import settle, with_platform
from corpus.readers.tables.finding_columns import header_layout, layout_under
from corpus.readers.tables.layout import Layout
from corpus.readers.tables.rows import read_rows
from corpus.readers.tables.unread_columns import unread_columns

_MOST_COLUMNS = 1000
_NO_TEXT = "no field holds a text (name it with --column text=PATH)"
_decoder = json.JSONDecoder(strict=False)  # unlike msgspec, it takes lone surrogates, NaN and raw control characters

# A record with its format, a flattened one with none, or what was left beside them.
Found = tuple[Format | None, Json] | Unread


@dataclass(frozen=True)
class Sample:
    """What a file's first records tell of it."""

    format: str
    conventions: Conventions
    layout: Layout | None  # of its rows, if it has no records of a known format
    unread: list[Unread]


def load(raw: bytes) -> list[Any]:
    """Usually one value, but a writer may have forgotten the line breaks between several, or encoded them twice."""
    values = _decode(raw)
    if values and isinstance(values[-1], ValueError) and (mended := telegram.mended(raw)) != raw:
        values = _decode(mended)
    loaded = []
    for value in values:
        if isinstance(value, str) and value.lstrip().startswith(("{", "[{")):
            loaded += _decode(value.encode(errors="surrogatepass"))
        else:
            loaded.append(value)
    return loaded


def _decode(raw: bytes) -> list[Any]:
    """The values, and after them the error that ended them, if any."""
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
    place = find_fields(header, {"text": given} if given else {}).get("text")
    return None if place is None else header[place]


def _records_in(value: Any, conventions: Conventions, as_rows: bool = True) -> Iterator[Found]:
    if isinstance(value, list):
        yield from (found for item in value for found in _records_in(item, conventions, as_rows))
    if not isinstance(value, dict):
        return
    if annotated := _annotated_rows(value):
        yield from ((None, row) for row in annotated)
        return
    given = conventions.options.columns.get("text")
    format = POST if conventions.companions.includes else format_of(value)
    is_page = format is not None and format.is_page
    if given and as_rows and not is_page and (listed := _list_on_path(value, given)) is not None:
        yield from ((None, flattened(item)) for item in listed if isinstance(item, dict))
        return
    if format and not (given and format.platform == "x" and _text_key(tuple(flattened(value)), given)):
        yield format, value
        return
    row = flattened(value) if as_rows else {}
    key = _text_key(tuple(row), given)
    is_row = key is not None and not isinstance(row[key], list)
    if not is_row or ("." in str(key) and not given):
        inner = [one for one in value.values() if isinstance(one, dict | list)]
        if known := list(_records_in(inner, conventions, as_rows=False)):
            yield from known
            if as_rows:
                yield from _unread_beside(value, conventions)
            return
    if is_row or keyed.has_keys(tuple(row), [list(row.values())]):
        yield None, row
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
    lists = {name: cell for name, cell in wrapper.items() if isinstance(cell, list)}
    for name, items in lists.items():
        found = list(_records_in(items, conventions))
        yield from found
        if found and class_named(name):
            yield Unread(name, "label")
        if found or not is_list_of_posts(items):
            continue
        # Beside another list, strings may be one column of several.
        if len(lists) == 1 and all(isinstance(item, str) for item in items) and _text_key((name,), None):
            yield from ((None, {name: item}) for item in items)
        else:
            yield Unread(name, POSTS)
    yield from unread_keys(wrapper, lists)  # a label may stand once for a whole list


def _unread_beside(wrapper: Json, conventions: Conventions, prefix: str = "") -> Iterator[Unread]:
    """Labels and other posts in an object that holds records of a known format: {"tweet": {…}, "label": 1}."""
    others = {}
    for key, value in wrapper.items():
        if isinstance(value, dict) and not format_of(value):
            yield from _unread_beside(value, conventions, f"{prefix}{key}.")
        elif not any(_records_in(value, conventions, as_rows=False)):
            others[prefix + key] = value
    yield from unread_keys(others, ())


def examine(first_records: Iterable[bytes], options: ReadOptions, companions: Companions) -> Sample:
    conventions = Conventions(options, given_meanings(options.label_map), companions=companions)
    values = []
    for raw in first_records:
        try:
            values += load(raw)
        except (ValueError, RecursionError):
            continue
    found = [one for value in values for one in _safely(value, conventions) if not isinstance(one, Unread)]
    names = [format.name for format, _ in found if format]
    rows = [
        record if format is None else {key: record.get(key) for key in ("text", "label", "sentiment")}
        for format, record in found
    ]
    rows = rows or [flattened(value) for value in values if isinstance(value, dict)]
    header = tuple(dict.fromkeys(key for row in rows for key in row))[:_MOST_COLUMNS]
    cells = [[row.get(key) for key in header] for row in rows]
    layout = layout_under(header, cells, options)
    if layout:
        if "text" in layout.fields and "text" not in header_layout(header, options).fields:
            options = replace(options, columns={**options.columns, "text": header[layout.fields["text"]]})
            layout = layout_under(header, cells, options) or layout
        layout = settle(layout, cells, replace(options, columns={}) if names else options)
        conventions = replace(
            conventions, options=options, meanings=layout.meanings or conventions.meanings, day_first=layout.day_first
        )
    name = max(sorted(set(names)), key=names.count, default="snscrape" if "renderedContent" in header else "JSON")
    return Sample(name, conventions, None if names else layout, _unread_in_statuses(found, options))


def _unread_in_statuses(found: list[tuple[Format | None, Json]], options: ReadOptions) -> list[Unread]:
    """The short way for statuses does not look at their other keys, so one with each set of keys is looked at here."""
    kinds = {tuple(record): (format, record) for format, record in found if format and format.name == "API v1.1"}
    return [unread for format, record in kinds.values() for unread in format.unread(record, options)]


def _safely(value: Any, conventions: Conventions) -> list[Found]:
    try:
        return list(_records_in(value, conventions))
    except (TypeError, AttributeError, LookupError, RecursionError):
        return []


def parse_values(conventions: Conventions, sampled: Layout | None, values: Iterable[tuple[int, bytes]]) -> list[Record]:
    records: list[Record] = []
    rows: list[tuple[int, Json]] = []
    is_plain = not (conventions.options.columns or conventions.options.keep)
    for line, raw in values:
        # The first record takes the long way, which notices keys that the file's first records did not have.
        if is_plain and records and (tweet := regular_status(raw, line)) and not is_too_deep(raw):
            if rows:
                records += _read_rows(rows, conventions, sampled)
            records.append(tweet)
            continue
        try:
            for value in load(raw):
                for found in _found_or_refused(value, conventions):
                    if isinstance(found, Unread):
                        records.append(found)
                        continue
                    format, record = found
                    if format:
                        records += _read_rows(rows, conventions, sampled) + list(format.read(record, line, conventions))
                    else:
                        rows.append((line, record))
        except ValueError as error:
            records.append(Reject.of(line, error, raw))
        except RecursionError:
            records.append(Reject.of(line, TOO_DEEP, raw))
        except (TypeError, AttributeError, LookupError, ArithmeticError):
            records.append(Reject.of(line, "a field has an unexpected shape", raw))
    return records + _read_rows(rows, conventions, sampled)


def _found_or_refused(value: Any, conventions: Conventions) -> list[Found]:
    if isinstance(value, ValueError):
        raise value
    if not isinstance(value, dict | list):
        raise ValueError("not a JSON object")
    found = list(_records_in(value, conventions))
    if not isinstance(value, dict) or WRAPPER in value or not all(isinstance(one, Unread) for one in found):
        return found
    if _list_on_path(value, conventions.options.columns.get("text", "")) == []:
        return found
    if isinstance(value.get("text"), dict | list):
        raise ValueError('the JSON holds columns, not records (in pandas, save with orient="records")')
    raise ValueError(_NO_TEXT)


def _read_rows(rows: list[tuple[int, Json]], conventions: Conventions, sampled: Layout | None) -> list[Record]:
    """Empties `rows`. Neighbours with the same keys are read together, as a table is."""
    records: list[Record] = []
    layouts: dict[tuple[str, ...], Layout] = {}
    tables: dict[tuple[str, ...], list[list[Any]]] = defaultdict(list)
    for header, group in groupby(rows, key=lambda pair: tuple(pair[1])):
        lines, found = zip(*group, strict=True)
        cells = [list(row.values()) for row in found]
        if header not in layouts:
            layouts[header] = _layout_of(header, cells, conventions, sampled)
        if "text" in layouts[header].fields or layouts[header].format == keyed.FORMAT:
            records += read_rows(layouts[header], lines, cells)
            tables[header] += cells
        else:
            records += [Reject.of(line, _NO_TEXT, repr(row)) for line, row in zip(lines, found, strict=True)]
    for header, cells in tables.items():
        records += unread_columns(layouts[header], cells)
    rows.clear()
    return records


def _layout_of(
    header: tuple[str, ...], cells: list[list[Any]], conventions: Conventions, sampled: Layout | None
) -> Layout:
    layout = replace(header_layout(header, conventions.options), is_nested=True)
    layout = layout.like(sampled, conventions.meanings, conventions.day_first)
    layout = with_platform(layout, cells, conventions.options)
    # The file's first records have told its platform, unless they lacked what these have.
    if sampled and set(header) <= set(sampled.header):
        return replace(layout, platform=sampled.platform)
    return layout
