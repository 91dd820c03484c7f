"""What tweets are grouped by. Ids come as one text for each group, which is far quicker than a row for each tweet."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Text, cast, func, select

from corpus.store.engine import Queries
from corpus.store.tables import copy_keys, entities, labels, tweets
from corpus.store.tweets import limited_to

if TYPE_CHECKING:
    from corpus.runtime.arrays import Ints

Groups = dict[str | None, "Ints"]  # tweets' ids by a value


def _as_array(ids: str | None) -> Ints:
    import numpy as np  # only now, so that `corpus sql` starts without it

    return np.fromstring(ids or "", np.int64, sep=",")


class Grouping(Queries):
    def _grouped(self, value: ColumnElement[Any], tweet: ColumnElement[int], *conditions: Any) -> Groups:
        query = select(value.label("grouped_by"), func.aggregate_strings(cast(tweet, Text), ",")).where(*conditions)
        return {name: _as_array(ids) for name, ids in self.db.tuples(query.group_by("grouped_by"))}

    def held_by(self, sources: Collection[int]) -> Iterator[Ints]:
        """Batches of the ids of these sources' tweets, or of all if none is given. Erased ones are left out."""
        conditions = [tweets.c.text.is_not(None), *limited_to(sources)]
        for in_range in self.db.id_ranges(tweets.c.id, tweets):
            ids = self.db.value(
                select(func.aggregate_strings(cast(tweets.c.id, Text), ",")).where(in_range, *conditions)
            )
            yield _as_array(ids)

    def by_day(self) -> Groups:
        return {
            day and str(day): ids for day, ids in self._grouped(func.date(tweets.c.created_at), tweets.c.id).items()
        }

    def by_platform(self) -> Groups:
        return self._grouped(tweets.c.platform, tweets.c.id)

    def by_label(self, labeller: str) -> Groups:
        return self._grouped(labels.c.label, labels.c.tweet, labels.c.labeller == labeller)

    def by_hashtag(self) -> Groups:
        return self._grouped(entities.c.value, entities.c.tweet, entities.c.kind == "h")

    def extras(self) -> Iterator[tuple[int, str]]:
        """Each tweet that has `extra`, with it as JSON."""
        for in_range in self.db.id_ranges(tweets.c.id, tweets):
            query = select(tweets.c.id, self.db.plain(tweets.c.extra)).where(in_range, tweets.c.extra.is_not(None))
            yield from self.db.tuples(query)

    def copy_keys(self) -> bytes:
        """Those that are stored, from the first tweet on."""
        return b"".join(self.db.column(select(copy_keys.c["keys"]).order_by(copy_keys.c.first)))

    def add_copy_keys(self, first: int, keys: bytes) -> None:
        self.db.run(copy_keys.insert().values(first=first, keys=keys))
