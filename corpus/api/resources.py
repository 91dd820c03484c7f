"""corpus.labellers, corpus.lexicons and corpus.vectors"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpus.api.arguments import FilePath, Names, selection_of
from corpus.classes import CLASSES
from corpus.errors import CorpusError
from corpus.frames import plain_rows, to_frame
from corpus.pipeline.context import Context
from corpus.pipeline.labellers import drop_labeller, find_labeller, stored_labellers
from corpus.safe_csv import write_csv
from corpus.store.snapshots import find_snapshot
from corpus.text.cues import default_cues

if TYPE_CHECKING:
    from pandas import DataFrame


def _save_new(frame: DataFrame, path: FilePath) -> None:
    """With a byte-order mark, without which Excel misreads Cyrillic."""
    if Path(path).suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise CorpusError(f"{path}: the table is written as CSV, so end its name in .csv")
    try:
        with Path(path).open("x", encoding="utf-8-sig", newline="") as file:
            write_csv(file, list(frame.columns), plain_rows(frame))
    except FileExistsError:
        raise CorpusError(f"{path} exists and may hold someone's work. Name another file.") from None


@dataclass(frozen=True)
class Labellers:
    _context: Context

    def list(self) -> DataFrame:
        """Every labeller, with its number of labels by class."""
        store = self._context.store
        counts: Counter[tuple[str, str]] = Counter()
        for name, label, count in store.rows("SELECT labeller, label, count(*) FROM labels GROUP BY labeller, label"):
            counts[name, label if label in CLASSES else "other"] += count
        labels = [*CLASSES, "other"]
        rows = [
            (one.name, one.kind, *(counts[one.name, label] for label in labels))
            for one in stored_labellers(store).values()
        ]
        return to_frame(["labeller", "kind", *labels], rows)

    def drop(self, name: str) -> None:
        """Delete a labeller and its labels. Snapshots keep theirs."""
        drop_labeller(self._context.store, name)

    def cues(self, name: str | None = None, *, save: FilePath | None = None) -> DataFrame:
        """A labeller's cue table, or the built-in one. `save` writes it as a file to edit."""
        table = find_labeller(self._context.store, name).cues if name else default_cues()
        frame = to_frame(["cue", "polarity"], table.polarities.items())
        if save:
            _save_new(frame, save)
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
        from corpus.analysis.annotation import sample

        items = sample(
            self._context.store, annotator, snapshot, selection_of(collections, where), size, seed, hide_cues
        )
        frame = to_frame(
            ["tweet", "key", "label", "text"], [(item.tweet, item.key, item.label, item.text) for item in items]
        )
        if save:
            _save_new(frame.drop(columns="tweet"), save)
        return frame

    def annotate(self, annotator: str, labels: Mapping[int, str | None] | FilePath) -> int:
        """Store human labels, by `tweets.id` or from a filled-in table. None takes one back. Returns how many."""
        from corpus.analysis.annotation import label_named, read_filled_table, save_labels

        store = self._context.store
        if isinstance(labels, Mapping):
            given = {int(tweet): label and label_named(label) for tweet, label in labels.items()}
        else:
            given = read_filled_table(store, labels)
        save_labels(store, annotator, given)
        return len(given)

    def confusion(self, first: str, second: str) -> DataFrame:
        """The first labeller's labels down and the second's across, over tweets that both labelled."""
        from corpus.analysis.cue_quality import confusion
        from corpus.pipeline.label import up_to_date

        return confusion(self._context.store, *(up_to_date(self._context, name).name for name in (first, second)))

    def agreement(self, first: str, second: str) -> DataFrame:
        """The share of equal labels, and Cohen's kappa."""
        from corpus.analysis.cue_quality import agreement

        measures = agreement(self.confusion(first, second))
        return to_frame(["first", "second", *measures], [(first, second, *measures.values())])


@dataclass(frozen=True)
class Lexicons:
    _context: Context

    def add(self, file: FilePath, name: str) -> DataFrame:
        """Store RuSentiLex, a Linis Crowd file, or a table of terms and weights."""
        from corpus.terms.lexicon_files import read_lexicon
        from corpus.terms.lexicons import Lexicon, add_lexicon

        weights, unread = read_lexicon(file)
        add_lexicon(self._context.store, Lexicon(name, weights))
        if unread:
            self._context.store.say(
                f"{file}: {len(unread):,} lines have no term or no weight: {', '.join(map(str, unread[:10]))}."
            )
        stored = self.list()
        return stored[stored["name"] == name].reset_index(drop=True)

    def list(self) -> DataFrame:
        """Every lexicon, with its number of terms."""
        sql = """SELECT name, count(*), count(*) FILTER (WHERE weight > 0), count(*) FILTER (WHERE weight < 0),
            content_hash
            FROM lexicons l JOIN lexicon_terms t ON t.lexicon = l.id GROUP BY name, content_hash"""
        return to_frame(
            ["name", "terms", "positive", "negative", "content_hash"], sorted(self._context.store.rows(sql))
        )

    def drop(self, name: str) -> None:
        """Delete a lexicon. Kept models have their own copy."""
        from corpus.terms.lexicons import drop_lexicon

        drop_lexicon(self._context.store, name)

    def from_snapshot(
        self, snapshot: str, *, unit: str = "lemma", n: int = 1, save: FilePath | None = None
    ) -> DataFrame:
        """A snapshot's terms that lean to a polar class beyond chance. `save` writes a file that `add` reads."""
        from corpus.analysis.ranking import as_lexicon

        frame = as_lexicon(self._context.store, find_snapshot(self._context.store, snapshot), unit, n)
        if save:
            _save_new(frame, save)
        return frame


@dataclass(frozen=True)
class WordVectors:
    _context: Context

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
        from corpus.experiments.vectors import SkipGram, train_vectors

        train_vectors(self._context, name, selection_of(collections, where), SkipGram(**parameters), labelled_too)
        return self.list().tail(1).reset_index(drop=True)

    def add(self, file: FilePath, name: str, *, unit: str | None = None) -> DataFrame:
        """Store the vectors of a word2vec file."""
        from corpus.experiments.vectors import add_vectors

        add_vectors(self._context.store, name, file, unit)
        return self.list().tail(1).reset_index(drop=True)

    def list(self) -> DataFrame:
        """Every set of vectors, oldest first."""
        sql = """SELECT name, (SELECT count(*) FROM word_vectors WHERE vector_set = s.id), content_hash, settings
            FROM vector_sets s ORDER BY id"""
        shown = ["size", "unit", "tweets", "last_date"]
        rows = [(*facts, *map(json.loads(settings).get, shown)) for *facts, settings in self._context.store.rows(sql)]
        return to_frame(["name", "words", "content_hash", *shown], rows)

    def drop(self, name: str) -> None:
        """Delete a set of vectors. Kept models that use it stop working."""
        from corpus.experiments.vectors import drop_vectors

        drop_vectors(self._context.store, name)
