"""Finding the records in a JSON value, however they are wrapped."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from corpus.readers.headers import find_fields
from corpus.readers.labels import class_named
from corpus.readers.lookalikes import is_list_of_posts, unread_keys
from corpus.readers.maps import Conventions, Format
from corpus.readers.paths import Json, at, flattened
from corpus.readers.platforms.known import format_of
from corpus.readers.platforms.x_formats import POST
from corpus.readers.records import POSTS, Unread
from corpus.readers.tables import keyed, label_studio, toloka


class FoundRecord(NamedTuple):
    """A record with its format, or a flattened row with none."""

    format: Format | None
    record: Json


Found = FoundRecord | Unread


@lru_cache(maxsize=256)
def _text_key(header: tuple[str, ...], given: str | None) -> str | None:
    column = find_fields(header, {"text": given} if given else {}).get("text")
    return None if column is None else header[column]


def records_in(value: Any, conventions: Conventions, as_rows: bool = True) -> Iterator[Found]:
    """Finds the records in a value, at any depth. Without `as_rows`, only those of a known format or tool count."""
    if isinstance(value, list):
        for element in value:
            yield from records_in(element, conventions, as_rows)
    if not isinstance(value, dict):
        return
    if annotated := _annotated_rows(value):
        yield from (FoundRecord(None, row) for row in annotated)
        return

    text_path = conventions.options.columns.get("text")
    format = POST if conventions.companions.includes else format_of(value)
    is_page = format is not None and format.is_page
    if text_path and as_rows and not is_page:
        listed = list_on_path(value, text_path)
        if listed is not None:
            yield from (FoundRecord(None, flattened(element)) for element in listed if isinstance(element, dict))
            return
    if format:
        # With --column text=, a record of X is read as a row.
        is_overruled = text_path and format.platform == "x" and _text_key(tuple(flattened(value)), text_path)
        if not is_overruled:
            yield FoundRecord(format, value)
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
        if known := list(records_in(parts, conventions, as_rows=False)):
            yield from known
            if as_rows:
                yield from _unread_beside(value, conventions)
            return
    if is_row or keyed.has_keys(tuple(row), [list(row.values())]):
        yield FoundRecord(None, row)
    else:
        yield from _records_in_lists(row, conventions)


def _annotated_rows(record: Json) -> list[Json]:
    row = label_studio.row_of(record)
    return [row] if row else toloka.rows_of(record)


def list_on_path(record: Json, path: str) -> list[Any] | None:
    """The list in which `--column text=comments.text` looks, where the record around it is a post too."""
    outer = path.rpartition(".")[0].removesuffix(".*")
    listed = at(record, outer) if outer else None
    return listed if isinstance(listed, list) else None


def _records_in_lists(wrapper: Json, conventions: Conventions) -> Iterator[Found]:
    """Finds the records in an object's lists, and names the labels and posts that are left beside them."""
    lists = {name: cell for name, cell in wrapper.items() if isinstance(cell, list)}
    for name, items in lists.items():
        records = list(records_in(items, conventions))
        yield from records
        if records and class_named(name):
            yield Unread(name, "label")
        if records or not is_list_of_posts(items):
            continue
        # Beside another list, strings may be one column of several.
        if len(lists) == 1 and all(isinstance(item, str) for item in items) and _text_key((name,), None):
            yield from (FoundRecord(None, {name: item}) for item in items)
        else:
            yield Unread(name, POSTS)
    yield from unread_keys(wrapper, lists)  # a label may stand once for a whole list


def _unread_beside(wrapper: Json, conventions: Conventions, prefix: str = "") -> Iterator[Unread]:
    """Names the labels and other posts beside records of a known format: {"tweet": {…}, "label": 1}."""
    others = {}
    for key, value in wrapper.items():
        if isinstance(value, dict) and not format_of(value):
            yield from _unread_beside(value, conventions, f"{prefix}{key}.")
        elif not any(records_in(value, conventions, as_rows=False)):
            others[prefix + key] = value
    yield from unread_keys(others, ())
