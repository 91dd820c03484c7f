"""The account that ingest gives of each source."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from corpus.ingest.batches import Batch
from corpus.ingest.inherited import Rereading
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


@dataclass
class Tally:
    """What became of a source's records."""

    source: str
    source_id: int
    format: str
    stored: int = 0
    known: int = 0
    notices: int = 0
    rejected: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    taken: Mapping[str, str] = field(default_factory=dict)
    left: Sequence[str] = ()
    remarks: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    file_mark: str = ""  # for the ids that count only within the source
    allowed_name: Callable[[str], str] = str  # takes forgotten authors out of a name that is stored with it
    is_inherited: bool = False
    is_read_anew: bool = False  # the same file was once read with other options
    has_returned_rows: bool = False  # an export's, which are known by their keys
    rereading: Rereading | None = None
    unread: dict[Unread, None] = field(default_factory=dict)  # each once, in the order met
    file_remarks: list[str] = field(default_factory=list)
    filled: set[str] = field(default_factory=set)  # the fields to which the source gave a value

    @property
    def fruitful(self) -> dict[str, str]:
        """The part of `taken` that gave a value."""
        return {name: column for name, column in self.taken.items() if self.filled & {name, _FILLED_AS.get(name)}}

    @property
    def read(self) -> int:
        return self.stored + self.known + self.notices + self.rejected + self.skipped.total()

    def count(self, batch: Batch) -> None:
        self.stored += len(batch)
        self.notices += len(batch.notices)
        self.rejected += len(batch.rejects)
        self.skipped += batch.skipped
        self.remarks += batch.remarks
        self.unread |= batch.unread
        self.filled |= batch.filled
        self.reasons.update(reject.reason for reject in batch.rejects)


def tally_frame(tallies: list[Tally]) -> "pd.DataFrame":
    columns = ["source", "format", "read", "stored", "known", "notices", "rejected"]
    skipped = sorted({column for tally in tallies for column in tally.skipped})
    rows = [
        (
            *(getattr(tally, column) for column in columns),
            *(tally.skipped[column] for column in skipped),
            ", ".join(name if name == column else f"{name}={column}" for name, column in tally.fruitful.items())
            or None,
            ", ".join(tally.left) or None,
        )
        for tally in tallies
    ]
    return to_frame([*columns, *skipped, "columns", "left"], rows)
