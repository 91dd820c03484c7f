"""The one way to read a snapshot: metadata as it was frozen, and withdrawn tweets left out."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, FromClause, Select, case, exists, func, select

from corpus.store.engine import Queries
from corpus.store.records import BATCH, Row, Snapshot
from corpus.store.tables import CLEAN_TEXT, METADATA, frozen, members, repeats, tagged, tweets, withdrawn
from corpus.store.tweets import is_shown


class Members(Queries):
    """Columns are named as in `tweets`, with tweet, label, split, duplicate_key, clean_text and tokens besides."""

    def _select(self, snapshot: Snapshot, member: FromClause, names: Sequence[str], plain: bool = True) -> Select[Any]:
        columns = (_column(member, name).label(name) for name in names)
        # Outer joins keep SQLite to this order, and both databases skip those that no column needs.
        return select(*map(self.db.plain, columns) if plain else columns).select_from(
            member.outerjoin(tweets, tweets.c.id == member.c.tweet)
            .outerjoin(tagged, (tagged.c.tweet == member.c.tweet) & (tagged.c.tagger == snapshot.tagger))
            .outerjoin(frozen, (frozen.c.tweet == member.c.tweet) & (frozen.c.snapshot == snapshot.id))
            .outerjoin(withdrawn, withdrawn.c.tweet == member.c.tweet)
        )

    def batches(self, snapshot: Snapshot, *names: str, withdrawn_too: bool = False) -> Iterator[list[Row]]:
        """Rows of `tweet` and the named columns, in the order of `tweet`. `withdrawn` names the reason."""
        return self._paged(self.db.rows, BATCH, snapshot, names, withdrawn_too)

    def parts(self, snapshot: Snapshot, *names: str, withdrawn_too: bool = False) -> Iterator[list[Sequence[Any]]]:
        """The same by column, which is quicker."""
        for rows in self._paged(self.db.tuples, 5 * BATCH, snapshot, names, withdrawn_too):
            yield list(zip(*rows, strict=True))

    def columns(self, snapshot: Snapshot, *names: str, withdrawn_too: bool = False) -> dict[str, list[Any]]:
        """The same, whole."""
        whole: dict[str, list[Any]] = {name: [] for name in ("tweet", *names)}
        for part in self.parts(snapshot, *names, withdrawn_too=withdrawn_too):
            for column, cells in zip(whole.values(), part, strict=True):
                column += cells
        return whole

    def _paged(
        self,
        run: Callable[[Select[Any]], list[Row]],
        size: int,
        snapshot: Snapshot,
        names: Sequence[str],
        withdrawn_too: bool,
    ) -> Iterator[list[Row]]:
        chosen = select(members).where(_in(snapshot)) if withdrawn_too else _of(snapshot)
        after = 0
        while True:
            part = chosen.where(members.c.tweet > after).order_by(members.c.tweet).limit(size).subquery()
            if not (rows := run(self._select(snapshot, part, ["tweet", *names]).order_by(part.c.tweet))):
                return
            yield rows
            after = rows[-1][0]

    def fetch(self, snapshot: Snapshot, ids: Collection[int], *names: str, order: str = "tweet") -> list[Row]:
        part = _of(snapshot).where(self.db.among(members.c.tweet, ids)).subquery()
        return self.db.rows(self._select(snapshot, part, names).order_by(_column(part, order)))

    def count(self, snapshot: Snapshot) -> int:
        hidden = (
            select(func.count())
            .select_from(withdrawn)
            .where(exists().where(_in(snapshot), members.c.tweet == withdrawn.c.tweet))
        )
        return snapshot.tweets - int(self.db.value(hidden))

    def counts(self, snapshot: Snapshot, *names: str) -> list[Row]:
        """The named columns' values, each with its number of members. `month` is a column here."""
        rows = self._select(snapshot, _of(snapshot).subquery(), ["created_at" if n == "month" else n for n in names])
        found = rows.subquery()
        keys = [func.substr(found.c.created_at, 1, 7) if name == "month" else found.c[name] for name in names]
        keyed = select(*(key.label(name) for key, name in zip(keys, names, strict=True))).subquery()
        return self.db.rows(select(*keyed.c, func.count().label("tweets")).group_by(*keyed.c))

    def repeats(self, snapshot: Snapshot, ids: Collection[int] | None = None) -> list[Row]:
        """Tweet and source, for members that other sources held too when the snapshot was made."""
        chosen: ColumnElement[bool] = repeats.c.tweet.in_(_of(snapshot).with_only_columns(members.c.tweet))
        chosen = chosen if ids is None else self.db.among(repeats.c.tweet, ids)
        return self.db.rows(select(repeats).where(chosen, repeats.c.source <= snapshot.recipe["last_source"]))

    def as_tweets(self, snapshot: Snapshot) -> Select[Any]:
        """Stands in for `tweets` under a user's condition."""
        return self._select(snapshot, _of(snapshot).subquery(), tweets.c.keys(), plain=False)


def _in(snapshot: Snapshot) -> ColumnElement[bool]:
    return members.c.snapshot == snapshot.id


def _of(snapshot: Snapshot) -> Select[Any]:
    return select(members).where(_in(snapshot), is_shown(members.c.tweet))


def _column(member: FromClause, name: str) -> ColumnElement[Any]:
    if name in METADATA:
        as_frozen = case((frozen.c.tweet.is_(None), tweets.c[name]), else_=frozen.c[name])
        return func.coalesce(as_frozen, member.c[name]) if name in member.c else as_frozen
    if name == "clean_text":
        return CLEAN_TEXT
    if name == "withdrawn":
        return withdrawn.c.reason
    return next(relation.c[name] for relation in (member, tweets, tagged) if name in relation.c)
