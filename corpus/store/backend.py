"""What differs between the two databases, and which one a user's target names."""

import re
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Protocol

from sqlalchemy import ColumnElement, Engine, Table

from corpus.errors import CorpusError, missing_extra
from corpus.store.records import Row
from corpus.store.sqlite import Sqlite

Answer = tuple[list[str], Iterator[Row]]  # the names of the columns, and the rows

_SCHEME = re.compile(r"([A-Za-z]\w+)(?:\+\w+)?://")
_SETTINGS = re.compile(r"(?:^|\s)(?:dbname|host|hostaddr|port|user|password|service|sslmode)\s*=", re.IGNORECASE)
_MISTYPED_URL = re.compile(r"""["']?(?:jdbc:|(?:postgres\w*|pg|psql)(?:\+\w+)?:)|.*://|[^@]{2,}:[^@]*@""", re.I)


class Backend(Protocol):
    location: str  # safe to print
    engine: Engine
    errors: tuple[type[Exception], ...]  # what its driver raises
    begin_writing: str  # the SQL that opens a transaction
    begin_reading: str

    def ensure_exists(self, create: bool) -> bool:
        """Whether there is a database, after making an empty one if `create`."""

    def migrating(self) -> AbstractContextManager[None]:
        """Connections made within it are fit to change the schema."""

    def can_write(self) -> bool:
        """Whether this user may write to the database."""

    def explain(self, error: BaseException) -> str:
        """Words a driver's error for the user."""

    def insert(self, table: Table) -> Any:
        """An INSERT that takes ON CONFLICT."""

    def among(self, column: ColumnElement[Any], values: Collection[Any]) -> ColumnElement[bool]:
        """IN with one parameter, however many values there are."""

    def plain(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        """Dates, lists and JSON as text, written the same in both databases."""

    def writer_lock(self, on_wait: Callable[[], None]) -> AbstractContextManager[Callable[[], None]]:
        """Takes the writer's lock, calling `on_wait` first if another command holds it.

        Yields a function that fails if the lock has been lost.
        """

    def read_only(self, sql: str, parameters: Any) -> AbstractContextManager[Answer]:
        """Runs one statement on a connection of its own, which cannot write."""

    def analyse(self) -> None:
        """Refreshes the query planner's statistics."""

    def compact(self) -> str | None:
        """Rewrites the files, so that deleted rows leave no bytes. Returns what kept that from finishing, or None."""

    def version(self) -> Hashable:
        """A value that changes whenever anyone commits a write."""

    def size(self) -> int:
        """The database's size in bytes."""


def backend_of(target: str) -> Backend:
    """Chooses the backend for a path, a URL or libpq's settings.

    No message repeats the target, which may hold a password.
    """
    trimmed = target.strip()
    scheme = _SCHEME.match(trimmed)
    if trimmed.removeprefix("sqlite://") in ("", ":memory:", "/:memory:"):
        raise CorpusError("the database must be a file or a postgresql:// URL.")
    if scheme and scheme[1].lower() == "sqlite":
        return Sqlite(trimmed[scheme.end() :].removeprefix("/"))
    if scheme and scheme[1].lower() not in ("postgresql", "postgres"):
        raise CorpusError(f"{scheme[1]} is not supported. Give the path of a SQLite file or a postgresql:// URL.")
    if not scheme and _MISTYPED_URL.match(trimmed):
        raise CorpusError("the database URL should look like postgresql://user:password@host/database")
    if not (scheme or _SETTINGS.search(trimmed)):
        return Sqlite(target)
    try:
        from corpus.store.postgres import Postgres
    except ImportError:
        raise missing_extra("PostgreSQL", "postgres") from None
    return Postgres(f"postgresql://{trimmed[scheme.end() :]}" if scheme else trimmed)
