"""The worker's half of ingest: from a parcel of a file to columns that are ready to store."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, TypeVar

from msgspec import msgpack
from msgspec.structs import asdict, astuple

from corpus.identity.export_keys import returned
from corpus.identity.posts import IDENTITY, METADATA, POST_IDS, merge, scoped_account, scoped_post_id, tweet_digest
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
from corpus.scheme import KNOWN_LABELS, MIXED
from corpus.text.storable import storable

View = TypeVar("View")

_MOJIBAKE = re.compile(
    "(?:[РС][ЂЃ‚ѓ„…†‡€‰Љ‹ЊЌЋЏђ‘’“”•–—™љ›њќћџЎўЈ¤Ґ¦§Ё©Є«¬®Ї°±Ііґµ¶·ё№є»јЅѕї]|[ÐÑ][\x80-\xbf\u0152-\u2122]){4}"
)
_GARBLED = (
    "look like UTF-8 that was once saved again in a Windows encoding (РџСЂРёРІРµС‚), and filters will drop them. "
    "Export them again, or mend the file: iconv -f utf-8 -t cp1251"
)
_MADE_BY_US = ("created_at", "platform")
NO_CLASS = "have the label {!r}, which is no class and stays out of snapshots"
DISAGREEING = "came again with another label, and are now mixed"


@dataclass
class Batch:
    """`columns` are the fields of the distinct tweets, and their digests. Empty fields are left out."""

    columns: dict[str, list[Any]] = field(default_factory=dict)
    repeated: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    notices: list[Notice] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    returned: list[tuple[int, str | None, Tweet]] = field(default_factory=list)  # an export's rows: see keys.py
    remarks: Counter[str] = field(default_factory=Counter)
    unread: dict[Unread, None] = field(default_factory=dict)  # each once, in the order met
    filled: set[str] = field(default_factory=set)  # the fields to which the file gave a value

    def __len__(self) -> int:
        return len(self.columns.get("text", ()))

    def __getstate__(self) -> dict[str, Any]:
        """Between processes, MessagePack carries plain columns faster than pickle does."""
        return vars(self) | {"columns": msgpack.encode(self.columns)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, columns=msgpack.decode(state["columns"]))

    def column(self, name: str) -> list[Any]:
        return self.columns.get(name) or [None] * len(self)

    def as_records(self, view: type[View]) -> list[View]:
        """Each tweet as a named tuple of some of its columns."""
        return list(map(view, *map(self.column, view._fields)))  # type: ignore[attr-defined]

    def change(self, place: int, changes: dict[str, Any]) -> None:
        for name in changes.keys() & self.columns.keys():
            self.columns[name][place] = changes[name]

    def keep(self, wanted: list[bool]) -> None:
        self.columns = {name: list(compress(column, wanted)) for name, column in self.columns.items()}


def parse_batch(language: str | None, file_mark: str, parcel: ParseJob) -> Batch:
    return make_batch(parcel(), language, file_mark, knows_keys=True)


def make_batch(
    records: list[Record], language: str | None = None, file_mark: str = "", knows_keys: bool = False
) -> Batch:
    """`file_mark` goes into the ids that count only within their file."""
    batch = Batch()
    tweets = []
    for record in records:
        if type(record) is not Tweet:
            _set_aside(batch, record)
        elif record.extra and (knows_keys or not record.text) and (found := returned(record)):
            batch.returned.append((*found, record))
            batch.filled.update(name for name, value in asdict(record).items() if value not in (None, ""))
            if found[1] and not record.text:
                batch.filled.add("label")
        elif language and record.lang not in (language, None):
            batch.skipped["other_language"] += 1
        elif len(record.text) > LONGEST_TEXT:
            _set_aside(
                batch, Reject.of(record.line, f"the text is over the limit of {LONGEST_TEXT:,} characters", record.text)
            )
        elif record.text.isspace() or not record.text:
            _set_aside(batch, Reject(record.line, EMPTY_TEXT))
        else:
            tweets.append(record)
    if tweets:
        _fill_columns(batch, tweets, file_mark)
        for label, count in Counter(batch.columns.get("label", ())).items():
            if label and label not in KNOWN_LABELS:
                batch.remarks[NO_CLASS.format(label)] += count
        if _MOJIBAKE.search("".join([text[:60] for text in batch.columns["text"][:: len(batch) // 100 + 1]])):
            batch.remarks[_GARBLED] += sum(_MOJIBAKE.search(text) is not None for text in batch.columns["text"])
        _merge_repeats(batch)
    return batch


def _set_aside(batch: Batch, record: Record) -> None:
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


def _fill_columns(batch: Batch, tweets: list[Tweet], file_mark: str) -> None:
    fields = zip(Tweet.__struct_fields__, zip(*map(astuple, tweets), strict=True), strict=True)
    columns = batch.columns = {
        name: list(cells) for name, cells in fields if cells[0] is not None or set(cells) != {None}
    }
    batch.filled.update(columns)
    for name, cells in columns.items():
        is_text = name not in _MADE_BY_US and isinstance(next(filter(None, cells), None), str)
        if is_text and not _is_storable("".join(filter(None, cells))):
            columns[name] = [cell and storable(cell) for cell in cells]
    for number, spelt in (("tweet_id", "post_id"), ("retweet_of", "repost_of")):
        if number in columns:
            pairs = zip(columns[number], batch.column(spelt), strict=True)
            columns[spelt] = [str(post) if post else other for post, other in pairs]
    if "tweet_id" in columns and not all(dates := batch.column("created_at")):
        columns["created_at"] = [
            date or date_from_id(id_) for date, id_ in zip(dates, columns["tweet_id"], strict=True)
        ]
    if set(columns["platform"]) != {"x"}:
        _scope_ids(batch, file_mark)
    identity = map(batch.column, IDENTITY)
    columns["digest"] = list(map(tweet_digest, *identity))


def _scope_ids(batch: Batch, file_mark: str) -> None:
    columns = batch.columns
    platforms = batch.columns["platform"]
    for name in columns.keys() & POST_IDS:
        columns[name] = list(map(scoped_post_id, platforms, columns[name]))
    if "author" in columns:
        columns["account"] = list(map(scoped_account, platforms, columns["author"], batch.column("account")))
    for name in columns.keys() & {*POST_IDS, "account", "retweeted_account"}:
        columns[name] = [cell and in_file(cell, file_mark) for cell in columns[name]]


def _is_storable(text: str) -> bool:
    try:
        text.encode("utf-16")  # the quickest test for surrogates
    except UnicodeEncodeError:
        return False
    return "\0" not in text


def _merge_repeats(batch: Batch) -> None:
    digests = batch.columns["digest"]
    batch.repeated = len(digests) - len(set(digests))
    if not batch.repeated:
        return
    first: dict[int, int] = {}
    tweet_ids = batch.column("tweet_id")
    labels = batch.columns.get("label")
    for index, digest in enumerate(digests):
        if (kept := first.setdefault(digest, index)) != index:
            if labels and labels[index] and labels[kept] not in (None, labels[index], MIXED):
                batch.remarks[DISAGREEING] += 1
            for name in batch.columns.keys() & {*METADATA, "label"}:
                column = batch.columns[name]
                column[kept] = merge(name, column[kept], column[index], tweet_ids[index])
    batch.keep([first[digest] == index for index, digest in enumerate(digests)])
