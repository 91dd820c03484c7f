"""The index from an analysis to the tweets that have it: GIN in PostgreSQL, and a table of pairs in SQLite."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from msgspec import json
from sqlalchemy import ColumnElement, Integer, column, delete, exists, func, insert, select, table, true
from sqlalchemy.dialects.postgresql import array
from sqlalchemy.schema import CreateIndex, DropIndex

from corpus.store.engine import Database, Queries
from corpus.store.tables import analyses, progress, tagged

if TYPE_CHECKING:
    from corpus.runtime.arrays import Ints

Note = Callable[["Ints", "Ints"], None]  # takes the analysis and the tweet of each new token

_occurrences = table("_occurrences", column("analysis", Integer), column("tweet", Integer))
_INCOMPLETE = "token index"  # its row in `_progress`, while a load runs or after one was stopped
_TWEET_BITS = 31
_PAIRS_PER_SORT = 8_000_000
_PAIRS_PER_INSERT = 200_000


class GinIndex(Queries):
    """PostgreSQL keeps it up to date by itself."""

    def analyses_of(self, *chosen: ColumnElement[bool]) -> list[int]:
        return self.db.column(select(func.unnest(tagged.c.tokens)).where(*chosen).distinct())

    def is_used(self) -> ColumnElement[bool]:
        return exists().where(tagged.c.tokens.op("@>")(array([analyses.c.id])))

    def tweets_with(self, ids: Collection[int], limit: int) -> list[int]:
        # Overlap with a long array is checked item by item, for every tweet.
        found = select(tagged.c.tweet).where(tagged.c.tokens.op("@>")(array([analyses.c.id]))).lateral()
        query = select(found.c.tweet).join_from(analyses, found, true())
        return self.db.column(query.where(self.db.among(analyses.c.id, ids)).limit(limit))

    @contextmanager
    def loading(self, is_bulk: bool) -> Iterator[Note]:
        yield lambda tokens, tweets: None

    def restore(self) -> None:
        pass

    def fill(self) -> None:
        pass


class PairIndex(Queries):
    """A trigger deletes a tweet's pairs with its tokens."""

    def analyses_of(self, *chosen: ColumnElement[bool]) -> list[int]:
        token = _each(tagged.c.tokens)
        return self.db.column(select(token.c.value).join_from(tagged, token, true()).where(*chosen).distinct())

    def is_used(self) -> ColumnElement[bool]:
        return exists().where(_occurrences.c.analysis == analyses.c.id)

    def tweets_with(self, ids: Collection[int], limit: int) -> list[int]:
        """A tweet may come once for each of these analyses."""
        return self.db.column(
            select(_occurrences.c.tweet).where(self.db.among(_occurrences.c.analysis, ids)).limit(limit)
        )

    @contextmanager
    def loading(self, is_bulk: bool) -> Iterator[Note]:
        """Pairs go in sorted and many at once, since each batch alone would rewrite most of the table."""
        import numpy as np

        pairs: list[Ints] = []

        def write() -> None:
            ordered = np.concatenate(pairs)
            pairs.clear()
            ordered.sort()
            with self.db.transaction():  # or the views would show some words of every tweet
                for start in range(0, len(ordered), _PAIRS_PER_INSERT):
                    pair = _each(json.encode(ordered[start : start + _PAIRS_PER_INSERT].tolist()).decode()).c.value
                    self._add(select(pair.op(">>")(_TWEET_BITS), pair.op("&")(2**_TWEET_BITS - 1)))

        def note(tokens: "Ints", tweets: "Ints") -> None:
            pairs.append(tokens.astype(np.int64) << _TWEET_BITS | tweets)
            if sum(map(len, pairs)) > _PAIRS_PER_SORT:
                write()

        self.restore()
        self.db.put(progress, name=_INCOMPLETE, through=0)
        for index in analyses.indexes if is_bulk else ():
            self.db.run(DropIndex(index, if_exists=True))
        yield note
        if pairs:
            write()
        self._finish()

    def restore(self) -> None:
        """Mends what a stopped load has left."""
        if self.db.value(select(progress.c.name).where(progress.c.name == _INCOMPLETE)):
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
        self.db.run(delete(progress).where(progress.c.name == _INCOMPLETE))


def _each(ids: Any) -> Any:
    return func.json_each(ids).table_valued("value")


def token_index(db: Database) -> GinIndex | PairIndex:
    return PairIndex(db) if db.engine.name == "sqlite" else GinIndex(db)
