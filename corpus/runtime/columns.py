"""Working on a column of texts at once, in Arrow.

Arrow's patterns are RE2's, which have no lookaround and know less of Unicode than Python's. So where a rule is
intricate, a quick pattern only picks the texts that it may concern, and the rule itself sees those.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.runtime.arrays import Ints, Mask, Numbers, offsets_of

Column = Any  # a pyarrow.Array
Table = Any  # a pyarrow.RecordBatch or Table


def text_column(texts: Sequence[str | None] | Column) -> Column:
    return texts if isinstance(texts, pa.Array) else pa.array(texts, pa.string())


def cells(column: Column) -> list[Any]:
    """The column's values, as Python's."""
    if column.null_count == len(column):
        return [None] * len(column)
    if column.null_count and pa.types.is_integer(column.type):  # NumPy would make floats of them
        return list(column.to_pylist())
    values: list[Any] = column.to_numpy(zero_copy_only=False).tolist()  # quicker than `to_pylist` in some versions
    return values


def by_name(table: Table) -> dict[str, Column]:
    return dict(zip(table.column_names, table.columns, strict=True))


def as_mask(column: Column) -> Mask:
    """A column of booleans in NumPy, with false for what is missing."""
    mask: Mask = column.fill_null(False).to_numpy(zero_copy_only=False)
    return mask


def matches(texts: Column, pattern: str) -> Mask:
    return as_mask(pc.match_substring_regex(texts, pattern))


def is_among(column: Column, values: Sequence[Any] | frozenset[Any]) -> Mask:
    return as_mask(pc.is_in(column, pa.array(list(values), column.type)))


def mapped(function: Callable[..., Any], dtype: Any, *columns: Column) -> Numbers:
    """Calls a function with each row's cells."""
    return np.fromiter(map(function, *map(cells, columns)), dtype, len(columns[0]))


def mapped_where(chosen: Mask, function: Callable[..., Any], dtype: Any, *columns: Column) -> Numbers:
    """Calls a function with the cells of the chosen rows. The other rows get zero, or false."""
    results = np.zeros(len(chosen), dtype)
    if chosen.any():
        results[chosen] = mapped(function, dtype, *(column.filter(chosen) for column in columns))
    return results


def rewritten(texts: Column, chosen: Mask, rewrite: Callable[[str], str]) -> Column:
    """The texts, with the chosen ones rewritten."""
    if not chosen.any():
        return texts
    new_texts = text_column(list(map(rewrite, cells(texts.filter(chosen)))))
    return pc.replace_with_mask(texts, pa.array(chosen), new_texts)


def distinct(column: Column) -> tuple[Column, Ints]:
    """The distinct values in the order in which they first come, and each row's index among them."""
    encoded = column.dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def split_at_spaces(texts: Column) -> tuple[Column, Ints]:
    """What `str.split` makes of the texts: all their pieces, and how many each text has."""
    # Some versions of Arrow read past the end of a last text that ends in a space, and then split it wrongly.
    return without_empty(pc.utf8_split_whitespace(pc.utf8_rtrim_whitespace(texts)))


def without_empty(lists: Column) -> tuple[Column, Ints]:
    """Flattens split texts. Arrow leaves an empty piece of an empty text, and beside a separator at either end."""
    pieces = lists.flatten()
    lengths = pc.list_value_length(lists).to_numpy()
    is_empty = pc.binary_length(pieces).to_numpy() == 0
    if not is_empty.any():
        return pieces, lengths
    rows = np.searchsorted(np.cumsum(lengths), np.flatnonzero(is_empty), "right")
    return pieces.filter(~is_empty), lengths - np.bincount(rows, minlength=len(lengths))


def joined(pieces: Column, lengths: Ints, separator: str) -> Column:
    """Joins the pieces into texts, of which each takes as many as its length says."""
    lists = pa.ListArray.from_arrays(offsets_of(lengths).astype(np.int32), pieces)
    return pc.binary_join(lists, separator)


def glued(*columns: Column | str, separator: str = "") -> Column:
    """Joins the cells of each row."""
    return pc.binary_join_element_wise(*columns, separator)
