"""The register of snapshots."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import delete, select

from corpus.errors import check_choice
from corpus.store.engine import Queries
from corpus.store.records import Columns, Snapshot, now
from corpus.store.tables import members, snapshots
from corpus.store.terms import Terms


class Snapshots(Queries):
    def names(self) -> list[str]:
        """The snapshots' names, oldest first."""
        return self.db.column(select(snapshots.c.name).order_by(snapshots.c.id))

    def all(self) -> list[Snapshot]:
        """Every snapshot, oldest first."""
        return list(map(self.find, self.names()))

    def find(self, name: str) -> Snapshot:
        """The snapshot of this name. Fails with the known names if there is none."""
        columns = [*snapshots.c["id", "name", "content_hash", "recipe", "tweets", "tagger"]]
        columns += [self.db.plain(snapshots.c.created_at), snapshots.c["pass"].label("filter_pass")]
        with self.db.reading():
            check_choice("snapshot", name, sorted(self.names()))
            [row] = self.db.rows(select(*columns).where(snapshots.c.name == name))
        return Snapshot(**row._mapping)

    def add(self, name: str, batches: Iterable[Columns], filter_pass: int, **facts: Any) -> None:
        """Stores a snapshot with its members. `facts` are the other columns of its row."""
        with self.db.transaction():
            # Members go in first: the snapshot's row seals them.
            snapshot = self.db.last_id(snapshots) + 1
            for columns in batches:
                self.db.insert(members, columns, snapshot=snapshot)
            self.db.add(snapshots, name=name, created_at=now(), **facts, **{"pass": filter_pass})

    def drop(self, name: str) -> None:
        with self.db.transaction():
            snapshot = self.find(name)
            Terms(self.db).empty([snapshot.id])
            self.db.run(delete(snapshots).where(snapshots.c.id == snapshot.id))
