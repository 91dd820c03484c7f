"""corpus.search"""

from __future__ import annotations

from typing import TYPE_CHECKING

from corpus.options import Names, listed
from corpus.runtime.frames import to_frame
from corpus.search.query import COLUMNS, narrowing_of, search
from corpus.workspace import Feature

if TYPE_CHECKING:
    from pandas import DataFrame


class Searching(Feature):
    def search(
        self,
        query: str,
        *,
        label: str | None = None,
        labels: Names | None = None,
        since: str | None = None,
        until: str | None = None,
        collections: Names | None = None,
        limit: int | None = 30,
        after: int = 0,
    ) -> DataFrame:
        """Find stored tweets by lemma, "phrase" or prefix*. `until` is exclusive, and `after` a tweet to go on from."""
        narrowing = narrowing_of(self._store, label, listed(labels), since, until, listed(collections))
        return to_frame(COLUMNS, search(self._workspace, query, narrowing, limit, after))
