"""The index from an analysis to the tweets that have it: GIN in PostgreSQL, and a table of pairs in SQLite."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import json
from sqlalchemy import ColumnElement, Integer, column, exists, func, insert, select, table, true
from sqlalchemy.dialects.postgresql import array
from sqlalchemy.schema import CreateIndex, DropIndex

from corpus.store.engine import Database, Queries
from corpus.store.flags import Flag
from corpus.store.tables import analyses, tagged

if TYPE_CHECKING:
    from corpus.runtime.arrays import Ints

_occurrences = table("_occurrences", column("analysis", Integer), column("tweet", Integer))
_TWEET_BITS = 31  # a pair is sorted as one integer, with the analysis above the tweet
_PAIRS_PER_SORT = 8_000_000
_PAIRS_PER_INSERT = 200_000


class IndexLoad:
    """Is told of tokens as they are stored. This one is for an index that needs no telling."""

    def note(self, tokens: "Ints", tweets: "Ints") -> None:
        """Takes the analysis and the tweet of each new token."""

    def write_if_many(self) -> None:
        """Indexes the tokens that were noted, if they take much memory."""

    def write(self) -> None:
        """Indexes the tokens that were noted."""


class TokenIndex(Protocol):
    def analyses_of(self, *chosen: ColumnElement[bool]) -> list[int]:
        """The distinct analyses in the chosen rows of `_tagged_tweets`."""

    def is_used(self) -> ColumnElement[bool]:
        """A condition on `_analyses`: some tweet has this analysis."""

    def tweets_with(self, ids: Collection[int], limit: int) -> list[int]:
        """Up to `limit` tweets that have any of these analyses. A tweet may come once for each."""

    def loading(self, is_bulk: bool) -> AbstractContextManager[IndexLoad]:
        """Yields what must be told of all tokens stored meanwhile. The index is complete afterwards."""

    def restore(self) -> None:
        """Completes the index if a load was stopped."""

    def fill(self) -> None:
        """Indexes every stored token."""


class GinIndex(Queries):
    """PostgreSQL's own index of the arrays of tokens, which it keeps up to date by itself."""

    def analyses_of(self, *chosen: ColumnElement[bool]) -> list[int]:
        return self.db.column(select(func.unnest(tagged.c.tokens)).where(*chosen).distinct())

    def is_used(self) -> ColumnElement[bool]:
        return exists().where(tagged.c.tokens.op("@>")(array([analyses.c.id])))

    def tweets_with(self, ids: Collection[int], limit: int) -> list[int]:
        # Overlap with a long array is checked item by item, for every tweet.
        holders = select(tagged.c.tweet).where(tagged.c.tokens.op("@>")(array([analyses.c.id]))).lateral()
        query = select(holders.c.tweet).join_from(analyses, holders, true())
        return self.db.column(query.where(self.db.among(analyses.c.id, ids)).limit(limit))

    @contextmanager
    def loading(self, is_bulk: bool) -> Iterator[IndexLoad]:
        yield IndexLoad()

    def restore(self) -> None:
        pass

    def fill(self) -> None:
        pass


class _PairLoad(IndexLoad):
    """Collects pairs and writes many at once, sorted, since each batch alone would rewrite most of the table."""

    def __init__(self, add_packed: Callable[["Ints"], None]) -> None:
        self._add_packed = add_packed
        self._pairs: list[Ints] = []

    def note(self, tokens: "Ints", tweets: "Ints") -> None:
        self._pairs.append(tokens.astype("int64") << _TWEET_BITS | tweets)

    def write_if_many(self) -> None:
        if sum(map(len, self._pairs)) > _PAIRS_PER_SORT:
            self.write()

    def write(self) -> None:
        import numpy as np

        if self._pairs:
            ordered = np.concatenate(self._pairs)
            self._pairs.clear()
            ordered.sort()
            self._add_packed(ordered)


class PairIndex(Queries):
    """A table of (analysis, tweet) pairs for SQLite. A trigger deletes a tweet's pairs with its tokens."""

    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self._incomplete = Flag(db, "token index")  # set while a load runs, and after one was stopped

    def analyses_of(self, *chosen: ColumnElement[bool]) -> list[int]:
        token = _each(tagged.c.tokens)
        return self.db.column(select(token.c.value).join_from(tagged, token, true()).where(*chosen).distinct())

    def is_used(self) -> ColumnElement[bool]:
        return exists().where(_occurrences.c.analysis == analyses.c.id)

    def tweets_with(self, ids: Collection[int], limit: int) -> list[int]:
        return self.db.column(
            select(_occurrences.c.tweet).where(self.db.among(_occurrences.c.analysis, ids)).limit(limit)
        )

    @contextmanager
    def loading(self, is_bulk: bool) -> Iterator[IndexLoad]:
        self.restore()
        self._incomplete.set()
        if is_bulk:
            for index in analyses.indexes:
                self.db.run(DropIndex(index, if_exists=True))
        load = _PairLoad(self._add_packed)
        yield load
        load.write()
        self._finish()

    def _add_packed(self, pairs: "Ints") -> None:
        """Inserts pairs that are packed into integers. SQLite unpacks them from one JSON array."""
        with self.db.transaction():  # or the views would show some words of every tweet
            for start in range(0, len(pairs), _PAIRS_PER_INSERT):
                as_json = json.encode(pairs[start : start + _PAIRS_PER_INSERT].tolist()).decode()
                pair = _each(as_json).c.value
                self._add(select(pair.op(">>")(_TWEET_BITS), pair.op("&")(2**_TWEET_BITS - 1)))

    def restore(self) -> None:
        if self._incomplete.is_set():
            self.fill()

    def fill(self) -> None:
        token = _each(tagged.c.tokens)
        pair = token.c.value, tagged.c.tweet
        self._add(select(*pair).join_from(tagged, token, true()).order_by(*pair))
        self._finish()

    def _add(self, pairs: Any) -> None:
        self.db.run(insert(_occurrences).prefix_with("OR IGNORE").from_select(["analysis", "tweet"], pairs))

    def _finish(self) -> None:
        for index in analyses.indexes:
            self.db.run(CreateIndex(index, if_not_exists=True))
        self._incomplete.clear()


def _each(ids: Any) -> Any:
    """A JSON array's items, as a table with the column `value`."""
    return func.json_each(ids).table_valued("value")


def token_index(db: Database) -> TokenIndex:
    return PairIndex(db) if db.engine.name == "sqlite" else GinIndex(db)
