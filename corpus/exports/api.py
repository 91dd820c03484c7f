"""corpus.export"""

from __future__ import annotations

from typing import TYPE_CHECKING

from corpus.exports.examples import ExportOptions
from corpus.exports.folder import export
from corpus.options import FilePath
from corpus.runtime.frames import to_frame
from corpus.workspace import Feature

if TYPE_CHECKING:
    from pandas import DataFrame


class Exporting(Feature):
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
        written = export(self._store, snapshot, folder, format, ExportOptions(raw, metadata), overwrite)
        return to_frame(["split", "file", "tweets"], written)
