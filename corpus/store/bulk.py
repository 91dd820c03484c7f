"""Adding many rows at once, on the driver's cursor: twice as fast as Core's insert."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, repeat
from math import nan
from typing import Any

from sqlalchemy import Connection, Table

from corpus.store.columns import IdList
from corpus.store.records import Columns

_ROWS_PER_INSERT = 200
_WORTH_UNGUARDING = 1000


def insert_columns(connection: Connection, table: Table, columns: Columns, constants: Mapping[str, Any]) -> None:
    """Values go in as they are, so dates, lists and JSON must be text already."""
    target = f"{table.name} ({', '.join(table.c[name].name for name in (*constants, *columns))})"
    if connection.dialect.name == "sqlite":
        cursor = connection.connection.cursor()
        with _unguarded(cursor, table, len(next(iter(columns.values())))):
            _many_rows_a_statement(cursor, target, columns, list(constants.values()))
        return
    arrays = {
        name: [f"{{{cell[1:-1]}}}" for cell in cells]
        for name, cells in columns.items()
        if isinstance(table.c[name].type, IdList)
    }
    _copy(connection.connection.cursor(), target, {**columns, **arrays}, list(constants.values()))


def _copy(cursor: Any, target: str, columns: Columns, constants: list[Any]) -> None:
    with cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for row in zip(*map(repeat, constants), *columns.values(), strict=False):
            copy.write_row(row)


@contextmanager
def _unguarded(cursor: Any, table: Table, rows: int) -> Iterator[None]:
    """The trigger against REPLACE makes SQLite write each row twice, and we never replace.

    It goes and comes back within one transaction, so no other connection sees the table without it.
    """
    name = f"{table.name.lstrip('_')}_no_insert"
    definition = "SELECT sql FROM sqlite_master WHERE name = ?"
    guard = cursor.execute(definition, [name]).fetchall() if rows >= _WORTH_UNGUARDING else []
    if guard:
        cursor.execute(f"DROP TRIGGER {name}")
    yield
    if guard:
        cursor.execute(guard[0][0])


def _quick_to_bind(cells: Sequence[Any]) -> list[Any]:
    """Puts NaN, which SQLite stores as NULL, for None: at each None, sqlite3 makes a slow search for an adapter."""
    return [nan if cell is None else cell for cell in cells]


def _many_rows_a_statement(cursor: Any, target: str, columns: Columns, constants: list[Any]) -> None:
    # OR FAIL spares SQLite a journal of each statement; a failure rolls the whole transaction back anyway.
    head = f"INSERT OR FAIL INTO {target} VALUES "
    row = f"({', '.join([f'?{number + 1}' for number in range(len(constants))] + ['?'] * len(columns))})"
    values = list(chain.from_iterable(zip(*map(_quick_to_bind, columns.values()), strict=True)))
    step = _ROWS_PER_INSERT * len(columns)
    whole = head + ", ".join([row] * _ROWS_PER_INSERT)
    for start in range(0, len(values), step):
        part = values[start : start + step]
        sql = whole if len(part) == step else head + ", ".join([row] * (len(part) // len(columns)))
        cursor.execute(sql, constants + part)
