"""Stored lexicons."""

from collections.abc import Mapping

from sqlalchemy import delete, func, select

from corpus.errors import check_choice
from corpus.store.engine import Queries
from corpus.store.records import Row, by_column
from corpus.store.tables import lexicon_terms, lexicons


class Lexicons(Queries):
    def hashes(self) -> dict[str, str]:
        """Each lexicon's content hash, by name."""
        return dict(sorted(self.db.rows(select(lexicons.c.name, lexicons.c.content_hash))))

    def sizes(self) -> list[Row]:
        """A row for each lexicon: name, terms in all, positive terms, negative terms and hash."""
        weight = lexicon_terms.c.weight
        counts = func.count(), func.count().filter(weight > 0), func.count().filter(weight < 0)
        query = select(lexicons.c.name, *counts, lexicons.c.content_hash).join_from(lexicons, lexicon_terms)
        return sorted(self.db.rows(query.group_by(lexicons.c.name, lexicons.c.content_hash)))

    def add(self, name: str, content_hash: str, weights: Mapping[str, float]) -> None:
        with self.db.transaction():
            lexicon_id = self.db.add(lexicons, name=name, content_hash=content_hash)
            self.db.insert(lexicon_terms, by_column("term weight", sorted(weights.items())), lexicon=lexicon_id)

    def weights(self, name: str) -> dict[str, float]:
        """A lexicon's weights, by term."""
        check_choice("lexicon", name, self.hashes())
        query = select(*lexicon_terms.c["term", "weight"]).join(lexicons).where(lexicons.c.name == name)
        return dict(sorted(map(tuple, self.db.rows(query))))

    def drop(self, name: str) -> None:
        with self.db.transaction():
            check_choice("lexicon", name, self.hashes())
            self.db.run(delete(lexicons).where(lexicons.c.name == name))
