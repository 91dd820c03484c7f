"""Transactions, the writer's lock and read-only SQL, on either database."""

import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import date
from typing import Any

from sqlalchemy import JSON, ColumnElement, Connection, Executable, Table, bindparam, event, func, select, text
from sqlalchemy.exc import DBAPIError

from corpus.errors import CorpusError, FatalError
from corpus.store.backend import Answer, backend_of
from corpus.store.bulk import insert_columns
from corpus.store.columns import AsGiven, IdList, JsonText, Moment
from corpus.store.records import Columns, Row


class _BusyError(Exception):
    pass


class _State(threading.local):
    connection: Connection | None = None
    check_lock: Callable[[], None] | None = None


class Database:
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
        errors: tuple[type[Exception], ...] = (DBAPIError, *self.backend.errors)
        try:
            yield
        except errors as error:
            cause = getattr(error, "orig", error)
            if str(cause) == "interrupted":  # how SQLite reports Ctrl-C inside a query
                raise KeyboardInterrupt from None
            raise FatalError(f"{self.backend.location}: {self.backend.explain(cause)}") from None

    def writing(self) -> AbstractContextManager[None]:
        """Be the only writer, over any number of transactions. Ids can then be taken from max(id)."""
        return self._locked(lambda: self._say("Waiting for another command to finish writing."))

    @contextmanager
    def writing_if_free(self) -> Iterator[bool]:
        """For what looking would like to store: whether we may write, without waiting for it."""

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
        with self.explained(), self.backend.writer_lock(on_wait) as self._state.check_lock:
            try:
                yield
            finally:
                self._state.check_lock = None

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        if self._state.connection is not None:
            yield self._state.connection
            return
        with self.writing(), self._begun(self.backend.begin_writing) as connection:
            yield connection
            if self._state.check_lock:
                self._state.check_lock()

    def brief_transaction(self) -> AbstractContextManager[Connection]:
        """Slips in between the writer's transactions, so it must take no id from max(id)."""
        return self._begun(self.backend.begin_writing)

    def reading(self) -> AbstractContextManager[Connection]:
        """See one state of the database over many queries."""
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
        with self.reading() as connection:
            return list(connection.execute(query).all())

    def tuples(self, query: Executable) -> list[tuple[Any, ...]]:
        """As the driver gives them, which is quicker. Only for columns that need no conversion."""
        with self.reading() as connection, connection.execute(query) as result:
            return list(result.cursor.fetchall())

    def column(self, query: Executable) -> list[Any]:
        with self.reading() as connection:
            return list(connection.scalars(query).all())

    def value(self, query: Executable) -> Any:
        with self.reading() as connection:
            return connection.scalar(query)

    def run(self, statement: Executable, records: Sequence[Mapping[str, Any]] | None = None) -> int:
        """Once, or once for each record. Returns how many rows it changed."""
        if records is not None and not records:
            return 0
        with self.transaction() as connection:
            return connection.execute(statement, records).rowcount

    def last_id(self, table: Table) -> int:
        return int(self.value(select(func.max(table.c.id))) or 0)

    def add(self, table: Table, **values: Any) -> int:
        """Add one row under the next id."""
        with self.transaction():
            row_id = self.last_id(table) + 1
            self.run(table.insert().values(id=row_id, **values))
        return row_id

    def add_new(self, table: Table, records: Sequence[Mapping[str, Any]]) -> None:
        """Add those that are not there."""
        self.run(self.backend.insert(table).on_conflict_do_nothing(), records)

    def put(self, table: Table, **values: Any) -> None:
        """Add a row, or change the one with its key."""
        key = table.primary_key.columns.keys()
        self.run(self.backend.insert(table).values(values).on_conflict_do_update(index_elements=key, set_=values))

    def insert(self, table: Table, columns: Columns, **constants: Any) -> None:
        """Add rows given by column. `constants` are columns with one value throughout."""
        if len(next(iter(columns.values()), ())):
            with self.transaction() as connection:
                insert_columns(connection, table, columns, constants)

    def plain(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        """A column as bulk inserts take it: dates, lists and JSON are text."""
        is_spelt = isinstance(column.type, Moment | IdList | JsonText | JSON)
        return self.backend.plain(column).label(column.name) if is_spelt else column

    @contextmanager
    def query(self, sql: str, parameters: Mapping[str, Any] | None = None) -> Iterator[Answer]:
        """Stream the columns and rows of a user's SQL, which cannot write."""
        bound = self._bound(sql, parameters) if parameters else (sql, None)
        with self.explained(), self.backend.read_only(*bound) as answer:
            yield answer

    def _bound(self, sql: str, parameters: Mapping[str, Any]) -> tuple[str, Any]:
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
    if isinstance(value, list | tuple | set):
        return list(map(_bindable, value))
    return str(value) if isinstance(value, date) else value.item() if hasattr(value, "item") else value


class Queries:
    """A group of named queries."""

    def __init__(self, db: Database) -> None:
        self.db = db
