"""corpus.lexicons"""

from __future__ import annotations

from pandas import DataFrame

from corpus.options import FilePath, Names, TermOptions
from corpus.runtime.frames import to_frame
from corpus.runtime.tables import check_new, rows_where, save_new
from corpus.terms.lexicon_files import read_lexicon
from corpus.terms.lexicons import Lexicon, add_lexicon
from corpus.terms.own_lexicon import as_lexicon
from corpus.terms.ranking import rank_terms
from corpus.workspace import Feature


class Lexicons(Feature):
    def add(self, file: FilePath, name: str) -> DataFrame:
        """Store RuSentiLex, a Linis Crowd file, or a table of terms and weights."""
        weights, unread = read_lexicon(file)
        add_lexicon(self._store, Lexicon(name, weights))
        if unread:
            self._store.say(
                f"{file}: {len(unread):,} lines have no term or no weight: {', '.join(map(str, unread[:10]))}."
            )
        return rows_where(self.list(), "name", name)

    def list(self) -> DataFrame:
        """Every lexicon, with its number of terms."""
        return to_frame(["name", "terms", "positive", "negative", "content_hash"], self._store.lexicons.sizes())

    def drop(self, name: str) -> None:
        """Delete a lexicon. Kept models have their own copy."""
        self._store.lexicons.drop(name)

    def from_snapshot(
        self,
        snapshot: str,
        *,
        unit: str = "lemma",
        n: int = 1,
        rank: str = "polarity",
        label: str | None = None,
        top: int | None = None,
        pos: Names | None = None,
        min_count: int | None = None,
        min_authors: int | None = None,
        slang: bool = False,
        unlisted: bool = False,
        save: FilePath | None = None,
    ) -> DataFrame:
        """List the same terms as `vocab`, with their polarity as `weight`. `save` writes a file that `add` reads."""
        options = TermOptions.among(locals())
        if save:
            check_new(save)
        ranking = rank_terms(self._workspace, self._store.snapshots.find(snapshot), unit, n, options, weighed=True)
        lexicon = as_lexicon(ranking, top or None)
        if ranking.caveat:
            self._store.say(ranking.caveat)
        if save:
            save_new(lexicon, save)
        return lexicon
