"""corpus.label"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from corpus.labels.computed import label
from corpus.options import FilePath, LabelOptions, Names, listed
from corpus.runtime.frames import to_frame
from corpus.runtime.tables import rows_where
from corpus.scheme import CLASSES
from corpus.store import Store
from corpus.workspace import Feature

if TYPE_CHECKING:
    from pandas import DataFrame


class LabellingTweets(Feature):
    def label(
        self,
        name: str | None = None,
        *,
        kind: str | None = None,
        lexicons: Names | None = None,
        news_accounts: FilePath | Sequence[str] | None = None,
        cues: FilePath | None = None,
        ignore_cues: Names | None = None,
    ) -> DataFrame:
        """Label the tweets that are new, or all if a setting changes. Returns the labeller's counts."""
        options = LabelOptions.among(locals())
        name = name or kind or "distant"
        newly_read = label(self._workspace, name, options, kind, listed(lexicons))
        return rows_where(label_counts(self._store), "labeller", name).assign(newly_read=newly_read)


def label_counts(store: Store) -> DataFrame:
    """Every labeller, with who made its labels and how many it has of each class."""
    counts: Counter[tuple[str, str]] = Counter()
    for name, given, tweets in store.labels.counts():
        counts[name, given if given in CLASSES else "other"] += tweets
    columns = [*CLASSES, "other"]
    rows = [
        (labeller.name, labeller.kind, labeller.origin, *(counts[labeller.name, column] for column in columns))
        for labeller in store.labels.labellers().values()
    ]
    return to_frame(["labeller", "kind", "origin", *columns], rows)
