"""corpus.vocab"""

from __future__ import annotations

from typing import TYPE_CHECKING

from corpus.options import Names, TermOptions
from corpus.workspace import Feature

if TYPE_CHECKING:
    from pandas import DataFrame


class CountingTerms(Feature):
    def vocab(
        self,
        snapshot: str,
        *,
        unit: str = "form",
        n: int = 1,
        rank: str = "polarity",
        label: str | None = None,
        top: int | None = 15,
        pos: Names | None = None,
        min_count: int | None = None,
        min_authors: int | None = None,
        slang: bool = False,
        unlisted: bool = False,
    ) -> DataFrame:
        """List each class's top terms. The vocabulary is counted and stored on first use."""
        options = TermOptions.among(locals())
        from corpus.terms.ranking import rank_terms  # it loads pandas and a dictionary

        ranking = rank_terms(self._workspace, self._store.snapshots.find(snapshot), unit, n, options)
        if ranking.caveat and rank == "polarity":
            self._store.say(
                ranking.caveat + ("" if ranking.is_by_polarity else " Its terms are ranked by their counts.")
            )
        terms = ranking.readable(ranking.top_of_each_class(top or None))
        if terms.empty:
            self._store.say("No term is left. See --pos and --min-authors.")
        return terms
