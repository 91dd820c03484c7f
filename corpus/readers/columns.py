"""Parsing a column of cells at once.

The parsers of single cells are the rules. Arrow takes over only the plainest spellings of a long column of strings,
and whatever is left goes to the parser, once for each distinct cell.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.readers.dates import MONTH_NUMBERS, parse_date
from corpus.readers.fields import parse_post
from corpus.readers.values import parse_count, parse_handle, parse_id, parse_text
from corpus.text.storable import storable

Column: TypeAlias = Sequence[Any] | pa.Array
Parser = Callable[[Any], Any]

WORTH_ARROW = 50  # cells; fewer are parsed sooner one at a time

_ID = "[1-9][0-9]{0,17}|[1-8][0-9]{18}"  # surely within 63 bits
_UNIX_TIME = "[1-3][0-9]{9}"
_STATUS_TIME = r"\w{3} \w{3} \d\d (?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d \+0000 20\d\d"  # Fri Jan 01 08:47:32 +0000 2016


class Parsed(NamedTuple):
    values: Column  # None for a cell that cannot be read
    errors: dict[int, Exception]  # by the index of such a cell


def as_list(column: Column) -> Sequence[Any]:
    cells: Sequence[Any] = column.to_pylist() if isinstance(column, pa.Array) else column
    return cells


def as_array(column: Column, type: pa.DataType | None = None) -> pa.Array:
    """Converts a column to Arrow, whose UTF-8 has no room for lone surrogates: they are replaced."""
    if isinstance(column, pa.Array):
        return column.cast(type or column.type)
    try:
        return pa.array(column, type)
    except UnicodeEncodeError:
        return pa.array([cell and storable(cell) for cell in column], type)


def any_is_blank(texts: Column) -> bool:
    if not isinstance(texts, pa.Array):
        return not all(map(str.strip, texts))
    is_blank = pc.or_(pc.utf8_is_space(texts), pc.equal(texts, ""))
    return bool(is_blank.true_count)


def holds_any(strings: pa.Array, characters: bytes) -> pa.Array:
    """Marks the strings that hold any of these ASCII characters, five times as fast as Arrow's own search."""
    _, offsets, content = strings.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(strings) + 1, 4 * strings.offset)
    codes = np.frombuffer(content, np.uint8)[bounds[0] : bounds[-1]]
    holds = np.zeros(len(strings), bool)
    for character in characters:
        places = bounds[0] + np.flatnonzero(codes == character)
        holds[np.searchsorted(bounds, places, "right") - 1] = True
    return pa.array(holds)


def parse_column(parse: Parser, column: Column) -> Parsed:
    """Parses each cell. The values are an Arrow array if the column is long and of strings, and else a list."""
    strings = _as_strings(column) if len(column) >= WORTH_ARROW else None
    if strings is None:
        return _parse_each(parse, as_list(column))
    parse_plain = _PLAIN_SPELLINGS.get(getattr(parse, "func", parse))  # a date's parser may be a partial
    if parse_plain is None:
        return _parse_distinct(parse, strings)

    values = parse_plain(strings)
    if not values.null_count:
        return Parsed(values, {})
    is_odd = values.is_null()
    odd = _parse_distinct(parse, strings.filter(is_odd))
    odd_indices = pc.indices_nonzero(is_odd).to_numpy()
    errors = {int(odd_indices[index]): error for index, error in odd.errors.items()}
    return Parsed(pc.replace_with_mask(values, is_odd, as_array(odd.values, values.type)), errors)


def _as_strings(column: Column) -> pa.Array | None:
    """Returns the column as Arrow's strings, or None if it holds anything but strings and None."""
    if isinstance(column, pa.Array):
        return column
    if not set(map(type, column)) <= {str, type(None)}:
        return None
    try:
        return pa.array(column, pa.string())
    except UnicodeEncodeError:
        return None


def _parse_each(parse: Parser, cells: Sequence[Any]) -> Parsed:
    values = []
    errors: dict[int, Exception] = {}
    for index, cell in enumerate(cells):
        try:
            values.append(parse(cell))
        except (ValueError, TypeError) as error:
            values.append(None)
            errors[index] = error
    return Parsed(values, errors)


def _parse_distinct(parse: Parser, strings: pa.Array) -> Parsed:
    encoded = strings.dictionary_encode(null_encoding="encode")
    distinct = _parse_each(parse, encoded.dictionary.to_pylist())
    errors = {}
    if distinct.errors:
        codes = enumerate(encoded.indices.to_pylist())
        errors = {index: distinct.errors[code] for index, code in codes if code in distinct.errors}
    return Parsed(as_array(distinct.values).take(encoded.indices), errors)


def _where(is_kept: pa.Array, strings: pa.Array) -> pa.Array:
    """Puts null in place of the other strings."""
    return strings if is_kept.true_count == len(strings) else pc.if_else(is_kept, strings, None)


def _matching(pattern: str, strings: pa.Array) -> pa.Array:
    return _where(pc.match_substring_regex(strings, f"^(?:{pattern})$"), strings)


def _plain_counts(strings: pa.Array) -> pa.Array:
    return _matching("[0-9]{1,18}", strings).cast(pa.int64())


def _plain_posts(strings: pa.Array) -> pa.Array:
    return _matching(_ID, strings)


def _plain_ids(strings: pa.Array) -> pa.Array:
    return _plain_posts(strings).cast(pa.int64())


def _plain_handles(strings: pa.Array) -> pa.Array:
    return _matching(r"\w+", _where(pc.not_equal(strings, "NULL"), strings))


def _plain_texts(strings: pa.Array) -> pa.Array:
    return _where(pc.invert(holds_any(strings, b"&\\")), strings)


def _plain_dates(strings: pa.Array) -> pa.Array:
    seconds = _matching(_UNIX_TIME, strings).cast(pa.int64())
    if seconds.null_count < len(seconds):
        return seconds.cast(pa.timestamp("s")).cast(pa.string())
    return _status_dates(_matching(_STATUS_TIME, strings))


def _status_dates(dates: pa.Array) -> pa.Array:
    def part(start: int, stop: int) -> pa.Array:
        return pc.binary_slice(dates.cast(pa.binary()), start, stop).view(pa.string())  # they are ASCII

    month_indices = pc.index_in(part(4, 7), pa.array(MONTH_NUMBERS.keys()))
    months = pa.array(MONTH_NUMBERS.values()).take(month_indices)
    moments = pc.binary_join_element_wise(part(26, 30), months, part(8, 19), "-")
    try:
        moments.cast(pa.timestamp("s"))
    except pa.ArrowInvalid:  # 30 February
        return pa.nulls(len(dates), pa.string())
    return moments


# Each gives what its parser would, or null for a cell that it leaves to the parser.
_PLAIN_SPELLINGS: dict[object, Callable[[pa.Array], pa.Array]] = {
    parse_count: _plain_counts,
    parse_post: _plain_posts,
    parse_id: _plain_ids,
    parse_handle: _plain_handles,
    parse_text: _plain_texts,
    parse_date: _plain_dates,
}
