"""Workbooks and Parquet: tables whose cells come typed."""

import re
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from corpus.errors import CorpusError
from corpus.readers.layout import Layout, find_layout, header_layout, no_text_column, settle
from corpus.readers.records import Block, Reading, ReadOptions, UnrecognisedError
from corpus.readers.rows import read_rows

_ROWS_PER_BLOCK = 5000
# A sheet is unpacked whole, as a dense grid.
_LARGEST_UNPACKED = 2**30
_MOST_CELLS = 100_000_000
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def sheets(file: IO[bytes]) -> list[list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(file):
            _check_size(zipfile.ZipFile(file))
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        return [
            book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise CorpusError(f"the workbook is damaged or protected: {error}") from None


def _check_size(book: zipfile.ZipFile) -> None:
    if sum(part.file_size for part in book.infolist()) > _LARGEST_UNPACKED:
        raise CorpusError("the workbook unpacks to over the limit of 1 GB. Save it as CSV.")
    for part in book.namelist():
        if Path(part).parent.name == "worksheets" and (extent := _EXTENT.search(book.open(part).read(4096))):
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(extent[1])))
            if columns * int(extent[2]) > _MOST_CELLS:
                raise CorpusError(f"a sheet spans over the limit of {_MOST_CELLS:,} cells. Save it as CSV.")


def read_workbook(file: IO[bytes], options: ReadOptions) -> Reading:
    """Every sheet that has a column of texts."""
    grids = [grid for grid in sheets(file) if grid]
    found = [(settle(layout, grid, options), grid) for grid in grids if (layout := find_layout(grid, options))]
    if not found:
        raise no_text_column(grids[0][0], options) if grids else UnrecognisedError("the workbook is empty")
    blocks = (
        _block(layout, start + 1, grid[start : start + _ROWS_PER_BLOCK])
        for layout, grid in found
        for start in range(layout.first_row, len(grid), _ROWS_PER_BLOCK)
    )
    return Reading("workbook", blocks)


def _block(layout: Layout, first_line: int, rows: list[Any]) -> Block:
    return partial(read_rows, layout, range(first_line, first_line + len(rows)), rows)


def read_parquet(file: IO[bytes], options: ReadOptions) -> Reading:
    batches = _parquet_batches(file)
    header, first = next(batches, ((), []))
    layout = header_layout(header, options)
    if "text" not in layout.fields:
        raise no_text_column(header, options)
    layout = settle(layout, first, options)

    def blocks() -> Iterator[Block]:
        line = 1
        for rows in chain([first], (rows for _, rows in batches)):
            yield _block(layout, line, rows)
            line += len(rows)

    return Reading("Parquet", blocks())


def _parquet_batches(file: IO[bytes]) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    import pyarrow
    from pyarrow import parquet

    try:
        for batch in parquet.ParquetFile(file).iter_batches(_ROWS_PER_BLOCK):
            table = pyarrow.Table.from_batches([batch]).flatten()
            yield (
                tuple(table.column_names),
                list(zip(*(column.to_pylist() for column in table.columns), strict=True)),
            )
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise CorpusError(f"the Parquet file is damaged or cut off: {error}") from None
