"""The PostgreSQL backend. Nothing outlives a transaction, so a pooler in transaction mode is safe."""

import re
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from typing import Any

import psycopg
from psycopg import sql as safe
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import TextLoader
from sqlalchemy import ARRAY, ColumnElement, Table, Text, any_, cast, create_engine, func, literal, select
from sqlalchemy.dialects.postgresql import REGCLASS, insert
from sqlalchemy.types import UserDefinedType

from corpus.errors import CorpusError
from corpus.store.columns import ExactMoment, IdList, Moment
from corpus.store.records import OPEN_QUERY, Row
from corpus.store.tables import metadata

_WRITER_LOCK = 0x53656E7469
_EXPLAIN = re.compile(r"\s*explain\b", re.IGNORECASE)
_READ_ONLY = "only one query that reads (SELECT, WITH, VALUES or EXPLAIN) is allowed here"
_UNREADABLE_URL = (
    "the database URL should look like postgresql://user:password@host/database. "
    "In a password, write @ as %40, / as %2F and % as %25."
)
_TABLES = (*metadata.tables, "tweet_search")
_READERS_WAIT = 5  # seconds
# In mid-load a table has no statistics, and the planner would scan it whole for every batch.
_PLANNING = "SET LOCAL jit = off; SET LOCAL enable_seqscan = off"
# While any of these is older than a deletion, VACUUM FULL copies the deleted rows: a writer in any database of the
# server, a reader in ours, or a standby.
_SEES_OLD_ROWS = """SELECT 1 FROM (
    SELECT pg_snapshot_xmin(pg_current_snapshot())::xid
    UNION ALL SELECT backend_xmin FROM pg_stat_activity WHERE coalesce(datname = current_database(), true)
    UNION ALL SELECT xmin FROM pg_replication_slots
) AS holders (oldest) WHERE age(oldest) > age(%(start)s::xid)"""

# VACUUM passes over what the role may not rewrite. It may if it owns the table or the database, or has MAINTAIN.
_OWNS = """SELECT bool_and(
    pg_has_role(c.relowner, 'USAGE') OR pg_has_role(d.datdba, 'USAGE') OR CASE
    WHEN current_setting('server_version_num')::int >= 170000 THEN has_table_privilege(c.oid, 'MAINTAIN') ELSE false END
) FROM pg_class c, pg_database d WHERE c.oid = ANY(%s::text[]::regclass[]) AND d.datname = current_database()"""

Connection = psycopg.Connection[Row]


class _IntegerArrayLiteral(UserDefinedType[str]):
    """Integers as the text of one array. psycopg would adapt a list one item at a time, in Python."""

    cache_ok = True

    def get_col_spec(self, **options: Any) -> str:
        return "bigint[]"


class Postgres:
    errors: tuple[type[Exception], ...] = (psycopg.Error,)
    begin_writing = f"BEGIN ISOLATION LEVEL READ COMMITTED; {_PLANNING}"
    begin_reading = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_PLANNING}"

    def __init__(self, target: str) -> None:
        try:
            given: dict[str, Any] = conninfo_to_dict(target)
        except (psycopg.Error, UnicodeError):  # libpq quotes the part that it cannot read
            raise CorpusError(_UNREADABLE_URL) from None
        user, host, port, name = (given.get(key, "") for key in ("user", "host", "port", "dbname"))
        # An unescaped @ or / in a password spills its tail into these.
        if "@" in host[1:] + name or not re.fullmatch(r"[\d,]*", port) or re.search(r"password=", user + name):
            raise CorpusError(_UNREADABLE_URL)
        login = f"{user}@" if user else ""
        address = f"{host}:{port}" if port else host
        self.location = f"postgresql://{login}{address}/{name}"
        self._settings = {"connect_timeout": 10, **given, "client_encoding": "utf8"}
        self.engine = create_engine("postgresql+psycopg://", creator=self._connect, pool_pre_ping=True, max_overflow=-1)

    def _connect(self, **changes: Any) -> Connection:
        return psycopg.connect(autocommit=True, prepare_threshold=None, **self._settings | changes)

    def ensure_exists(self, create: bool) -> bool:
        try:
            connection = self._connect()
        except psycopg.OperationalError as refusal:
            try:
                if not self._find_database(create):
                    return False
            except psycopg.Error:
                raise refusal from None
            connection = self._connect()
        with connection:
            encoding = connection.info.parameter_status("server_encoding")
            if encoding != "UTF8":
                raise CorpusError(
                    f"{self.location} is in {encoding}, and tweets need UTF8. "
                    "Use a database made with: createdb --encoding UTF8 --template template0 NAME"
                )
        return True

    def _find_database(self, create: bool) -> bool:
        """Asks the server whether our database exists, after making it if `create`."""
        name = self._settings.get("dbname", "")
        with self._connect(dbname="postgres") as server:
            locales = dict(server.execute("SELECT datname, datctype FROM pg_database").fetchall())
            if name in locales or not create:
                return name in locales
            # Another command may get there first: the error depends on whether it has committed yet.
            with suppress(psycopg.errors.UniqueViolation, psycopg.errors.DuplicateDatabase):
                _create_database(server, name, locales.get("template0"))
        return True

    def migrating(self) -> AbstractContextManager[None]:
        return nullcontext()

    def can_write(self) -> bool:
        with self.engine.connect() as connection:
            may_insert = func.has_table_privilege("_terms", "INSERT")
            is_writable = func.current_setting("transaction_read_only") == "off"
            return bool(connection.scalar(select(may_insert).where(is_writable)))

    def explain(self, error: BaseException) -> str:
        if isinstance(error, psycopg.errors.DiskFull):
            return "the server's disk is full. What was stored is intact: free some space and run the command again"
        if isinstance(error, psycopg.errors.DependentObjectsStillExist):
            return f"{error.diag.message_detail}. Nothing was changed: drop that, and run the command again"
        primary = error.diag.message_primary if isinstance(error, psycopg.Error) else None
        message = primary or str(error).strip().partition("\n")[0]
        if isinstance(error, psycopg.OperationalError):
            return f"{message}. What was stored is intact: run the command again when the server accepts it"
        return message

    def insert(self, table: Table) -> Any:
        return insert(table)

    def among(self, column: ColumnElement[Any], values: Collection[Any]) -> ColumnElement[bool]:
        if isinstance(column.type, Text):
            return column == any_(literal(list(values), ARRAY(Text)))
        array = "{" + ",".join(map(str, values)) + "}"
        return column == any_(cast(array, _IntegerArrayLiteral()))

    def plain(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        if isinstance(column.type, ExactMoment):
            return func.replace(func.to_char(column, "YYYY-MM-DD HH24:MI:SS.US"), ".000000", "", type_=Text)
        if isinstance(column.type, Moment):
            return func.to_char(column, "YYYY-MM-DD HH24:MI:SS", type_=Text)
        as_text = cast(column, Text)
        return func.translate(as_text, "{}", "[]", type_=Text) if isinstance(column.type, IdList) else as_text

    @contextmanager
    def writer_lock(self, on_wait: Callable[[], None]) -> Iterator[Callable[[], None]]:
        """Takes an advisory lock, in a transaction of its own that does nothing else."""
        with self.engine.connect().execution_options(begin="BEGIN ISOLATION LEVEL READ COMMITTED") as holder:
            run = holder.exec_driver_sql
            run("SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0")
            if not run(f"SELECT pg_try_advisory_xact_lock({_WRITER_LOCK})").scalar():
                on_wait()
                run(f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})")
            yield lambda: run("SELECT 1").close()

    @contextmanager
    def read_only(self, sql: str, parameters: Any) -> Iterator[tuple[list[str], Iterator[Row]]]:
        with closing(self._connect()) as connection:
            # The same Python values as SQLite gives.
            connection.adapters.register_loader("numeric", _NumberLoader)
            for kind in ("timestamp", "json"):
                connection.adapters.register_loader(kind, TextLoader)
            connection.execute("BEGIN READ ONLY; SET LOCAL timezone = 'UTC'; SET LOCAL datestyle = 'ISO'")
            connection.execute("SET LOCAL jit = off")
            # Either form takes one statement only, so `commit; insert` cannot leave the transaction.
            is_plan = _EXPLAIN.match(sql) is not None
            cursor: Any = connection.cursor(binary=True) if is_plan else connection.cursor("query")
            try:
                cursor.execute(sql.encode(), parameters)
                yield [column.name for column in cursor.description or ()], _fetched(cursor)
            except (psycopg.errors.SyntaxError, psycopg.errors.FeatureNotSupported) as error:
                raise CorpusError(f"{error.diag.message_primary}: {_READ_ONLY}") from None
            except psycopg.errors.ReadOnlySqlTransaction:
                raise CorpusError(_READ_ONLY) from None
            finally:
                with suppress(psycopg.Error):
                    cursor.close()

    def analyse(self) -> None:
        with self._connect() as connection:
            connection.execute(safe.SQL("ANALYZE {}").format(safe.SQL(", ").join(map(safe.Identifier, _TABLES))))

    def compact(self) -> str | None:
        """Rewrites the tables. It never queues for one, since every later reader would queue behind it."""
        with self._connect() as connection:
            if not _may_rewrite(connection, _TABLES):
                return (
                    "their old bytes can be removed only by the role that owns the tables. As it, run: corpus db prune"
                )
            if not _rewrite(connection, _TABLES):
                return OPEN_QUERY
            # The samples that were replaced or dropped stay in this table's file, which all tables share.
            if not _may_rewrite(connection, ["pg_statistic"]):
                return None
            return None if _rewrite(connection, ["pg_statistic"]) else OPEN_QUERY

    def version(self) -> str:
        with self.engine.connect() as connection:
            return str(connection.scalar(select(cast(func.pg_current_snapshot(), Text))))

    def size(self) -> int:
        with self.engine.connect() as connection:
            return sum(
                connection.scalar(select(func.pg_total_relation_size(cast(name, REGCLASS)))) or 0 for name in _TABLES
            )


def _create_database(server: Connection, name: str, default_locale: str | None) -> None:
    command = safe.SQL("CREATE DATABASE {} ENCODING 'UTF8' TEMPLATE template0").format(safe.Identifier(name))
    if default_locale in ("C", "POSIX"):  # under which lower() leaves Cyrillic as it is
        with suppress(psycopg.errors.WrongObjectType):  # the server lacks this locale
            server.execute(command + safe.SQL(" LC_CTYPE 'C.UTF-8'"))
            return
    server.execute(command)


def _may_rewrite(connection: Connection, tables: Sequence[str]) -> bool:
    [(allowed,)] = connection.execute(_OWNS, [list(tables)])
    return bool(allowed)


def _rewrite(connection: Connection, tables: Sequence[str]) -> bool:
    """Rewrites the tables once no older transaction is open. Returns whether all were done in time."""

    left = list(tables)
    deadline = time.monotonic() + _READERS_WAIT
    [(start,)] = connection.execute("SELECT pg_snapshot_xmax(pg_current_snapshot())::xid::text")
    while True:
        if not connection.execute(_SEES_OLD_ROWS, {"start": start}).fetchone():
            left = [table for table in left if not _rewrite_if_free(connection, table)]
        if not left or time.monotonic() > deadline:
            return not left
        time.sleep(0.25)


def _rewrite_if_free(connection: Connection, table: str) -> bool:
    """Rewrites a table unless it is locked. Returns whether it did, which only the table's new file shows."""
    file_of_table = "SELECT pg_relation_filenode(%s::regclass)"
    before = connection.execute(file_of_table, [table]).fetchone()
    connection.execute(safe.SQL("VACUUM (FULL, ANALYZE, SKIP_LOCKED) {}").format(safe.Identifier(table)))
    return connection.execute(file_of_table, [table]).fetchone() != before


class _NumberLoader(Loader):
    """Reads what sum() and avg() give as Python's numbers rather than Decimal."""

    def load(self, data: Any) -> float:
        digits = bytes(data)
        return int(digits) if digits.lstrip(b"-").isdigit() else float(digits)


def _fetched(cursor: psycopg.Cursor[Row]) -> Iterator[Row]:
    while rows := cursor.fetchmany(20_000):
        yield from rows
