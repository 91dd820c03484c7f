"""How far a query has been fetched. X pages from new to old, so what is left is a list of id ranges."""

import time
from datetime import UTC, datetime, timedelta

import msgspec

from corpus.collect.endpoints import Plan
from corpus.readers.dates import date_from_id, id_from_date
from corpus.store import Store
from corpus.store.records import now

_MARGIN = timedelta(minutes=2)  # for X's clock and ours

Period = tuple[str | None, str | None]  # since and until


def _horizon(days: int, margin: timedelta = _MARGIN) -> str:
    """The time `days` ago, moved later by the margin."""
    return f"{datetime.fromtimestamp(time.time(), UTC) - timedelta(days) + margin:%Y-%m-%d %H:%M:%S}"


class Stretch(msgspec.Struct):
    """Posts with ids strictly between two bounds. It is open at the top until its first post arrives."""

    since_id: int | None
    until_id: int | None = None
    fetched: int = 0

    def is_slipping_from_reach(self, days: int) -> bool:
        """Whether the lower bound is about to be older than X accepts."""
        return self.since_id is not None and self.since_id < id_from_date(_horizon(days, _MARGIN / 4))


class Cursor(msgspec.Struct):
    """What has been fetched of one query or timeline, and what is left."""

    query: str
    oldest_id: int | None = None  # the lowest bound ever asked for
    newest_id: int | None = None
    checked_at: str | None = None  # when nothing newer than newest_id was left
    unfetched: list[Stretch] = []
    user: dict[str, str] | None = None  # paid for once

    def begin_run(self, plan: Plan) -> None:
        """Lists the stretches that this run should fetch. What is new comes before what earlier runs left."""
        self.unfetched = [stretch for stretch in self.unfetched if stretch.until_id]
        reach = plan.endpoint.reach_days
        since = plan.since or (_horizon(reach) if reach else None)
        start = max(id_from_date(since) - 1, 1) if since else None
        if self.checked_at is None:
            self.oldest_id = start
        elif start and self.oldest_id and start < self.oldest_id:  # asked to reach further back than before
            if self.newest_id:
                self.unfetched.append(Stretch(start, self.oldest_id + 1))
            self.oldest_id = start
        if plan.until and self.checked_at:  # a closed period gets no new posts
            return
        floor = self.newest_id or 0
        if start and (plan.since or not self.checked_at):
            floor = max(floor, start)
        self.unfetched.insert(0, Stretch(floor or self.oldest_id))

    def advance(self, stretch: Stretch, ids: list[int], is_last_page: bool) -> None:
        """Narrows a stretch by a page that has been fetched, and removes it after its last page."""
        if stretch.until_id is None and (ids or is_last_page):
            self.newest_id = max(ids, default=self.newest_id)
            self.checked_at = now()
        if ids:
            stretch.until_id = min(ids)
            stretch.fetched += len(ids)
        if is_last_page:
            self.unfetched.remove(stretch)

    def give_up_before(self, days: int) -> list[Period]:
        """Cuts off what X no longer reaches, and returns those periods."""
        horizon = _horizon(days)
        lowest = id_from_date(horizon)
        lost = []
        for stretch in list(self.unfetched):
            since = date_from_id(stretch.since_id)
            if stretch.until_id and stretch.until_id <= lowest:
                lost.append((since, date_from_id(stretch.until_id)))
                self.unfetched.remove(stretch)
            elif stretch.since_id and stretch.since_id < lowest:
                if stretch.until_id is None:  # a quiet query's last post is old, but nothing was missed
                    since = self.checked_at or since
                    if self.checked_at:
                        self.checked_at = max(self.checked_at, horizon)
                if (since or "") < _horizon(days, -_MARGIN):  # a few minutes at the edge are no gap
                    lost.append((since, horizon))
                stretch.since_id = lowest
        return lost


def load_cursor(store: Store, source: int, query: str) -> Cursor:
    state = store.sources.cursor(source)
    return msgspec.json.decode(state, type=Cursor) if state else Cursor(query)


def save_cursor(store: Store, source: int, cursor: Cursor) -> None:
    store.sources.save_cursor(source, msgspec.json.encode(cursor).decode())


def list_gaps(store: Store) -> list[tuple[str, str | None, str | None, str]]:
    """Rows of query, since, until and reason: periods lost for good, then those that a later run can still fetch."""
    states = map(msgspec.json.decode, store.sources.cursors())
    cursors = [msgspec.convert(state, Cursor) for state in states if "query" in state]  # Bluesky's have none
    unfetched = [
        (cursor.query, date_from_id(stretch.since_id), date_from_id(stretch.until_id), "not fetched yet")
        for cursor in cursors
        for stretch in cursor.unfetched
    ]
    return store.sources.gaps() + unfetched
