"""corpus.vectors"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from corpus.api.arguments import Names, selection_of
from corpus.options import FilePath, SkipGram
from corpus.runtime.frames import to_frame
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class WordVectors:
    _workspace: Workspace

    def train(
        self,
        name: str,
        *,
        collections: Names | None = None,
        where: str | None = None,
        labelled_too: bool = False,
        **parameters: Any,
    ) -> DataFrame:
        """Skip-gram vectors. Parameters: size, window, negative, sample, min_count, epochs, seed and unit."""
        from corpus.terms.vectors import train_vectors

        train_vectors(self._workspace, name, selection_of(collections, where), SkipGram(**parameters), labelled_too)
        return self.list().tail(1).reset_index(drop=True)

    def add(self, file: FilePath, name: str, *, unit: str | None = None) -> DataFrame:
        """Store the vectors of a word2vec file."""
        from corpus.terms.vectors import add_vectors

        add_vectors(self._workspace.store, name, file, unit)
        return self.list().tail(1).reset_index(drop=True)

    def list(self) -> DataFrame:
        """Every set of vectors, oldest first."""
        shown = ["size", "unit", "tweets", "last_date"]
        stored = self._workspace.store.vectors.sets().values()
        rows = [(one.name, one.words, one.content_hash, *map(one.settings.get, shown)) for one in stored]
        return to_frame(["name", "words", "content_hash", *shown], rows)

    def drop(self, name: str) -> None:
        """Delete a set of vectors that no kept model needs."""
        from corpus.terms.vectors import drop_vectors

        drop_vectors(self._workspace.store, name)
