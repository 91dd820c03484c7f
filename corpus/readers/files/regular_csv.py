"""CSV whose quotes are all where RFC 4180 has them. Any parser reads that alike, so Arrow's may."""

import codecs
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from corpus.runtime.arrays import Ints

_QUOTE = ord('"')
_NEWLINE = ord("\n")


class RegularRows(NamedTuple):
    """The whole rows at the start of a block, without the empty ones. Lines are counted from 0."""

    first_lines: Ints
    last_lines: Ints
    line_count: int
    size: int  # in bytes


def find_regular_rows(block: bytes, separator: str) -> RegularRows | None:
    """Finds the rows in whole lines. Returns None if no row ends there, or if any quote is astray."""
    codes = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(codes == _QUOTE)
    # Quotes take turns to open and close, and a doubled one does both. The block's last newline stands in for what
    # is before its first byte.
    before_opening = codes[quotes[0::2] - 1].tobytes()
    after_closing = codes[quotes[1::2] + 1].tobytes()
    if (before_opening + after_closing).translate(None, f'{separator}"\n'.encode()):
        return None

    newlines = np.flatnonzero(codes == _NEWLINE)
    last_lines = np.flatnonzero(np.searchsorted(quotes, newlines) % 2 == 0)
    if not len(last_lines):
        return None
    first_lines = np.append(0, last_lines[:-1] + 1)
    ends = newlines[last_lines] + 1
    is_filled = np.diff(ends, prepend=0) > 1
    return RegularRows(first_lines[is_filled], last_lines[is_filled], int(last_lines[-1]) + 1, int(ends[-1]))


def read_regular_columns(block: bytes, separator: str, width: int) -> list[pa.Array] | None:
    """Reads the cells as strings. Returns None if any row has another width, or bytes that Arrow cannot take."""
    if block.startswith(codecs.BOM_UTF8):  # Arrow would drop it, though it is not the file's start
        return None
    if b"\0" in block:  # Arrow 24 overlooks a quote or a newline that closely follows it
        return None
    names = list(map(str, range(width)))
    try:
        table = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    return [column.combine_chunks() for column in table.columns]
