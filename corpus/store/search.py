"""The search index over folded words: FTS5 in SQLite, tsvector with GIN in PostgreSQL."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Integer, Select, Text, column, func, select, table, text

from corpus.store.bulk import insert_columns
from corpus.store.columns import AsGiven
from corpus.store.engine import Queries
from corpus.store.records import Row, Window
from corpus.store.tables import labels, tweets
from corpus.store.tweets import is_from, is_shown

_LAST_POSITION = 16_383  # of a tsvector


@dataclass(frozen=True)
class Clause:
    """Any of some words; or, if `is_phrase`, all of them in a row. A word that ends in * is a beginning."""

    words: Sequence[str]
    is_phrase: bool = False
    is_excluded: bool = False  # the index is not asked about these


@dataclass(frozen=True)
class Narrowing:
    """What a search is limited to. A tweet's label is from the first of `labellers` that gave it one."""

    label: str | None = None
    labellers: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    sources: Collection[int] = ()


class Search(Queries):
    @property
    def _is_sqlite(self) -> bool:
        return self.db.engine.name == "sqlite"

    @property
    def _key(self) -> str:
        return "rowid" if self._is_sqlite else "tweet"

    @property
    def _index(self) -> Any:
        return table("tweet_search", column(self._key, Integer), column("words", AsGiven()))

    def add(self, ids: Sequence[int], words: Sequence[Sequence[str]]) -> None:
        """Indexes tweets, each with its folded words."""
        serialise = " ".join if self._is_sqlite else _tsvector
        with self.db.transaction() as connection:
            insert_columns(connection, self._index, {self._key: ids, "words": list(map(serialise, words))}, {})

    def clear(self) -> None:
        # An index without content can forget one row only by being told its words.
        empty = "INSERT INTO tweet_search (tweet_search) VALUES ('delete-all')"
        self.db.run(text(empty if self._is_sqlite else "DELETE FROM tweet_search"))

    def optimise(self) -> None:
        """Tidies the index after many tweets were added."""
        if self._is_sqlite:
            self.db.run(text("INSERT INTO tweet_search (tweet_search) VALUES ('optimize')"))
            return
        # Only its owner may do this. For any other role the index works all the same, and autovacuum tidies it.
        is_owned = "oid = 'tweet_search_words'::regclass AND pg_has_role(relowner, 'USAGE')"
        self.db.run(text(f"SELECT gin_clean_pending_list(oid::regclass) FROM pg_class WHERE {is_owned}"))
        self.db.run(text("ANALYZE tweet_search"))

    def indexed(self, clauses: Sequence[Clause], narrowing: Narrowing, after: int, limit: int) -> list[Row]:
        """The next tweets that the index finds, as rows of tweet, post_id, created_at, author, label and text."""
        index = self._index
        key = index.c[self._key]
        wanted = [clause for clause in clauses if not clause.is_excluded]
        if self._is_sqlite:
            matches = index.c.words.op("MATCH")(_fts5(wanted))
        else:
            matches = index.c.words.op("@@")(_tsquery(wanted))
        query = self._narrowed(narrowing).select_from(index.join(tweets, tweets.c.id == key))
        return self.db.rows(query.where(matches, key > after).order_by(key).limit(limit))

    def unindexed(self, narrowing: Narrowing, after: int, limit: int) -> list[Row]:
        """The next tweets whatever their words, in rows like those of `indexed`."""
        return self.db.rows(self._narrowed(narrowing).where(tweets.c.id > after).order_by(tweets.c.id).limit(limit))

    def count(self, narrowing: Narrowing) -> int:
        return self.db.count(self._narrowed(narrowing))

    def window(self, narrowing: Narrowing, ids: Collection[int] | None, window: Window) -> list[Row]:
        """Some of these tweets, or of all if there are no ids, in rows like those of `indexed`."""
        query = self._narrowed(narrowing)
        if ids is not None:
            query = query.where(self.db.among(tweets.c.id, ids))
        return self.db.rows(self.db.windowed(query, window, tweets.c.id))

    def _narrowed(self, narrowing: Narrowing) -> Select[Any]:
        by_labeller = [
            select(labels.c.label).where(labels.c.tweet == tweets.c.id, labels.c.labeller == name).scalar_subquery()
            for name in narrowing.labellers
        ]
        # SQLite's coalesce takes no fewer than two arguments.
        label: ColumnElement[Any] = func.coalesce(*by_labeller, None, None, type_=Text)
        columns = [tweets.c.id.label("tweet"), *map(self.db.plain, tweets.c["post_id", "created_at", "author"])]
        query = select(*columns, label.label("label"), tweets.c.text).where(is_shown(tweets.c.id))
        if narrowing.label:
            query = query.where(label == narrowing.label)
        if narrowing.since:
            query = query.where(tweets.c.created_at >= narrowing.since)
        if narrowing.until:
            query = query.where(tweets.c.created_at < narrowing.until)
        return query.where(is_from(narrowing.sources)) if narrowing.sources else query


# Words hold letters and digits only, so quoting them is safe.
def _tsvector(words: Sequence[str]) -> str:
    return " ".join([f"'{word}':{min(position, _LAST_POSITION)}" for position, word in enumerate(words, 1)])


def _fts5(clauses: Sequence[Clause]) -> str:
    """Writes SQLite's query: `("не" + "люб"*) AND ("кот" OR "пес")`."""
    groups = []
    for clause in clauses:
        words = [f'"{word[:-1]}"*' if word.endswith("*") else f'"{word}"' for word in clause.words]
        operator = " + " if clause.is_phrase else " OR "
        groups.append(f"({operator.join(words)})")
    return " AND ".join(groups)


def _tsquery(clauses: Sequence[Clause]) -> str:
    """Writes PostgreSQL's query: `('не' <-> 'люб':*) & ('кот' | 'пес')`."""
    groups = []
    for clause in clauses:
        words = [f"'{word[:-1]}':*" if word.endswith("*") else f"'{word}'" for word in clause.words]
        operator = " <-> " if clause.is_phrase else " | "
        groups.append(f"({operator.join(words)})")
    return " & ".join(groups)
