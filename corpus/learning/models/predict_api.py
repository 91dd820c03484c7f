"""corpus.predict"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from corpus.ingest.api import Inputs
from corpus.labels.api import label_counts
from corpus.options import FilePath, Names
from corpus.runtime.tables import rows_where
from corpus.store.records import Row
from corpus.workspace import Feature

if TYPE_CHECKING:
    from pandas import DataFrame


class Predicting(Feature):
    def predict(
        self,
        texts: Iterable[str | None] | None = None,
        *,
        model: FilePath | None = None,
        file: Inputs | None = None,
        snapshot: str | None = None,
        stored: bool = False,
        collections: Names | None = None,
        where: str | None = None,
        columns: Mapping[str, str] | None = None,
        label_map: Mapping[str, str] | None = None,
        private_chats: bool = False,
        dates: str | None = None,
        encoding: str | None = None,
        save: str | None = None,
        replace_labels: bool = False,
    ) -> DataFrame:
        """Apply a model to texts, a `file`, a `snapshot` or all that is `stored`. A Series keeps its index.

        `save` stores the labels under a labeller, and returns its counts instead. If that holds another model's
        labels, it takes `replace_labels=True`.
        """
        from corpus.learning.models.predicting import Request, predict_table, save_predictions  # they load SciPy

        request = Request.among(locals())
        if save is None:
            return predict_table(self._workspace, request)
        save_predictions(self._workspace, request, save, replace_labels)
        return rows_where(label_counts(self._store), "labeller", save)

    def predictions(
        self,
        texts: Iterable[str | None] | None = None,
        *,
        model: FilePath | None = None,
        file: Inputs | None = None,
        snapshot: str | None = None,
        stored: bool = False,
        collections: Names | None = None,
        where: str | None = None,
        columns: Mapping[str, str] | None = None,
        label_map: Mapping[str, str] | None = None,
        private_chats: bool = False,
        dates: str | None = None,
        encoding: str | None = None,
    ) -> tuple[Sequence[str], Iterator[Row]]:
        """Predict row by row. Returns the columns' names, and the rows."""
        from corpus.learning.models.predicting import Request, predict_rows

        return predict_rows(self._workspace, Request.among(locals()))
