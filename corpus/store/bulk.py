"""Adding many rows at once, on the driver's cursor: twice as fast as Core's insert."""

from collections.abc import Mapping
from itertools import chain, repeat
from typing import Any

from sqlalchemy import Connection, Table

from corpus.store.records import Columns

_ROWS_PER_INSERT = 200


def insert_columns(connection: Connection, table: Table, columns: Columns, constants: Mapping[str, Any]) -> None:
    """Values go in as they are, so dates and JSON must be text already."""
    target = f"{table.name} ({', '.join(table.c[name].name for name in (*constants, *columns))})"
    write = _many_rows_a_statement if connection.dialect.name == "sqlite" else _copy
    write(connection.connection.cursor(), target, columns, list(constants.values()))


def _copy(cursor: Any, target: str, columns: Columns, constants: list[Any]) -> None:
    with cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for row in zip(*map(repeat, constants), *columns.values(), strict=False):
            copy.write_row(row)


def _many_rows_a_statement(cursor: Any, target: str, columns: Columns, constants: list[Any]) -> None:
    # OR FAIL spares SQLite a journal of each statement; a failure rolls the whole transaction back anyway.
    head = f"INSERT OR FAIL INTO {target} VALUES "
    row = f"({', '.join([f'?{number + 1}' for number in range(len(constants))] + ['?'] * len(columns))})"
    values = list(chain.from_iterable(zip(*columns.values(), strict=True)))
    step = _ROWS_PER_INSERT * len(columns)
    whole = head + ", ".join([row] * _ROWS_PER_INSERT)
    for start in range(0, len(values), step):
        part = values[start : start + step]
        sql = whole if len(part) == step else head + ", ".join([row] * (len(part) // len(columns)))
        cursor.execute(sql, constants + part)
