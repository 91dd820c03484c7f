"""The part of `Corpus` that opens the database and queries it. It imports little, so `corpus sql` starts quickly."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import AbstractContextManager, closing
from typing import TYPE_CHECKING, Any, Self

from corpus.errors import NoDatabaseError
from corpus.options import FilePath
from corpus.runtime.frames import to_frame
from corpus.runtime.progress import Track, usual_track
from corpus.runtime.tables import one_row
from corpus.runtime.workers import Workers
from corpus.store import Store
from corpus.store.records import Row
from corpus.workspace import Feature, Workspace

if TYPE_CHECKING:
    from pandas import DataFrame
    from sqlalchemy import Engine
    from sqlalchemy.orm import Session


_log = logging.getLogger("corpus")


def _target(db: FilePath | None) -> str:
    return os.fspath(db if db is not None else os.environ.get("CORPUS_DB") or "corpus.db")


class Connection(Feature):
    """A database of tweets, created on first use unless `create` is false.

    `db` is a SQLite file or a postgresql:// URL.
    Messages go to `say`, by default the logger "corpus". Failures raise CorpusError.
    """

    def __init__(
        self,
        db: FilePath | None = None,
        *,
        create: bool = True,
        workers: int | None = None,
        scheduler: str | None = None,
        say: Callable[[str], None] = _log.warning,
        track: Track | None = None,
    ) -> None:
        from corpus.store.migrate import open_current

        super().__init__(Workspace(Store(_target(db), say), Workers(workers, scheduler), track or usual_track()))
        try:
            open_current(self._store, create)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        self._workspace.workers.close()
        self._store.close()

    @staticmethod
    def upgrade(db: FilePath | None = None) -> tuple[str, str]:
        """Bring an older database to the current format. Returns its format before and after."""
        from corpus.store import migrate

        with closing(Store(_target(db), _log.warning)) as store:
            if (before := migrate.stored_format(store)) is None:
                raise NoDatabaseError(store.location)
            if before != migrate.CURRENT_FORMAT:
                migrate.upgrade(store)
                store.tweets.analyse()
            return before, migrate.CURRENT_FORMAT

    def info(self) -> DataFrame:
        """Where the database is, its format, and how much it holds."""
        from corpus.store.copying import contents
        from corpus.store.migrate import CURRENT_FORMAT

        return one_row({"database": self._store.location, "format": CURRENT_FORMAT, **contents(self._store)})

    def stamp(self) -> Hashable:
        """A value that changes when what was read from snapshots, experiments or models may be out of date."""
        return self._store.erasure.stamp()

    def version(self) -> Hashable:
        """A value that changes with every write to the database."""
        with self._store.db.explained():
            return self._store.db.backend.version()

    @property
    def engine(self) -> Engine:
        """The SQLAlchemy engine, for pandas.read_sql and SQLAlchemy Core."""
        return self._store.db.engine

    def session(self) -> Session:
        """A new session, for queries on the classes of corpus.orm."""
        from sqlalchemy.orm import Session

        return Session(self.engine)

    def sql(self, query: str, params: Mapping[str, Any] | None = None, **named: Any) -> DataFrame:
        """The result of a query, which cannot write. Parameters are written :name, and a list goes after IN."""
        with self.stream(query, params, **named) as (columns, rows):
            return to_frame(columns, rows)

    def stream(
        self, query: str, params: Mapping[str, Any] | None = None, **named: Any
    ) -> AbstractContextManager[tuple[list[str], Iterator[Row]]]:
        """A query's result row by row: `with corpus.stream(query) as (columns, rows)`."""
        return self._store.db.query(query, {**(params or {}), **named})
