"""corpus.labellers"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from corpus.api.arguments import Names, save_new, selection_of
from corpus.labels.labellers import set_origin
from corpus.options import FilePath
from corpus.runtime.frames import to_frame
from corpus.scheme import CLASSES
from corpus.text.cues import default_cues
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Labellers:
    _workspace: Workspace

    def list(self) -> DataFrame:
        """Every labeller, with its number of labels by class and who made them."""
        store = self._workspace.store
        counts: Counter[tuple[str, str]] = Counter()
        for name, label, count in store.labels.counts():
            counts[name, label if label in CLASSES else "other"] += count
        labels = [*CLASSES, "other"]
        rows = [
            (one.name, one.kind, one.origin, *(counts[one.name, label] for label in labels))
            for one in store.labels.labellers().values()
        ]
        return to_frame(["labeller", "kind", "origin", *labels], rows)

    def set(self, name: str, *, origin: str) -> DataFrame:
        """Say who made its labels: people, rule, model or unknown. Snapshots keep what they were frozen with."""
        set_origin(self._workspace.store, name, origin)
        stored = self.list()
        return stored[stored["labeller"] == name].reset_index(drop=True)

    def drop(self, name: str) -> None:
        """Delete a labeller and its labels. Snapshots keep theirs."""
        self._workspace.store.labels.drop(name)

    def cues(self, name: str | None = None, *, save: FilePath | None = None) -> DataFrame:
        """A labeller's cue table, or the built-in one. `save` writes it as a file to edit."""
        table = self._workspace.store.labels.labeller(name).cues if name else default_cues()
        frame = to_frame(["cue", "polarity"], table.polarities.items())
        if save:
            save_new(frame, save)
        return frame

    def sample(
        self,
        annotator: str,
        snapshot: str | None = None,
        *,
        size: int = 500,
        seed: int = 0,
        collections: Names | None = None,
        where: str | None = None,
        hide_cues: bool = False,
        save: FilePath | None = None,
    ) -> DataFrame:
        """A seeded sample with the annotator's labels so far. `save` writes it as a table to fill in."""
        from corpus.annotation.alone import sample

        items = sample(
            self._workspace.store, annotator, snapshot, selection_of(collections, where), size, seed, hide_cues
        )
        frame = to_frame(
            ["tweet", "key", "label", "text"], [(item.tweet, item.key, item.label, item.text) for item in items]
        )
        if save:
            save_new(frame.drop(columns="tweet"), save)
        return frame

    def annotate(self, annotator: str, labels: Mapping[int, str | None] | FilePath) -> int:
        """Store human labels, by `tweets.id` or from a filled-in table. None takes one back. Returns how many."""
        from corpus.annotation.alone import label_named, read_filled_table, save_labels

        store = self._workspace.store
        if isinstance(labels, Mapping):
            given = {int(tweet): label and label_named(label) for tweet, label in labels.items()}
        else:
            given = read_filled_table(store, labels)
        save_labels(store, annotator, given)
        return len(given)

    def confusion(self, first: str, second: str) -> DataFrame:
        """The first labeller's labels down and the second's across, over tweets that both labelled."""
        from corpus.annotation.labellers import confusion

        return confusion(self._workspace.store, first, second)

    def agreement(self, first: str, second: str) -> DataFrame:
        """The share of equal labels, and Cohen's kappa."""
        from corpus.annotation.labellers import agreement

        measures = agreement(self.confusion(first, second))
        return to_frame(["first", "second", *measures], [(first, second, *measures.values())])
