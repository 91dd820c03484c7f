"""SQLite."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from corpus.errors import CorpusError
from corpus.store.dialect import PARAMETER, Columns, Row

_ROWS_PER_INSERT = 200
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_DESCRIBING = {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list"}
_ADVICE = {
    "SQLITE_NOTADB": "this is not a senticorpus database",
    "SQLITE_FULL": "the disk is full. What was stored is intact: free some space and run the command again",
    "SQLITE_IOERR_WRITE": "the disk is full or failing. What was stored is intact: run the command again after",
    "SQLITE_BUSY": "another program has been writing to it for a minute. Run the command again when it is done",
    "SQLITE_CANTOPEN": "cannot open it. Does its folder exist, and may you write there?",
    "SQLITE_AUTH": "only queries that read are allowed here",
}


class Sqlite:
    name = "sqlite"
    errors: tuple[type[Exception], ...] = (sqlite3.Error,)
    begin_writing = "BEGIN IMMEDIATE"
    begin_reading = "BEGIN"
    sqlalchemy_url = "sqlite://"
    list_tables = "SELECT name FROM sqlite_master"

    def __init__(self, path: str) -> None:
        self.location = path
        self._path = Path(path).expanduser().resolve()

    def connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path, timeout=60, isolation_level=None, check_same_thread=False)
        connection.executescript(
            "PRAGMA page_size = 8192; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;"
            "PRAGMA cache_size = -64000; PRAGMA wal_autocheckpoint = 8000; PRAGMA secure_delete = OFF;"
            "PRAGMA threads = 2; PRAGMA journal_size_limit = 100000000"
        )
        return connection

    def explain(self, error: Exception) -> str:
        return _ADVICE.get(getattr(error, "sqlite_errorname", ""), str(error))

    def bind(self, sql: str, parameters: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
        return (
            PARAMETER.sub(
                lambda found: f"IN (SELECT value FROM json_each(:{found[2]}))" if found[1] else found[0], sql
            ),
            {name: json.dumps(value) if isinstance(value, list) else value for name, value in parameters.items()},
        )

    def insert(
        self, connection: sqlite3.Connection, table: str, columns: Columns, constants: Mapping[str, int | str]
    ) -> None:
        # Many rows a statement, and constants bound once, halve the time of a row a statement.
        # OR FAIL spares SQLite a journal of each statement; a failure rolls the whole transaction back anyway.
        head = f"INSERT OR FAIL INTO {table} ({', '.join([*constants, *columns])}) VALUES "
        shared = [f"?{number + 1}" for number in range(len(constants))]
        row = f"({', '.join(shared + ['?'] * len(columns))})"
        values = list(chain.from_iterable(zip(*columns.values(), strict=True)))
        step = _ROWS_PER_INSERT * len(columns)
        whole = head + ", ".join([row] * _ROWS_PER_INSERT)
        fixed = list(constants.values())
        for start in range(0, len(values), step):
            part = values[start : start + step]
            sql = whole if len(part) == step else head + ", ".join([row] * (len(part) // len(columns)))
            connection.execute(sql, fixed + part)

    @contextmanager
    def writer_lock(self, connection: sqlite3.Connection, on_wait: Callable[[], None]) -> Iterator[None]:
        """A lock on an empty database beside ours, which the system frees however we die."""
        with closing(sqlite3.connect(f"{self._path}-lock", timeout=0, isolation_level=None)) as lock:
            if not _try_lock(lock):
                on_wait()
                while not _try_lock(lock):
                    time.sleep(0.1)
            connection.execute("PRAGMA journal_mode = WAL")  # readers never wait for the writer
            yield

    @contextmanager
    def read_only(self, sql: str) -> Iterator[tuple[list[str], Iterator[Row]]]:
        with closing(self.connect()) as connection:
            connection.execute("PRAGMA query_only = ON")
            # Table-valued functions register themselves on first use, which the authorizer would refuse.
            connection.execute("SELECT * FROM json_each('[]'), json_tree('[]'), pragma_table_info('')")
            connection.set_authorizer(_allow_reading)  # query_only alone lets ATTACH and VACUUM INTO write
            connection.set_progress_handler(lambda: 0, 100_000)  # gives Ctrl-C a chance
            cursor = connection.execute(sql)
            yield [column[0] for column in cursor.description or ()], cursor

    def analyse(self, connection: sqlite3.Connection) -> None:
        connection.executescript("PRAGMA analysis_limit = 1000; ANALYZE")

    def scrub(self, connection: sqlite3.Connection) -> None:
        connection.execute("VACUUM")
        blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if blocked:
            raise CorpusError("the rows are erased, but an open query holds their old bytes. Close it and run again.")


def _try_lock(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname != "SQLITE_BUSY":
            raise
        return False
    return True


def _allow_reading(action: int, subject: str | None, *_: str | None) -> int:
    allowed = action in _READING or (action == sqlite3.SQLITE_PRAGMA and (subject or "").lower() in _DESCRIBING)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
