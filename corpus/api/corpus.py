"""The facade: every command is one of its methods."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from corpus.api import arguments
from corpus.api.arguments import Building, FilePath, Files, Filtering, Labelling, Names, Reading, check_keywords, listed
from corpus.api.collecting import Collect
from corpus.api.experiments import Experiments
from corpus.api.looking import Analysis
from corpus.api.resources import Labellers, Lexicons, WordVectors
from corpus.api.snapshots import Snapshots
from corpus.frames import record_frame, to_frame
from corpus.pipeline.context import Context
from corpus.pipeline.workers import Workers
from corpus.progress import Track, untracked
from corpus.store import migrate
from corpus.store.database import Store
from corpus.store.dialect import Row
from corpus.store.snapshots import find_snapshot

if TYPE_CHECKING:
    from pandas import DataFrame

    from corpus.analysis.explain import Explanation
    from corpus.api.build import Build

_log = logging.getLogger("corpus")


def _target(db: FilePath | None) -> str:
    return os.fspath(db if db is not None else os.environ.get("CORPUS_DB") or "corpus.db")


class Corpus:
    """A database of tweets, created on first use. `db` is a SQLite file or a postgresql:// URL.

    Messages go to `say`, by default the logger "corpus". Failures raise CorpusError.
    """

    def __init__(
        self,
        db: FilePath | None = None,
        *,
        workers: int | None = None,
        scheduler: str | None = None,
        say: Callable[[str], None] = _log.warning,
        track: Track = untracked,
    ) -> None:
        self._store = Store(_target(db), say)
        self._context = context = Context(self._store, Workers(workers, scheduler), track)
        try:
            migrate.open_current(self._store)
        except BaseException:
            self.close()
            raise
        self.snapshots = Snapshots(context)
        self.labellers = Labellers(context)
        self.lexicons = Lexicons(context)
        self.vectors = WordVectors(context)
        self.experiments = Experiments(context)
        self.analysis = Analysis(context)
        self.collect = Collect(context)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        self._context.workers.close()
        self._store.close()

    @staticmethod
    def upgrade(db: FilePath | None = None) -> tuple[str | None, str]:
        """Bring an older database to the current format. Returns its format before and after."""
        store = Store(_target(db), _log.warning)
        try:
            return migrate.upgrade(store), migrate.CURRENT_FORMAT
        finally:
            store.close()

    def info(self) -> DataFrame:
        """Where the database is, its format, and how much it holds."""
        tables = ("tweets", "sources", "rejects", "notices", "labellers", "snapshots", "experiments")
        counts = [self._store.value(f"SELECT count(*) FROM {table}") for table in tables]
        return to_frame(
            ["database", "format", *tables], [(self._store.dialect.location, migrate.CURRENT_FORMAT, *counts)]
        )

    def build(
        self,
        files: Files,
        name: str,
        *,
        labels: Names | None = None,
        tagger: str = "context",
        experiment: bool = True,
        **options: Unpack[Building],
    ) -> Build:
        """Ingest and label the files, freeze their tweets as a snapshot, count its terms and score a baseline."""
        from corpus.api.build import build

        check_keywords(options, Building)
        return build(self._context, files, name, labels, tagger, experiment, options)

    def demo(self, name: str = "demo") -> Build:
        """Build the bundled sample of made-up posts."""
        from corpus.api.build import build_sample

        return build_sample(self._context, name)

    def ingest(self, files: Files, *, labels: str = "imported", **options: Unpack[Reading]) -> DataFrame:
        """Store the tweets of files or folders. Returns what became of each source's records."""
        from corpus.pipeline.ingest import ingest
        from corpus.pipeline.loading import tally_frame

        check_keywords(options, Reading)
        return tally_frame(ingest(self._context, listed(files), arguments.ingest_options(labels, options)))

    def label(
        self,
        name: str | None = None,
        *,
        kind: str | None = None,
        lexicons: Names | None = None,
        **options: Unpack[Labelling],
    ) -> DataFrame:
        """Label the tweets that are new, or all if a setting changes. Returns the labeller's counts."""
        from corpus.pipeline.label import label

        check_keywords(options, Labelling)
        name = name or kind or "distant"
        read = label(self._context, name, arguments.label_options(options, kind, lexicons))
        counts = self.labellers.list()
        return counts[counts["labeller"] == name].reset_index(drop=True).assign(newly_read=read)

    def filter(
        self, *, labels: Names | None = None, collections: Names | None = None, **options: Unpack[Filtering]
    ) -> DataFrame:
        """Run and store a filter pass. Returns its funnel, with the pass's id in the last column."""
        from corpus.analysis.summary import funnel
        from corpus.pipeline.filter import run_pass, store_pass

        check_keywords(options, Filtering)
        with self._store.writing():
            stored = store_pass(
                self._store, run_pass(self._context, arguments.pass_options(labels, collections, options))
            )
        return funnel(self._store, stored).assign(**{"pass": stored})

    def tag(self, tagger: str = "context", *, collections: Names | None = None, where: str | None = None) -> DataFrame:
        """Tag the selected tweets that are not tagged yet."""
        from corpus.pipeline.labellers import current_cues
        from corpus.pipeline.selection import select
        from corpus.pipeline.tag import Tagging, tag

        with self._store.writing():
            tweets = select(self._store, arguments.selection_of(collections, where)).nonzero()[0]
            tagger_id, tagged = tag(
                self._context, Tagging.current(tagger, current_cues(self._store).extra_cues), tweets
            )
            self._store.analyse()
        name = self._store.value("SELECT name FROM taggers WHERE id = :id", id=tagger_id)
        return to_frame(["tagger", "selected", "newly_tagged"], [(name, len(tweets), tagged)])

    def explain(self, text: str, *, author: str | None = None, tagger: str = "context") -> Explanation:
        """The cues, label, verdicts and tags that a text would get."""
        from corpus.analysis.explain import explain

        return explain(self._store, text, author, tagger)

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
        """Each class's top terms. The vocabulary is counted and stored on first use."""
        from corpus.analysis.ranking import top_terms
        from corpus.terms.vocabulary import ensure_vocabulary

        frozen = find_snapshot(self._store, snapshot)
        ensure_vocabulary(self._store, frozen, min_count, self._context.track)
        return top_terms(self._store, frozen, unit, n, rank, label, top, min_count or 1)

    def export(
        self,
        snapshot: str,
        folder: FilePath,
        format: str = "jsonl",
        *,
        raw: bool = False,
        metadata: bool = False,
        overwrite: bool = False,
    ) -> DataFrame:
        """Write train, validation and test files, and a dataset card."""
        from corpus.exports.examples import Contents
        from corpus.exports.folder import export

        return to_frame(
            ["split", "file", "tweets"],
            export(self._store, snapshot, folder, format, Contents(raw, metadata), overwrite),
        )

    def report(self, snapshot: str, output: FilePath | None = None, *, svg: FilePath | None = None) -> Path:
        """Write one self-contained HTML file and, if `svg` names a folder, each plot into it."""
        from corpus.report.page import write_report
        from corpus.terms.vocabulary import ensure_vocabulary

        frozen, path = find_snapshot(self._store, snapshot), Path(output or f"{snapshot}.html")
        ensure_vocabulary(self._store, frozen, track=self._context.track)
        with self._context.track("Writing the report", None):
            write_report(self._store, frozen, path, Path(svg) if svg else None)
        return path

    def predict(self, texts: Names, *, model: str | None = None) -> DataFrame:
        """Apply a kept model to new texts, cleaned as its training texts were."""
        from corpus.experiments.kept_models import predict

        return to_frame(["text", "label", "margin"], predict(self._store, model, listed(texts)))

    def forget(
        self,
        tweet_ids: int | str | Iterable[int | str] = (),
        *,
        ids_file: FilePath | None = None,
        authors: Names = (),
        author_ids: int | Iterable[int] = (),
        noticed: bool = False,
    ) -> DataFrame:
        """Erase tweets for good: by X's id, by author, or all that have a delete notice."""
        from corpus.pipeline.forget import forget
        from corpus.readers.small_files import id_of, read_ids

        ids = [*map(id_of, listed(tweet_ids)), *(read_ids(ids_file) if ids_file else ())]
        with self._context.track("Erasing", None):
            return record_frame(
                forget(self._store, ids, listed(authors), list(map(id_of, listed(author_ids))), noticed)
            )

    def sql(self, query: str) -> DataFrame:
        """The result of a query, which cannot write."""
        with self.stream(query) as (columns, rows):
            return to_frame(columns, rows)

    def stream(self, query: str) -> AbstractContextManager[tuple[list[str], Iterator[Row]]]:
        """The same row by row: `with corpus.stream(query) as (columns, rows)`."""
        return self._store.query(query)
