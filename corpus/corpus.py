"""The facade: every command is one of its methods."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpus.analysis.api import Analysis
from corpus.annotation.labellers_api import Labellers
from corpus.annotation.tasks_api import Tasks
from corpus.api.arguments import Inputs, Names, pass_request, selection_of
from corpus.collect.api import Collect
from corpus.connection import Connection
from corpus.learning.experiments.api import Experiments
from corpus.learning.models.api import Models
from corpus.options import FilePath, FilterOptions, LabelOptions, ReadOptions, listed
from corpus.runtime.frames import to_frame
from corpus.snapshots.api import Snapshots
from corpus.store.records import MIN_COUNT, Row
from corpus.terms.lexicons_api import Lexicons
from corpus.terms.vectors_api import WordVectors

if TYPE_CHECKING:
    from pandas import DataFrame

    from corpus.analysis.explain import Explanation
    from corpus.analysis.one_tweet import TweetDetails
    from corpus.build import Build


class Corpus(Connection):
    __doc__ = Connection.__doc__

    @property
    def snapshots(self) -> Snapshots:
        return Snapshots(self._workspace)

    @property
    def labellers(self) -> Labellers:
        return Labellers(self._workspace)

    @property
    def lexicons(self) -> Lexicons:
        return Lexicons(self._workspace)

    @property
    def vectors(self) -> WordVectors:
        return WordVectors(self._workspace)

    @property
    def experiments(self) -> Experiments:
        return Experiments(self._workspace)

    @property
    def models(self) -> Models:
        return Models(self._workspace)

    @property
    def analysis(self) -> Analysis:
        return Analysis(self._workspace)

    @property
    def collect(self) -> Collect:
        return Collect(self._workspace)

    @property
    def tasks(self) -> Tasks:
        return Tasks(self._workspace)

    def build(
        self,
        files: Inputs,
        name: str,
        *,
        labels: Names | None = None,
        tagger: str = "context",
        experiment: bool = True,
        recipe: FilePath | None = None,
        **options: Any,
    ) -> Build:
        """Ingest and label the files, freeze their tweets as a snapshot, count its terms and score a baseline.

        With an export's `recipe`, which says all the rest, the files may be left out if they lie beside it.
        """
        from corpus.build import build, rebuild

        if recipe:
            return rebuild(
                self._workspace,
                files,
                name,
                recipe,
                experiment,
                options | {"labels": labels, "tagger": tagger != "context"},
            )
        return build(self._workspace, files, name, labels, tagger, experiment, options)

    def demo(self, name: str = "demo") -> Build:
        """Build the bundled sample of made-up posts."""
        from corpus.build import build_sample

        return build_sample(self._workspace, name)

    def ingest(self, files: Inputs, *, labels: str = "imported", dry_run: bool = False, **options: Any) -> DataFrame:
        """Store the tweets of files, folders, a DataFrame or dicts. Returns what became of each source's records.

        `dry_run` stores nothing, and returns the first tweets of each source as they would be read.
        """
        from corpus.ingest.api import ingest_or_preview

        return ingest_or_preview(self._workspace, files, ReadOptions(**options), labels, dry_run)

    def label(
        self, name: str | None = None, *, kind: str | None = None, lexicons: Names | None = None, **options: Any
    ) -> DataFrame:
        """Label the tweets that are new, or all if a setting changes. Returns the labeller's counts."""
        from corpus.labels.computed import label

        name = name or kind or "distant"
        read = label(self._workspace, name, LabelOptions(**options), kind, listed(lexicons))
        counts = self.labellers.list()
        return counts[counts["labeller"] == name].reset_index(drop=True).assign(newly_read=read)

    def filter(self, *, labels: Names | None = None, collections: Names | None = None, **options: Any) -> DataFrame:
        """Run and store a filter pass. Returns its funnel, with the pass's id in the last column."""
        from corpus.filters.funnel import funnel
        from corpus.filters.passes import run_pass, store_pass

        with self._store.writing():
            stored = store_pass(
                self._store, run_pass(self._workspace, pass_request(labels, collections, FilterOptions(**options)))
            )
        return funnel(self._store, stored).assign(**{"pass": stored})

    def tag(self, tagger: str = "context", *, collections: Names | None = None, where: str | None = None) -> DataFrame:
        """Tag the selected tweets that are not tagged yet."""
        pass
        from corpus.russian.tagging import Tagging
        from corpus.selection import select
        from corpus.tagging.tagged_tweets import tag

        with self._store.writing():
            tweets = select(self._store, selection_of(collections, where)).nonzero()[0]
            tagger_id, tagged = tag(
                self._workspace, Tagging.current(tagger, self._store.labels.cues().extra_cues), tweets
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
        from corpus.terms.ranking import top_terms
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
        from corpus.search.query import COLUMNS, narrowing_of, search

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
        from corpus.pages.report import write_report
        from corpus.terms.vocabulary import ensure_vocabulary

        frozen = self._store.snapshots.find(snapshot)
        path = Path(output or f"{snapshot}.html")
        ensure_vocabulary(self._store, frozen, track=self._workspace.track)
        with self._workspace.track("Writing the report", None):
            write_report(self._workspace, frozen, path, Path(svg) if svg else None)
        return path

    def predict(
        self,
        texts: Iterable[str | None] | None = None,
        *,
        model: str | None = None,
        save: str | None = None,
        **what: Any,
    ) -> DataFrame:
        """Apply a kept model to texts, a `file`, a `snapshot` or all that is `stored`. A Series keeps its index.

        `save` stores the labels under a labeller, and returns its counts instead. If that holds another model's
        labels, it takes `replace_labels=True`.
        """
        from corpus.learning.models.predict_api import Request, predict

        return predict(self._workspace, model, Request.of(texts, what), save)

    def predictions(
        self, texts: Iterable[str | None] | None = None, *, model: str | None = None, **what: Any
    ) -> tuple[Sequence[str], Iterator[Row]]:
        """The same row by row: the columns' names, and the rows."""
        from corpus.learning.models.predict_api import Request, rows_for

        return rows_for(self._workspace, model, Request.of(texts, what))

    def collections(self) -> DataFrame:
        """Every collection, with its number of sources and of tweets. A tweet in two of its sources counts twice."""
        sizes = self._store.sources.sizes()
        rows = [
            (name, len(ids), sum(sizes[one] for one in ids)) for name, ids in self._store.sources.collections().items()
        ]
        return to_frame(["collection", "sources", "tweets"], rows)

    def tweet(self, tweet: int) -> TweetDetails:
        """One stored tweet, by `tweets.id`, with its labels, tokens and thread."""
        from corpus.analysis.one_tweet import details

        return details(self._store, int(tweet))

    def last_tweet(self) -> int:
        """The highest `tweets.id`, which grows with every tweet that is stored."""
        return self._store.tweets.last_id()
