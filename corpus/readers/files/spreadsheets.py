"""Workbooks: every sheet is a table whose cells come typed."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from corpus.errors import CorpusError
from corpus.options import ReadOptions
from corpus.readers.records import Contents, FileRemark, ParseJob, UnrecognisedError
from corpus.readers.tables.column_meanings import complete_layout
from corpus.readers.tables.finding_columns import find_layout, guess_layout, no_text_column, prose_columns
from corpus.readers.tables.layout import Layout, table_contents
from corpus.readers.tables.rows import ROWS_PER_BLOCK, read_block

Grid = list[list[Any]]

_LARGEST_UNPACKED = 2**30
_MOST_CELLS = 30_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^<>]*? r="([A-Z]{1,3})(\d{1,9})"[^<>]*+(?<!/)>')


def sheets(file: IO[bytes]) -> list[Grid]:
    """Loads every sheet of a workbook, from its cell A1."""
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
    """Refuses a vast workbook. calamine loads a sheet as a dense grid, and aborts the process if it does not fit."""
    if sum(part.file_size for part in book.infolist()) > _LARGEST_UNPACKED:
        raise CorpusError("the workbook unpacks to over the limit of 1 GB. Save it as CSV.")
    for part in book.namelist():
        if PurePosixPath(part).parent.name != "worksheets":
            continue
        column, row = _far_corner(book.read(part))
        if _column_number(column) * row > _MOST_CELLS:
            raise CorpusError(
                f"a sheet spans A1:{column}{row}, over the limit of {_MOST_CELLS:,} cells. "
                "Delete any stray cells far from the table, or save it as CSV."
            )


def _far_corner(sheet: bytes) -> tuple[str, int]:
    """Finds the last column and row that hold a value. The sheet's own <dimension> counts empty cells too."""
    columns = set()
    last_row = 0
    for cell in _FILLED_CELL.finditer(sheet):
        columns.add(cell[1])
        last_row = max(last_row, int(cell[2]))
    return max(map(bytes.decode, columns), key=_column_number, default="A"), last_row


def _column_number(letters: str) -> int:
    """Counts a column from 1.

    >>> _column_number("A"), _column_number("CV")
    (1, 100)
    """
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def read_workbook(file: IO[bytes], options: ReadOptions) -> Contents:
    """Reads every sheet that has a column of texts, and names the others that hold prose."""
    grids = {number: grid for number, grid in enumerate(sheets(file), 1) if grid}
    if not grids:
        raise UnrecognisedError("the workbook is empty")
    layouts = _layouts(grids, options)
    jobs = (job for number, layout in layouts.items() for job in _jobs(layout, grids[number]))
    remarks = [
        FileRemark(f"sheet {number} holds texts, but was not read. To read it, give their column the header text.")
        for number, grid in grids.items()
        if number not in layouts and len(grid) > 1 and prose_columns(grid)
    ]
    return replace(table_contents("workbook", jobs, next(iter(layouts.values()))), remarks=remarks)


def _layouts(grids: dict[int, Grid], options: ReadOptions) -> dict[int, Layout]:
    """Finds the layout of each sheet that names its texts, or else guesses that of the first."""
    layouts = {}
    for number, grid in grids.items():
        if layout := find_layout(grid, options):
            layouts[number] = complete_layout(layout, grid, options)
    if layouts:
        return layouts
    number, grid = next(iter(grids.items()))
    if layout := guess_layout(grid, options):
        return {number: complete_layout(layout, grid, options)}
    raise no_text_column(grid[0], options)


def _jobs(layout: Layout, grid: Grid) -> Iterator[ParseJob]:
    """Cuts a sheet into blocks, without its empty rows: a stray cell may have a million of them above it."""
    lines = [line for line, row in enumerate(grid, 1) if line > layout.first_row and row.count("") < len(row)]
    for start in range(0, len(lines), ROWS_PER_BLOCK):
        block = lines[start : start + ROWS_PER_BLOCK]
        yield partial(read_block, layout, block, [grid[line - 1] for line in block])
