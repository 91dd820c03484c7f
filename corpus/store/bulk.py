"""Adding many rows at once, on the driver's cursor: twice as fast as Core's insert."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import repeat
from math import nan
from typing import Any

from sqlalchemy import Connection, Table

from corpus.store.columns import IdList
from corpus.store.records import Columns

_ROWS_PER_INSERT = 200
_WORTH_UNGUARDING = 1000  # rows


def insert_columns(connection: Connection, table: Table, columns: Columns, constants: Mapping[str, Any]) -> None:
    """Adds rows that are given by column. Values go in as they are, so dates, lists and JSON must be text already."""
    names = ", ".join(table.c[name].name for name in (*constants, *columns))
    target = f"{table.name} ({names})"
    cursor = connection.connection.cursor()
    if connection.dialect.name == "sqlite":
        row_count = len(next(iter(columns.values())))
        with _unguarded(cursor, table, row_count):
            _insert_into_sqlite(cursor, target, columns, list(constants.values()))
    else:
        _copy_into_postgres(cursor, target, _with_arrays(table, columns), list(constants.values()))


def _with_arrays(table: Table, columns: Columns) -> Columns:
    """Rewrites lists of ids from JSON's `[1,2]` to PostgreSQL's `{1,2}`."""
    arrays = {
        name: [f"{{{cell[1:-1]}}}" for cell in _as_list(cells)]
        for name, cells in columns.items()
        if isinstance(table.c[name].type, IdList)
    }
    return {**columns, **arrays}


def _copy_into_postgres(cursor: Any, target: str, columns: Columns, constants: list[Any]) -> None:
    with cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for row in zip(*map(repeat, constants), *map(_as_list, columns.values()), strict=False):
            copy.write_row(row)


@contextmanager
def _unguarded(cursor: Any, table: Table, row_count: int) -> Iterator[None]:
    """Drops the trigger against REPLACE for a large insert: it makes SQLite write each row twice, and we never replace.

    It goes and comes back within one transaction, so no other connection sees the table without it.
    """
    trigger = f"{table.name.lstrip('_')}_no_insert"
    definitions = []
    if row_count >= _WORTH_UNGUARDING:
        definitions = cursor.execute("SELECT sql FROM sqlite_master WHERE name = ?", [trigger]).fetchall()
    if definitions:
        cursor.execute(f"DROP TRIGGER {trigger}")
    yield
    for (definition,) in definitions:
        cursor.execute(definition)


def _as_list(cells: Any) -> Sequence[Any]:
    """Gives Python's values for an array of Arrow or NumPy, both of which have `tolist`."""
    return cells.tolist() if hasattr(cells, "tolist") else cells  # type: ignore[no-any-return]


def _quick_to_bind(cells: Any) -> Sequence[Any]:
    """Puts NaN, which SQLite stores as NULL, for None: at each None, sqlite3 makes a slow search for an adapter."""
    if isinstance(cells, range) or getattr(cells, "null_count", None) == 0:
        return _as_list(cells)
    return [nan if cell is None else cell for cell in _as_list(cells)]


def _insert_into_sqlite(cursor: Any, target: str, columns: Columns, constants: list[Any]) -> None:
    """Inserts many rows with each statement. The constants are numbered parameters, which all its rows share."""
    width = len(columns)
    values: list[Any] = [None] * (width * len(next(iter(columns.values()))))
    for index, cells in enumerate(columns.values()):
        values[index::width] = _quick_to_bind(cells)

    # OR FAIL spares SQLite a journal of each statement; a failure rolls the whole transaction back anyway.
    head = f"INSERT OR FAIL INTO {target} VALUES "
    placeholders = [f"?{number + 1}" for number in range(len(constants))] + ["?"] * width
    row = f"({', '.join(placeholders)})"
    step = _ROWS_PER_INSERT * width
    full_statement = head + ", ".join([row] * _ROWS_PER_INSERT)
    for start in range(0, len(values), step):
        part = values[start : start + step]
        sql = full_statement if len(part) == step else head + ", ".join([row] * (len(part) // width))
        cursor.execute(sql, constants + part)
