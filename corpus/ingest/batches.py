"""The worker's half of ingest: from a part of a file to columns that are ready to store."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import asdict

from corpus.identity.authors import scoped_account
from corpus.identity.digest_column import tweet_digests
from corpus.identity.export_keys import ReturnedRow, as_returned_row
from corpus.identity.posts import POST_IDS, scoped_post_id
from corpus.identity.tweets import METADATA, merge_field
from corpus.readers.columns import Column, any_is_blank, as_array, holds_any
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
    TweetTable,
    Unread,
    one_by_one,
)
from corpus.readers.scopes import in_file
from corpus.readers.tables.keyed import KEY
from corpus.readers.tweet_tables import column_of, in_one_table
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
_ID_COLUMNS_BY_NUMBER = {"tweet_id": "post_id", "retweet_of": "repost_of"}


@dataclass
class Batch:
    """A part of a source: its distinct tweets as a table, and its other records by kind."""

    # The tweets' fields and their digests. A field that no tweet has is left out.
    table: pa.Table = field(default_factory=lambda: pa.table({}))
    repeated: int = 0  # records that were merged into an earlier one of this batch
    skipped: Counter[str] = field(default_factory=Counter)
    notices: list[Notice] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    returned: list[ReturnedRow] = field(default_factory=list)
    remarks: Counter[str] = field(default_factory=Counter)
    unread: dict[Unread, None] = field(default_factory=dict)  # each once, in the order met
    filled: set[str] = field(default_factory=set)  # the fields to which the file gave a value

    def __len__(self) -> int:
        return len(self.table)

    @property
    def fields(self) -> list[str]:
        return list(self.table.schema.names)

    def array(self, name: str) -> pa.Array:
        """Returns a column, which is all null if it was left out."""
        return column_of(self.table, name)

    def column(self, name: str) -> list[Any]:
        """Returns a copy of a column as Python's values."""
        return list(self.array(name).to_pylist())

    def put(self, name: str, cells: Column) -> None:
        """Replaces a column, or adds it."""
        array = as_array(cells, self.array(name).type)
        if name in self.fields:
            self.table = self.table.set_column(self.fields.index(name), name, array)
        else:
            self.table = self.table.append_column(name, array)

    def is_all_from_x(self) -> bool:
        return bool(self.array("platform").unique().to_pylist() == ["x"])

    def as_records(self, view: type[View]) -> list[View]:
        """Returns each tweet as a named tuple of some of its columns."""
        return list(map(view, *map(self.column, view._fields)))  # type: ignore[attr-defined]

    def change(self, changes: Sequence[Mapping[str, Any]]) -> None:
        """Sets some cells of each tweet, in the columns that the batch has."""
        for name in set(self.fields) & set().union(*changes):
            pairs = zip(changes, self.column(name), strict=True)
            self.put(name, [change.get(name, cell) for change, cell in pairs])

    def keep(self, is_wanted: list[bool]) -> None:
        self.table = self.table.filter(pa.array(is_wanted, pa.bool_()))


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
    batch = Batch(_tweets_among(records))
    if _may_set_any_aside(batch, language):
        tweets = _sort_one_by_one(batch, records, language, knows_keys)
        batch.table = _tweets_among(tweets)
    else:
        for record in records:
            _set_aside(batch, record)
    if len(batch):
        _complete_columns(batch, file_mark)
        _remark_on_mojibake(batch)
        _merge_repeats(batch)
    return batch


def _tweets_among(records: Sequence[Record]) -> pa.Table:
    parts = [record for record in records if isinstance(record, Tweet | TweetTable)]
    return in_one_table(parts) if parts else pa.table({})


def _may_set_any_aside(batch: Batch, language: str | None) -> bool:
    """Whether any tweet may have to be returned, skipped or rejected. In most batches none does."""
    if not len(batch):
        return False
    texts = batch.array("text")
    if any_is_blank(texts) or pc.max(pc.binary_length(texts)).as_py() > LONGEST_TEXT:
        return True
    if language and pc.not_equal(batch.array("lang"), language).true_count:
        return True
    return any(map(KEY.search, batch.array("extra").drop_null().to_pylist()))


def _sort_one_by_one(batch: Batch, records: list[Record], language: str | None, knows_keys: bool) -> list[Tweet]:
    """Files every record but the tweets that are to be stored, and returns those."""
    tweets = []
    for record in one_by_one(records):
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
    return tweets


def _set_aside(batch: Batch, record: Record) -> None:
    """Files a record, unless it is a tweet or a table of them."""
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


def _complete_columns(batch: Batch, file_mark: str) -> None:
    batch.filled.update(batch.fields)
    _replace_nuls(batch)
    _derive_from_x_ids(batch)
    if not batch.is_all_from_x():
        _scope_ids(batch, file_mark)
    batch.put("digest", tweet_digests(batch.table))


def _replace_nuls(batch: Batch) -> None:
    """Makes the strings storable. Arrow's have no lone surrogates, so only NUL is left."""
    for name in batch.fields:
        cells = batch.array(name)
        if cells.type == pa.string() and holds_any(cells, b"\0").true_count:
            batch.put(name, [cell and storable(cell) for cell in batch.column(name)])


def _derive_from_x_ids(batch: Batch) -> None:
    """Fills in what follows from X's numeric ids: the same ids as text, and any missing dates."""
    for number_column, id_column in _ID_COLUMNS_BY_NUMBER.items():
        if number_column in batch.fields:
            as_text = batch.array(number_column).cast(pa.string())
            batch.put(id_column, pc.coalesce(as_text, batch.array(id_column)))

    if "tweet_id" in batch.fields and batch.array("created_at").null_count:
        pairs = zip(batch.column("created_at"), batch.column("tweet_id"), strict=True)
        batch.put("created_at", [date or date_from_id(tweet_id) for date, tweet_id in pairs])


def _scope_ids(batch: Batch, file_mark: str) -> None:
    """Adds the file's mark to the ids and accounts that count only within it."""
    platforms = batch.column("platform")
    scoped = {name: map(scoped_post_id, platforms, batch.column(name)) for name in POST_IDS if name in batch.fields}
    if "author" in batch.fields:
        scoped["account"] = map(scoped_account, platforms, batch.column("author"), batch.column("account"))
    for name in (*POST_IDS, "account", "retweeted_account"):
        if name in scoped or name in batch.fields:
            cells = scoped.get(name) or batch.column(name)
            batch.put(name, [cell and in_file(cell, file_mark) for cell in cells])


def _remark_on_mojibake(batch: Batch) -> None:
    step = len(batch) // _SAMPLED_TEXTS + 1
    sampled = batch.array("text")[::step].to_pylist()
    if _MOJIBAKE.search("".join([text[:_SAMPLED_CHARACTERS] for text in sampled])):
        batch.remarks[_GARBLED] += sum(_MOJIBAKE.search(text) is not None for text in batch.column("text"))


def _merge_repeats(batch: Batch) -> None:
    """Merges each record that repeats an earlier one of the batch into that one."""
    batch.repeated = len(batch) - len(batch.array("digest").unique())
    if not batch.repeated:
        return
    digests = batch.column("digest")
    tweet_ids = batch.column("tweet_id")
    merged = {name: batch.column(name) for name in (*METADATA, "label") if name in batch.fields}
    labels = merged.get("label")
    first_indices: dict[int, int] = {}
    for index, digest in enumerate(digests):
        first = first_indices.setdefault(digest, index)
        if first == index:
            continue
        if labels and labels[index] and labels[first] not in (None, labels[index], MIXED):
            batch.remarks[DISAGREEING] += 1
        for name, column in merged.items():
            column[first] = merge_field(name, column[first], column[index], tweet_ids[index])
    for name, column in merged.items():
        batch.put(name, column)
    batch.keep([first_indices[digest] == index for index, digest in enumerate(digests)])
