"""Tweets, and how far each pass over them has come."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    ColumnElement,
    LargeBinary,
    Select,
    bindparam,
    cast,
    delete,
    exists,
    func,
    or_,
    select,
    union,
    update,
)

from corpus.readers.scopes import LOCAL, PRIVATE_CHATS
from corpus.scheme import UNKNOWN
from corpus.store.columns import AsGiven
from corpus.store.engine import Queries
from corpus.store.records import BATCH, Columns, PackedTweets, Row
from corpus.store.tables import (
    METADATA,
    entities,
    frozen,
    labellers,
    members,
    progress,
    repeats,
    secrets,
    snapshots,
    tweets,
    withdrawn,
)

if TYPE_CHECKING:
    from corpus.runtime.arrays import Ints

_FIRST_PACKED = 2000  # tweets in a batch
_MOST_PACKED = 10_000
_PACKED_TEXT = 2_000_000  # the length of a batch's texts as JSON
_MOST_PACKED_TEXT = 16_000_000  # in bytes
_HAS_TEXT = tweets.c.text.is_not(None)


def is_shown(tweet: ColumnElement[int]) -> ColumnElement[bool]:
    """A condition: the tweet is not withdrawn."""
    return ~exists().where(withdrawn.c.tweet == tweet)


def is_from(sources: Collection[int]) -> ColumnElement[bool]:
    """A condition on `tweets`: one of these sources holds the tweet, whichever brought it first."""
    repeated = exists().where(repeats.c.tweet == tweets.c.id, repeats.c.source.in_(sources))
    return tweets.c.source.in_(sources) | repeated


def limited_to(sources: Collection[int]) -> list[ColumnElement[bool]]:
    """The conditions for a user's choice of sources, where none means all."""
    return [is_from(sources)] if sources else []


class Tweets(Queries):
    """Queries of stored tweets.

    Rows hold the columns that are asked for, in that order. Erased tweets are never among them.
    """

    def last_id(self) -> int:
        return self.db.last_id(tweets)

    def pseudonym_key(self) -> str:
        """The database's own secret, from which authors' pseudonyms are made."""
        return str(self.db.value(select(secrets.c.value).where(secrets.c.name == "pseudonyms")))

    def _select(self, columns: Sequence[str], *conditions: ColumnElement[bool]) -> Select[Any]:
        return select(*(self.db.plain(tweets.c[name]) for name in columns)).where(_HAS_TEXT, *conditions)

    def fetch(self, ids: Collection[int], *columns: str, order: str = "id") -> list[Row]:
        """Rows for these tweets, withdrawn or not."""
        return self.db.rows(self._select(columns, self.db.among(tweets.c.id, ids)).order_by(tweets.c[order]))

    def packed(self, ids: Sequence[int], columns: Sequence[str], only_shown: bool = False) -> PackedTweets:
        """The ids and the named columns of these tweets, whose ids must be sorted. `TweetBatch` unpacks them.

        The database writes each column as JSON, so that they reach a worker without a Python object for each cell.
        """
        conditions = [is_shown(tweets.c.id)] if only_shown else []
        names = list(dict.fromkeys(["id", *columns]))
        arrays = (self.db.json_array(tweets.c[name]) for name in names)
        [row] = self.db.tuples(select(*arrays).where(_HAS_TEXT, self._is_among(ids), *conditions))
        return dict(zip(names, row, strict=True))

    def packed_batches(
        self, ids: "range | Ints", columns: Sequence[str], only_shown: bool = False
    ) -> Iterator[tuple[Sequence[int], PackedTweets]]:
        """Yields sorted ids in batches, each with what `packed` gives for it. Long texts make for short batches."""
        start = 0
        size = _FIRST_PACKED
        while start < len(ids):
            part = ids[start : start + size]
            batch = part if isinstance(part, range) else part.tolist()
            # The size follows from the batch before, whose texts may have been far shorter.
            while len(batch) > 1 and self._text_bytes(batch) > _MOST_PACKED_TEXT:
                size = len(batch) // 2
                batch = batch[:size]
            packed = self.packed(batch, columns, only_shown)
            yield batch, packed
            start += size
            size = min(size * _PACKED_TEXT // len(packed["text"]) + 1, _MOST_PACKED)

    def _is_among(self, ids: Sequence[int]) -> ColumnElement[bool]:
        """A condition: the tweet has one of these sorted ids."""
        is_range = len(ids) and ids[-1] - ids[0] == len(ids) - 1
        return tweets.c.id.between(ids[0], ids[-1]) if is_range else self.db.among(tweets.c.id, ids)

    def _text_bytes(self, ids: Sequence[int]) -> int:
        """The size of these tweets' texts together. Their ids must be sorted."""
        if self.db.engine.name == "sqlite":  # it has octet_length only from 3.43
            size = func.length(cast(tweets.c.text, LargeBinary))
        else:
            size = func.octet_length(tweets.c.text)
        return int(self.db.value(select(func.sum(size)).where(self._is_among(ids))) or 0)

    def digest_of(self, tweet: int) -> int | None:
        """The tweet's digest, even after erasure. None if there is no such tweet."""
        digest: int | None = self.db.value(select(tweets.c.digest).where(self.db.among(tweets.c.id, [tweet])))
        return digest

    def shown(self, ids: Collection[int], *columns: str) -> list[Row]:
        """Rows for those of these tweets that are not withdrawn."""
        chosen = self.db.among(tweets.c.id, ids), is_shown(tweets.c.id)
        return self.db.rows(self._select(columns, *chosen).order_by(tweets.c.id))

    def between(self, start: int, end: int, *columns: str) -> list[Row]:
        """Rows for the tweets with ids after `start`, through `end`."""
        return self.db.rows(self._select(columns, tweets.c.id > start, tweets.c.id <= end).order_by(tweets.c.id))

    def _scan(self, columns: Sequence[str], *conditions: ColumnElement[bool], after: int = 0) -> Iterator[list[Row]]:
        """Yields the rows of the whole table that meet the conditions, in batches of plain tuples."""
        for in_range in self.db.id_ranges(tweets.c.id, tweets, after):
            yield self.db.tuples(self._select(columns, in_range, *conditions))

    def digest_table(self) -> Any:
        """The ids and digests of the tweets that are shown, as two arrays."""
        import numpy as np

        parts = [
            np.array(rows, np.int64).reshape(-1, 2) for rows in self._scan(["id", "digest"], is_shown(tweets.c.id))
        ]
        return np.concatenate([np.empty((0, 2), np.int64), *parts]).T

    def by_digest(self, digests: Collection[int]) -> dict[int, int]:
        """The ids of the tweets that have these digests, by digest. It reads the whole table."""
        return dict(map(tuple, self.with_value("digest", digests, "digest", "id")))

    def authors_from(self, sources: Collection[int]) -> Iterator[list[Row]]:
        """Yields batches of handle and author id, for X's tweets that are shown and have both."""
        both = tweets.c.author.is_not(None), tweets.c.author_id.is_not(None), tweets.c.platform == "x"
        return self._scan(["author", "author_id"], *both, is_shown(tweets.c.id), *limited_to(sources))

    def possible_copies(self, after: int, *columns: str) -> Iterator[list[Row]]:
        """Yields batches of rows for retweets, forwards and tweets without a platform's id."""
        derived = or_(
            tweets.c.post_id.is_(None),
            tweets.c.platform == UNKNOWN,
            tweets.c.text.like("%RT @%"),
            *(column.is_not(None) for column in tweets.c["repost_of", "retweeted_author", "retweeted_author_id"]),
        )
        return self._scan(columns, derived, after=after)

    def with_local_ids(self, *columns: str) -> Iterator[list[Row]]:
        """Yields batches of rows for the tweets whose id counts only within their file."""
        return self._scan(columns, tweets.c.post_id.startswith(LOCAL))

    def of_edited_posts(self, *columns: str) -> list[Row]:
        """Rows for every version of the posts that have several, of which any has the time or the id of an edit."""
        timed = select(tweets.c.post_id).where(tweets.c.version_at.is_not(None))
        repeated = select(tweets.c.post_id).where(tweets.c.post_id.in_(timed)).group_by(tweets.c.post_id)
        firsts = select(tweets.c.first_version).where(tweets.c.first_version.is_not(None))
        conditions = (
            tweets.c.post_id.in_(repeated.having(func.count() > 1)),
            # With IS NOT NULL, SQLite would walk the index of all post ids rather than that of edits.
            tweets.c.first_version.is_not(None) & (tweets.c.post_id != ""),
            tweets.c.tweet_id.in_(firsts) & tweets.c.first_version.is_(None),
        )
        return [row for condition in conditions for row in self.db.rows(self._select(columns, condition))]

    def edits_with_narrow_ids(self, *columns: str) -> list[Row]:
        """Rows for the edits whose id counts only within a file or a private chat."""
        is_narrow = or_(*(tweets.c.post_id.startswith(start) for start in (LOCAL, *PRIVATE_CHATS)))
        return self.db.rows(self._select(columns, tweets.c.version_at.is_not(None), is_narrow))

    def with_value(self, column: str, values: Collection[Any], *columns: str) -> list[Row]:
        """Rows for the tweets whose `column` holds one of the values."""
        return self.db.rows(self._select(columns, self.db.among(tweets.c[column], values))) if values else []

    def spellings_of_handles(self, lowered: Collection[str]) -> list[str]:
        """The stored spellings of these lower-case handles.

        PostgreSQL's lower() depends on its locale, so Python compares them.
        """
        if not lowered:
            return []
        handles = select(tweets.c.author).where(tweets.c.author.is_not(None)).distinct()
        return [handle for handle in self.db.column(handles) if handle.lower() in lowered]

    def local_accounts(self) -> list[str]:
        """The accounts that count only within their file."""
        return self.db.column(select(tweets.c.account).where(tweets.c.account.startswith(LOCAL)).distinct())

    def author_names(self) -> set[str]:
        """Every author's handle, id and account, in lower case."""
        rows = self.db.rows(select(*tweets.c["author", "author_id", "account"]).distinct())
        return {str(name).lower() for row in rows for name in row if name}

    def with_relatives(self) -> list[int]:
        """The ids of the tweets that share a post with another row, or are retweeted or edited."""
        repeated = select(tweets.c.post_id).where(tweets.c.post_id.is_not(None)).group_by(tweets.c.post_id)
        reposted = select(tweets.c.repost_of).where(tweets.c.repost_of.is_not(None))
        posts = union(repeated.having(func.count() > 1), reposted)
        return self.db.column(select(tweets.c.id).where(tweets.c.post_id.in_(posts)))

    def matching(self, condition: str, below: int, relation: Select[Any] | None = None) -> Iterator[int]:
        """Yields the ids of the tweets that meet a user's SQL condition, which runs where it cannot write.

        `relation` stands in for `tweets`, if it is given.
        """
        source = "tweets"
        if relation is not None:
            sql = relation.compile(self.db.engine, compile_kwargs={"literal_binds": True})
            source = f"({sql}) AS tweets"
        # The new line ends any comment that the condition ends in.
        with self.db.query(f"SELECT id FROM {source} WHERE id < {below} AND ({condition}\n)") as (_, rows):
            yield from (row[0] for row in rows)

    def known(self, tweet_ids: Collection[int], other_digests: Collection[int]) -> list[Row]:
        """The digest and id of each tweet that has one of these X ids, or no X id and one of these digests."""
        rows = self.with_value("tweet_id", tweet_ids, "digest", "id") if self._has_any_around(tweet_ids) else []
        if other_digests:
            without_id = tweets.c.tweet_id.is_(None), self.db.among(tweets.c.digest, other_digests)
            rows += self.db.rows(self._select(["digest", "id"], *without_id))
        return rows

    def _has_any_around(self, tweet_ids: Collection[int]) -> bool:
        """Whether any stored X id is within the range of these. Files are mostly in order, so this spares a search."""
        if not tweet_ids:
            return False
        lowest_after = self.db.value(select(func.min(tweets.c.tweet_id)).where(tweets.c.tweet_id >= min(tweet_ids)))
        return lowest_after is not None and lowest_after <= max(tweet_ids)

    def add(self, columns: Columns, source: int) -> range:
        """Stores new tweets and returns their ids."""
        first = self.last_id() + 1
        ids = range(first, first + len(columns.get("text", ())))
        self.db.insert(tweets, {"id": ids, **columns}, source=source)
        return ids

    def change_metadata(self, changes: Mapping[int, Mapping[str, Any]]) -> None:
        """Changes tweets' metadata, while snapshots keep what they knew. All changes must have the same keys."""
        if not changes:
            return
        known = select(members.c.tweet, members.c.snapshot, *tweets.c[METADATA]).where(
            members.c.snapshot.in_(select(snapshots.c.id)),
            self.db.among(members.c.tweet, changes),
            tweets.c.id == members.c.tweet,
        )
        freeze = self.db.backend.insert(frozen).from_select(["tweet", "snapshot", *METADATA], known)
        self.db.run(freeze.on_conflict_do_nothing())
        values = {name: bindparam(name, type_=AsGiven()) for name in next(iter(changes.values()))}
        statement = update(tweets).where(tweets.c.id == bindparam("row")).values(values)
        self.db.run(statement, [{"row": row, **change} for row, change in changes.items()])
        self.save_progress("metadata", 0, str(self.metadata_changes() + 1))

    def metadata_changes(self) -> int:
        """How many times `change_metadata` has changed any."""
        return int(self.progress("metadata")[1] or 0)

    def progress(self, name: str) -> tuple[int, str | None]:
        """The last tweet that the named pass has seen, and the state that it saved."""
        rows = self.db.rows(select(progress.c.through, progress.c.state).where(progress.c.name == name))
        return (rows[0].through, rows[0].state) if rows else (0, None)

    def save_progress(self, name: str, through: int, state: str | None = None) -> None:
        self.db.put(progress, name=name, through=through, state=state)

    def revisit_from(self, tweet: int) -> None:
        """Sets back the labellers and passes that read metadata, so that they see this tweet again."""
        self.db.run(update(labellers).where(labellers.c.labelled_through >= tweet).values(labelled_through=tweet - 1))
        behind = progress.c.through >= tweet, progress.c.name != "search"
        self.db.run(update(progress).where(*behind).values(through=tweet - 1))

    def replace_entities(self, start: int, end: int, columns: Columns) -> None:
        """Replaces the hashtags, mentions and links of the tweets after `start`, through `end`."""
        with self.db.transaction():
            self.db.run(delete(entities).where(entities.c.tweet > start, entities.c.tweet <= end))
            self.db.insert(entities, columns)
            self.save_progress("entities", end)

    def analyse(self) -> None:
        """Refreshes the query planner's statistics."""
        # Statistics of a tiny database would make the planner scan it whole, for every batch, as it grows.
        if self.last_id() > BATCH:
            with self.db.writing():
                self.db.backend.analyse()
