"""The account that ingest gives of each source."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from corpus.ingest.batches import Batch
from corpus.ingest.inherited import Reconciliation
from corpus.readers.records import Unread
from corpus.runtime.frames import to_frame

if TYPE_CHECKING:
    import pandas as pd

# Where a table's column ends up, if not in the field of its name.
_FILLED_AS = {
    "tweet_id": "post_id",
    "retweet_of": "repost_of",
    "author_id": "account",
    "time": "created_at",
    "long_text": "text",
    "original_text": "text",
}
_ALWAYS_SHOWN = ("source", "format", "read", "stored", "known", "notices", "rejected")


@dataclass
class Tally:
    """What became of a source's records, and what the loader must know of the source from one batch to the next."""

    source: str
    source_id: int
    format: str

    # Every record is counted in one of these.
    stored: int = 0
    known: int = 0
    notices: int = 0
    rejected: int = 0
    skipped: Counter[str] = field(default_factory=Counter)

    # What the user is told besides.
    taken: Mapping[str, str] = field(default_factory=dict)  # of a table: each field's column
    left: Sequence[str] = ()  # a table's other columns
    filled: set[str] = field(default_factory=set)  # the fields to which the source gave a value
    unread: dict[Unread, None] = field(default_factory=dict)  # each once, in the order met
    remarks: Counter[str] = field(default_factory=Counter)  # each with the number of tweets that it is true of
    file_remarks: list[str] = field(default_factory=list)
    reasons: Counter[str] = field(default_factory=Counter)  # of the rejects

    # The loader's notes.
    file_mark: str = ""  # for the ids that count only within the source
    allowed_name: Callable[[str], str] = str  # takes forgotten authors out of a name that is stored with it
    is_inherited: bool = False  # its tweets have an earlier format's digests
    is_read_anew: bool = False  # the same file was once read with other options
    has_given_labels: bool = False  # so the labeller lists it among its sources
    has_returned_rows: bool = False  # an export's, which are known by their keys
    reconciliation: Reconciliation | None = None

    @property
    def columns_used(self) -> dict[str, str]:
        """The part of `taken` that gave a value."""
        return {
            name: column
            for name, column in self.taken.items()
            if name in self.filled or _FILLED_AS.get(name) in self.filled
        }

    @property
    def read(self) -> int:
        return self.stored + self.known + self.notices + self.rejected + self.skipped.total()

    def count(self, batch: Batch) -> None:
        """Adds a batch, whose tweets are by now only the new ones."""
        self.stored += len(batch)
        self.notices += len(batch.notices)
        self.rejected += len(batch.rejects)
        self.skipped += batch.skipped
        self.remarks += batch.remarks
        self.unread |= batch.unread
        self.filled |= batch.filled
        self.reasons.update(reject.reason for reject in batch.rejects)

    def remark(self, message: str, tweets: int) -> None:
        """Notes that the message is true of so many more tweets, if of any."""
        if tweets:
            self.remarks[message] += tweets


def tally_frame(tallies: list[Tally]) -> "pd.DataFrame":
    """Makes a table with a row for each source, and a column for each kind of record that any of them skipped."""
    skipped_kinds = sorted({kind for tally in tallies for kind in tally.skipped})
    rows = []
    for tally in tallies:
        counts = [getattr(tally, name) for name in _ALWAYS_SHOWN]
        skipped = [tally.skipped[kind] for kind in skipped_kinds]
        used = [name if name == column else f"{name}={column}" for name, column in tally.columns_used.items()]
        rows.append((*counts, *skipped, ", ".join(used) or None, ", ".join(tally.left) or None))
    return to_frame([*_ALWAYS_SHOWN, *skipped_kinds, "columns", "left"], rows)
