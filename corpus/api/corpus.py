"""The facade: every command is one of its methods."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from corpus.api.analysis import Analysis
from corpus.api.arguments import Inputs, Names, pass_request, selection_of
from corpus.api.collecting import Collect
from corpus.api.experiments import Experiments
from corpus.api.labellers import Labellers
from corpus.api.lexicons import Lexicons
from corpus.api.snapshots import Snapshots
from corpus.api.vectors import WordVectors
from corpus.errors import NoDatabaseError
from corpus.frames import to_frame
from corpus.options import FilePath, FilterOptions, LabelOptions, ReadOptions, listed
from corpus.pipeline.workers import Workers
from corpus.pipeline.workspace import Workspace
from corpus.progress import Track, untracked
from corpus.store import Store
from corpus.store.records import MIN_COUNT, Row

if TYPE_CHECKING:
    from pandas import DataFrame
    from sqlalchemy import Engine
    from sqlalchemy.orm import Session

    from corpus.analysis.explain import Explanation
    from corpus.api.build import Build

_log = logging.getLogger("corpus")


def _target(db: FilePath | None) -> str:
    return os.fspath(db if db is not None else os.environ.get("CORPUS_DB") or "corpus.db")


def _one_row(facts: Mapping[str, object]) -> DataFrame:
    return to_frame(list(facts), [list(facts.values())])


class Corpus:
    """A database of tweets, created on first use unless `create` is false.

    `db` is a SQLite file or a postgresql:// URL.
    Messages go to `say`, by default the logger "corpus". Failures raise CorpusError.
    """

    def __init__(
        self,
        db: FilePath | None = None,
        *,
        create: bool = True,
        workers: int | None = None,
        scheduler: str | None = None,
        say: Callable[[str], None] = _log.warning,
        track: Track = untracked,
    ) -> None:
        from corpus.store.migrate import open_current

        self._store = Store(_target(db), say)
        self._workspace = workspace = Workspace(self._store, Workers(workers, scheduler), track)
        try:
            open_current(self._store, create)
        except BaseException:
            self.close()
            raise
        self.snapshots = Snapshots(workspace)
        self.labellers = Labellers(workspace)
        self.lexicons = Lexicons(workspace)
        self.vectors = WordVectors(workspace)
        self.experiments = Experiments(workspace)
        self.analysis = Analysis(workspace)
        self.collect = Collect(workspace)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        self._workspace.workers.close()
        self._store.close()

    @staticmethod
    def upgrade(db: FilePath | None = None) -> tuple[str, str]:
        """Bring an older database to the current format. Returns its format before and after."""
        from corpus.store import migrate

        with closing(Store(_target(db), _log.warning)) as store:
            if (before := migrate.stored_format(store)) is None:
                raise NoDatabaseError(store.location)
            if before != migrate.CURRENT_FORMAT:
                migrate.upgrade(store)
                store.tweets.analyse()
            return before, migrate.CURRENT_FORMAT

    def info(self) -> DataFrame:
        """Where the database is, its format, and how much it holds."""
        from corpus.store.copying import contents
        from corpus.store.migrate import CURRENT_FORMAT

        return _one_row({"database": self._store.location, "format": CURRENT_FORMAT, **contents(self._store)})

    def copy(self, target: FilePath) -> DataFrame:
        """Copy the whole database into a new SQLite file or PostgreSQL database, and verify the copy."""
        from corpus.api.database import copy

        return _one_row(copy(self._workspace, os.fspath(target)))

    def prune(self) -> DataFrame:
        """Delete the passes and tags that no snapshot refers to, and give the space back."""
        from corpus.api.database import prune

        return _one_row(prune(self._workspace))

    @property
    def engine(self) -> Engine:
        """For pandas.read_sql and SQLAlchemy Core."""
        return self._store.db.engine

    def session(self) -> Session:
        """For queries on the classes of corpus.orm."""
        from sqlalchemy.orm import Session

        return Session(self.engine)

    def build(
        self,
        files: Inputs,
        name: str,
        *,
        labels: Names | None = None,
        tagger: str = "context",
        experiment: bool = True,
        **options: Any,
    ) -> Build:
        """Ingest and label the files, freeze their tweets as a snapshot, count its terms and score a baseline."""
        from corpus.api.build import build

        return build(self._workspace, files, name, labels, tagger, experiment, options)

    def demo(self, name: str = "demo") -> Build:
        """Build the bundled sample of made-up posts."""
        from corpus.api.build import build_sample

        return build_sample(self._workspace, name)

    def ingest(self, files: Inputs, *, labels: str = "imported", dry_run: bool = False, **options: Any) -> DataFrame:
        """Store the tweets of files, folders, a DataFrame or dicts. Returns what became of each source's records.

        `dry_run` stores nothing, and returns the first tweets of each source as they would be read.
        """
        from corpus.api.ingesting import ingest_or_preview

        return ingest_or_preview(self._workspace, files, ReadOptions(**options), labels, dry_run)

    def label(
        self,
        name: str | None = None,
        *,
        kind: str | None = None,
        lexicons: Names | None = None,
        **options: Any,
    ) -> DataFrame:
        """Label the tweets that are new, or all if a setting changes. Returns the labeller's counts."""
        from corpus.pipeline.label import label

        name = name or kind or "distant"
        read = label(self._workspace, name, LabelOptions(**options), kind, listed(lexicons))
        counts = self.labellers.list()
        return counts[counts["labeller"] == name].reset_index(drop=True).assign(newly_read=read)

    def filter(self, *, labels: Names | None = None, collections: Names | None = None, **options: Any) -> DataFrame:
        """Run and store a filter pass. Returns its funnel, with the pass's id in the last column."""
        from corpus.analysis.summary import funnel
        from corpus.pipeline.filter import run_pass, store_pass

        with self._store.writing():
            stored = store_pass(
                self._store, run_pass(self._workspace, pass_request(labels, collections, FilterOptions(**options)))
            )
        return funnel(self._store, stored).assign(**{"pass": stored})

    def tag(self, tagger: str = "context", *, collections: Names | None = None, where: str | None = None) -> DataFrame:
        """Tag the selected tweets that are not tagged yet."""
        from corpus.pipeline.labellers import current_cues
        from corpus.pipeline.selection import select
        from corpus.pipeline.tag import Tagging, tag

        with self._store.writing():
            tweets = select(self._store, selection_of(collections, where)).nonzero()[0]
            tagger_id, tagged = tag(
                self._workspace, Tagging.current(tagger, current_cues(self._store).extra_cues), tweets
            )
            self._store.tags.mark_requested(tagger_id)
            self._store.tweets.analyse()
        [name] = [one.name for one in self._store.tags.taggers() if one.id == tagger_id]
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

        frozen = self._store.snapshots.find(snapshot)
        ensure_vocabulary(self._store, frozen, self._workspace.track)
        return top_terms(self._store, frozen, unit, n, rank, label, top, max(min_count or MIN_COUNT, 1))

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
        """Stored tweets by lemma, "phrase" or prefix*. `until` is exclusive, and `after` a tweet to go on from."""
        from corpus.analysis.search import COLUMNS, narrowing_of, search

        narrowing = narrowing_of(self._store, label, listed(labels), since, until, listed(collections))
        return to_frame(COLUMNS, search(self._workspace, query, narrowing, limit, after))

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
        from corpus.exports.examples import ExportOptions
        from corpus.exports.folder import export

        return to_frame(
            ["split", "file", "tweets"],
            export(self._store, snapshot, folder, format, ExportOptions(raw, metadata), overwrite),
        )

    def report(self, snapshot: str, output: FilePath | None = None, *, svg: FilePath | None = None) -> Path:
        """Write one self-contained HTML file and, if `svg` names a folder, each plot into it."""
        from corpus.report.page import write_report
        from corpus.terms.vocabulary import ensure_vocabulary

        frozen, path = self._store.snapshots.find(snapshot), Path(output or f"{snapshot}.html")
        ensure_vocabulary(self._store, frozen, track=self._workspace.track)
        with self._workspace.track("Writing the report", None):
            write_report(self._workspace, frozen, path, Path(svg) if svg else None)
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
        author_ids: int | str | Iterable[int | str] = (),
        platform: str | None = None,
        noticed: bool = False,
        ban: bool = False,
        dry_run: bool = False,
        confirm: Callable[[DataFrame], bool] | None = None,
    ) -> DataFrame:
        """Erase tweets for good: by id, by author, or all that are known to be deleted. Returns the counts.

        `dry_run` returns what would go and why instead, and `confirm` is asked with the same list.
        `ban` refuses from now on the ids and authors that are not stored too.
        """
        from corpus.api.forgetting import forget, names_of

        names = names_of(self._store, listed(tweet_ids), ids_file, listed(authors), listed(author_ids), platform)
        return forget(self._store, names, noticed, ban, dry_run, confirm)

    def unban(
        self,
        tweet_ids: int | str | Iterable[int | str] = (),
        *,
        authors: Names = (),
        author_ids: int | str | Iterable[int | str] = (),
        platform: str | None = None,
    ) -> None:
        """Let these tweets or authors be ingested again. What was erased stays erased."""
        from corpus.api.forgetting import names_of
        from corpus.pipeline.forget import lift_bans

        lift_bans(
            self._store, names_of(self._store, listed(tweet_ids), None, listed(authors), listed(author_ids), platform)
        )

    def sql(self, query: str, params: Mapping[str, Any] | None = None, **named: Any) -> DataFrame:
        """The result of a query, which cannot write. Parameters are written :name, and a list goes after IN."""
        with self.stream(query, params, **named) as (columns, rows):
            return to_frame(columns, rows)

    def stream(
        self, query: str, params: Mapping[str, Any] | None = None, **named: Any
    ) -> AbstractContextManager[tuple[list[str], Iterator[Row]]]:
        """The same row by row: `with corpus.stream(query) as (columns, rows)`."""
        return self._store.db.query(query, {**(params or {}), **named})
