"""What readers take and what they yield."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import msgspec

from corpus.errors import CorpusError

# Far above real data: a page of 500 posts takes about 3 MB, and X's longest post 25,000 characters.
LARGEST_RECORD = 16 * 2**20
LONGEST_TEXT = 100_000
DEEPEST_RECORD = 500
TOO_LARGE = f"the record is over the limit of {LARGEST_RECORD // 2**20} MB"
TOO_DEEP = f"the record is nested over the limit of {DEEPEST_RECORD} levels"
_KEPT_OF_RAW = 4000


class Tweet(msgspec.Struct, gc=False):
    line: int
    text: str
    tweet_id: int | None = None
    created_at: str | None = None  # UTC, as 2020-12-31 18:05:00
    author: str | None = None
    author_id: int | None = None
    lang: str | None = None
    retweets: int | None = None
    favourites: int | None = None
    replies: int | None = None
    followers: int | None = None
    friends: int | None = None
    listed: int | None = None
    statuses: int | None = None
    retweet_of: int | None = None
    first_version: int | None = None  # the id that an edited post began with
    truncated: int | None = None
    label: str | None = None


@dataclass(frozen=True)
class Notice:
    """A deletion or, without an id, a service message that changes nothing here."""

    tweet_id: int | None
    reason: str


@dataclass(frozen=True)
class Reject:
    line: int
    reason: str
    raw: str | None = None

    @classmethod
    def of(cls, line: int, reason: object, raw: bytes | str) -> "Reject":
        start = raw[:_KEPT_OF_RAW]
        return cls(line, str(reason), start.decode(errors="replace") if isinstance(start, bytes) else start)


@dataclass(frozen=True)
class Remark:
    """Not a record: something that the user should hear about the record beside it."""

    message: str


Record = Tweet | Notice | Reject | Remark

# Cutting a file into blocks is cheap and sequential. Parsing one is neither, so it can go to a worker.
Block = Callable[[], list[Record]]


@dataclass(frozen=True)
class Reading:
    format: str
    blocks: Iterator[Block]


@dataclass(frozen=True)
class ReadOptions:
    """What a user says where a file does not."""

    columns: Mapping[str, str] = field(default_factory=dict)
    label_map: Mapping[str, str] = field(default_factory=dict)
    dates: str | None = None  # day-first or month-first
    encoding: str | None = None


class UnrecognisedError(CorpusError):
    """The file holds nothing that we know as tweets."""
