"""Tweets, and how far each pass over them has come."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from msgspec import msgpack
from sqlalchemy import ColumnElement, Select, bindparam, delete, exists, func, or_, select, union, update

from corpus.readers.scopes import LOCAL, PRIVATE_CHATS
from corpus.scheme import UNKNOWN
from corpus.store.columns import AsGiven
from corpus.store.engine import Queries
from corpus.store.records import BATCH, Columns, Row, by_column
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

_WIDE_RANGE = 100_000
_HAS_TEXT = tweets.c.text.is_not(None)


def is_shown(tweet: ColumnElement[int]) -> ColumnElement[bool]:
    return ~exists().where(withdrawn.c.tweet == tweet)


def is_from(sources: Collection[int]) -> ColumnElement[bool]:
    repeated = exists().where(repeats.c.tweet == tweets.c.id, repeats.c.source.in_(sources))
    return tweets.c.source.in_(sources) | repeated


class Tweets(Queries):
    """Rows hold the columns that are asked for, in that order. Erased tweets are never among them."""

    def last_id(self) -> int:
        return self.db.last_id(tweets)

    def pseudonym_key(self) -> str:
        return str(self.db.value(select(secrets.c.value).where(secrets.c.name == "pseudonyms")))

    def _select(self, columns: Sequence[str], *conditions: ColumnElement[bool]) -> Select[Any]:
        return select(*(self.db.plain(tweets.c[name]) for name in columns)).where(_HAS_TEXT, *conditions)

    def fetch(self, ids: Collection[int], *columns: str, order: str = "id") -> list[Row]:
        return self.db.rows(self._select(columns, self.db.among(tweets.c.id, ids)).order_by(tweets.c[order]))

    def packed(self, ids: Collection[int], columns: Sequence[str]) -> bytes:
        """The same as MessagePack, which reaches a worker sooner than pickled rows do."""
        is_range = isinstance(ids, range)
        chosen = tweets.c.id.between(min(ids), max(ids)) if is_range else self.db.among(tweets.c.id, ids)
        return msgpack.encode(self.db.tuples(self._select(columns, chosen).order_by(tweets.c.id)))

    def digest_of(self, tweet: int) -> int | None:
        """Of an erased tweet too."""
        found: int | None = self.db.value(select(tweets.c.digest).where(self.db.among(tweets.c.id, [tweet])))
        return found

    def shown(self, ids: Collection[int], *columns: str) -> list[Row]:
        """The same, less those that are withdrawn."""
        chosen = self.db.among(tweets.c.id, ids), is_shown(tweets.c.id)
        return self.db.rows(self._select(columns, *chosen).order_by(tweets.c.id))

    def between(self, start: int, end: int, *columns: str) -> list[Row]:
        """After `start`, through `end`."""
        return self.db.rows(self._select(columns, tweets.c.id > start, tweets.c.id <= end).order_by(tweets.c.id))

    def _scan(self, columns: Sequence[str], *conditions: ColumnElement[bool], after: int = 0) -> Iterator[list[Row]]:
        for start in range(after, self.last_id(), _WIDE_RANGE):
            in_range = tweets.c.id > start, tweets.c.id <= start + _WIDE_RANGE
            yield self.db.tuples(self._select(columns, *in_range, *conditions))

    def ids_from(self, sources: Collection[int], below: int) -> Iterator[list[int]]:
        """Of all sources where none is given."""
        for rows in self._scan(["id"], tweets.c.id < below, *[is_from(sources)] * bool(sources)):
            yield [tweet for (tweet,) in rows]

    def digest_table(self) -> Any:
        """Ids and digests of those that are shown, as two arrays."""
        import numpy as np

        parts = [
            np.array(rows, np.int64).reshape(-1, 2) for rows in self._scan(["id", "digest"], is_shown(tweets.c.id))
        ]
        return np.concatenate([np.empty((0, 2), np.int64), *parts]).T

    def by_digest(self, digests: Collection[int]) -> dict[int, int]:
        """The ids of the tweets that have these digests. It reads the whole table."""
        return dict(map(tuple, self.with_value("digest", digests, "digest", "id")))

    def authors_from(self, sources: Collection[int]) -> Iterator[list[Row]]:
        """Handle and id, of X's tweets that are shown and have both."""
        both = tweets.c.author.is_not(None), tweets.c.author_id.is_not(None), tweets.c.platform == "x"
        return self._scan(["author", "author_id"], *both, is_shown(tweets.c.id), *[is_from(sources)] * bool(sources))

    def possible_copies(self, after: int, *columns: str) -> Iterator[list[Row]]:
        """Those without a platform's id, retweets and forwards."""
        derived = or_(
            tweets.c.post_id.is_(None),
            tweets.c.platform == UNKNOWN,
            tweets.c.text.like("%RT @%"),
            *(column.is_not(None) for column in tweets.c["repost_of", "retweeted_author", "retweeted_author_id"]),
        )
        return self._scan(columns, derived, after=after)

    def with_local_ids(self, *columns: str) -> Iterator[list[Row]]:
        """Those whose id counts only within its file."""
        return self._scan(columns, tweets.c.post_id.startswith(LOCAL))

    def of_edited_posts(self, *columns: str) -> list[Row]:
        """Every version of the posts that have several, and of which any has the time or the id of an edit."""
        timed = select(tweets.c.post_id).where(tweets.c.version_at.is_not(None))
        repeated = select(tweets.c.post_id).where(tweets.c.post_id.in_(timed)).group_by(tweets.c.post_id)
        firsts = select(tweets.c.first_version).where(tweets.c.first_version.is_not(None))
        conditions = (
            tweets.c.post_id.in_(repeated.having(func.count() > 1)),
            tweets.c.first_version.is_not(None) & tweets.c.post_id.is_not(None),
            tweets.c.tweet_id.in_(firsts) & tweets.c.first_version.is_(None),
        )
        return [row for condition in conditions for row in self.db.rows(self._select(columns, condition))]

    def edits_with_narrow_ids(self, *columns: str) -> list[Row]:
        """Edits whose id counts only within a file or a private chat."""
        is_narrow = or_(*(tweets.c.post_id.startswith(start) for start in (LOCAL, *PRIVATE_CHATS)))
        return self.db.rows(self._select(columns, tweets.c.version_at.is_not(None), is_narrow))

    def with_value(self, column: str, values: Collection[Any], *columns: str) -> list[Row]:
        return self.db.rows(self._select(columns, self.db.among(tweets.c[column], values))) if values else []

    def spellings_of_handles(self, lowered: Collection[str]) -> list[str]:
        """PostgreSQL's lower() depends on its locale, so Python decides."""
        handles = select(tweets.c.author).where(tweets.c.author.is_not(None)).distinct()
        return [handle for handle in self.db.column(handles) if handle.lower() in lowered] if lowered else []

    def local_accounts(self) -> list[str]:
        """The accounts that count only within their file."""
        return self.db.column(select(tweets.c.account).where(tweets.c.account.startswith(LOCAL)).distinct())

    def author_names(self) -> set[str]:
        """Every handle and id, in lower case."""
        rows = self.db.rows(select(*tweets.c["author", "author_id", "account"]).distinct())
        return {str(name).lower() for row in rows for name in row if name}

    def with_relatives(self) -> list[int]:
        """Those that share a post with another row, or are retweeted or edited."""
        repeated = select(tweets.c.post_id).where(tweets.c.post_id.is_not(None)).group_by(tweets.c.post_id)
        posts = union(
            repeated.having(func.count() > 1), select(tweets.c.repost_of).where(tweets.c.repost_of.is_not(None))
        )
        return self.db.column(select(tweets.c.id).where(tweets.c.post_id.in_(posts)))

    def meeting(self, condition: str, below: int, relation: Select[Any] | None = None) -> Iterator[int]:
        """A user's condition on `tweets`, or on a relation that stands in for it. It runs where it cannot write."""
        source = "tweets"
        if relation is not None:
            source = f"({relation.compile(self.db.engine, compile_kwargs={'literal_binds': True})}) AS tweets"
        with self.db.query(f"SELECT id FROM {source} WHERE id < {below} AND ({condition}\n)") as (_, rows):
            yield from (row[0] for row in rows)

    def known(self, tweet_ids: Collection[int], other_digests: Collection[int]) -> list[Row]:
        """Digest and id of the stored tweets that have one of these X ids, or no X id and one of these digests."""
        found = self.with_value("tweet_id", tweet_ids, "digest", "id")
        if other_digests:
            without_id = tweets.c.tweet_id.is_(None), self.db.among(tweets.c.digest, other_digests)
            found += self.db.rows(self._select(["digest", "id"], *without_id))
        return found

    def add(self, columns: Columns, source: int) -> range:
        first = self.last_id() + 1
        ids = range(first, first + len(columns.get("text", ())))
        self.db.insert(tweets, {"id": ids, **columns}, source=source)
        return ids

    def change_metadata(self, changes: Mapping[int, Mapping[str, Any]]) -> None:
        """Each change has the same keys. Snapshots keep what they knew."""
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

    def progress(self, name: str) -> tuple[int, str | None]:
        """The last tweet that a pass has seen, and what it noted."""
        rows = self.db.rows(select(progress.c.through, progress.c.state).where(progress.c.name == name))
        return (rows[0].through, rows[0].state) if rows else (0, None)

    def save_progress(self, name: str, through: int, state: str | None = None) -> None:
        self.db.put(progress, name=name, through=through, state=state)

    def revisit_from(self, tweet: int) -> None:
        """Passes that read metadata must look at this tweet again."""
        self.db.run(update(labellers).where(labellers.c.labelled_through >= tweet).values(labelled_through=tweet - 1))
        behind = progress.c.through >= tweet, progress.c.name != "search"
        self.db.run(update(progress).where(*behind).values(through=tweet - 1))

    def replace_entities(self, start: int, end: int, rows: Sequence[tuple[int, str, str, str | None]]) -> None:
        with self.db.transaction():
            self.db.run(delete(entities).where(entities.c.tweet > start, entities.c.tweet <= end))
            self.db.insert(entities, by_column("tweet kind value domain", rows))
            self.save_progress("entities", end)

    def analyse(self) -> None:
        # Statistics of a tiny database would make the planner scan it whole, for every batch, as it grows.
        if self.last_id() > BATCH:
            with self.db.writing():
                self.db.backend.analyse()
