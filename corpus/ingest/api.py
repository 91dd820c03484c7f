"""What `Corpus.ingest` answers."""

import pandas as pd

from corpus.api.arguments import Inputs
from corpus.ingest.files import ingest, preview
from corpus.ingest.tallies import tally_frame
from corpus.options import ReadOptions
from corpus.runtime.frames import plain_rows, to_frame
from corpus.workspace import Workspace

_ROWS_PREVIEWED = 5
_NOT_SHOWN = ("line", "digest", "tweet_id", "retweet_of", "text")


def column_notes(sources: pd.DataFrame) -> list[str]:
    """Which column each table's fields were taken from, said once for tables that are alike."""
    alike: dict[tuple[str, str | None], list[str]] = {}
    for source, taken, left in plain_rows(sources[["source", "columns", "left"]]):
        if taken:
            alike.setdefault((taken, left), []).append(source)
    return [
        f"{names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)}: took {taken}"
        + (f"; left for extra: {left}" if left else "")
        for (taken, left), names in alike.items()
    ]


def ingest_or_preview(
    workspace: Workspace, given: Inputs, options: ReadOptions, labels: str, dry_run: bool
) -> pd.DataFrame:
    if not dry_run:
        return tally_frame(ingest(workspace, given, options, labels))
    previews = preview(workspace, given, options)
    for note in column_notes(tally_frame([tally for tally, _ in previews])):
        workspace.store.say(note)
    found = dict.fromkeys(name for _, batch in previews for name in batch.columns if name not in _NOT_SHOWN)
    rows = [
        (tally.source, tally.format, *cells)
        for tally, batch in previews
        for cells in list(zip(*map(batch.column, [*found, "text"]), strict=True))[:_ROWS_PREVIEWED]
    ]
    return to_frame(["source", "format", *found, "text"], rows)
