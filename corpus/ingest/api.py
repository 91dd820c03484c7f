"""corpus.ingest, and what it has stored"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from corpus.ingest.files import ingest, preview
from corpus.ingest.tallies import tally_frame
from corpus.options import FilePath, Names, ReadOptions
from corpus.runtime.frames import plain_rows, to_frame
from corpus.workspace import Feature

if TYPE_CHECKING:
    from pandas import DataFrame


_ROWS_PREVIEWED = 5


_NOT_SHOWN = ("line", "digest", "tweet_id", "retweet_of", "text")

Inputs: TypeAlias = "FilePath | Iterable[FilePath] | DataFrame | Iterable[Mapping[str, Any]]"


class Ingesting(Feature):
    def ingest(
        self,
        files: Inputs,
        *,
        labels: str = "imported",
        dry_run: bool = False,
        collection: str | None = None,
        label_map: Mapping[str, str] | None = None,
        classes: Names | None = None,
        replace_labels: bool = False,
        origin: str | None = None,
        platform: str | None = None,
        columns: Mapping[str, str] | None = None,
        keep: Names | None = None,
        private_chats: bool = False,
        dates: str | None = None,
        encoding: str | None = None,
        language: str | None = None,
    ) -> DataFrame:
        """Store the tweets of files, folders, a DataFrame or dicts. Returns what became of each source's records.

        `dry_run` stores nothing, and returns the first tweets of each source as they would be read.
        """
        options = ReadOptions.among(locals())
        if dry_run:
            return self._preview(files, options, labels)
        return tally_frame(ingest(self._workspace, files, options, labels))

    def _preview(self, files: Inputs, options: ReadOptions, labeller: str) -> DataFrame:
        previews = preview(self._workspace, files, options, labeller)
        for note in column_notes(tally_frame([tally for tally, _ in previews])):
            self._store.say(note)
        filled = dict.fromkeys(name for _, batch in previews for name in batch.fields if name not in _NOT_SHOWN)
        shown = [*filled, "text"]
        rows = [
            (tally.source, tally.format, *cells)
            for tally, batch in previews
            for cells in list(zip(*map(batch.column, shown), strict=True))[:_ROWS_PREVIEWED]
        ]
        return to_frame(["source", "format", *shown], rows)

    def collections(self) -> DataFrame:
        """List the collections with their sizes. A tweet in two sources of one collection counts twice."""
        sizes = self._store.sources.sizes()
        rows = [
            (name, len(sources), sum(sizes[source] for source in sources))
            for name, sources in self._store.sources.collections().items()
        ]
        return to_frame(["collection", "sources", "tweets"], rows)


def column_notes(sources: DataFrame) -> list[str]:
    """Says which column each table's fields were taken from, once for tables that are alike."""
    alike: dict[tuple[str, str | None], list[str]] = {}
    for source, taken, left in plain_rows(sources[["source", "columns", "left"]]):
        if taken:
            alike.setdefault((taken, left), []).append(source)
    notes = []
    for (taken, left), (first, *others) in alike.items():
        tables = f"{first} and {len(others):,} more" if others else first
        notes.append(f"{tables}: took {taken}; left for extra: {left}" if left else f"{tables}: took {taken}")
    return notes
