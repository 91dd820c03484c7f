"""Stored word vectors."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import delete, func, select

from corpus.errors import check_choice
from corpus.store.engine import Queries
from corpus.store.records import Row, by_column
from corpus.store.tables import vector_sets, word_vectors


class Vectors(Queries):
    def sets(self) -> dict[str, Row]:
        """Id, name, content_hash, settings and words, by name and oldest first."""
        words = select(func.count()).where(word_vectors.c.vector_set == vector_sets.c.id).scalar_subquery()
        rows = self.db.rows(select(vector_sets, words.label("words")).order_by(vector_sets.c.id))
        return {row.name: row for row in rows}

    def find(self, name: str) -> Row:
        stored = self.sets()
        check_choice("set of vectors", name, sorted(stored))
        return stored[name]

    def add(self, name: str, content_hash: str, settings: dict[str, Any], rows: Sequence[tuple[str, bytes]]) -> None:
        with self.db.transaction():
            added = self.db.add(vector_sets, name=name, content_hash=content_hash, settings=settings)
            self.db.insert(word_vectors, by_column("word vector", rows), vector_set=added)

    def words_and_vectors(self, vector_set: int) -> list[tuple[str, bytes]]:
        query = select(*word_vectors.c["word", "vector"]).where(word_vectors.c.vector_set == vector_set)
        return sorted(map(tuple, self.db.rows(query)))

    def known(self, vector_set: int, words: Collection[str]) -> set[str]:
        chosen = word_vectors.c.vector_set == vector_set, self.db.among(word_vectors.c.word, words)
        return set(self.db.column(select(word_vectors.c.word).where(*chosen)))

    def remove(self, vector_set: int, words: Collection[str]) -> None:
        chosen = word_vectors.c.vector_set == vector_set, self.db.among(word_vectors.c.word, words)
        self.db.run(delete(word_vectors).where(*chosen))

    def drop(self, name: str) -> None:
        self.db.run(delete(vector_sets).where(vector_sets.c.id == self.find(name).id))
