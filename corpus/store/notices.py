"""Notices, the tweets that they withdraw, and the tombstones of bans."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import ColumnElement, delete, exists, func, or_, select

from corpus.store.engine import Queries
from corpus.store.records import ERASED, Row, by_column, in_batches
from corpus.store.tables import members, notices, tombstones, tweets, vocabularies, withdrawn
from corpus.store.terms import Terms

_ACTIVE = notices.c.active == 1
_ON_POST = notices.c.kind == "post"


class Notices(Queries):
    def record(self, events: list[dict[str, Any]]) -> None:
        """Stores events as notices.

        Of two on one subject and reason the later stands or, if either has no date, the later to arrive.
        """
        insert = self.db.backend.insert(notices)
        new = insert.excluded
        old = notices.c
        upsert = insert.on_conflict_do_update(
            index_elements=notices.primary_key.columns.keys(),
            set_={"active": new.active, "event_at": new.event_at},
            where=or_(new.event_at.is_(None), old.event_at.is_(None), new.event_at >= old.event_at),
        )
        self.db.run(upsert, events)

    def any_active(self) -> bool:
        """Whether any notice is in force."""
        return self.db.value(select(notices.c.active).where(_ACTIVE).limit(1)) is not None

    def on(self, kind: str, subjects: Collection[str]) -> list[Row]:
        """The notices in force on these posts or authors, as rows of kind, platform, subject, reason and event_at."""
        chosen = self.db.among(notices.c.subject, subjects), notices.c.kind == kind, _ACTIVE
        return self._rows(*chosen) if subjects else []

    def _rows(self, *conditions: ColumnElement[bool]) -> list[Row]:
        columns = *notices.c["kind", "platform", "subject", "reason"], self.db.plain(notices.c.event_at)
        return self.db.rows(select(*columns).where(*conditions))

    def in_force(self) -> list[Row]:
        """The notices on authors, and on posts that a stored tweet is, retweets or began as. Rows are as from `on`."""
        is_relevant = or_(
            ~_ON_POST,
            exists().where(tweets.c.post_id == notices.c.subject),
            notices.c.subject.in_(select(tweets.c.repost_of).where(tweets.c.repost_of.is_not(None))),
            notices.c.tweet_id.in_(select(tweets.c.first_version).where(tweets.c.first_version.is_not(None))),
        )
        return self._rows(_ACTIVE, is_relevant)

    def withdrawn(self) -> dict[int, str]:
        """The reason of each withdrawn tweet, by id, the erased included."""
        return dict(self.db.rows(select(withdrawn.c.tweet, withdrawn.c.reason)))

    def withdraw(self, reasons: Mapping[int, str], restored: Collection[int] = ()) -> None:
        """Withdraws tweets for these reasons, and shows the restored ones again, unless they are erased.

        Vocabularies that counted any of these tweets, or lacked them, are emptied until they are counted again.
        """
        with self.db.transaction():
            for ids in in_batches([*reasons, *restored], 50_000):
                chosen = self.db.among(withdrawn.c.tweet, ids), withdrawn.c.reason != ERASED
                self.db.run(delete(withdrawn).where(*chosen))
                self._empty_vocabularies(ids)
            self.db.insert(withdrawn, by_column("tweet reason", list(reasons.items())))

    def _empty_vocabularies(self, ids: Collection[int]) -> None:
        holds = exists().where(members.c.snapshot == vocabularies.c.snapshot, self.db.among(members.c.tweet, ids))
        if stale := self.db.column(select(vocabularies.c.snapshot).where(holds)):
            Terms(self.db).empty(stale)

    def any_tombstone(self) -> bool:
        return self.db.value(select(tombstones.c.mark).limit(1)) is not None

    def bans_of(self, marks: Iterable[int], only_inherited: bool = False) -> dict[int, int]:
        """Maps each of these marks that is a tombstone to a ban that left it."""
        chosen = self.db.among(tombstones.c.mark, list(marks))
        if only_inherited:
            chosen &= tombstones.c.inherited == 1
        return dict(self.db.rows(select(tombstones.c.mark, func.min(tombstones.c.ban)).where(chosen).group_by("mark")))

    def ban(self, marks_and_bans: Iterable[tuple[int, int]]) -> None:
        """Leaves a tombstone for each pair of a mark and its ban."""
        self.db.add_new(tombstones, [{"mark": mark, "ban": ban} for mark, ban in marks_and_bans])

    def lift(self, mark: int) -> bool:
        """Removes all tombstones of the bans that left this mark. Returns whether there were any."""
        bans = self.db.column(select(tombstones.c.ban).where(tombstones.c.mark == mark))
        return self.db.run(delete(tombstones).where(self.db.among(tombstones.c.ban, bans))) > 0
