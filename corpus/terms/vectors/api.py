"""corpus.vectors"""

from __future__ import annotations

import json
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpus.errors import CorpusError, check_choice
from corpus.options import FilePath, Names, VectorOptions, listed
from corpus.runtime.arrays import Ints
from corpus.runtime.frames import to_frame
from corpus.runtime.tables import rows_where
from corpus.selection import Selection
from corpus.store.records import in_batches
from corpus.terms.documents import UNITS
from corpus.terms.vectors.sample import possible_test_tweets, sample_tweets
from corpus.terms.vectors.skip_gram import skip_gram_vectors
from corpus.terms.vectors.stored import check_new_name, store_vectors
from corpus.terms.vectors.svd import read_running_text, svd_vectors
from corpus.terms.vectors.word2vec_files import read_word2vec
from corpus.workspace import Feature

if TYPE_CHECKING:
    from pandas import DataFrame


class WordVectors(Feature):
    def train(
        self,
        name: str,
        *,
        method: str = "skip-gram",
        unit: str = "form",
        size: int = 300,
        window: int = 5,
        negative: int = 10,
        sample: float = 1e-4,
        min_count: int = 3,
        epochs: int = 15,
        seed: int = 0,
        collections: Names | None = None,
        where: str | None = None,
        labelled_too: bool = False,
    ) -> DataFrame:
        """Train vectors on the stored tweets. Those that models may be tested on stay out, unless `labelled_too`."""
        options = VectorOptions.among(locals())
        selection = Selection(listed(collections), where=where)
        with self._store.writing():
            check_new_name(self._store, name)
            left_out = () if labelled_too else possible_test_tweets(self._workspace, selection)
            tweets = sample_tweets(self._store, selection, left_out)
            settings: dict[str, Any] = vars(options) | {"where": where, "collections": selection.collections}
            if options.method == "svd":
                vectors = svd_vectors(read_running_text(self._workspace, tweets, options.unit), options)
            else:
                vectors = skip_gram_vectors(self._workspace, tweets, options)
                settings["gensim"] = version("gensim")
            if not vectors.words:
                raise CorpusError(f"{len(tweets):,} unlabelled tweets are too few to train on. Try --labelled-too.")
            settings |= {"tweets": len(tweets), "last_date": self._last_date(tweets)}
            store_vectors(self._store, name, vectors, settings)
        return rows_where(self.list(), "name", name)

    def _last_date(self, tweets: Ints) -> str:
        batches = (self._store.tweets.fetch(ids, "created_at") for ids in in_batches(tweets))
        return max(date or "" for rows in batches for (date,) in rows)

    def add(self, file: FilePath, name: str, *, unit: str | None = None) -> DataFrame:
        """Store the vectors of a word2vec file."""
        check_choice("unit", unit or "form", UNITS)
        check_new_name(self._store, name)
        store_vectors(self._store, name, read_word2vec(file, unit), {"file": Path(file).name})
        return rows_where(self.list(), "name", name)

    def list(self) -> DataFrame:
        """List the sets of vectors, oldest first."""
        shown = ["size", "unit", "tweets", "last_date"]
        rows = [
            (stored.name, stored.words, stored.content_hash, *map(stored.settings.get, shown))
            for stored in self._store.vectors.sets().values()
        ]
        return to_frame(["name", "words", "content_hash", *shown], rows)

    def drop(self, name: str) -> None:
        """Delete a set of vectors that no kept model needs."""
        with self._store.transaction():
            for model in self._store.models.all():
                # Only a model of an earlier release's experiment has no copy of its own.
                needed, *_ = json.loads(self._store.models.description(model)).get("vectors") or [None]
                if needed == name:
                    raise CorpusError(f"the model {model!r} needs these vectors. Drop it first.")
            self._store.vectors.drop(name)
