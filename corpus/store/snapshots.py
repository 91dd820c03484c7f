"""The register of snapshots."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from sqlalchemy import delete, select

from corpus.errors import check_choice
from corpus.runtime.digests import fingerprint
from corpus.store.engine import Queries
from corpus.store.records import LATEST, Columns, LineState, Snapshot, now
from corpus.store.tables import members, progress, snapshots
from corpus.store.terms import Terms


class Snapshots(Queries):
    def names(self) -> list[str]:
        """The snapshots' names, oldest first."""
        return self.db.column(select(snapshots.c.name).order_by(snapshots.c.id))

    def all(self) -> list[Snapshot]:
        """Every snapshot, oldest first."""
        return list(map(self.find, self.names()))

    def versions(self, line: str) -> list[Snapshot]:
        """The snapshot of this name and those that updates have made of it, oldest first."""
        with self.db.reading():
            alike = [self.find(name) for name in self.names() if line in (name, name.rpartition(".")[0])]
        return sorted((snapshot for snapshot in alike if snapshot.line == line), key=lambda snapshot: snapshot.version)

    def resolve(self, name: str) -> str:
        """The name that NAME.latest stands for today. Any other name comes back as it is."""
        if not name.endswith(LATEST) or name in self.names():
            return name
        versions = self.versions(name.removesuffix(LATEST))
        return versions[-1].name if versions else name

    def line_state(self, line: str) -> LineState:
        state = self.db.value(select(progress.c.state).where(progress.c.name == _key_of(line)))
        return LineState(**json.loads(state)) if state else LineState()

    def save_line_state(self, line: str, state: LineState) -> None:
        self.db.put(progress, name=_key_of(line), through=0, state=json.dumps(asdict(state)))

    def find(self, name: str) -> Snapshot:
        """The snapshot of this name. Fails with the known names if there is none."""
        columns = [*snapshots.c["id", "name", "content_hash", "recipe", "tweets", "tagger"]]
        columns += [self.db.plain(snapshots.c.created_at), snapshots.c["pass"].label("filter_pass")]
        with self.db.reading():
            name = self.resolve(name)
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


def _key_of(line: str) -> str:
    """A hash, since the row outlives the line's snapshots, whose name may be a person's."""
    return f"line {fingerprint([line])}"
