"""corpus.copy and corpus.prune"""

from __future__ import annotations

import os
from contextlib import closing
from typing import TYPE_CHECKING

from corpus.deletion.forget import finish_erasure
from corpus.deletion.withdrawal import apply_notices
from corpus.errors import CorpusError
from corpus.options import FilePath
from corpus.runtime.tables import one_row
from corpus.search.index import update_index
from corpus.store import Store
from corpus.store.copying import copy_tables
from corpus.store.migrate import open_current
from corpus.workspace import Feature

if TYPE_CHECKING:
    from pandas import DataFrame


class Maintaining(Feature):
    def copy(self, target: FilePath) -> DataFrame:
        """Copy the whole database into a new SQLite file or PostgreSQL database, and verify the copy."""
        with closing(Store(os.fspath(target), self._store.say)) as copied:
            open_current(copied, create=True)
            with copied.writing():
                sizes = copy_tables(self._store, copied, self._workspace.track)
                indexed_through, _ = self._store.tweets.progress("search")
                if indexed_through:
                    update_index(copied, self._workspace.track)
                copied.tweets.analyse()
        counts = {"tweets": sizes["tweets"], "snapshots": sizes["snapshots"], "rows": sum(sizes.values())}
        return one_row({"database": copied.location, **counts})

    def prune(self) -> DataFrame:
        """Delete the passes and tags that no snapshot needs and `tag` did not make, and give the space back."""
        with self._store.writing(), self._workspace.track("Pruning", None):
            before = self._megabytes()
            apply_notices(self._store)
            freed = self._store.erasure.prune()
            if obstacle := finish_erasure(self._store):
                raise CorpusError(f"the rows are gone, but {obstacle}")
        return one_row({**freed, "megabytes_before": before, "megabytes": self._megabytes()})

    def _megabytes(self) -> float:
        return round(self._store.db.backend.size() / 1e6, 1)
