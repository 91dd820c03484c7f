"""corpus.report. Its modules are imported on use, since matplotlib takes long to load."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from corpus.options import FilePath
from corpus.terms.vocabulary import ensure_vocabulary
from corpus.workspace import Feature

if TYPE_CHECKING:
    from corpus.pages.blocks import PageBlock


class Reporting(Feature):
    def report(self, snapshot: str, output: FilePath | None = None, *, svg: FilePath | None = None) -> Path:
        """Write one self-contained HTML file and, if `svg` names a folder, each plot into it."""
        from corpus.pages.report import write_report

        frozen = self._store.snapshots.find(snapshot)
        path = Path(output or f"{snapshot}.html")
        ensure_vocabulary(self._store, frozen, self._workspace.track)
        with self._workspace.track("Writing the report", None):
            write_report(self._workspace, frozen, path, Path(svg) if svg else None)
        return path

    def page(self, snapshot: str, path: str) -> list[PageBlock]:
        """The blocks of one of a snapshot's pages, for the workbench."""
        from corpus.pages.snapshot import blocks_of

        return blocks_of(self._workspace, self._store.snapshots.find(snapshot), path)
