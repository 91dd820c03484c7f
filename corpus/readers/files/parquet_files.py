"""Parquet files, with their nested columns flattened."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

from corpus.errors import CorpusError
from corpus.options import ReadOptions
from corpus.readers.labels import given_meanings
from corpus.readers.records import Contents, ParseJob
from corpus.readers.tables.column_meanings import complete_layout
from corpus.readers.tables.finding_columns import layout_under, no_text_column
from corpus.readers.tables.hugging_face import class_names, named_class
from corpus.readers.tables.layout import Layout, table_contents
from corpus.readers.tables.rows import ROWS_PER_BLOCK, read_block

SIGNATURE = b"PAR1"


def read_parquet(file: IO[bytes], options: ReadOptions) -> Contents:
    batches = _batches(file, given_meanings(options))
    header, first_rows = next(batches, ((), []))
    layout = layout_under(header, first_rows, options)
    if layout is None:
        raise no_text_column(header, options)
    layout = complete_layout(layout, first_rows, options)
    blocks = chain([first_rows], (rows for _, rows in batches))
    return table_contents("Parquet", _jobs(layout, blocks), layout)


def _jobs(layout: Layout, blocks: Iterable[list[Any]]) -> Iterator[ParseJob]:
    line = 1
    for rows in blocks:
        yield partial(read_block, layout, range(line, line + len(rows)), rows)
        line += len(rows)


def _batches(file: IO[bytes], mapped: Collection[str]) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """Yields the header with some rows at a time. `mapped` are the values that --label-map explains."""
    import pyarrow
    from pyarrow import parquet

    try:
        opened = parquet.ParquetFile(file)
        classes = class_names(opened.schema_arrow.metadata)
        for batch in opened.iter_batches(ROWS_PER_BLOCK):
            # Each call takes off one level of nesting.
            table = pyarrow.Table.from_batches([batch]).flatten().flatten().flatten()
            columns = [column.to_pylist() for column in table.columns]
            for index, name in enumerate(table.column_names):
                if name in classes:
                    columns[index] = [named_class(cell, classes[name], mapped) for cell in columns[index]]
            yield tuple(table.column_names), list(zip(*columns, strict=True))
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise CorpusError(f"the Parquet file is damaged or cut off: {error}") from None
