"""A scraper's SQLite file. Every table that has a column of texts is read, from a temporary copy."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from corpus.errors import CorpusError
from corpus.options import ReadOptions
from corpus.readers.records import Contents, FileRemark, ParseJob, UnrecognisedError
from corpus.readers.streams import Chunks
from corpus.readers.tables.column_meanings import complete_layout
from corpus.readers.tables.finding_columns import header_layout, layout_under, prose_columns
from corpus.readers.tables.layout import Layout, table_contents
from corpus.readers.tables.rows import ROWS_PER_BLOCK, read_block

SIGNATURE = b"SQLite format 3\0"

_OUR_TABLES = {"tweets", "sources", "snapshots", "labellers"}
_UNFINISHED = FileRemark(
    "its latest changes may be in the -wal file beside it, which is not read. "
    "Close the program that writes it, and ingest it again."
)


@contextmanager
def open_sqlite(chunks: Chunks, name: str, options: ReadOptions) -> Iterator[Contents]:
    """Reads a database from a copy. `name` is the original's path, beside which a -wal file may lie."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.sqlite")
        with copy.open("wb") as file:
            file.writelines(chunks)
        with closing(sqlite3.connect(f"{copy.as_uri()}?mode=ro&immutable=1", uri=True)) as database:
            database.text_factory = partial(bytes.decode, errors="replace")
            database.row_factory = _without_files
            with _damage_explained():
                contents = _contents(database, options)
            log = Path(f"{name}-wal")
            if log.is_file() and log.stat().st_size:
                contents = replace(contents, remarks=[*contents.remarks, _UNFINISHED])
            yield contents


def _without_files(cursor: sqlite3.Cursor, row: tuple[Any, ...]) -> tuple[Any, ...]:
    """Decodes the BLOBs that are texts, and leaves out pictures and the like."""
    return tuple(_as_text(cell) if isinstance(cell, bytes) else cell for cell in row)


def _as_text(blob: bytes) -> str | None:
    try:
        return blob.decode()
    except UnicodeDecodeError:
        return None


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise CorpusError(f"the SQLite file is damaged or cut off: {error}.") from None


def _tables(database: sqlite3.Connection) -> list[str]:
    """Lists the tables, without views and search indexes, which only repeat them."""
    listed = database.execute("SELECT name, rootpage FROM sqlite_master WHERE type = 'table'").fetchall()
    internal = ("sqlite_", *(f"{name}_" for name, root_page in listed if not root_page))
    return [name for name, root_page in listed if root_page and not name.startswith(internal)]


def _select(database: sqlite3.Connection, table: str) -> sqlite3.Cursor:
    quoted = table.replace('"', '""')
    return database.execute(f'SELECT * FROM "{quoted}"')


def _contents(database: sqlite3.Connection, options: ReadOptions) -> Contents:
    tables = _tables(database)
    if _OUR_TABLES.issubset(tables):
        raise UnrecognisedError("this is a corpus's own database. To move its tweets, export them.")
    samples = {table: _sample(database, table) for table in tables}
    layouts = _layouts(samples, options)
    if not layouts:
        raise UnrecognisedError(
            f"no table has a column of texts, among: {', '.join(tables[:12])}\nName it: --column text=NAME"
        )
    remarks = [
        FileRemark(f"the table {table!r} holds texts, but was not read. To read it: --column text=NAME")
        for table in tables
        if table not in layouts and prose_columns(samples[table].rows)
    ]
    contents = table_contents("SQLite", _jobs(database, layouts), next(iter(layouts.values())))
    return replace(contents, remarks=remarks)


class _Sample(NamedTuple):
    header: tuple[str, ...]
    rows: list[Any]


def _sample(database: sqlite3.Connection, table: str) -> _Sample:
    cursor = _select(database, table)
    return _Sample(tuple(column[0] for column in cursor.description), cursor.fetchmany(ROWS_PER_BLOCK))


def _layouts(samples: dict[str, _Sample], options: ReadOptions) -> dict[str, Layout]:
    """Finds the layouts of the tables that name their texts, or else of those that hold prose."""
    named = {}
    guessed = {}
    for table, (header, rows) in samples.items():
        layout = layout_under(header, rows, options) if rows else None
        if layout is None:
            continue
        if "text" in header_layout(header, options).fields:
            named[table] = layout
        else:
            guessed[table] = layout
    # Beside a table that names its texts, prose is more likely to be users' or channels' descriptions.
    return {
        table: complete_layout(layout, samples[table].rows, options) for table, layout in (named or guessed).items()
    }


def _jobs(database: sqlite3.Connection, layouts: dict[str, Layout]) -> Iterator[ParseJob]:
    """Cuts the tables into blocks. Rows are numbered through all of them."""
    line = 1
    with _damage_explained():
        for table, layout in layouts.items():
            cursor = _select(database, table)
            while rows := cursor.fetchmany(ROWS_PER_BLOCK):
                yield partial(read_block, layout, range(line, line + len(rows)), rows)
                line += len(rows)
