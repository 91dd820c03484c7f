"""corpus.vocab"""

from __future__ import annotations

from typing import TYPE_CHECKING

from corpus.store.records import MIN_COUNT
from corpus.terms.vocabulary import ensure_vocabulary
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
        rank: str = "rf",
        label: str | None = None,
        top: int | None = 15,
        min_count: int | None = None,
    ) -> DataFrame:
        """List each class's top terms. The vocabulary is counted and stored on first use."""
        from corpus.terms.ranking import top_terms  # it loads pandas and a dictionary

        frozen = self._store.snapshots.find(snapshot)
        ensure_vocabulary(self._store, frozen, self._workspace.track)
        return top_terms(self._store, frozen, unit, n, rank, label, top, max(min_count or MIN_COUNT, 1))
