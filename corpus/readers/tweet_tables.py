"""Tweets as an Arrow table, with a column for each field that any of them has."""

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np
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
    tables = [part.table for part in parts if isinstance(part, TweetTable)]
    if singles:
        tables.append(_transposed(singles))
    joined = pa.concat_tables(tables, promote_options="default")
    if singles and len(tables) > 1:
        sizes = [1 if isinstance(part, Tweet) else len(part.table) for part in parts]
        is_single = np.repeat([isinstance(part, Tweet) for part in parts], sizes)
        true_places = np.argsort(is_single, kind="stable")
        joined = joined.take(np.argsort(true_places))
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
