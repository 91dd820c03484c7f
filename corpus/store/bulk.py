"""Adding many rows at once, on the driver's cursor. A column is a sequence, or an array of Arrow or NumPy."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import repeat
from math import nan
from typing import Any

from sqlalchemy import Connection, Table

from corpus.store.columns import IdList
from corpus.store.records import Columns

_VALUES_PER_INSERT = 800  # more gain nothing, and take longer to prepare
_ROWS_AS_OBJECTS = 10_000  # at a time, since each cell then takes about 50 bytes
_WORTH_UNGUARDING = 1000  # rows
_WORTH_CSV = 1000  # rows
_WORTH_BYTES = 40  # in an average string


def insert_columns(connection: Connection, table: Table, columns: Columns, constants: Mapping[str, Any]) -> None:
    """Adds rows that are given by column. Values go in as they are, so dates, lists and JSON must be text already."""
    names = ", ".join(table.c[name].name for name in (*constants, *columns))
    target = f"{table.name} ({names})"
    cursor = connection.connection.cursor()
    row_count = len(next(iter(columns.values())))
    if connection.dialect.name == "sqlite":
        with _unguarded(cursor, table, row_count):
            for start in range(0, row_count, _ROWS_AS_OBJECTS):
                part = [cells[start : start + _ROWS_AS_OBJECTS] for cells in columns.values()]
                _insert_into_sqlite(cursor, target, part, list(constants.values()))
    else:
        _copy_into_postgres(cursor, target, _with_arrays(table, columns), list(constants.values()))


def _is_arrow(cells: Any) -> bool:
    return hasattr(cells, "null_count")  # so that lists need no import of Arrow


def _as_list(cells: Any) -> Sequence[Any]:
    """Gives Python's own values, which the drivers need."""
    if _is_arrow(cells):
        cells = cells.to_pylist()
    values: Sequence[Any] = cells.tolist() if hasattr(cells, "tolist") else cells
    return values


def _with_arrays(table: Table, columns: Columns) -> list[Any]:
    """Rewrites lists of ids from JSON's `[1,2]` to PostgreSQL's `{1,2}`."""
    return [
        [f"{{{cell[1:-1]}}}" for cell in _as_list(cells)] if isinstance(table.c[name].type, IdList) else cells
        for name, cells in columns.items()
    ]


def _copy_into_postgres(cursor: Any, target: str, columns: list[Any], constants: list[Any]) -> None:
    content = _as_csv(columns, constants) if len(columns[0]) >= _WORTH_CSV else None
    if content is not None:
        with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
            copy.write(content)
        return
    with cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for row in zip(*map(repeat, constants), *map(_as_list, columns), strict=False):
            copy.write_row(row)


def _as_csv(columns: list[Any], constants: list[Any]) -> memoryview | None:
    """Writes the rows as CSV, in which strings are quoted and NULL is not.

    Returns None unless all values are integers and strings: the driver knows best how to spell any others.
    """
    import pyarrow as pa
    from pyarrow import csv

    try:
        arrays = [pa.repeat(constant, len(columns[0])) for constant in constants]
        arrays += [cells if _is_arrow(cells) else pa.array(cells) for cells in columns]
    except (pa.ArrowException, OverflowError):  # values of several types, say
        return None
    plain_types = (pa.string(), pa.large_string(), pa.null())
    if not all(pa.types.is_integer(array.type) or array.type in plain_types for array in arrays):
        return None
    sink = pa.BufferOutputStream()
    rows = pa.table({str(number): array for number, array in enumerate(arrays)})
    csv.write_csv(rows, sink, csv.WriteOptions(include_header=False))
    return memoryview(sink.getvalue())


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


def _quick_to_bind(cells: Any) -> tuple[str, Sequence[Any]]:
    """Returns a column's placeholder and values. sqlite3 seeks an adapter for all but int, float, str and bytearray."""
    if isinstance(cells, range):
        return "?", cells
    if hasattr(cells, "dtype") and not cells.dtype.hasobject:  # an array of NumPy's numbers, which has no None
        return "?", cells.tolist()
    if not _is_arrow(cells) or cells.null_count:
        return "?", [nan if cell is None else cell for cell in _as_list(cells)]  # SQLite stores NaN as NULL
    if str(cells.type) == "string" and cells.nbytes > _WORTH_BYTES * len(cells):
        # They are UTF-8 already, and a str would have to be decoded and encoded again.
        return "CAST(? AS TEXT)", list(map(bytearray, cells.cast("binary").to_pylist()))
    return "?", _as_list(cells)


def _insert_into_sqlite(cursor: Any, target: str, columns: list[Any], constants: list[Any]) -> None:
    """Inserts many rows with each statement. The constants are numbered parameters, which all its rows share."""
    width = len(columns)
    placeholders = [f"?{number + 1}" for number in range(len(constants))]
    values: list[Any] = [None] * (width * len(columns[0]))
    for index, cells in enumerate(columns):
        placeholder, values[index::width] = _quick_to_bind(cells)
        placeholders.append(placeholder)

    # OR FAIL spares SQLite a journal of each statement; a failure rolls the whole transaction back anyway.
    head = f"INSERT OR FAIL INTO {target} VALUES "
    row = f"({', '.join(placeholders)})"
    rows_per_insert = _VALUES_PER_INSERT // width
    step = rows_per_insert * width
    full_statement = head + ", ".join([row] * rows_per_insert)
    for start in range(0, len(values), step):
        part = values[start : start + step]
        sql = full_statement if len(part) == step else head + ", ".join([row] * (len(part) // width))
        cursor.execute(sql, constants + part)
