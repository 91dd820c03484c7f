"""Erasing tweets, and freeing what nothing refers to."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import delete, exists, func, literal, null, or_, select, union, update

from corpus.errors import CorpusError
from corpus.store.columns import AsGiven
from corpus.store.engine import Queries
from corpus.store.records import ERASED, Row, in_batches
from corpus.store.tables import (
    METADATA,
    annotations,
    dropped,
    entities,
    experiments,
    frozen,
    funnels,
    labellers,
    labels,
    members,
    models,
    passes,
    predictions,
    progress,
    recipe_labels,
    rejects,
    snapshots,
    tagged,
    taggers,
    task_tweets,
    tasks,
    tweets,
    vector_sets,
    withdrawn,
)
from corpus.store.tags import Tags

_WIDE_RANGE = 100_000
_UNFINISHED = "erasure"  # its row in `_progress`, while erased rows' bytes may be left in the files
_SETTINGS = (
    snapshots.c.recipe,
    passes.c.recipe,
    experiments.c.configuration,
    vector_sets.c.settings,
    labellers.c.settings,
    tasks.c.settings,
)


class Erasure(Queries):
    def count(self) -> int:
        return int(self.db.value(select(func.count()).where(withdrawn.c.reason == ERASED)))

    def check_none_since(self, count: int, work: str) -> None:
        """What learnt from a tweet that was forgotten meanwhile must not be stored."""
        if count != self.count():
            raise CorpusError(f"tweets were forgotten while {work}, so nothing is stored. Run it again.")

    def stamp(self) -> tuple[Any, ...]:
        """It changes with withdrawals, and when a snapshot, experiment, model or labeller comes or goes."""
        hidden = select(func.count(), func.sum(withdrawn.c.tweet), func.count().filter(withdrawn.c.reason == ERASED))
        named = (
            snapshots.c["id", "name", "content_hash"],
            experiments.c["id", "created_at"],
            models.c["name", "experiment"],
        )
        with self.db.reading():
            queries = hidden, select(labellers.c.name, labellers.c.origin), *(select(*columns) for columns in named)
            return tuple(frozenset(map(tuple, self.db.rows(query))) for query in queries)

    def snapshots_holding(self, ids: Collection[int]) -> list[str]:
        holds = exists().where(members.c.snapshot == snapshots.c.id, self.db.among(members.c.tweet, ids))
        return self.db.column(select(snapshots.c.name).where(holds).order_by(snapshots.c.id))

    def erase(self, erased: list[int]) -> None:
        """Keeps a tweet's row and digest, and a member's label and split, which snapshots' hashes need."""
        blanks = dict.fromkeys(("text", "tweet_id", "post_id", *METADATA))
        tags = Tags(self.db)
        tags.index.restore()
        for ids in in_batches(erased):
            self.db.run(update(tweets).where(self.db.among(tweets.c.id, ids)).values(blanks))
            for table in (labels, frozen, entities, predictions, annotations, task_tweets, recipe_labels):
                self.db.run(delete(table).where(self.db.among(table.c.tweet, ids)))
            theirs = members.c.snapshot.in_(select(snapshots.c.id)), self.db.among(members.c.tweet, ids)
            self.db.run(update(members).where(*theirs).values(author=None, author_id=None))
            tags.remove(ids)

    def referring(self, columns: Sequence[str], handles: Collection[str], ids: Collection[int]) -> Iterator[Row]:
        """Tweet, snapshot and columns of the rows that have `extra` or may refer to these authors.

        The snapshot is None for a row of `tweets`, and else the one that keeps the row as it was frozen.
        """
        for table, snapshot in ((tweets, null()), (frozen, frozen.c.snapshot)):
            own = table.c
            may_refer = or_(
                own.extra.is_not(None),
                tweets.c.platform == "bluesky",
                *(self.db.among(column, handles) for column in own["reply_to_author", "retweeted_author"]),
                *(self.db.among(column, ids) for column in own["reply_to_author_id", "retweeted_author_id"]),
            )
            cells = [self.db.plain(own.get(name, tweets.c[name])) for name in columns]
            query = select(tweets.c.id, snapshot, *cells).where(may_refer, tweets.c.text.is_not(None))
            if table is frozen:
                query = query.where(frozen.c.tweet == tweets.c.id)
            for start in range(0, self.db.last_id(tweets), _WIDE_RANGE):
                yield from self.db.tuples(query.where(tweets.c.id > start, tweets.c.id <= start + _WIDE_RANGE))

    def referred_handles(self, lowered: Collection[str]) -> list[str]:
        """How replies and reposts spell these handles."""
        columns = [column for table in (tweets, frozen) for column in table.c["reply_to_author", "retweeted_author"]]
        spellings = union(*(select(column).where(column.is_not(None)) for column in columns))
        return [handle for handle in self.db.column(spellings) if handle.lower() in lowered] if lowered else []

    def change_referring(self, tweet: int, snapshot: int | None, changes: Mapping[str, Any]) -> None:
        if snapshot is None:
            statement = update(tweets).where(tweets.c.id == tweet)
        else:
            statement = update(frozen).where(frozen.c.tweet == tweet, frozen.c.snapshot == snapshot)
        self.db.run(statement.values({name: literal(value, AsGiven()) for name, value in changes.items()}))

    def kept_lines(self) -> list[Row]:
        """Id and raw line of rejects."""
        return self.db.rows(select(rejects.c.id, rejects.c.raw).where(rejects.c.raw.is_not(None)))

    def erase_lines(self, ids: Collection[int]) -> None:
        self.db.run(update(rejects).where(self.db.among(rejects.c.id, ids)).values(raw=None))

    def rewrite_settings(self, change: Callable[[Any], Any]) -> None:
        """Recipes and configurations, where a user's condition may name an author."""
        for column in _SETTINGS:
            [key] = column.table.primary_key
            for row, settings in self.db.rows(select(key, column)):
                if (changed := change(settings)) != settings:
                    self.db.run(update(column.table).where(key == row).values({column: changed}))

    def prune(self) -> dict[str, int]:
        """Passes and tags that no snapshot refers to. What `corpus tag` was asked for stays."""
        with self.db.transaction():
            # The first format kept a forgotten tweet's id and predictions.
            self.erase(self.db.column(select(withdrawn.c.tweet).where(withdrawn.c.reason == ERASED)))
            unused = select(passes.c.id).where(passes.c.id.not_in(select(snapshots.c["pass"])))
            for table in (dropped, funnels):
                self.db.run(delete(table).where(table.c["pass"].in_(unused)))
            freed = {"passes": self.db.run(delete(passes).where(passes.c.id.in_(unused))), "tagged_tweets": 0}
            for tagger in self.db.column(select(taggers.c.id).where(taggers.c.requested.is_(None))):
                pinning = select(snapshots.c.id).where(snapshots.c.tagger == tagger)
                is_member = exists().where(members.c.snapshot.in_(pinning), members.c.tweet == tagged.c.tweet)
                loose = self.db.column(select(tagged.c.tweet).where(tagged.c.tagger == tagger, ~is_member))
                for ids in in_batches(loose, 50_000):
                    Tags(self.db).remove(ids, tagged.c.tagger == tagger)
                freed["tagged_tweets"] += len(loose)
        return freed

    def begin(self) -> None:
        """Records an erasure in the transaction that deletes its rows. Only `compact` takes the record away."""
        self.db.put(progress, name=_UNFINISHED, through=0)

    def is_unfinished(self) -> bool:
        return self.db.value(select(progress.c.name).where(progress.c.name == _UNFINISHED)) is not None

    def compact(self) -> str | None:
        """Rewrites the database's files. Returns what kept that from finishing, if anything did."""
        with self.db.writing(), self.db.explained():
            obstacle = self.db.backend.compact()
            if obstacle is None:
                self.db.run(delete(progress).where(progress.c.name == _UNFINISHED))
        return obstacle
