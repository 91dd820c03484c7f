"""The SQLite backend."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from operator import methodcaller
from pathlib import Path, PurePath
from threading import Lock
from typing import Any, NamedTuple
from urllib.parse import quote

from filelock import FileLock, Timeout
from sqlalchemy import (
    ColumnElement,
    Connection,
    QueuePool,
    Table,
    Text,
    create_engine,
    event,
    func,
    select,
    type_coerce,
)
from sqlalchemy.dialects.sqlite import insert

from corpus.errors import FatalError
from corpus.store.records import OPEN_QUERY, Row

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_DESCRIBING = {
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
    "foreign_key_list",
    "data_version",
}
_READERS_WAIT_MS = 5000
_ADVICE = {
    "SQLITE_NOTADB": "this is not a senticorpus database",
    "SQLITE_FULL": "the disk is full. What was stored is intact: free some space and run the command again",
    "SQLITE_IOERR_WRITE": "the disk is full or failing. What was stored is intact: run the command again after",
    "SQLITE_BUSY": "another program has been writing to it for a minute. Run the command again when it is done",
    "SQLITE_CANTOPEN": "cannot open it. Does its folder exist, and may you write there?",
    "SQLITE_AUTH": "only queries that read are allowed here",
}
# The planner takes json_each for 25 rows and an automatic index for 20. By these figures it goes from a tweet to its
# tokens unless a query names some words, and from a word always through `_occurrences`, never through all tweets.
_STEERING = (
    "UPDATE sqlite_stat1 SET stat = cast(stat AS integer) || ' 16 1' WHERE tbl = '_occurrences'",
    """UPDATE sqlite_stat1 SET stat = (SELECT (cast(stat AS integer) * 3 / 2) || ' 2' FROM sqlite_stat1
    WHERE tbl = '_tagged_tweets') WHERE tbl = '_analyses'""",
)
_CHANGED = "another program changed it while it was being read. Run the command again"
_READ_ONLY_ATTEMPTS = 3


class _FileState(NamedTuple):
    """What changes when someone writes to a database."""

    main_file: tuple[int, int, int]  # its inode, size and time of change
    has_wal: bool


def _state_of(path: Path) -> _FileState:
    status = path.stat()
    return _FileState((status.st_ino, status.st_size, status.st_mtime_ns), Path(f"{path}-wal").exists())


class _ReadOnlyConnection:
    """Stands for a sqlite3 connection to a file that we may not write, and follows its owner's changes.

    WAL needs two files beside the database. While they are absent no one is writing, and since we must not make
    them, SQLite can read only with `immutable=1`. It then takes no locks and trusts its cache for ever.
    So we watch the file ourselves, and connect again when it has changed.
    """

    def __init__(self, path: Path, open_as: Callable[[str], sqlite3.Connection]) -> None:
        self._path = path
        self._open_as = open_as
        self._functions: list[Callable[[sqlite3.Connection], None]] = []
        self._connection, self._opened_at = self._open()
        self.keeps_one_state = False  # whether a transaction must fail rather than move on to newer data

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connection, name)

    def _open(self) -> tuple[sqlite3.Connection, _FileState]:
        """Connects, and returns the file's state just before."""
        for _ in range(_READ_ONLY_ATTEMPTS - 1):
            with suppress(sqlite3.DatabaseError):  # the owner may be making or removing the two files just now
                return self._open_once()
            time.sleep(0.05)
        return self._open_once()

    def _open_once(self) -> tuple[sqlite3.Connection, _FileState]:
        state = _state_of(self._path)
        return self._open_as("ro" if state.has_wal else "ro&immutable=1"), state

    def create_function(self, *arguments: Any, **options: Any) -> None:
        """Adds a function to this connection and to those that replace it. SQLAlchemy adds REGEXP so."""
        self._functions.append(methodcaller("create_function", *arguments, **options))
        self._connection.create_function(*arguments, **options)

    def cursor(self) -> sqlite3.Cursor:
        """A cursor on today's data. SQLAlchemy asks for one before each statement."""
        if self.keeps_one_state and self._connection.in_transaction:
            self.check_unchanged()
        elif not self._opened_at.has_wal and _state_of(self._path) != self._opened_at:
            outdated = self._connection
            self._connection, self._opened_at = self._open()
            outdated.close()
            for add_function in self._functions:
                add_function(self._connection)
        return self._connection.cursor()

    def commit(self) -> None:
        self._connection.commit()
        if self.keeps_one_state:
            self.check_unchanged()

    def check_unchanged(self) -> None:
        """Fails if what was read may mix old pages with new ones. What is only in the WAL so far does no harm."""
        if not self._opened_at.has_wal and _state_of(self._path).main_file != self._opened_at.main_file:
            raise sqlite3.OperationalError(_CHANGED)


def _on_begin(connection: Connection) -> None:
    """Tells the store's own transactions, which name their BEGIN, from those of a user's engine or session."""
    driver = connection.connection.dbapi_connection
    if isinstance(driver, _ReadOnlyConnection):
        driver.keeps_one_state = "begin" in connection.get_execution_options()


def file_uri(path: PurePath) -> str:
    """An absolute path as SQLite takes it. It refuses a host, so a Windows share is file:////server/share."""
    posix_path = path.as_posix()
    if not posix_path.startswith("/"):  # C:/data
        posix_path = f"/{posix_path}"
    return f"file://{quote(os.fsencode(posix_path), safe='/:')}"


class Sqlite:
    errors: tuple[type[Exception], ...] = (sqlite3.Error,)
    begin_writing = "BEGIN IMMEDIATE"
    begin_reading = "BEGIN"

    def __init__(self, path: str) -> None:
        self.location = path
        self._path = Path(path).expanduser().resolve()
        self._foreign_keys = "ON"
        self._watching = Lock()
        self.engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool, max_overflow=-1)
        event.listen(self.engine, "begin", _on_begin)

    def _connect(self) -> sqlite3.Connection | _ReadOnlyConnection:
        return self._open_as("rwc") if self.can_write() else _ReadOnlyConnection(self._path, self._open_as)

    def _open_as(self, mode: str) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{file_uri(self._path)}?mode={mode}", uri=True, timeout=60, isolation_level=None, check_same_thread=False
        )
        connection.executescript(
            f"PRAGMA page_size = 8192; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = {self._foreign_keys};"
            "PRAGMA cache_size = -64000; PRAGMA wal_autocheckpoint = 8000; PRAGMA secure_delete = OFF;"
            "PRAGMA threads = 2; PRAGMA journal_size_limit = 100000000"
        )
        for change_case in (str.lower, str.upper):  # SQLite's own know ASCII only
            connection.create_function(change_case.__name__, 1, _on_text(change_case), deterministic=True)
        return connection

    def ensure_exists(self, create: bool) -> bool:
        return create or self._path.exists()

    @contextmanager
    def migrating(self) -> Iterator[None]:
        """Turns foreign keys off. With them on, Alembic's batch mode would delete a table's children."""
        self.engine.dispose()
        self._foreign_keys = "OFF"
        try:
            yield
        finally:
            self._foreign_keys = "ON"
            self.engine.dispose()

    def can_write(self) -> bool:
        use_effective_ids = os.access in os.supports_effective_ids
        paths = (self._path, self._path.parent) if self._path.exists() else ()
        return all(os.access(path, os.W_OK, effective_ids=use_effective_ids) for path in paths)

    def explain(self, error: BaseException) -> str:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_CORRUPT" and not self.can_write():
            return f"it is damaged, or {_CHANGED}"
        return _ADVICE.get(name, str(error))

    def insert(self, table: Table) -> Any:
        return insert(table)

    def among(self, column: ColumnElement[Any], values: Collection[Any]) -> ColumnElement[bool]:
        return column.in_(select(func.json_each(json.dumps(list(values))).table_valued("value").c.value))

    def plain(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        return type_coerce(column, Text)

    @contextmanager
    def writer_lock(self, on_wait: Callable[[], None]) -> Iterator[Callable[[], None]]:
        if not self.can_write():
            raise FatalError(f"{self.location}: this command writes, and the file or its folder is read-only.")
        lock = FileLock(f"{self._path}-lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
        try:
            self._outside_transactions("PRAGMA journal_mode = WAL")  # readers never wait for the writer
            yield lambda: None
        finally:
            lock.release()

    @contextmanager
    def read_only(self, sql: str, parameters: Any) -> Iterator[tuple[list[str], Iterator[Row]]]:
        with closing(self._connect()) as connection:
            connection.execute("PRAGMA query_only = ON")
            # Virtual tables register themselves on first use, which the authorizer would refuse.
            connection.execute("SELECT * FROM json_each('[]'), json_tree('[]'), pragma_table_info('')")
            connection.execute("SELECT * FROM pragma_table_info('tweet_search')").fetchall()
            connection.set_authorizer(_allow_reading)  # query_only alone lets ATTACH and VACUUM INTO write
            connection.set_progress_handler(lambda: 0, 100_000)  # gives Ctrl-C a chance
            cursor = connection.execute(sql, parameters or ())
            yield [column[0] for column in cursor.description or ()], cursor
            if isinstance(connection, _ReadOnlyConnection):
                connection.check_unchanged()

    def analyse(self) -> None:
        self._outside_transactions(
            "PRAGMA analysis_limit = 1000",
            "ANALYZE",
            # From a sample, every snapshot would seem to have 1,000 members.
            "PRAGMA analysis_limit = 0",
            "ANALYZE _members",
            *_STEERING,
        )

    def compact(self) -> str | None:
        waiting = f"PRAGMA busy_timeout = {_READERS_WAIT_MS}"
        blocked, _, _ = self._outside_transactions("VACUUM", waiting, "PRAGMA wal_checkpoint(TRUNCATE)")
        return OPEN_QUERY if blocked else None

    def version(self) -> Hashable:
        if not self.can_write():  # a reader's connections come and go: see _ReadOnlyConnection
            with suppress(FileNotFoundError):
                return _state_of(self._path), _state_of(Path(f"{self._path}-wal"))
            return _state_of(self._path)
        with self._watching:
            return int(self._watcher.execute("PRAGMA data_version").fetchone()[0])

    @cached_property
    def _watcher(self) -> sqlite3.Connection:
        """`data_version` can be compared only on one connection, and leaves out that connection's own writes."""
        connection = self._open_as("rw")
        event.listen(self.engine, "engine_disposed", lambda engine: connection.close(), once=True)
        return connection

    def size(self) -> int:
        return sum(path.stat().st_size for path in (self._path, Path(f"{self._path}-wal")) if path.exists())

    def _outside_transactions(self, *statements: str) -> Any:
        """Runs the statements on a connection of their own, and returns the first row of the last."""
        with closing(self._connect()) as connection:
            for statement in statements:
                row = connection.execute(statement).fetchone()
        return row


def _on_text(change: Callable[[str], str]) -> Callable[[Any], str | None]:
    """Makes a SQL function of a method of str. NULL stays NULL."""
    return lambda value: None if value is None else change(str(value))


def _allow_reading(action: int, subject: str | None, *_: str | None) -> int:
    """SQLite's authorizer: it permits reading, and the pragmas that only describe."""
    is_description = action == sqlite3.SQLITE_PRAGMA and (subject or "").lower() in _DESCRIBING
    return sqlite3.SQLITE_OK if action in _READING or is_description else sqlite3.SQLITE_DENY
