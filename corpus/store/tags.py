"""Taggers, their analyses of words, and the tokens of tagged tweets."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, case, delete, func, select, update

from corpus.store.engine import Database, Queries
from corpus.store.records import Columns, Row
from corpus.store.tables import CLEAN_TEXT, analyses, tagged, taggers, tweets
from corpus.store.token_index import token_index

_FOLDED = {name: func.coalesce(analyses.c[f"folded_{name}"], analyses.c[name]) for name in ("form", "lemma")}


class Tags(Queries):
    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self.index = token_index(db)

    def taggers(self) -> list[Row]:
        """Rows of id, name and settings, oldest first."""
        return self.db.rows(select(*taggers.c["id", "name", "settings"]).order_by(taggers.c.id))

    def add_tagger(self, name: str, settings: dict[str, Any]) -> int:
        """Stores a tagger and returns its id."""
        return self.db.add(taggers, name=name, settings=settings)

    def mark_requested(self, tagger: int) -> None:
        """Records that `corpus tag` asked for this tagger, so that pruning spares its tokens."""
        self.db.run(update(taggers).where(taggers.c.id == tagger).values(requested=1))

    def count_tagged(self) -> int:
        """The number of tagged tweets, counting a tweet once for each tagger."""
        return int(self.db.value(select(func.count()).select_from(tagged)))

    def tagged_by(self, tagger: int) -> Iterator[list[int]]:
        """Yields the ids of the tweets that the tagger has tagged, in batches."""
        for in_range in self.db.id_ranges(tagged.c.tweet, tweets):
            yield self.db.column(select(tagged.c.tweet).where(tagged.c.tagger == tagger, in_range))

    def analysis_ids(self, tagger: int) -> dict[int, int]:
        """The ids of the tagger's analyses, by digest."""
        known: dict[int, int] = {}
        query = select(analyses.c.digest, analyses.c.id).where(analyses.c.tagger == tagger)
        for in_range in self.db.id_ranges(analyses.c.id, analyses):
            known.update(self.db.tuples(query.where(in_range)))
        return known

    def analysed_spans(self, tagger: int) -> Iterator[list[Sequence[Any]]]:
        """Yields batches of the tagger's analyses, as columns of id and of the span's kind, text and cue."""
        cue = case((analyses.c.kind == "cue", analyses.c.lemma), else_="")
        query = select(*analyses.c["id", "kind", "form"], cue).where(analyses.c.tagger == tagger)
        for in_range in self.db.id_ranges(analyses.c.id, analyses):
            if rows := self.db.tuples(query.where(in_range)):
                yield list(zip(*rows, strict=True))

    def next_analysis_id(self) -> int:
        return self.db.last_id(analyses) + 1

    def add_analyses(self, tagger: int, columns: Columns) -> range:
        """Stores new analyses and returns their ids."""
        first = self.next_analysis_id()
        ids = range(first, first + len(columns["digest"]))
        self.db.insert(analyses, {"id": ids, **columns}, tagger=tagger)
        return ids

    def add_tweets(self, tagger: int, columns: Columns) -> None:
        self.db.insert(tagged, columns, tagger=tagger)

    def remove(self, ids: Collection[int], *conditions: ColumnElement[bool]) -> None:
        """Deletes the tokens of these tweets, and the analyses that no other tweet has.

        Only the index tells which those are, so call `index.restore` first.
        """
        chosen = self.db.among(tagged.c.tweet, ids), *conditions
        used = self.index.analyses_of(*chosen)
        self.db.run(delete(tagged).where(*chosen))
        self.db.run(delete(analyses).where(self.db.among(analyses.c.id, used), ~self.index.is_used()))

    def of_tweet(self, tweet: int) -> list[Row]:
        """A tweet's rows of clean text and token ids as JSON, the latest tagger's first."""
        query = select(CLEAN_TEXT, self.db.plain(tagged.c.tokens)).where(tagged.c.tweet == tweet)
        return self.db.rows(query.join_from(tagged, tweets, tweets.c.id == tweet).order_by(tagged.c.tagger.desc()))

    def analyses(self, ids: Collection[int]) -> list[tuple[Any, ...]]:
        """Rows of form, kind, lemma, pos and feats, in the order of their ids."""
        columns = analyses.c["form", "kind", "lemma", "pos", "feats"]
        return self.db.tuples(select(*columns).where(self.db.among(analyses.c.id, ids)).order_by(analyses.c.id))

    def analyses_like(self, tagger: int, conditions: Sequence[tuple[str, str, bool]]) -> list[Row]:
        """The id and features of each analysis that meets all the conditions.

        A condition is a field (form, lemma or pos), a folded value, and whether that value is only a beginning.
        """
        query = select(analyses.c.id, analyses.c.feats).where(analyses.c.tagger == tagger)
        for field, value, is_prefix in conditions:
            column = _FOLDED.get(field, analyses.c.pos)
            compared = func.substr(column, 1, len(value)) if is_prefix else column
            query = query.where(compared == value)
        return self.db.rows(query)
