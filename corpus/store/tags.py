"""Taggers, their analyses of words, and the tokens of tagged tweets."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import func, select, update
from sqlalchemy.schema import CreateIndex, DropIndex

from corpus.store.engine import Queries
from corpus.store.records import Columns, Row, by_column
from corpus.store.tables import analyses, tagged, taggers, tokens

_INDEXES = (*tokens.indexes, *analyses.indexes)
_FOLDED = {name: func.coalesce(analyses.c[f"folded_{name}"], analyses.c[name]) for name in ("form", "lemma")}


class Tags(Queries):
    def taggers(self) -> list[Row]:
        return self.db.rows(select(*taggers.c["id", "name", "settings"]).order_by(taggers.c.id))

    def add_tagger(self, name: str, settings: dict[str, Any]) -> int:
        return self.db.add(taggers, name=name, settings=settings)

    def mark_requested(self, tagger: int) -> None:
        self.db.run(update(taggers).where(taggers.c.id == tagger).values(requested=1))

    def count_tagged(self) -> int:
        return int(self.db.value(select(func.count()).select_from(tagged)))

    def tagged_among(self, tagger: int, ids: Collection[int]) -> list[int]:
        return self.db.column(
            select(tagged.c.tweet).where(tagged.c.tagger == tagger, self.db.among(tagged.c.tweet, ids))
        )

    def analysis_ids(self, tagger: int) -> dict[int, int]:
        """By digest."""
        known: dict[int, int] = {}
        for start in range(0, self.db.last_id(analyses), 100_000):
            chosen = analyses.c.tagger == tagger, analyses.c.id > start, analyses.c.id <= start + 100_000
            known.update(self.db.rows(select(analyses.c.digest, analyses.c.id).where(*chosen)))
        return known

    def add_analyses(self, tagger: int, rows: Sequence[Sequence[Any]]) -> range:
        first = self.db.last_id(analyses) + 1
        ids = range(first, first + len(rows))
        columns = by_column("digest form kind lemma pos feats folded_form folded_lemma", rows)
        self.db.insert(analyses, {"id": ids, **columns}, tagger=tagger)
        return ids

    def add_tweets(self, tagger: int, tweets: Columns, their_tokens: Columns) -> None:
        self.db.insert(tagged, tweets, tagger=tagger)
        self.db.insert(tokens, their_tokens, tagger=tagger)

    def of_tweet(self, tweet: int) -> list[Row]:
        """Clean text and packed analyses, by the latest tagger first."""
        query = select(*tagged.c["clean_text", "analyses"]).where(tagged.c.tweet == tweet)
        return self.db.rows(query.order_by(tagged.c.tagger.desc()))

    def analyses(self, ids: Collection[int]) -> list[Row]:
        columns = analyses.c["form", "kind", "lemma", "pos", "feats"]
        return self.db.rows(select(*columns).where(self.db.among(analyses.c.id, ids)).order_by(analyses.c.id))

    def analyses_like(self, tagger: int, conditions: Sequence[tuple[str, str, bool]]) -> list[Row]:
        """Id and features. A condition is form, lemma or pos, a folded value, and whether that is only a beginning."""
        query = select(analyses.c.id, analyses.c.feats).where(analyses.c.tagger == tagger)
        for field, value, is_prefix in conditions:
            column = _FOLDED.get(field, analyses.c.pos)
            query = query.where((func.substr(column, 1, len(value)) if is_prefix else column) == value)
        return self.db.rows(query)

    def tweets_with(self, ids: Collection[int], limit: int) -> list[int]:
        """A tweet for each token that has one of these analyses."""
        return self.db.column(select(tokens.c.tweet).where(self.db.among(tokens.c.analysis, ids)).limit(limit))

    @contextmanager
    def loading(self, is_bulk: bool) -> Iterator[None]:
        if is_bulk and not self.db.backend.keeps_indexes_in_bulk:
            for index in _INDEXES:
                self.db.run(DropIndex(index, if_exists=True))
        yield
        self.restore_indexes()

    def restore_indexes(self) -> None:
        """Also mends what an interrupted bulk load left."""
        for index in () if self.db.backend.keeps_indexes_in_bulk else _INDEXES:
            self.db.run(CreateIndex(index, if_not_exists=True))
