"""Sources with their collections, rejects and cursors."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import delete, func, literal, select, update

from corpus.store.engine import Queries
from corpus.store.records import Row, by_column, now
from corpus.store.tables import collection_sources, cursors, gaps, rejects, repeats, sources, tweets
from corpus.store.tweets import is_shown


class Sources(Queries):
    def last_id(self) -> int:
        return self.db.last_id(sources)

    def all(self) -> list[Row]:
        return self.db.rows(
            select(*sources.c["id", "name", "fingerprint", "format", "made_up", "checksum", "reading"]).order_by(
                sources.c.id
            )
        )

    def find(self, fingerprint: str) -> int | None:
        found: int | None = self.db.value(select(sources.c.id).where(sources.c.fingerprint == fingerprint))
        return found

    def register(self, name: str, fingerprint: str, format: str, collection: str) -> int:
        with self.db.transaction():
            facts = {"name": name, "fingerprint": fingerprint, "format": format, "added_at": now()}
            source = self.find(fingerprint) or self.db.add(sources, **facts)
            self.db.add_new(collection_sources, [{"collection": collection, "source": source}])
        return source

    def identify(self, provisional: int, fingerprint: str, collection: str) -> int:
        """Give a pipe's source its content's fingerprint, or fold it into the source that has that already."""
        with self.db.transaction():
            if (known := self.find(fingerprint)) is None:
                self.db.run(update(sources).where(sources.c.id == provisional).values(fingerprint=fingerprint))
                return provisional
            self.add_repeats(self.db.column(select(repeats.c.tweet).where(repeats.c.source == provisional)), known)
            self.db.run(delete(repeats).where(repeats.c.source == provisional))
            self.clear_rejects(known)
            for table in (tweets, rejects):
                self.db.run(update(table).where(table.c.source == provisional).values(source=known))
            self.db.add_new(collection_sources, [{"collection": collection, "source": known}])
            self.db.run(delete(sources).where(sources.c.id == provisional))
        return known

    def set_checksum(self, source: int, checksum: str, reading: dict[str, Any]) -> None:
        """Once it has been read to its end: the file's XXH3-128, and the options that it was read with."""
        self.db.run(update(sources).where(sources.c.id == source).values(checksum=checksum, reading=reading))

    def mark_made_up(self, ids: Collection[int]) -> None:
        self.db.run(update(sources).where(self.db.among(sources.c.id, ids)).values(made_up=1))

    def collections(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for collection, source in sorted(self.db.rows(select(collection_sources))):
            found.setdefault(collection, []).append(source)
        return found

    def sizes(self) -> dict[int, int]:
        """How many tweets each source holds, those that another brought first included."""
        sizes = Counter[int]()
        for source, tweet in ((tweets.c.source, tweets.c.id), (repeats.c.source, repeats.c.tweet)):
            sizes.update(dict(self.db.rows(select(source, func.count()).where(is_shown(tweet)).group_by(source))))
        return sizes

    def add_repeats(self, ids: Collection[int], source: int) -> None:
        """Record that a source holds these stored tweets too."""
        met = select(tweets.c.id, literal(source)).where(self.db.among(tweets.c.id, ids), tweets.c.source != source)
        self.db.run(self.db.backend.insert(repeats).from_select(["tweet", "source"], met).on_conflict_do_nothing())

    def add_rejects(self, source: int, rows: Sequence[tuple[int, str, str | None]]) -> None:
        first = self.db.last_id(rejects) + 1
        self.db.insert(
            rejects, {"id": range(first, first + len(rows)), **by_column("line reason raw", rows)}, source=source
        )

    def clear_rejects(self, source: int) -> None:
        self.db.run(delete(rejects).where(rejects.c.source == source))

    def cursor(self, source: int) -> str | None:
        state: str | None = self.db.value(select(cursors.c.state).where(cursors.c.source == source))
        return state

    def cursors(self) -> list[str]:
        return self.db.column(select(cursors.c.state).order_by(cursors.c.source))

    def save_cursor(self, source: int, state: str) -> None:
        self.db.put(cursors, source=source, state=state)

    def add_gap(self, query: str, since: str | None, until: str | None, reason: str) -> None:
        self.db.add(gaps, query=query, since=since, until=until, reason=reason)

    def gaps(self) -> list[Row]:
        columns = map(self.db.plain, gaps.c["query", "since", "until", "reason"])
        return self.db.rows(select(*columns).order_by(gaps.c.id))
