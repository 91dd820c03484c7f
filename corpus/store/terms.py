"""Stored vocabularies."""

from collections.abc import Collection, Iterable

from sqlalchemy import delete, func, select, update

from corpus.store.engine import Queries
from corpus.store.records import MIN_COUNT, Columns, Row, Snapshot, by_column
from corpus.store.tables import snapshots, term_weights, terms, vocabularies

_WEIGHT = ("label", "a", "c", "rf", "log_odds")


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

    def empty(self, ids: Collection[int]) -> None:
        """The vocabularies of these snapshots wait to be counted again."""
        for table in (terms, term_weights):
            self.db.run(delete(table).where(table.c.snapshot.in_(ids)))
        self.db.run(update(vocabularies).where(vocabularies.c.snapshot.in_(ids)).values(min_count=None))

    def replace(self, snapshot: Snapshot, batches: Iterable[tuple[str, int, Columns]]) -> None:
        numbers: dict[Row, int] = {}
        with self.db.transaction():
            self.empty([snapshot.id])
            self.db.put(vocabularies, snapshot=snapshot.id, min_count=MIN_COUNT)
            for unit, n, columns in batches:
                weights = zip(*(columns[name] for name in _WEIGHT), strict=True)
                own = {name: columns[name] for name in ("term", "authors", "example")}
                own["weight"] = [numbers.setdefault(weight, len(numbers)) for weight in weights]
                self.db.insert(terms, own, snapshot=snapshot.id, unit=unit, n=n)
            weighed = {"id": range(len(numbers)), **by_column(" ".join(_WEIGHT), list(numbers))}
            self.db.insert(term_weights, weighed, snapshot=snapshot.id)

    def best(
        self, snapshot: Snapshot, unit: str, n: int, label: str, by: str, top: int | None, min_count: int
    ) -> list[Row]:
        """The top terms and all that tie with the last, since the two databases sort text differently."""
        weight = term_weights.c
        chosen = [terms.c.snapshot == snapshot.id, terms.c.unit == unit, terms.c.n == n]
        chosen += [weight.snapshot == snapshot.id, weight.id == terms.c.weight]
        chosen += [weight.label == label, weight.a + weight.c >= min_count]
        if top:
            best = select(weight[by]).where(*chosen).order_by(weight[by].desc()).limit(top).subquery()
            chosen.append(weight[by] >= select(func.min(best.c[by])).scalar_subquery())
        columns = weight.label, terms.c.term, *weight["a", "c", "rf", "log_odds"], *terms.c["authors", "example"]
        return self.db.rows(select(*columns).where(*chosen))
