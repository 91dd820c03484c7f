"""Sources with their collections, rejects and cursors."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Any

from sqlalchemy import delete, func, literal, select, update

from corpus.store.engine import Queries
from corpus.store.records import Row, by_column, now
from corpus.store.tables import (
    collection_sources,
    cursors,
    gaps,
    label_sources,
    recipe_inputs,
    rejects,
    repeats,
    sources,
    tweets,
    withdrawn,
)
from corpus.store.tweets import is_from, is_shown


class Sources(Queries):
    def last_id(self) -> int:
        return self.db.last_id(sources)

    def all(self) -> list[Row]:
        """Rows of id, name, fingerprint, format, made_up, checksum, reading and inherited, oldest first."""
        columns = sources.c["id", "name", "fingerprint", "format", "made_up", "checksum", "reading", "inherited"]
        return self.db.rows(select(*columns).order_by(sources.c.id))

    def with_fingerprint(self, fingerprint: str) -> Row | None:
        """The id, name, format and inherited of the source with this fingerprint, or None."""
        query = select(*sources.c["id", "name", "format", "inherited"]).where(sources.c.fingerprint == fingerprint)
        return next(iter(self.db.rows(query)), None)

    def any_inherited(self) -> bool:
        """Whether any source's tweets have the digests of senticorpus_2."""
        return self.db.value(select(sources.c.id).where(sources.c.inherited == 1).limit(1)) is not None

    def digests_in(self, source: int) -> dict[int, int]:
        """The ids of a source's tweets by digest, the erased included."""
        return dict(self.db.tuples(select(tweets.c.digest, tweets.c.id).where(is_from([source]))))

    def find(self, fingerprint: str) -> int | None:
        """The id of the source with this fingerprint, or None."""
        source: int | None = self.db.value(select(sources.c.id).where(sources.c.fingerprint == fingerprint))
        return source

    def register(self, name: str, fingerprint: str, format: str, collection: str, inherited: bool = False) -> int:
        """Adds a source, unless its fingerprint is known, and puts it in the collection. Returns its id."""
        with self.db.transaction():
            source = self.find(fingerprint)
            if source is None:
                facts = {"name": name, "fingerprint": fingerprint, "format": format, "added_at": now()}
                source = self.db.add(sources, **facts, inherited=1 if inherited else None)
            self.db.add_new(collection_sources, [{"collection": collection, "source": source}])
        return source

    def identify(self, provisional: int, fingerprint: str, collection: str) -> int:
        """Gives a pipe's source its content's fingerprint, or merges it into the source that has that already.

        Returns the id of the source that remains.
        """
        with self.db.transaction():
            known = self.find(fingerprint)
            if known is None:
                self.db.run(update(sources).where(sources.c.id == provisional).values(fingerprint=fingerprint))
                return provisional
            self._merge(provisional, known)
            self.db.add_new(collection_sources, [{"collection": collection, "source": known}])
        return known

    def _merge(self, provisional: int, known: int) -> None:
        """Moves the provisional source's tweets, rejects and labellers to the known one, and deletes it."""
        self.add_repeats(self.db.column(select(repeats.c.tweet).where(repeats.c.source == provisional)), known)
        self.db.run(delete(repeats).where(repeats.c.source == provisional))
        self.clear_rejects(known)
        for table in (tweets, rejects):
            self.db.run(update(table).where(table.c.source == provisional).values(source=known))
        labelled = self.db.rows(select(label_sources).where(label_sources.c.source == provisional))
        self.db.add_new(label_sources, [{**row._mapping, "source": known} for row in labelled])
        self.db.run(delete(sources).where(sources.c.id == provisional))

    def set_checksum(self, source: int, checksum: str, reading: dict[str, Any]) -> None:
        """Records a file's XXH3-128 and the options that it was read with, once it has been read to its end."""
        self.db.run(update(sources).where(sources.c.id == source).values(checksum=checksum, reading=reading))

    def readings_of(self, checksum: str) -> list[dict[str, Any]]:
        """The options with which a file has been read."""
        readings = self.db.column(select(sources.c.reading).where(sources.c.checksum == checksum))
        return [reading or {} for reading in readings]

    def mark_inherited(self, source: int) -> None:
        self.db.run(update(sources).where(sources.c.id == source).values(inherited=1))

    def mark_made_up(self, ids: Collection[int]) -> None:
        self.db.run(update(sources).where(self.db.among(sources.c.id, ids)).values(made_up=1))

    def collections(self) -> dict[str, list[int]]:
        """The ids of each collection's sources, by its name."""
        by_collection: dict[str, list[int]] = {}
        for collection, source in sorted(self.db.rows(select(collection_sources))):
            by_collection.setdefault(collection, []).append(source)
        return by_collection

    def holding(self, ids: Collection[int]) -> set[int]:
        """The ids of the sources that hold any of these tweets."""
        first = select(tweets.c.source).where(self.db.among(tweets.c.id, ids))
        later = select(repeats.c.source).where(self.db.among(repeats.c.tweet, ids))
        return set(self.db.column(first.union(later)))

    def platforms_in(self, ids: Collection[int]) -> set[str]:
        """The platforms of these sources' tweets."""
        return set(self.db.column(select(tweets.c.platform).where(is_from(ids)).distinct()))

    def rename(self, source: int, name: str, change: Callable[[str], str]) -> None:
        """Renames a source.

        `change` is applied to what else repeats the old name: its archive's name, its cursor and its gaps.
        """
        old_name = self.db.value(select(sources.c.name).where(sources.c.id == source))
        self.db.run(update(sources).where(sources.c.id == source).values(name=name))
        for table, is_its in ((sources, sources.c.id == source), (recipe_inputs, recipe_inputs.c.source == source)):
            for reading in self.db.column(select(table.c.reading).where(is_its)):
                if reading and "file" in reading:
                    changed = reading | {"file": change(reading["file"])}
                    self.db.run(update(table).where(is_its, table.c.reading == reading).values(reading=changed))
        if state := self.cursor(source):
            self.save_cursor(source, change(state))
        for gap, query in self.db.rows(select(gaps.c.id, gaps.c.query)):
            if query in old_name:
                self.db.run(update(gaps).where(gaps.c.id == gap).values(query=change(query)))

    def rename_collection(self, old: str, new: str) -> None:
        rows = [{"collection": new, "source": source} for source in self.collections()[old]]
        self.db.add_new(collection_sources, rows)
        self.db.run(delete(collection_sources).where(collection_sources.c.collection == old))

    def sizes(self) -> dict[int, int]:
        """How many tweets each source holds, those that another brought first included."""
        sizes = Counter[int]()
        for source, tweet in ((tweets.c.source, tweets.c.id), (repeats.c.source, repeats.c.tweet)):
            sizes.update(dict(self.db.rows(select(source, func.count()).where(is_shown(tweet)).group_by(source))))
        return sizes

    def add_repeats(self, ids: Collection[int], source: int) -> None:
        """Records that a source holds these stored tweets too."""
        met = select(tweets.c.id, literal(source)).where(self.db.among(tweets.c.id, ids), tweets.c.source != source)
        self.db.run(self.db.backend.insert(repeats).from_select(["tweet", "source"], met).on_conflict_do_nothing())

    def add_rejects(self, source: int, rows: Sequence[tuple[int, str, str | None, int | None]]) -> None:
        """Stores rows of line, reason, raw line and digest."""
        first = self.db.last_id(rejects) + 1
        ids = range(first, first + len(rows))
        self.db.insert(rejects, {"id": ids, **by_column("line reason raw digest", rows)}, source=source)

    def forgotten_in(self, ids: Collection[int]) -> set[int]:
        """The digests of the tweets that these sources held and that were erased or refused."""
        erased = select(tweets.c.digest).where(tweets.c.id.in_(select(withdrawn.c.tweet)))
        erased = erased.where(tweets.c.text.is_(None), is_from(ids))
        refused = select(rejects.c.digest).where(rejects.c.digest.is_not(None), self.db.among(rejects.c.source, ids))
        return {*self.db.column(erased), *self.db.column(refused)}

    def clear_rejects(self, source: int) -> None:
        self.db.run(delete(rejects).where(rejects.c.source == source))

    def cursor(self, source: int) -> str | None:
        """How far a collector has come in this source, as JSON, or None."""
        state: str | None = self.db.value(select(cursors.c.state).where(cursors.c.source == source))
        return state

    def cursors(self) -> list[str]:
        """Every source's cursor, as JSON."""
        return self.db.column(select(cursors.c.state).order_by(cursors.c.source))

    def save_cursor(self, source: int, state: str) -> None:
        self.db.put(cursors, source=source, state=state)

    def add_gap(self, query: str, since: str | None, until: str | None, reason: str) -> None:
        self.db.add(gaps, query=query, since=since, until=until, reason=reason)

    def gaps(self) -> list[Row]:
        """The periods that were lost for good, as rows of query, since, until and reason."""
        columns = map(self.db.plain, gaps.c["query", "since", "until", "reason"])
        return self.db.rows(select(*columns).order_by(gaps.c.id))
