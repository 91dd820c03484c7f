"""One connection to either database, with portable SQL on top."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from corpus.errors import CorpusError, FatalError, missing_extra
from corpus.store.dialect import Columns, Dialect, Row
from corpus.store.sqlite import Sqlite

if TYPE_CHECKING:
    from numpy.typing import NDArray

BATCH = 4000  # tweets in a query, a worker's task and a transaction

_TOKEN_INDEXES = {"ix_tokens_analysis": "tokens (analysis)", "ix_analyses_lemma": "analyses (lemma)"}
_SCHEME = re.compile(r"([A-Za-z]\w+)(?:\+\w+)?://")


def now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}"


def _dialect_of(target: str) -> Dialect:
    scheme = _SCHEME.match(target)
    if target.removeprefix("sqlite://") in ("", ":memory:", "/:memory:"):
        raise CorpusError("the database must be a file or a postgresql:// URL.")
    if scheme is None:
        return Sqlite(target)
    if scheme[1] == "sqlite":
        return Sqlite(target[scheme.end() :].removeprefix("/"))
    if scheme[1] not in ("postgresql", "postgres"):
        raise CorpusError(f"{scheme[1]} is not supported. Give the path of a SQLite file or a postgresql:// URL.")
    try:
        from corpus.store.postgres import Postgres
    except ImportError:
        raise missing_extra("PostgreSQL", "postgres") from None
    return Postgres(target)


class Store:
    def __init__(self, target: str, say: Callable[[str], None] = lambda message: None) -> None:
        self.dialect = _dialect_of(target)
        self.say = say
        self._open_connection: Any = None
        self._is_writer = False
        self._in_transaction = False

    @property
    def connection(self) -> Any:
        # Never reconnect in mid-write: the writer's lock went with the old connection.
        if self._open_connection is None or (getattr(self._open_connection, "closed", False) and not self._is_busy):
            self._open_connection = self.dialect.connect()
        return self._open_connection

    @property
    def _is_busy(self) -> bool:
        return self._is_writer or self._in_transaction

    def close(self) -> None:
        if self._open_connection is not None:
            self._open_connection.close()
            self._open_connection = None

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except self.dialect.errors as error:
            if str(error) == "interrupted":  # how SQLite reports Ctrl-C inside a query
                raise KeyboardInterrupt from None
            raise FatalError(f"{self.dialect.location}: {self.dialect.explain(error)}") from None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only writer, over any number of transactions. Ids can then be taken from max(id)."""
        if self._is_writer:
            yield
            return
        with self.explained(), self.dialect.writer_lock(self.connection, self._say_waiting):
            self._is_writer = True
            try:
                yield
            finally:
                self._is_writer = False

    def _say_waiting(self) -> None:
        self.say("Waiting for another command to finish writing.")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.writing(), self._transaction(self.dialect.begin_writing):
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """See one state of the database over many queries."""
        with self.explained(), self._transaction(self.dialect.begin_reading):
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self._in_transaction:
            yield
            return
        connection = self.connection
        self._in_transaction = True
        try:
            connection.execute(begin)
            yield
            connection.execute("COMMIT")
        except BaseException:
            with suppress(*self.dialect.errors):  # the first failure is the one to report
                connection.execute("ROLLBACK")
            raise
        finally:
            self._in_transaction = False

    def rows(self, sql: str, **parameters: Any) -> list[Row]:
        with self.explained():
            cursor = self.connection.execute(*self.dialect.bind(sql, parameters))
            return list(cursor.fetchall()) if cursor.description else []

    def run(self, sql: str, **parameters: Any) -> None:
        self.rows(sql, **parameters)

    def run_many(self, sql: str, records: Sequence[dict[str, Any]]) -> None:
        if records:
            self.connection.cursor().executemany(self.dialect.bind(sql, records[0])[0], records)

    def column(self, sql: str, **parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, **parameters)]

    def value(self, sql: str, **parameters: Any) -> Any:
        return next(iter(self.column(sql, **parameters)), None)

    def last_id(self, table: str) -> int:
        return int(self.value(f"SELECT coalesce(max(id), 0) FROM {table}"))

    def insert(self, table: str, columns: Columns, **constants: int | str) -> None:
        """Add rows given by column. `constants` are columns with one value throughout."""
        if len(next(iter(columns.values()), ())):
            with self.transaction():
                self.dialect.insert(self.connection, table, columns, constants)

    def insert_rows(self, table: str, names: str, rows: Iterable[Sequence[Any]], **constants: int | str) -> None:
        self.insert(table, dict(zip(names.split(), zip(*rows, strict=True), strict=False)), **constants)

    def add(self, table: str, **values: Any) -> int:
        """Add one row under the next id."""
        with self.transaction():
            row_id = self.last_id(table) + 1
            self.insert(table, {name: [value] for name, value in values.items()}, id=row_id)
        return row_id

    @contextmanager
    def query(self, sql: str) -> Iterator[tuple[list[str], Iterator[Row]]]:
        """Stream the columns and rows of a user's SQL, which cannot write."""
        with self.explained(), self.dialect.read_only(sql) as result:
            yield result

    @contextmanager
    def loading_tokens(self, is_bulk: bool) -> Iterator[None]:
        """In SQLite each batch would rewrite most of these indexes, so a bulk load builds them afterwards."""
        if is_bulk and self.dialect.name == "sqlite":
            for name in _TOKEN_INDEXES:
                self.run(f"DROP INDEX IF EXISTS {name}")
        yield
        self.restore_indexes()

    def restore_indexes(self) -> None:
        """Also mends what an interrupted bulk load left."""
        for name, columns in _TOKEN_INDEXES.items():
            self.run(f"CREATE INDEX IF NOT EXISTS {name} ON {columns}")

    def analyse(self) -> None:
        # Statistics of a tiny database would make the planner scan it whole, for every batch, as it grows.
        if self.last_id("tweets") > BATCH:
            with self.writing():
                self.dialect.analyse(self.connection)

    def scrub(self) -> None:
        with self.writing():
            self.dialect.scrub(self.connection)


def in_batches(ids: "Sequence[int] | NDArray[Any]", size: int = BATCH) -> Iterator[list[int]]:
    for start in range(0, len(ids), size):
        yield list(map(int, ids[start : start + size]))
