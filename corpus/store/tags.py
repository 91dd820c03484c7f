"""Taggers, their analyses of words, and the tokens of tagged tweets."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, delete, func, select, update

from corpus.store.engine import Database, Queries
from corpus.store.records import Columns, Row, by_column
from corpus.store.tables import CLEAN_TEXT, analyses, tagged, taggers, tweets
from corpus.store.token_index import token_index

_FOLDED = {name: func.coalesce(analyses.c[f"folded_{name}"], analyses.c[name]) for name in ("form", "lemma")}
_WIDE_RANGE = 100_000


class Tags(Queries):
    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self.index = token_index(db)

    def taggers(self) -> list[Row]:
        return self.db.rows(select(*taggers.c["id", "name", "settings"]).order_by(taggers.c.id))

    def add_tagger(self, name: str, settings: dict[str, Any]) -> int:
        return self.db.add(taggers, name=name, settings=settings)

    def mark_requested(self, tagger: int) -> None:
        self.db.run(update(taggers).where(taggers.c.id == tagger).values(requested=1))

    def count_tagged(self) -> int:
        return int(self.db.value(select(func.count()).select_from(tagged)))

    def tagged_by(self, tagger: int) -> Iterator[list[int]]:
        for start in range(0, self.db.last_id(tweets), _WIDE_RANGE):
            chosen = tagged.c.tagger == tagger, tagged.c.tweet > start, tagged.c.tweet <= start + _WIDE_RANGE
            yield self.db.column(select(tagged.c.tweet).where(*chosen))

    def analysis_ids(self, tagger: int) -> dict[int, int]:
        """By digest."""
        known: dict[int, int] = {}
        for start in range(0, self.db.last_id(analyses), _WIDE_RANGE):
            chosen = analyses.c.tagger == tagger, analyses.c.id > start, analyses.c.id <= start + _WIDE_RANGE
            known.update(self.db.tuples(select(analyses.c.digest, analyses.c.id).where(*chosen)))
        return known

    def add_analyses(self, tagger: int, rows: Sequence[Sequence[Any]]) -> range:
        first = self.db.last_id(analyses) + 1
        ids = range(first, first + len(rows))
        columns = by_column("digest form kind lemma pos feats folded_form folded_lemma", rows)
        self.db.insert(analyses, {"id": ids, **columns}, tagger=tagger)
        return ids

    def add_tweets(self, tagger: int, columns: Columns) -> None:
        self.db.insert(tagged, columns, tagger=tagger)

    def remove(self, ids: Collection[int], *conditions: ColumnElement[bool]) -> None:
        """The tokens of these tweets, and the analyses that no other tweet has."""
        chosen = self.db.among(tagged.c.tweet, ids), *conditions
        used = self.index.analyses_of(*chosen)
        self.db.run(delete(tagged).where(*chosen))
        self.db.run(delete(analyses).where(self.db.among(analyses.c.id, used), ~self.index.is_used()))

    def of_tweet(self, tweet: int) -> list[Row]:
        """Clean text and tokens, by the latest tagger first."""
        query = select(CLEAN_TEXT, self.db.plain(tagged.c.tokens)).where(tagged.c.tweet == tweet)
        return self.db.rows(query.join_from(tagged, tweets, tweets.c.id == tweet).order_by(tagged.c.tagger.desc()))

    def analyses(self, ids: Collection[int]) -> list[tuple[Any, ...]]:
        columns = analyses.c["form", "kind", "lemma", "pos", "feats"]
        return self.db.tuples(select(*columns).where(self.db.among(analyses.c.id, ids)).order_by(analyses.c.id))

    def analyses_like(self, tagger: int, conditions: Sequence[tuple[str, str, bool]]) -> list[Row]:
        """Id and features. A condition is form, lemma or pos, a folded value, and whether that is only a beginning."""
        query = select(analyses.c.id, analyses.c.feats).where(analyses.c.tagger == tagger)
        for field, value, is_prefix in conditions:
            column = _FOLDED.get(field, analyses.c.pos)
            query = query.where((func.substr(column, 1, len(value)) if is_prefix else column) == value)
        return self.db.rows(query)
