"""The half of `Corpus` that opens the database, queries it and looks after it."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing
from typing import TYPE_CHECKING, Any, Self

from corpus.api.arguments import Names
from corpus.errors import NoDatabaseError
from corpus.options import FilePath, listed
from corpus.runtime.frames import to_frame
from corpus.runtime.progress import Track, usual_track
from corpus.runtime.workers import Workers
from corpus.store import Store
from corpus.store.records import Row
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame
    from sqlalchemy import Engine
    from sqlalchemy.orm import Session


_log = logging.getLogger("corpus")


def _target(db: FilePath | None) -> str:
    return os.fspath(db if db is not None else os.environ.get("CORPUS_DB") or "corpus.db")


def _one_row(facts: Mapping[str, object]) -> DataFrame:
    return to_frame(list(facts), [list(facts.values())])


class Connection:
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

        self._store = Store(_target(db), say)
        self._workspace = Workspace(self._store, Workers(workers, scheduler), track or usual_track())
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

        return _one_row({"database": self._store.location, "format": CURRENT_FORMAT, **contents(self._store)})

    def stamp(self) -> Hashable:
        """A value that changes when what was read from snapshots, experiments or models may be out of date."""
        return self._store.erasure.stamp()

    def copy(self, target: FilePath) -> DataFrame:
        """Copy the whole database into a new SQLite file or PostgreSQL database, and verify the copy."""
        from corpus.api.database import copy

        return _one_row(copy(self._workspace, os.fspath(target)))

    def prune(self) -> DataFrame:
        """Delete the passes and tags that no snapshot needs and `tag` did not make, and give the space back."""
        from corpus.api.database import prune

        return _one_row(prune(self._workspace))

    @property
    def engine(self) -> Engine:
        """For pandas.read_sql and SQLAlchemy Core."""
        return self._store.db.engine

    def session(self) -> Session:
        """For queries on the classes of corpus.orm."""
        from sqlalchemy.orm import Session

        return Session(self.engine)

    def forget(
        self,
        tweet_ids: int | str | Iterable[int | str] = (),
        *,
        ids_file: FilePath | None = None,
        authors: Names = (),
        author_ids: int | str | Iterable[int | str] = (),
        platform: str | None = None,
        collections: Names = (),
        noticed: bool = False,
        ban: bool = False,
        dry_run: bool = False,
        confirm: Callable[[DataFrame], bool] | None = None,
    ) -> DataFrame:
        """Erase tweets for good: by id, by author, or all that are known to be deleted. Returns the counts.

        `dry_run` returns what would go and why instead, and `confirm` is asked with the same list.
        `ban` refuses from now on the ids and authors that are not stored too.
        `platform` and `collections` say which is meant, where several have the name or number.
        """
        from corpus.deletion.api import forget, names_of
        from corpus.deletion.naming import Naming

        naming = Naming(self._store, platform, listed(collections))
        names = names_of(naming, listed(tweet_ids), ids_file, listed(authors), listed(author_ids))
        return forget(self._store, names, noticed, ban, dry_run, confirm)

    def unban(
        self,
        tweet_ids: int | str | Iterable[int | str] = (),
        *,
        authors: Names = (),
        author_ids: int | str | Iterable[int | str] = (),
        platform: str | None = None,
    ) -> None:
        """Let these tweets or authors be ingested again. What was erased stays erased."""
        from corpus.deletion.api import names_of
        from corpus.deletion.forget import lift_bans
        from corpus.deletion.naming import Naming

        naming = Naming(self._store, platform, is_for_unban=True)
        lift_bans(self._store, names_of(naming, listed(tweet_ids), None, listed(authors), listed(author_ids)))

    def sql(self, query: str, params: Mapping[str, Any] | None = None, **named: Any) -> DataFrame:
        """The result of a query, which cannot write. Parameters are written :name, and a list goes after IN."""
        with self.stream(query, params, **named) as (columns, rows):
            return to_frame(columns, rows)

    def stream(
        self, query: str, params: Mapping[str, Any] | None = None, **named: Any
    ) -> AbstractContextManager[tuple[list[str], Iterator[Row]]]:
        """The same row by row: `with corpus.stream(query) as (columns, rows)`."""
        return self._store.db.query(query, {**(params or {}), **named})
