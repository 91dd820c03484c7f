"""Stored vocabularies."""

from collections.abc import Iterable

from sqlalchemy import delete, func, select

from corpus.store.engine import Queries
from corpus.store.records import MIN_COUNT, Columns, Row, Snapshot
from corpus.store.tables import snapshots, terms, vocabularies


class Terms(Queries):
    def min_count(self, snapshot: Snapshot) -> int | None:
        """That of the stored terms, if there are any."""
        found: int | None = self.db.value(
            select(vocabularies.c.min_count).where(vocabularies.c.snapshot == snapshot.id)
        )
        return found

    def outdated(self) -> list[str]:
        """Snapshots whose terms were emptied, or cut shorter than they are stored now."""
        stale = select(vocabularies.c.snapshot).where(
            vocabularies.c.min_count.is_(None) | (vocabularies.c.min_count > MIN_COUNT)
        )
        return self.db.column(select(snapshots.c.name).where(snapshots.c.id.in_(stale)))

    def replace(self, snapshot: Snapshot, batches: Iterable[tuple[str, int, Columns]]) -> None:
        with self.db.transaction():
            self.db.run(delete(terms).where(terms.c.snapshot == snapshot.id))
            self.db.put(vocabularies, snapshot=snapshot.id, min_count=MIN_COUNT)
            for unit, n, columns in batches:
                self.db.insert(terms, columns, snapshot=snapshot.id, unit=unit, n=n)

    def best(
        self, snapshot: Snapshot, unit: str, n: int, label: str, by: str, top: int | None, min_count: int
    ) -> list[Row]:
        """The top terms and all that tie with the last, since the two databases sort text differently."""
        chosen = [terms.c.snapshot == snapshot.id, terms.c.unit == unit, terms.c.n == n, terms.c.label == label]
        chosen.append(terms.c.a + terms.c.c >= min_count)
        if top:
            best = select(terms.c[by]).where(*chosen).order_by(terms.c[by].desc()).limit(top).subquery()
            chosen.append(terms.c[by] >= select(func.min(best.c[by])).scalar_subquery())
        columns = terms.c["label", "term", "a", "c", "rf", "log_odds", "authors", "example"]
        return self.db.rows(select(*columns).where(*chosen))
