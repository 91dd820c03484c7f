"""Tweets as an Arrow table, with a column for each field that any of them has."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import get_args

import pyarrow as pa
from msgspec.structs import astuple, fields

from corpus.readers.columns import Column, as_array
from corpus.readers.records import Tweet, TweetTable

FIELD_TYPES = {
    field.name: pa.int64() if int in (field.type, *get_args(field.type)) else pa.string() for field in fields(Tweet)
}


def table_of(columns: Mapping[str, Column]) -> pa.Table:
    """Puts the fields in their order, and leaves out those that are None throughout."""
    arrays = {name: as_array(columns[name], type) for name, type in FIELD_TYPES.items() if name in columns}
    return pa.table({name: array for name, array in arrays.items() if array.null_count < len(array)})


def in_one_table(parts: Sequence[Tweet | TweetTable]) -> pa.Table:
    """Joins single tweets and tables of them, in their order."""
    singles = [part for part in parts if isinstance(part, Tweet)]
    tables = [_transposed(singles)] if singles else []
    starts: dict[int, int] = {}  # where each table begins in the joined one, by its id()
    single_rows = count()
    order: list[int] = []
    size = len(singles)
    for part in parts:
        if isinstance(part, Tweet):
            order.append(next(single_rows))
            continue
        if id(part.table) not in starts:
            starts[id(part.table)] = size
            tables.append(part.table)
            size += len(part.table)
        start = starts[id(part.table)]
        order += range(start + part.rows.start, start + part.rows.stop)

    joined = pa.concat_tables(tables, promote_options="default")
    if order != list(range(size)):
        joined = joined.take(order)
    return table_of({name: column_of(joined, name) for name in joined.column_names})


def column_of(table: pa.Table, name: str) -> pa.Array:
    """Returns a column in one piece, which is all null if the table lacks it."""
    if name not in table.schema.names:
        return pa.nulls(len(table), FIELD_TYPES.get(name, pa.int64()))
    chunked = table[name]
    return chunked.chunk(0) if chunked.num_chunks == 1 else chunked.combine_chunks()


def _transposed(tweets: Sequence[Tweet]) -> pa.Table:
    columns = zip(*map(astuple, tweets), strict=True)
    return table_of(dict(zip(FIELD_TYPES, columns, strict=True)))
