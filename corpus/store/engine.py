"""Transactions, the writer's lock and read-only SQL, on either database."""

import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import date
from typing import Any

from sqlalchemy import (
    JSON,
    ColumnElement,
    Connection,
    Executable,
    LargeBinary,
    Select,
    String,
    Table,
    Text,
    bindparam,
    cast,
    event,
    func,
    select,
    text,
)
from sqlalchemy.exc import DBAPIError

from corpus.errors import CorpusError, FatalError
from corpus.store.backend import Answer, backend_of
from corpus.store.bulk import insert_columns
from corpus.store.columns import AsGiven, IdList, JsonText, Moment
from corpus.store.records import Columns, Row, Window

_IDS_PER_RANGE = 100_000


class _BusyError(Exception):
    """Another command holds the writer's lock."""


class _State(threading.local):
    """What the current thread holds: its open transaction, and the writer's lock."""

    connection: Connection | None = None
    check_lock: Callable[[], None] | None = None


class Database:
    """Runs statements. Each joins its thread's open transaction, or gets a transaction of its own."""

    def __init__(self, target: str, say: Callable[[str], None]) -> None:
        self.backend = backend_of(target)
        self._say = say
        self._state = _State()
        self.engine = self.backend.engine
        self.among = self.backend.among
        # The drivers would not begin for DDL, nor say which kind of transaction it is.
        event.listen(self.engine, "begin", _begin)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns the drivers' errors into a FatalError that says what to do."""
        errors: tuple[type[Exception], ...] = (DBAPIError, *self.backend.errors)
        try:
            yield
        except errors as error:
            cause = getattr(error, "orig", error)
            if str(cause) == "interrupted":  # how SQLite reports Ctrl-C inside a query
                raise KeyboardInterrupt from None
            raise FatalError(f"{self.backend.location}: {self.backend.explain(cause)}") from None

    def writing(self) -> AbstractContextManager[None]:
        """Holds the writer's lock over any number of transactions. Ids can then be taken from max(id)."""
        return self._locked(lambda: self._say("Waiting for another command to finish writing."))

    @contextmanager
    def writing_if_free(self) -> Iterator[bool]:
        """Takes the writer's lock if that needs no wait, and yields whether we hold it.

        It is for commands that only look, but would like to store what they computed.
        """

        def give_up() -> None:
            raise _BusyError

        with ExitStack() as stack:
            with self.explained(), suppress(_BusyError):
                if self._state.connection is None and self.backend.can_write():
                    stack.enter_context(self._locked(give_up))
            yield self._state.check_lock is not None

    @contextmanager
    def _locked(self, on_wait: Callable[[], None]) -> Iterator[None]:
        if self._state.check_lock:
            yield
            return
        with self.explained(), self.backend.writer_lock(on_wait) as check_lock:
            self._state.check_lock = check_lock
            try:
                yield
            finally:
                self._state.check_lock = None

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Opens a transaction that writes, under the writer's lock, or joins the open one."""
        if self._state.connection is not None:
            yield self._state.connection
            return
        with self.writing(), self._begun(self.backend.begin_writing) as connection:
            yield connection
            if self._state.check_lock:
                self._state.check_lock()

    def brief_transaction(self) -> AbstractContextManager[Connection]:
        """Opens a transaction that writes without the writer's lock, so it must take no id from max(id)."""
        return self._begun(self.backend.begin_writing)

    def reading(self) -> AbstractContextManager[Connection]:
        """Opens a transaction that sees one state of the database over many queries, or joins the open one."""
        return self._begun(self.backend.begin_reading)

    @contextmanager
    def _begun(self, begin: str) -> Iterator[Connection]:
        if self._state.connection is not None:
            yield self._state.connection
            return
        with self.explained(), self.engine.connect().execution_options(begin=begin) as connection, connection.begin():
            self._state.connection = connection
            try:
                yield connection
            finally:
                self._state.connection = None

    def rows(self, query: Executable) -> list[Row]:
        """Returns all the query's rows. Their cells are converted by column type, and have names."""
        with self.reading() as connection:
            return list(connection.execute(query).all())

    def tuples(self, query: Executable) -> list[tuple[Any, ...]]:
        """Returns all the query's rows as the driver's plain tuples, which is quicker than `rows`.

        Nothing is converted, so select dates, lists and JSON through `plain`.
        """
        with self.reading() as connection, connection.execute(query) as result:
            return list(result.cursor.fetchall())

    def column(self, query: Executable) -> list[Any]:
        """Returns the first cell of each row."""
        with self.reading() as connection:
            return list(connection.scalars(query).all())

    def value(self, query: Executable) -> Any:
        """Returns the first cell of the first row, or None if there is no row."""
        with self.reading() as connection:
            return connection.scalar(query)

    def count(self, query: Select[Any]) -> int:
        """Returns the number of the query's rows."""
        return int(self.value(select(func.count()).select_from(query.subquery())))

    def bytewise(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        """Makes a column of text sort the same in both databases."""
        is_text = isinstance(column.type, String)
        return column.collate("C") if is_text and self.engine.name != "sqlite" else column

    def windowed(self, query: Select[Any], window: Window, *usual_order: ColumnElement[Any]) -> Select[Any]:
        """Sorts and cuts a query. The usual order breaks ties, and serves where the window names no column."""
        name = window.order.removeprefix("-")
        if name in query.selected_columns:
            column = self.bytewise(query.selected_columns[name])
            query = query.order_by((column.asc() if name == window.order else column.desc()).nulls_last())
        return query.order_by(*usual_order).offset(window.offset or None).limit(window.limit)

    def run(self, statement: Executable, records: Sequence[Mapping[str, Any]] | None = None) -> int:
        """Runs a statement that writes, once or once for each record. Returns how many rows it changed."""
        if records is not None and not records:
            return 0
        with self.transaction() as connection:
            return connection.execute(statement, records).rowcount

    def last_id(self, table: Table) -> int:
        """Returns the table's highest id, or 0 if it is empty."""
        return int(self.value(select(func.max(table.c.id))) or 0)

    def id_ranges(self, column: ColumnElement[int], table: Table, after: int = 0) -> Iterator[ColumnElement[bool]]:
        """Yields conditions that cut a long scan into pieces, by a column that holds the table's ids."""
        for start in range(after, self.last_id(table), _IDS_PER_RANGE):
            yield (column > start) & (column <= start + _IDS_PER_RANGE)

    def add(self, table: Table, **values: Any) -> int:
        """Adds one row under the next id, and returns that id."""
        with self.transaction():
            row_id = self.last_id(table) + 1
            self.run(table.insert().values(id=row_id, **values))
        return row_id

    def add_new(self, table: Table, records: Sequence[Mapping[str, Any]]) -> None:
        """Adds the records whose keys the table lacks."""
        self.run(self.backend.insert(table).on_conflict_do_nothing(), records)

    def put(self, table: Table, **values: Any) -> None:
        """Adds a row, or changes the one with its key."""
        key = table.primary_key.columns.keys()
        self.run(self.backend.insert(table).values(values).on_conflict_do_update(index_elements=key, set_=values))

    def insert(self, table: Table, columns: Columns, **constants: Any) -> None:
        """Adds many rows, given by column. `constants` are columns with one value throughout."""
        first_column = next(iter(columns.values()), ())
        if len(first_column):
            with self.transaction() as connection:
                insert_columns(connection, table, columns, constants)

    def plain(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        """Selects a column as bulk inserts take it: dates, lists and JSON are text."""
        if isinstance(column.type, Moment | IdList | JsonText | JSON):
            return self.backend.plain(column).label(column.name)
        return column

    def json_array(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        """Aggregates a column, as `plain` selects it, into a JSON array: bytes in SQLite, and text in PostgreSQL."""
        if self.engine.name == "sqlite":
            return cast(func.json_group_array(self.plain(column)), LargeBinary)
        return func.coalesce(cast(func.json_agg(self.plain(column)), Text), "[]")

    @contextmanager
    def query(self, sql: str, parameters: Mapping[str, Any] | None = None) -> Iterator[Answer]:
        """Runs a user's SQL where it cannot write. Yields the columns' names and a stream of rows."""
        bound = self._bind(sql, parameters) if parameters else (sql, None)
        with self.explained(), self.backend.read_only(*bound) as answer:
            yield answer

    def _bind(self, sql: str, parameters: Mapping[str, Any]) -> tuple[str, Any]:
        """Returns the SQL and its `:name` parameters in the driver's own style."""
        # Colons are common in this subject: text LIKE '%:D'. Only those outside quotes can name a parameter.
        escaped = re.sub(r"'[^']*'|--.*", lambda quoted: quoted[0].replace(":", r"\:"), sql)
        query = text(escaped)
        if unmatched := query.compile().params.keys() ^ parameters.keys():
            raise CorpusError(f"the query and its parameters differ in :{min(unmatched)}")
        binds = [
            bindparam(name, _bindable(value), AsGiven(), expanding=isinstance(value, list | tuple | set))
            for name, value in parameters.items()
        ]
        compiled = query.bindparams(*binds).compile(self.engine).construct_expanded_state()
        return compiled.statement, compiled.positional_parameters if compiled.positiontup else compiled.parameters


def _begin(connection: Connection) -> None:
    connection.connection.cursor().execute(connection.get_execution_options().get("begin", "BEGIN"))


def _bindable(value: Any) -> Any:
    """Converts a user's parameter for the driver: dates to text, and NumPy's numbers to Python's."""
    if isinstance(value, list | tuple | set):
        return list(map(_bindable, value))
    if isinstance(value, date):
        return str(value)
    return value.item() if hasattr(value, "item") else value


class Queries:
    """A group of named queries."""

    def __init__(self, db: Database) -> None:
        self.db = db
