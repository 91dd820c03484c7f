"""What readers take and what they yield."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec

from corpus.errors import CorpusError
from corpus.scheme import UNKNOWN

if TYPE_CHECKING:
    import pyarrow as pa

# Far above real data: a page of 500 posts takes about 3 MB, and X's longest post 25,000 characters.
LARGEST_RECORD = 16 * 2**20
LONGEST_TEXT = 100_000
DEEPEST_RECORD = 500
TOO_LARGE = f"the record is over the limit of {LARGEST_RECORD // 2**20} MB"
TOO_DEEP = f"the record is nested over the limit of {DEEPEST_RECORD} levels"
DELETIONS = ("deleted", "account deleted")  # the reasons for which `forget --noticed` erases
RESYNCHRONISED = "resynchronised"  # Bluesky drops an account's posts, and sends again those that stand
HIDDEN_SENDER = "hidden"  # stands for the author of a forward who is not named
EMPTY_TEXT = "the text is empty"
POSTS = "posts"  # what an unread list looks like, where a column would look like a field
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
    platform: str = UNKNOWN
    post_id: str | None = None  # on X it follows from tweet_id, as repost_of does from retweet_of
    account: str | None = None  # the author's id, as a platform other than X spells it
    reply_to: str | None = None
    reply_to_author: str | None = None
    reply_to_author_id: int | None = None
    quote_of: str | None = None
    conversation: str | None = None
    repost_of: str | None = None
    retweeted_author: str | None = None
    retweeted_author_id: int | None = None
    quotes: int | None = None
    client: str | None = None
    links: str | None = None  # addresses that the text shortens or hides, with spaces between them
    extra: str | None = None  # a JSON object
    version_at: str | None = None  # when this text appeared, as the time of an edit says
    retweeted_account: str | None = None


@dataclass(frozen=True)
class TweetTable:
    """Tweets that follow each other, as rows of a table that has a column for each of their fields."""

    table: "pa.Table"
    rows: range  # other records may stand between the runs of one table


@dataclass(frozen=True)
class Notice:
    """Withdraws or restores a post or an author. Without a subject it is a service message, and changes nothing."""

    subject: int | str | None
    reason: str
    kind: str = "post"  # or author
    active: bool = True
    event_at: str | None = None
    platform: str = "x"


@dataclass(frozen=True)
class Reject:
    """A record that is not stored. `reason` never quotes it, since `forget` must be able to erase all of it."""

    line: int
    reason: str
    raw: str | None = None
    digest: int | None = None  # of a tweet that a ban refused, so that a recipe can leave it out too

    @classmethod
    def of(cls, line: int, reason: object, raw: bytes | str) -> "Reject":
        start = raw[:_KEPT_OF_RAW]
        return cls(line, str(reason), start.decode(errors="replace") if isinstance(start, bytes) else start)


@dataclass(frozen=True)
class Remark:
    """Something that the user should hear about the record beside it. Equal remarks are counted together."""

    message: str


@dataclass(frozen=True)
class FileRemark:
    """A sentence that the user should hear once about the whole file."""

    message: str


@dataclass(frozen=True)
class Unread:
    """A column or key that was not read, though it looks like one of our fields, or like POSTS."""

    name: str
    field: str
    number: int | None = None  # of a column that --column cannot find by its name


@dataclass(frozen=True)
class Skipped:
    """A sound record that is no tweet for us. `column` is where it is counted: no_text, private or other_language."""

    column: str


Record = Tweet | TweetTable | Notice | Reject | Skipped | Remark | Unread

# Cutting a file into jobs is cheap and sequential. Parsing one is neither, so it can go to a worker.
ParseJob = Callable[[], list[Record]]


def one_by_one(records: Iterable[Record]) -> Iterator[Record]:
    """Yields the records, with the tweets of each table in its place."""
    for record in records:
        if isinstance(record, TweetTable):
            run = record.table.slice(record.rows.start, len(record.rows))
            yield from (Tweet(**row) for row in run.to_pylist())
        else:
            yield record


@dataclass(frozen=True)
class Contents:
    """An opened file: its format, the jobs that parse it, and what the user is told of it."""

    format: str
    jobs: Iterator[ParseJob]
    taken: Mapping[str, str] = field(default_factory=dict)  # of a table: each field's column
    left: Sequence[str] = ()  # of a table: the columns that go to `extra`
    remarks: Sequence[FileRemark | Unread] = ()
    chat: str | None = None  # the title of a chat that goes on in the files beside this one

    def records(self) -> Iterator[Record]:
        """Parses the file in this process, and yields its records one by one."""
        for parse in self.jobs:
            yield from one_by_one(parse())


class UnrecognisedError(CorpusError):
    """The file holds nothing that we know as tweets."""
