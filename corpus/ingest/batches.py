"""The worker's half of ingest: from a part of a file to columns that are ready to store."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, TypeVar

from msgspec import msgpack
from msgspec.structs import asdict, astuple

from corpus.identity.authors import scoped_account
from corpus.identity.export_keys import ReturnedRow, as_returned_row
from corpus.identity.posts import POST_IDS, scoped_post_id
from corpus.identity.tweets import IDENTITY, METADATA, merge_field, tweet_digest
from corpus.readers.dates import date_from_id
from corpus.readers.records import (
    EMPTY_TEXT,
    LONGEST_TEXT,
    Notice,
    ParseJob,
    Record,
    Reject,
    Remark,
    Skipped,
    Tweet,
    Unread,
)
from corpus.readers.scopes import in_file
from corpus.scheme import MIXED
from corpus.text.storable import storable

View = TypeVar("View")

DISAGREEING = "came again with another label, and are now mixed"
_GARBLED = (
    "look like UTF-8 that was once saved again in a Windows encoding (РџСЂРёРІРµС‚), and filters will drop them. "
    "Export them again, or mend the file: iconv -f utf-8 -t cp1251"
)

_TOO_LONG = f"the text is over the limit of {LONGEST_TEXT:,} characters"
_MOJIBAKE = re.compile(
    "(?:[РС][ЂЃ‚ѓ„…†‡€‰Љ‹ЊЌЋЏђ‘’“”•–—™љ›њќћџЎўЈ¤Ґ¦§Ё©Є«¬®Ї°±Ііґµ¶·ё№є»јЅѕї]|[ÐÑ][\x80-\xbf\u0152-\u2122]){4}"
)
# The sample of a batch that is searched for mojibake first.
_SAMPLED_TEXTS = 100
_SAMPLED_CHARACTERS = 60
_ALWAYS_STORABLE = ("created_at", "platform")  # the readers spell these themselves
_ID_COLUMNS_BY_NUMBER = {"tweet_id": "post_id", "retweet_of": "repost_of"}


@dataclass
class Batch:
    """A part of a source: its distinct tweets as columns, and its other records by kind."""

    # The tweets' fields and their digests. A field that no tweet has is left out.
    columns: dict[str, list[Any]] = field(default_factory=dict)
    repeated: int = 0  # records that were merged into an earlier one of this batch
    skipped: Counter[str] = field(default_factory=Counter)
    notices: list[Notice] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    returned: list[ReturnedRow] = field(default_factory=list)
    remarks: Counter[str] = field(default_factory=Counter)
    unread: dict[Unread, None] = field(default_factory=dict)  # each once, in the order met
    filled: set[str] = field(default_factory=set)  # the fields to which the file gave a value

    def __len__(self) -> int:
        return len(self.columns.get("text", ()))

    def __getstate__(self) -> dict[str, Any]:
        """Packs the columns as MessagePack, which carries them between processes faster than pickle does."""
        return vars(self) | {"columns": msgpack.encode(self.columns)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, columns=msgpack.decode(state["columns"]))

    def column(self, name: str) -> list[Any]:
        """Returns a column, which is all None if it was left out."""
        return self.columns.get(name) or [None] * len(self)

    def is_all_from_x(self) -> bool:
        return set(self.column("platform")) == {"x"}

    def as_records(self, view: type[View]) -> list[View]:
        """Returns each tweet as a named tuple of some of its columns."""
        return list(map(view, *map(self.column, view._fields)))  # type: ignore[attr-defined]

    def change(self, index: int, changes: dict[str, Any]) -> None:
        """Sets one tweet's cells, in the columns that the batch has."""
        for name in changes.keys() & self.columns.keys():
            self.columns[name][index] = changes[name]

    def keep(self, is_wanted: list[bool]) -> None:
        self.columns = {name: list(compress(column, is_wanted)) for name, column in self.columns.items()}


def parse_batch(language: str | None, file_mark: str, parse: ParseJob) -> Batch:
    """Parses a part of a file and makes its batch, in a worker."""
    return make_batch(parse(), language, file_mark, knows_keys=True)


def make_batch(
    records: list[Record], language: str | None = None, file_mark: str = "", knows_keys: bool = False
) -> Batch:
    """Sorts records by kind, and turns the tweets into columns.

    `file_mark` goes into the ids that count only within their file. With `knows_keys`, any row that has an export's
    key is set aside as a returned one. Without it, only those are that have no text to store.
    """
    batch = Batch()
    tweets = []
    for record in records:
        if type(record) is not Tweet:
            _set_aside(batch, record)
            continue
        may_be_returned = record.extra and (knows_keys or not record.text)
        returned = as_returned_row(record) if may_be_returned else None
        if returned:
            _set_aside_returned(batch, returned)
        elif language and record.lang not in (language, None):
            batch.skipped["other_language"] += 1
        elif len(record.text) > LONGEST_TEXT:
            _set_aside(batch, Reject.of(record.line, _TOO_LONG, record.text))
        elif record.text.isspace() or not record.text:
            _set_aside(batch, Reject(record.line, EMPTY_TEXT))
        else:
            tweets.append(record)
    if tweets:
        _fill_columns(batch, tweets, file_mark)
        _remark_on_mojibake(batch)
        _merge_repeats(batch)
    return batch


def _set_aside(batch: Batch, record: Record) -> None:
    """Files a record that is no tweet."""
    if isinstance(record, Notice):
        subject = record.subject and storable(str(record.subject))
        batch.notices.append(replace(record, subject=subject, reason=storable(record.reason)))
    elif isinstance(record, Reject):
        batch.rejects.append(Reject(record.line, storable(record.reason), record.raw and storable(record.raw)))
    elif isinstance(record, Skipped):
        batch.skipped[record.column] += 1
    elif isinstance(record, Remark):
        batch.remarks[record.message] += 1
    elif isinstance(record, Unread):
        batch.unread[record] = None


def _set_aside_returned(batch: Batch, row: ReturnedRow) -> None:
    batch.returned.append(row)
    batch.filled.update(name for name, value in asdict(row.tweet).items() if value not in (None, ""))
    if row.prediction and not row.tweet.text:  # a table of keys, whose label is the prediction
        batch.filled.add("label")


def _fill_columns(batch: Batch, tweets: list[Tweet], file_mark: str) -> None:
    transposed = zip(*map(astuple, tweets), strict=True)
    for name, cells in zip(Tweet.__struct_fields__, transposed, strict=True):
        if cells[0] is not None or set(cells) != {None}:
            batch.columns[name] = list(cells)
    batch.filled.update(batch.columns)

    _make_storable(batch)
    _derive_from_x_ids(batch)
    if not batch.is_all_from_x():
        _scope_ids(batch, file_mark)
    batch.columns["digest"] = list(map(tweet_digest, *map(batch.column, IDENTITY)))


def _make_storable(batch: Batch) -> None:
    """Replaces the characters that a database refuses. Each column is tested whole, since few have any."""
    for name, cells in batch.columns.items():
        if name in _ALWAYS_STORABLE:
            continue
        first_value = next(filter(None, cells), None)
        if isinstance(first_value, str) and not _is_storable("".join(filter(None, cells))):
            batch.columns[name] = [cell and storable(cell) for cell in cells]


def _is_storable(text: str) -> bool:
    try:
        text.encode("utf-16")  # the quickest test for surrogates
    except UnicodeEncodeError:
        return False
    return "\0" not in text


def _derive_from_x_ids(batch: Batch) -> None:
    """Fills in what follows from X's numeric ids: the same ids as text, and any missing dates."""
    columns = batch.columns
    for number_column, id_column in _ID_COLUMNS_BY_NUMBER.items():
        if number_column in columns:
            pairs = zip(columns[number_column], batch.column(id_column), strict=True)
            columns[id_column] = [str(number) if number else post_id for number, post_id in pairs]

    dates = batch.column("created_at")
    if "tweet_id" in columns and not all(dates):
        pairs = zip(dates, columns["tweet_id"], strict=True)
        columns["created_at"] = [date or date_from_id(tweet_id) for date, tweet_id in pairs]


def _scope_ids(batch: Batch, file_mark: str) -> None:
    """Adds the file's mark to the ids and accounts that count only within it."""
    columns = batch.columns
    platforms = columns["platform"]
    for name in columns.keys() & POST_IDS:
        columns[name] = list(map(scoped_post_id, platforms, columns[name]))
    if "author" in columns:
        columns["account"] = list(map(scoped_account, platforms, columns["author"], batch.column("account")))
    for name in columns.keys() & {*POST_IDS, "account", "retweeted_account"}:
        columns[name] = [cell and in_file(cell, file_mark) for cell in columns[name]]


def _remark_on_mojibake(batch: Batch) -> None:
    texts = batch.columns["text"]
    step = len(texts) // _SAMPLED_TEXTS + 1
    sample = "".join([text[:_SAMPLED_CHARACTERS] for text in texts[::step]])
    if _MOJIBAKE.search(sample):
        batch.remarks[_GARBLED] += sum(_MOJIBAKE.search(text) is not None for text in texts)


def _merge_repeats(batch: Batch) -> None:
    """Merges each record that repeats an earlier one of the batch into that one."""
    digests = batch.columns["digest"]
    batch.repeated = len(digests) - len(set(digests))
    if not batch.repeated:
        return
    tweet_ids = batch.column("tweet_id")
    labels = batch.columns.get("label")
    merged_fields = batch.columns.keys() & {*METADATA, "label"}
    first_indices: dict[int, int] = {}
    for index, digest in enumerate(digests):
        first = first_indices.setdefault(digest, index)
        if first == index:
            continue
        if labels and labels[index] and labels[first] not in (None, labels[index], MIXED):
            batch.remarks[DISAGREEING] += 1
        for name in merged_fields:
            column = batch.columns[name]
            column[first] = merge_field(name, column[first], column[index], tweet_ids[index])
    batch.keep([first_indices[digest] == index for index, digest in enumerate(digests)])
