"""Erasing tweets, and freeing what nothing refers to."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import delete, exists, func, literal, null, or_, select, union, update

from corpus.errors import CorpusError
from corpus.store.columns import AsGiven
from corpus.store.engine import Database, Queries
from corpus.store.flags import Flag
from corpus.store.records import ERASED, Row, in_batches
from corpus.store.tables import (
    METADATA,
    annotations,
    copy_keys,
    dropped,
    earlier_answers,
    entities,
    experiments,
    frozen,
    funnels,
    labellers,
    labels,
    members,
    models,
    passed_over,
    passes,
    predictions,
    recipe_exclusions,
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

_OF_TASKS = (annotations, task_tweets, earlier_answers)
_SETTINGS = (
    snapshots.c.recipe,
    passes.c.recipe,
    experiments.c.configuration,
    vector_sets.c.settings,
    labellers.c.settings,
    tasks.c.settings,
)


class Erasure(Queries):
    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self._tags = Tags(db)
        self._unfinished = Flag(db, "erasure")  # set while erased rows' bytes may be left in the files

    def count(self) -> int:
        """The number of erased tweets."""
        return int(self.db.value(select(func.count()).where(withdrawn.c.reason == ERASED)))

    def check_none_since(self, count: int, work: str) -> None:
        """Fails if tweets were erased since `count` was taken: what learnt from them must not be stored."""
        if count != self.count():
            raise CorpusError(f"tweets were forgotten while {work}, so nothing is stored. Run it again.")

    def stamp(self) -> tuple[Any, ...]:
        """A value that changes with withdrawals, and when a snapshot, experiment, model or labeller comes or goes."""
        queries = (
            select(func.count(), func.sum(withdrawn.c.tweet), func.count().filter(withdrawn.c.reason == ERASED)),
            select(labellers.c.name, labellers.c.origin),
            select(snapshots.c.id, snapshots.c.name, snapshots.c.content_hash),
            select(experiments.c.id, experiments.c.created_at),
            select(models.c.name, models.c.experiment),
        )
        with self.db.reading():
            return tuple(frozenset(map(tuple, self.db.rows(query))) for query in queries)

    def snapshots_holding(self, ids: Collection[int]) -> list[str]:
        """The names of the snapshots that hold any of these tweets, oldest first."""
        holds = exists().where(members.c.snapshot == snapshots.c.id, self.db.among(members.c.tweet, ids))
        return self.db.column(select(snapshots.c.name).where(holds).order_by(snapshots.c.id))

    def erase(self, erased: list[int]) -> None:
        """Blanks the tweets, and deletes all that was derived from them.

        A tweet's row and digest stay, and so do a member's label and split, which snapshots' hashes need.
        """
        blanks = dict.fromkeys(("text", "tweet_id", "post_id", *METADATA))
        self._tags.index.restore()
        self.db.run(delete(copy_keys))
        for ids in in_batches(erased):
            self.db.run(update(tweets).where(self.db.among(tweets.c.id, ids)).values(blanks))
            for table in (labels, passed_over, frozen, entities, predictions, recipe_labels, *_OF_TASKS):
                self.db.run(delete(table).where(self.db.among(table.c.tweet, ids)))
            memberships = members.c.snapshot.in_(select(snapshots.c.id)), self.db.among(members.c.tweet, ids)
            self.db.run(update(members).where(*memberships).values(author=None, author_id=None))
            self._tags.remove(ids)
            self._erase_verdicts(ids)

    def _erase_verdicts(self, ids: Collection[int]) -> None:
        """Takes what users' functions said of these tweets out of recipes, which now leave them out as deleted."""
        digests = select(tweets.c.digest).where(self.db.among(tweets.c.id, ids))
        by_functions = recipe_exclusions.c.rule.not_in(["deleted", "held_out"]), recipe_exclusions.c.digest.in_(digests)
        self.db.run(update(recipe_exclusions).where(*by_functions).values(rule="deleted"))

    def referring(self, columns: Sequence[str], handles: Collection[str], ids: Collection[int]) -> Iterator[Row]:
        """Yields tweet, snapshot and columns of the rows that have `extra` or may refer to these authors.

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
            for in_range in self.db.id_ranges(tweets.c.id, tweets):
                yield from self.db.tuples(query.where(in_range))

    def referred_handles(self, lowered: Collection[str]) -> list[str]:
        """The spellings that replies and reposts have of these lower-case handles."""
        if not lowered:
            return []
        columns = [column for table in (tweets, frozen) for column in table.c["reply_to_author", "retweeted_author"]]
        spellings = union(*(select(column).where(column.is_not(None)) for column in columns))
        return [handle for handle in self.db.column(spellings) if handle.lower() in lowered]

    def change_referring(self, tweet: int, snapshot: int | None, changes: Mapping[str, Any]) -> None:
        """Changes a row that `referring` gave."""
        if snapshot is None:
            statement = update(tweets).where(tweets.c.id == tweet)
        else:
            statement = update(frozen).where(frozen.c.tweet == tweet, frozen.c.snapshot == snapshot)
        self.db.run(statement.values({name: literal(value, AsGiven()) for name, value in changes.items()}))

    def reject_lines(self) -> list[Row]:
        """The id and raw line of each reject that still has its line."""
        return self.db.rows(select(rejects.c.id, rejects.c.raw).where(rejects.c.raw.is_not(None)))

    def erase_lines(self, ids: Collection[int]) -> None:
        """Blanks the raw lines of these rejects."""
        self.db.run(update(rejects).where(self.db.among(rejects.c.id, ids)).values(raw=None))

    def rewrite_settings(self, change: Callable[[Any], Any]) -> None:
        """Applies `change` to all recipes and configurations, where a user's condition may name an author."""
        for column in _SETTINGS:
            [key] = column.table.primary_key
            for row, settings in self.db.rows(select(key, column)):
                changed = change(settings)
                if changed != settings:
                    self.db.run(update(column.table).where(key == row).values({column: changed}))

    def prune(self) -> dict[str, int]:
        """Deletes the passes and tags that no snapshot refers to, and returns how many of each."""
        with self.db.transaction():
            return {"passes": self._prune_passes(), "tagged_tweets": self._prune_tags()}

    def _prune_passes(self) -> int:
        unused = select(passes.c.id).where(passes.c.id.not_in(select(snapshots.c["pass"])))
        for table in (dropped, funnels):
            self.db.run(delete(table).where(table.c["pass"].in_(unused)))
        return self.db.run(delete(passes).where(passes.c.id.in_(unused)))

    def _prune_tags(self) -> int:
        """Deletes the tokens of tweets that are in no snapshot. What `corpus tag` was asked for stays."""
        self._tags.index.restore()
        freed = 0
        for tagger in self.db.column(select(taggers.c.id).where(taggers.c.requested.is_(None))):
            its_snapshots = select(snapshots.c.id).where(snapshots.c.tagger == tagger)
            is_member = exists().where(members.c.snapshot.in_(its_snapshots), members.c.tweet == tagged.c.tweet)
            unused = self.db.column(select(tagged.c.tweet).where(tagged.c.tagger == tagger, ~is_member))
            for ids in in_batches(unused, 50_000):
                self._tags.remove(ids, tagged.c.tagger == tagger)
            freed += len(unused)
        return freed

    def begin(self) -> None:
        """Records an erasure in the transaction that deletes its rows. Only `compact` takes the record away."""
        self._unfinished.set()

    def is_unfinished(self) -> bool:
        """Whether erased rows' bytes may still be in the files."""
        return self._unfinished.is_set()

    def compact(self) -> str | None:
        """Rewrites the database's files. Returns what kept that from finishing, if anything did."""
        with self.db.writing(), self.db.explained():
            obstacle = self.db.backend.compact()
            if obstacle is None:
                self._unfinished.clear()
        return obstacle
