"""PostgreSQL."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import repeat
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg import sql as safe
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import TextLoader

from corpus.errors import CorpusError
from corpus.store.dialect import PARAMETER, Columns, Row

_WRITER_LOCK = 0x53656E7469
_URL = re.compile(r"[\w+]+://(?:([^:/@]*)(?::(.*))?@)?([^@?]*)(\?.*)?", re.DOTALL)
_EXPLAIN = re.compile(r"\s*explain\b", re.IGNORECASE)
_READ_ONLY = "only one query that reads (SELECT, WITH, VALUES or EXPLAIN) is allowed here"

Connection = psycopg.Connection[Row]


class Postgres:
    name = "postgresql"
    errors: tuple[type[Exception], ...] = (psycopg.Error,)
    begin_writing = "BEGIN"
    begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    sqlalchemy_url = "postgresql+psycopg://"
    list_tables = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"

    def __init__(self, url: str) -> None:
        # The password is taken out first, since libpq quotes parts of a URL that it cannot parse.
        parts = _URL.fullmatch(url)
        unreadable = CorpusError("the database URL should look like postgresql://user:password@host/database")
        if parts is None:
            raise unreadable
        user, password, place, query = parts.groups("")
        self.location = f"postgresql://{user + '@' if user else ''}{place}"
        try:
            self._settings: dict[str, Any] = {"connect_timeout": 10, **conninfo_to_dict(self.location + query)}
        except psycopg.Error:
            raise unreadable from None
        if password:
            self._settings["password"] = unquote(password)

    def connect(self) -> Connection:
        try:
            connection = self._open()
        except psycopg.OperationalError as refusal:
            try:
                self._create_database()
            except psycopg.Error:
                raise refusal from None
            connection = self._open()
        connection.execute("SET timezone = 'UTC'; SET datestyle = 'ISO'; SET jit = off")
        # In mid-load a table has no statistics, and the planner would scan it whole for every batch.
        connection.execute("SET enable_seqscan = off")
        # The same Python values as SQLite gives.
        connection.adapters.register_loader("timestamp", TextLoader)
        return connection

    def _open(self, **changes: Any) -> Connection:
        settings = {**self._settings, **changes}
        return psycopg.connect(autocommit=True, prepare_threshold=None, client_encoding="utf8", **settings)

    def _create_database(self) -> None:
        name = safe.Identifier(self._settings.get("dbname", ""))
        # Another command may get there first: the error depends on whether it has committed yet.
        taken = psycopg.errors.UniqueViolation, psycopg.errors.DuplicateDatabase
        with self._open(dbname="postgres") as server, suppress(*taken):
            server.execute(safe.SQL("CREATE DATABASE {} ENCODING 'UTF8' TEMPLATE template0").format(name))

    def explain(self, error: Exception) -> str:
        if isinstance(error, psycopg.errors.DiskFull):
            return "the server's disk is full. What was stored is intact: free some space and run the command again"
        if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
            return _READ_ONLY
        primary = error.diag.message_primary if isinstance(error, psycopg.Error) else None
        message = primary or str(error).strip().partition("\n")[0]
        if isinstance(error, psycopg.OperationalError):
            return f"{message}. What was stored is intact: run the command again when the server accepts it"
        return message

    def bind(self, sql: str, parameters: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
        def placeholder(found: re.Match[str]) -> str:
            if not found[1]:
                return f"%({found[2]})s"
            return f"= ANY(%({found[2]})s{'::bigint[]' if _is_integers(parameters[found[2]]) else ''})"

        return (
            PARAMETER.sub(placeholder, sql.replace("%", "%%")),
            # psycopg would adapt a list one item at a time, in Python.
            {
                name: f"{{{json.dumps(value)[1:-1]}}}" if _is_integers(value) else value
                for name, value in parameters.items()
            },
        )

    def insert(self, connection: Connection, table: str, columns: Columns, constants: Mapping[str, int | str]) -> None:
        with connection.cursor().copy(f"COPY {table} ({', '.join([*constants, *columns])}) FROM STDIN") as copy:
            for row in zip(*map(repeat, constants.values()), *columns.values(), strict=False):
                copy.write_row(row)

    @contextmanager
    def writer_lock(self, connection: Connection, on_wait: Callable[[], None]) -> Iterator[None]:
        if connection.execute(f"SELECT pg_try_advisory_lock({_WRITER_LOCK})").fetchone() != (True,):
            on_wait()
            connection.execute(f"SELECT pg_advisory_lock({_WRITER_LOCK})")
        try:
            yield
        finally:
            with suppress(psycopg.Error):  # a lost connection has freed it already
                connection.execute(f"SELECT pg_advisory_unlock({_WRITER_LOCK})")

    @contextmanager
    def read_only(self, sql: str) -> Iterator[tuple[list[str], Iterator[Row]]]:
        with closing(self.connect()) as connection:
            connection.adapters.register_loader("numeric", _NumberLoader)
            connection.execute("RESET enable_seqscan; BEGIN READ ONLY")
            # Either form takes one statement only, so `commit; insert` cannot leave the transaction.
            cursor: psycopg.Cursor[Row]
            if _EXPLAIN.match(sql):
                cursor = connection.execute(sql.encode(), binary=True)
            else:
                cursor = named = connection.cursor("query")
                named.itersize = 20_000
            try:
                if cursor.description is None:
                    _declare(cursor, sql)
                yield [column.name for column in cursor.description or ()], iter(cursor)
            finally:
                with suppress(psycopg.Error):
                    cursor.close()

    def analyse(self, connection: Connection) -> None:
        connection.execute(f"ANALYZE {self._tables(connection)}".encode())

    def scrub(self, connection: Connection) -> None:
        connection.execute(f"VACUUM (FULL, ANALYZE) {self._tables(connection)}".encode())

    def _tables(self, connection: Connection) -> str:
        names = connection.execute(self.list_tables).fetchall()
        return ", ".join(safe.Identifier(name).as_string() for (name,) in names)


class _NumberLoader(Loader):
    """sum() and avg() give Python numbers, as in SQLite, rather than Decimal."""

    def load(self, data: Any) -> float:
        digits = bytes(data)
        return int(digits) if digits.lstrip(b"-").isdigit() else float(digits)


def _is_integers(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], int)


def _declare(cursor: psycopg.Cursor[Row], sql: str) -> None:
    try:
        cursor.execute(sql.encode())
    except (psycopg.errors.SyntaxError, psycopg.errors.FeatureNotSupported) as error:
        raise CorpusError(f"{error.diag.message_primary}: {_READ_ONLY}") from None
