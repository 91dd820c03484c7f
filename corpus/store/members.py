"""The one way to read a snapshot: metadata as it was frozen, and withdrawn tweets left out."""

from collections.abc import Callable, Collection, Iterator, Sequence
from operator import itemgetter
from typing import Any

from sqlalchemy import ColumnElement, FromClause, Select, Text, case, cast, exists, func, select

from corpus.store.engine import Queries
from corpus.store.records import BATCH, Row, Snapshot
from corpus.store.tables import CLEAN_TEXT, METADATA, frozen, members, repeats, tagged, tweets, withdrawn
from corpus.store.tweets import is_shown


class Members(Queries):
    """Reads a snapshot's members.

    Columns are named as in `tweets`, with tweet, label, split, duplicate_key, clean_text and tokens besides.
    With `withdrawn_too`, the column `withdrawn` holds the reason.
    """

    def _select(
        self, snapshot: Snapshot, member: FromClause, names: Sequence[str], plain: bool = True, order: str | None = None
    ) -> Select[Any]:
        """Joins only the tables that the columns and the order need."""
        columns: list[ColumnElement[Any]] = [_column(member, name).label(name) for name in names]
        if plain:
            columns = list(map(self.db.plain, columns))
        conditions = {
            tweets: tweets.c.id == member.c.tweet,
            tagged: (tagged.c.tweet == member.c.tweet) & (tagged.c.tagger == snapshot.tagger),
            frozen: (frozen.c.tweet == member.c.tweet) & (frozen.c.snapshot == snapshot.id),
            withdrawn: withdrawn.c.tweet == member.c.tweet,
        }
        sort_keys = [_column(member, order)] if order else []
        needed = select(*columns, *sort_keys).columns_clause_froms
        joined = member
        for table, condition in conditions.items():
            if table in needed:
                joined = joined.outerjoin(table, condition)  # an outer join keeps SQLite to this order
        return select(*columns).select_from(joined).order_by(*sort_keys)

    def batches(self, snapshot: Snapshot, *names: str, withdrawn_too: bool = False) -> Iterator[list[Row]]:
        """Yields batches of rows, in the order of `tweet`. A row holds `tweet` and the named columns."""
        return self._paged(self.db.rows, BATCH, snapshot, names, withdrawn_too)

    def column_batches(
        self, snapshot: Snapshot, *names: str, withdrawn_too: bool = False
    ) -> Iterator[list[Sequence[Any]]]:
        """Yields batches as lists of columns, `tweet` first. It is quicker than `batches`."""
        for rows in self._paged(self.db.tuples, 5 * BATCH, snapshot, names, withdrawn_too):
            yield list(zip(*rows, strict=True))

    def columns(self, snapshot: Snapshot, *names: str, withdrawn_too: bool = False) -> dict[str, list[Any]]:
        """Returns `tweet` and the named columns whole, by name."""
        whole: dict[str, list[Any]] = {name: [] for name in ("tweet", *names)}
        for part in self.column_batches(snapshot, *names, withdrawn_too=withdrawn_too):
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
        """Yields the rows `size` at a time, each batch from a query of its own."""
        chosen = select(members).where(_belongs_to(snapshot)) if withdrawn_too else _shown_members(snapshot)
        after = 0
        while True:
            part = chosen.where(members.c.tweet > after).order_by(members.c.tweet).limit(size).subquery()
            rows = run(self._select(snapshot, part, ["tweet", *names]))
            if not rows:
                return
            rows.sort(key=itemgetter(0))  # they nearly always are in order, yet ORDER BY would copy them all
            yield rows
            after = rows[-1][0]

    def fetch(self, snapshot: Snapshot, ids: Collection[int], *names: str, order: str = "tweet") -> list[Row]:
        """Returns rows of the named columns for those of these tweets that are members and not withdrawn."""
        part = _shown_members(snapshot).where(self.db.among(members.c.tweet, ids)).subquery()
        return self.db.rows(self._select(snapshot, part, names, order=order))

    def count(self, snapshot: Snapshot) -> int:
        """The number of members that are not withdrawn."""
        hidden = (
            select(func.count())
            .select_from(withdrawn)
            .where(exists().where(_belongs_to(snapshot), members.c.tweet == withdrawn.c.tweet))
        )
        return snapshot.tweets - int(self.db.value(hidden))

    def counts(self, snapshot: Snapshot, *names: str) -> list[Row]:
        """Rows of the named columns' values, each ending in its number of members. `month` is a column here."""
        stored_names = ["created_at" if name == "month" else name for name in names]
        rows = self._select(snapshot, _shown_members(snapshot).subquery(), stored_names).subquery()
        return self._counted(*(_month(rows) if name == "month" else rows.c[name] for name in names))

    def counts_by_provenance(self, snapshot: Snapshot, divisor: int) -> list[Row]:
        """Rows of label, month, sources, remainder and tweets, which is their number of members.

        `sources` are the ids of those that held a member when the snapshot was made, with spaces between them.
        `remainder` is that of the duplicate key. It has the key's sign.
        """
        names = "tweet", "label", "created_at", "source", "duplicate_key"
        rows = self._select(snapshot, _shown_members(snapshot).subquery(), names).subquery()
        others = select(func.aggregate_strings(cast(repeats.c.source, Text), " "))
        others = others.where(repeats.c.tweet == rows.c.tweet, _was_known_to(snapshot))
        sources = cast(rows.c.source, Text) + " " + func.coalesce(others.scalar_subquery(), "")
        remainder = rows.c.duplicate_key % divisor
        return self._counted(rows.c.label, _month(rows), sources.label("sources"), remainder.label("remainder"))

    def _counted(self, *keys: ColumnElement[Any]) -> list[Row]:
        keyed = select(*keys).subquery()
        return self.db.rows(select(*keyed.c, func.count().label("tweets")).group_by(*keyed.c))

    def repeats(self, snapshot: Snapshot) -> list[Row]:
        """Rows of tweet and source, for members that other sources held too when the snapshot was made."""
        chosen = repeats.c.tweet.in_(_shown_members(snapshot).with_only_columns(members.c.tweet))
        return self.db.rows(select(repeats).where(chosen, _was_known_to(snapshot)))

    def as_tweets(self, snapshot: Snapshot) -> Select[Any]:
        """A query of the members that stands in for `tweets` under a user's condition."""
        return self._select(snapshot, _shown_members(snapshot).subquery(), tweets.c.keys(), plain=False)


def _belongs_to(snapshot: Snapshot) -> ColumnElement[bool]:
    return members.c.snapshot == snapshot.id


def _was_known_to(snapshot: Snapshot) -> ColumnElement[bool]:
    """A condition on `_repeats`: the source had been read when the snapshot was made."""
    last_source: int = snapshot.recipe["last_source"]
    return repeats.c.source <= last_source


def _month(rows: FromClause) -> ColumnElement[Any]:
    return func.substr(rows.c.created_at, 1, 7).label("month")


def _shown_members(snapshot: Snapshot) -> Select[Any]:
    return select(members).where(_belongs_to(snapshot), is_shown(members.c.tweet))


def _column(member: FromClause, name: str) -> ColumnElement[Any]:
    """Finds a named column. Metadata is what the snapshot froze, where a later source has changed it."""
    if name in METADATA:
        as_frozen = case((frozen.c.tweet.is_(None), tweets.c[name]), else_=frozen.c[name])
        return func.coalesce(as_frozen, member.c[name]) if name in member.c else as_frozen
    if name == "clean_text":
        return CLEAN_TEXT
    if name == "withdrawn":
        return withdrawn.c.reason
    return next(relation.c[name] for relation in (member, tweets, tagged) if name in relation.c)
