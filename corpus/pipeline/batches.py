"""The worker's half of ingest: from a block of a file to columns that are ready to store."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

from msgspec import msgpack
from msgspec.structs import astuple

from corpus.classes import KNOWN_LABELS
from corpus.pipeline.identity import METADATA, merge, tweet_digest
from corpus.readers.dates import date_from_id
from corpus.readers.records import LONGEST_TEXT, Block, Notice, Record, Reject, Remark, Tweet

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_TEXT_COLUMNS = ("text", "author", "lang", "label")


@dataclass
class Batch:
    """`columns` are the fields of the distinct tweets, and their digests. Empty fields are left out."""

    columns: dict[str, list[Any]] = field(default_factory=dict)
    repeated: int = 0
    other_language: int = 0
    notices: list[Notice] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    remarks: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return len(self.columns.get("text", ()))

    def __getstate__(self) -> dict[str, Any]:
        """Between processes, MessagePack carries plain columns faster than pickle does."""
        return vars(self) | {"columns": msgpack.encode(self.columns)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, columns=msgpack.decode(state["columns"]))

    def column(self, name: str) -> list[Any]:
        return self.columns.get(name) or [None] * len(self)

    def keep(self, wanted: list[bool]) -> None:
        self.columns = {name: list(compress(column, wanted)) for name, column in self.columns.items()}


def storable(text: str) -> str:
    """PostgreSQL stores no NUL, and UTF-8 has no lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def parse_block(language: str | None, block: Block) -> Batch:
    return make_batch(block(), language)


def make_batch(records: list[Record], language: str | None = None) -> Batch:
    batch = Batch()
    tweets = []
    for record in records:
        if type(record) is not Tweet:
            _set_aside(batch, record)
        elif language and record.lang not in (language, None):
            batch.other_language += 1
        elif len(record.text) > LONGEST_TEXT:
            _set_aside(
                batch, Reject.of(record.line, f"the text is over the limit of {LONGEST_TEXT:,} characters", record.text)
            )
        elif record.text.isspace() or not record.text:
            _set_aside(batch, Reject(record.line, "the text is empty"))
        else:
            tweets.append(record)
    if tweets:
        _fill_columns(batch, tweets)
        for label, count in Counter(batch.columns.get("label", ())).items():
            if label and label not in KNOWN_LABELS:
                batch.remarks[f"have the label {label!r}, which is no class and stays out of snapshots"] += count
        _merge_repeats(batch)
    return batch


def _set_aside(batch: Batch, record: Record) -> None:
    if isinstance(record, Notice):
        batch.notices.append(Notice(record.tweet_id, storable(record.reason)))
    elif isinstance(record, Reject):
        batch.rejects.append(Reject(record.line, storable(record.reason), record.raw and storable(record.raw)))
    elif isinstance(record, Remark):
        batch.remarks[record.message] += 1


def _fill_columns(batch: Batch, tweets: list[Tweet]) -> None:
    fields = zip(Tweet.__struct_fields__, zip(*map(astuple, tweets), strict=True), strict=True)
    columns = batch.columns = {
        name: list(cells) for name, cells in fields if cells[0] is not None or set(cells) != {None}
    }
    for name in _TEXT_COLUMNS:
        if not _is_storable("".join(filter(None, columns.get(name, ())))):
            columns[name] = [cell and storable(cell) for cell in columns[name]]
    if "tweet_id" in columns and not all(dates := batch.column("created_at")):
        columns["created_at"] = [
            date or date_from_id(id_) for date, id_ in zip(dates, columns["tweet_id"], strict=True)
        ]
    identity = map(batch.column, ("text", "tweet_id", "created_at", "author", "author_id"))
    columns["digest"] = list(map(tweet_digest, *identity))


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
    for index, digest in enumerate(digests):
        if (kept := first.setdefault(digest, index)) != index:
            for name in batch.columns.keys() & {*METADATA, "label"}:
                column = batch.columns[name]
                column[kept] = merge(name, column[kept], column[index], tweet_ids[index])
    batch.keep([first[digest] == index for index, digest in enumerate(digests)])
