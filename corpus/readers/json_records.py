"""Finds the records in a JSON value, however they are wrapped, and reads each by its format or as a row."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import Any

from corpus.options import ReadOptions
from corpus.readers.headers import find_fields
from corpus.readers.json_values import WRAPPER, is_too_deep
from corpus.readers.known import format_of
from corpus.readers.labels import given_meanings
from corpus.readers.layout import Layout, header_layout, settle, text_column, with_platform
from corpus.readers.maps import Companions, Conventions, Format
from corpus.readers.paths import Json, flattened
from corpus.readers.records import TOO_DEEP, Record, Reject
from corpus.readers.rows import read_rows
from corpus.readers.statuses import regular_status
from corpus.readers.streams import BAD_BYTES
from corpus.readers.x_formats import POST

_MOST_COLUMNS = 1000
_decoder = json.JSONDecoder(strict=False)  # unlike msgspec, it takes lone surrogates, NaN and raw control characters

Found = tuple[Format | None, Json]  # a record with its format, or a flattened one with none


def load(raw: bytes) -> list[Any]:
    """Usually one value, but a writer may have forgotten the line breaks between several."""
    if is_too_deep(raw):
        raise ValueError(TOO_DEEP)
    try:
        text = raw.decode(errors="surrogatepass").strip().removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise ValueError(BAD_BYTES) from None
    values, end = list[Any](), 0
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
    given = conventions.options.columns.get("text")
    format = POST if conventions.companions.includes else format_of(value)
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
            return
    if is_row:
        yield None, row
    else:
        yield from _records_in([cell for cell in row.values() if isinstance(cell, list)], conventions, as_rows)


def conventions_of(
    sample: Iterable[bytes], options: ReadOptions, companions: Companions
) -> tuple[str, Conventions, Layout | None]:
    """From a file's first records: its format's name, its conventions, and the layout of any rows."""
    conventions, values = Conventions(options, given_meanings(options.label_map), companions=companions), []
    for raw in sample:
        try:
            values += load(raw)
        except (ValueError, RecursionError):
            continue
    found = [one for value in values for one in _safely(value, conventions)]
    names = [format.name for format, _ in found if format]
    rows = [
        record if format is None else {key: record.get(key) for key in ("text", "label", "sentiment")}
        for format, record in found
    ]
    rows = rows or [flattened(value) for value in values if isinstance(value, dict)]
    header = tuple(dict.fromkeys(key for row in rows for key in row))[:_MOST_COLUMNS]
    cells = [[row.get(key) for key in header] for row in rows]
    if not found and "text" not in options.columns and (column := text_column(cells)) is not None:
        options = replace(options, columns={**options.columns, "text": header[column]})
    layout: Layout | None = header_layout(header, options)
    if layout and "text" in layout.fields:
        layout = settle(layout, cells, replace(options, columns={}) if names else options)
        conventions = replace(
            conventions, options=options, meanings=layout.meanings or conventions.meanings, day_first=layout.day_first
        )
    name = max(sorted(set(names)), key=names.count, default="snscrape" if "renderedContent" in header else "JSON")
    return name, conventions, layout if layout and "text" in layout.fields and not names else None


def _safely(value: Any, conventions: Conventions) -> list[Found]:
    try:
        return list(_records_in(value, conventions))
    except (TypeError, AttributeError, RecursionError):
        return []


def parse_values(conventions: Conventions, sampled: Layout | None, values: Iterable[tuple[int, bytes]]) -> list[Record]:
    records: list[Record] = []
    rows: list[tuple[int, Json]] = []
    is_plain = not (conventions.options.columns or conventions.options.keep)
    for line, raw in values:
        if is_plain and (tweet := regular_status(raw, line)) and not is_too_deep(raw):
            if rows:
                records += _read_rows(rows, conventions, sampled)
            records.append(tweet)
            continue
        try:
            for value in load(raw):
                for format, record in _found_or_refused(value, conventions):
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
    if (found := list(_records_in(value, conventions))) or not isinstance(value, dict) or WRAPPER in value:
        return found
    if isinstance(value.get("text"), dict | list):
        raise ValueError('the JSON holds columns, not records (in pandas, save with orient="records")')
    raise ValueError("no field holds a text (name it with --column text=PATH)")


def _read_rows(rows: list[tuple[int, Json]], conventions: Conventions, sampled: Layout | None) -> list[Record]:
    """Empties `rows`. Neighbours with the same keys are read together, as a table is."""
    records: list[Record] = []
    layouts: dict[tuple[str, ...], Layout] = {}
    for header, group in groupby(rows, key=lambda pair: tuple(pair[1])):
        lines, found = zip(*group, strict=True)
        cells = [list(row.values()) for row in found]
        if header not in layouts:
            layouts[header] = _layout_of(header, cells, conventions, sampled)
        records += read_rows(layouts[header], lines, cells)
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
