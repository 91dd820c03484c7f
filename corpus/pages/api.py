"""corpus.report. Its modules are imported on use, since matplotlib takes long to load."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from corpus.options import FilePath, TermOptions, listed
from corpus.runtime.progress import untracked
from corpus.search.query import narrowing_of
from corpus.workspace import Feature, Workspace

if TYPE_CHECKING:
    from corpus.analysis.term_index import TermIndex
    from corpus.pages.blocks import PageBlock
    from corpus.search.hits import Hits
    from corpus.terms.ranking import Ranking


class Reporting(Feature):
    def report(self, snapshot: str, output: FilePath | None = None, *, svg: FilePath | None = None) -> Path:
        """Write one self-contained HTML file and, if `svg` names a folder, each plot into it."""
        from corpus.pages.report import write_report

        frozen = self._store.snapshots.find(snapshot)
        path = Path(output or f"{snapshot}.html")
        with self._workspace.track("Writing the report", None):
            write_report(self._quiet, frozen, path, Path(svg) if svg else None)
        return path

    def page(self, snapshot: str, path: str) -> list[PageBlock]:
        """The blocks of one of a snapshot's pages, for the workbench."""
        from corpus.pages.snapshot import blocks_of

        return blocks_of(self._quiet, self._store.snapshots.find(snapshot), path)

    def ranking(self, snapshot: str, unit: str, n: int, options: TermOptions) -> Ranking:
        """A snapshot's terms, for the workbench to sort and page."""
        from corpus.terms.ranking import rank_terms

        return rank_terms(self._quiet, self._store.snapshots.find(snapshot), unit, n, options, weighed=True)

    def term_index(self, snapshot: str, unit: str, as_written: bool) -> TermIndex:
        """What the workbench's page of a term reads."""
        from corpus.analysis.term_index import TermIndex

        return TermIndex(self._store, self._store.snapshots.find(snapshot), unit, as_written)

    def hits(self, query: str, label: str | None, since: str | None, until: str | None, collection: str | None) -> Hits:
        """All that a search finds, for the workbench to sort and page. Without a query, all that the rest allows."""
        from corpus.search.hits import find_hits

        return find_hits(self._quiet, query, narrowing_of(self._store, label, [], since, until, listed(collection)))

    @property
    def _quiet(self) -> Workspace:
        return replace(self._workspace, track=untracked)
