"""Flags that mark unfinished work, so that a later command can finish it."""

from sqlalchemy import delete, select

from corpus.store.engine import Database
from corpus.store.tables import progress


class Flag:
    """A named row of `_progress`, which is there while the flag is set."""

    def __init__(self, db: Database, name: str) -> None:
        self._db = db
        self._name = name

    def set(self) -> None:
        self._db.put(progress, name=self._name, through=0)

    def is_set(self) -> bool:
        return self._db.value(select(progress.c.name).where(progress.c.name == self._name)) is not None

    def clear(self) -> None:
        self._db.run(delete(progress).where(progress.c.name == self._name))
