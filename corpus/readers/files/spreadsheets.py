"""Workbooks and Parquet: tables whose cells come typed."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, product
from pathlib import Path
from string import ascii_uppercase
from typing import IO, Any

from corpus.errors import CorpusError
from corpus.options import ReadOptions
from corpus.readers.labels import given_meanings
from corpus.readers.records import Contents, FileRemark, ParseJob, UnrecognisedError
from corpus.readers.tables.column_meanings import settle
from corpus.readers.tables.finding_columns import find_layout, guess_layout, layout_under, no_text_column, prose_columns
from corpus.readers.tables.hugging_face import class_names, named_class
from corpus.readers.tables.layout import Layout, described
from corpus.readers.tables.rows import read_block

_ROWS_PER_BLOCK = 5000
# A sheet is unpacked whole, as a dense grid.
_LARGEST_UNPACKED = 2**30
_MOST_CELLS = 30_000_000
_HARMLESS_CELLS = 1_000_000
_CELL = re.compile(rb'(<(?:\w+:)?c\b[^<>]*? r=")([A-Z]{1,3})(\d{1,9})"')


def sheets(file: IO[bytes]) -> list[list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(file):
            file = _compacted(zipfile.ZipFile(file)) or file
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        return [
            book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise CorpusError(f"the workbook is damaged or protected: {error}") from None


def _compacted(book: zipfile.ZipFile) -> IO[bytes] | None:
    """One stray cell far below a table would make its grid vast, so such a sheet's empty rows and columns are cut."""
    if sum(part.file_size for part in book.infolist()) > _LARGEST_UNPACKED:
        raise CorpusError("the workbook unpacks to over the limit of 1 GB. Save it as CSV.")
    sheets = (part for part in book.namelist() if Path(part).parent.name == "worksheets")
    changed = {part: compact for part in sheets if (compact := _compact_sheet(book.read(part)))}
    if not changed:
        return None
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as rewritten:
        for part in book.namelist():
            rewritten.writestr(part, changed.get(part) or book.read(part))
    return copy


def _compact_sheet(sheet: bytes) -> bytes | None:
    used = {cell[2] for cell in _CELL.finditer(sheet)}, {int(cell[3]) for cell in _CELL.finditer(sheet)}
    letters = sorted(used[0], key=lambda name: (len(name), name))
    rows = sorted(used[1])
    if len(letters) * len(rows) > _MOST_CELLS:
        raise CorpusError(f"a sheet spans over the limit of {_MOST_CELLS:,} cells. Save it as CSV.")
    names = [bytes(name) for size in (1, 2, 3) for name in product(ascii_uppercase.encode(), repeat=size)]
    if not rows or (names.index(letters[-1]) + 1) * rows[-1] <= 2 * len(letters) * len(rows) + _HARMLESS_CELLS:
        return None
    columns = dict(zip(letters, names, strict=False))
    lines = {row: place for place, row in enumerate(rows, 1)}
    moved = _CELL.sub(lambda cell: b'%s%s%d"' % (cell[1], columns[cell[2]], lines[int(cell[3])]), sheet)
    return re.sub(rb"<(?:\w+:)?dimension [^<>]*/>", b"", moved)


def read_workbook(file: IO[bytes], options: ReadOptions) -> Contents:
    """Every sheet that has a column of texts."""
    every_sheet = sheets(file)
    grids = [grid for grid in every_sheet if grid]
    found = [(settle(layout, grid, options), grid) for grid in grids if (layout := find_layout(grid, options))]
    if not found and grids and (layout := guess_layout(grids[0], options)):
        found = [(settle(layout, grids[0], options), grids[0])]
    if not found:
        raise no_text_column(grids[0][0], options) if grids else UnrecognisedError("the workbook is empty")
    blocks = (
        _block(layout, start + 1, grid[start : start + _ROWS_PER_BLOCK])
        for layout, grid in found
        for start in range(layout.first_row, len(grid), _ROWS_PER_BLOCK)
    )
    remarks = [
        FileRemark(f"sheet {number} holds texts, but was not read. To read it, give their column the header text.")
        for number, grid in enumerate(every_sheet, 1)
        if len(grid) > 1 and not any(grid is read for _, read in found) and prose_columns(grid)
    ]
    return replace(described("workbook", blocks, found[0][0]), remarks=remarks)


def _block(layout: Layout, first_line: int, rows: list[Any]) -> ParseJob:
    return partial(read_block, layout, range(first_line, first_line + len(rows)), rows)


def read_parquet(file: IO[bytes], options: ReadOptions) -> Contents:
    batches = _parquet_batches(file, given_meanings(options.label_map))
    header, first = next(batches, ((), []))
    layout = layout_under(header, first, options)
    if layout is None:
        raise no_text_column(header, options)
    layout = settle(layout, first, options)

    def blocks() -> Iterator[ParseJob]:
        line = 1
        for rows in chain([first], (rows for _, rows in batches)):
            yield _block(layout, line, rows)
            line += len(rows)

    return described("Parquet", blocks(), layout)


def _parquet_batches(file: IO[bytes], mapped: Collection[str]) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """The header and some rows at a time. `mapped` are the values that --label-map explains."""
    import pyarrow
    from pyarrow import parquet

    try:
        opened = parquet.ParquetFile(file)
        classes = class_names(opened.schema_arrow.metadata)
        for batch in opened.iter_batches(_ROWS_PER_BLOCK):
            table = pyarrow.Table.from_batches([batch]).flatten().flatten().flatten()
            columns = [column.to_pylist() for column in table.columns]
            for place, name in enumerate(table.column_names):
                if name in classes:
                    columns[place] = [named_class(cell, classes[name], mapped) for cell in columns[place]]
            yield tuple(table.column_names), list(zip(*columns, strict=True))
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise CorpusError(f"the Parquet file is damaged or cut off: {error}") from None
