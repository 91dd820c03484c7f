"""corpus.lexicons"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from corpus.api.arguments import save_new
from corpus.options import FilePath, LexiconOptions
from corpus.runtime.frames import to_frame
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Lexicons:
    _workspace: Workspace

    def add(self, file: FilePath, name: str) -> DataFrame:
        """Store RuSentiLex, a Linis Crowd file, or a table of terms and weights."""
        from corpus.terms.lexicon_files import read_lexicon
        from corpus.terms.lexicons import Lexicon, add_lexicon

        weights, unread = read_lexicon(file)
        add_lexicon(self._workspace.store, Lexicon(name, weights))
        if unread:
            self._workspace.store.say(
                f"{file}: {len(unread):,} lines have no term or no weight: {', '.join(map(str, unread[:10]))}."
            )
        stored = self.list()
        return stored[stored["name"] == name].reset_index(drop=True)

    def list(self) -> DataFrame:
        """Every lexicon, with its number of terms."""
        return to_frame(
            ["name", "terms", "positive", "negative", "content_hash"], self._workspace.store.lexicons.sizes()
        )

    def drop(self, name: str) -> None:
        """Delete a lexicon. Kept models have their own copy."""
        self._workspace.store.lexicons.drop(name)

    def from_snapshot(
        self, snapshot: str, *, unit: str = "lemma", n: int = 1, save: FilePath | None = None, **options: Any
    ) -> DataFrame:
        """A snapshot's terms that lean to a polar class beyond chance. `save` writes a file that `add` reads."""
        from corpus.terms.polar_lexicon import as_lexicon

        frame = as_lexicon(
            self._workspace.store, self._workspace.store.snapshots.find(snapshot), unit, n, LexiconOptions(**options)
        )
        if save:
            save_new(frame, save)
        return frame
