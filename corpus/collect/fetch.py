"""Fetching pages within a cap, each stored in one transaction with its cursor."""

import re
import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from corpus.collect.client import XClient
from corpus.collect.cursors import Cursor, Period, Stretch, load_cursor, save_cursor
from corpus.collect.endpoints import LOOKUP, TIMELINE, Plan
from corpus.errors import CorpusError
from corpus.identity.names import Name
from corpus.ingest.batches import make_batch
from corpus.ingest.loading import Loader
from corpus.ingest.tallies import Tally
from corpus.readers.dates import date_from_id
from corpus.readers.maps import Conventions
from corpus.readers.paths import Json, objects_at
from corpus.readers.platforms.x_formats import PAGE
from corpus.readers.records import DELETIONS, Notice
from corpus.runtime.digests import fingerprint
from corpus.runtime.progress import Advance
from corpus.store import Store
from corpus.store.records import in_batches, now
from corpus.text.storable import storable
from corpus.workspace import Workspace

_POST_FIELDS = [
    "created_at",
    "author_id",
    "lang",
    "public_metrics",
    "referenced_tweets",
    "note_tweet",
    "conversation_id",
    "in_reply_to_user_id",
    "entities",
]
_USER_FIELDS = ["username", "public_metrics"]
_MOST_EMPTY_PAGES = 200
_HANDLE = re.compile(r"[A-Za-z\d_]{1,15}")
_INVALID_HANDLE: Json = {"title": "a handle on X has 1 to 15 Latin letters, digits and underscores"}
_YOUNGEST_END = 15  # seconds; X refuses an end_time within 10 of now
_NEAR_REACH = 50  # deleted posts count towards a timeline's reach


def collect(workspace: Workspace, client: XClient, plan: Plan, collection: str) -> list[Tally]:
    """Runs a plan, and returns a tally for each of its sources."""
    # The lock is held throughout, or two runs at once would pay for the same posts.
    with workspace.store.writing(), workspace.track("Collecting", plan.max_posts) as advance:
        run = _Run(workspace.store, client, plan, collection, advance)
        try:
            return [run.hydrate()] if plan.endpoint is LOOKUP else run.follow_all()
        finally:
            run.loader.finish()


class _Feed(NamedTuple):
    """A query or a timeline that a run follows."""

    subject: str  # the query, or the account's handle
    cursor: Cursor
    tally: Tally


class _Run:
    """One run of a plan. `left` is how many more posts its cap allows."""

    def __init__(self, store: Store, client: XClient, plan: Plan, collection: str, advance: Advance) -> None:
        self.store = store
        self.client = client
        self.plan = plan
        self.collection = collection
        self.advance = advance
        self.loader = Loader(store)
        self.left = plan.max_posts
        self.fields: dict[str, Any] = {"tweet_fields": _POST_FIELDS}
        if plan.authors:
            self.fields |= {"expansions": ["author_id"], "user_fields": _USER_FIELDS}
        if plan.endpoint is TIMELINE:
            self.fields["exclude"] = ["retweets"]  # each costs as much as a post, and is cut at 140 characters

    def _open_source(self, name: str, *identity: object) -> Tally:
        key = fingerprint([self.plan.endpoint.method, name, *identity])
        return self.loader.open(f"X: {name}", key, "API v2", self.collection)

    def _store_page(self, page: Json, tally: Tally) -> None:
        """Stores a page's posts and notices, and counts the posts against the cap."""
        records = [record for record in PAGE.read(page, 1, Conventions()) if record != Notice(None, "empty page")]
        # A post that X gives us is public, whatever was said of it before.
        given = [str(post.get("id")) for post in objects_at(page, "data")]
        for notice in self.store.notices.on("post", given):
            if notice.reason not in (*DELETIONS, "withheld"):
                records.append(Notice(notice.subject, notice.reason, active=False))
        self.loader.load(make_batch(records), tally)
        billed = len(page.get("data") or ())
        self.left -= billed
        self.advance(billed)

    def _record_gaps(self, query: str, periods: Iterable[Period], reason: str) -> None:
        for since, until in periods:
            self.store.sources.add_gap(query, since, until, storable(reason))
            self.store.say(f"Gap in {query[:60]}, from {since or 'the start'} to {until}: {reason}.")

    def hydrate(self) -> Tally:
        """Fetches the posts of the plan's ids, as far as the cap allows."""
        listed = list(dict.fromkeys(map(int, self.plan.subjects)))
        tally = self._open_source("lookup by id", sorted(listed))
        wanted = []
        for ids in in_batches(listed):
            stored = self._stored_whole(ids)
            self.store.sources.add_repeats(stored, tally.source_id)
            wanted += self._worth_fetching(ids, set(stored.values()))
        asked = 0
        while asked < len(wanted) and self.left > 0:
            size = min(self.left, LOOKUP.largest_page)
            page = self.client.call(LOOKUP.method, wanted[asked : asked + size], parameters=lambda: self.fields)
            self._store_page(page or {}, tally)
            asked += size
        if asked < len(wanted):
            ids_left = len(wanted) - asked
            self.store.say(f"The cap is reached, with {ids_left:,} ids left. Run the command again to go on.")
        return tally

    def _stored_whole(self, ids: list[int]) -> dict[int, str]:
        """The post ids of those that are stored and not cut short, by tweet."""
        rows = self.store.tweets.with_value("tweet_id", ids, "id", "post_id", "truncated")
        return {tweet: post_id for tweet, post_id, truncated in rows if not truncated}

    def _worth_fetching(self, ids: list[int], stored: set[str]) -> list[int]:
        """Leaves out deleted and banned posts. A stored one stays only if it has a notice or is rechecked."""
        notices = self.store.notices.on("post", list(map(str, ids)))
        skipped = {notice.subject for notice in notices if notice.reason in DELETIONS}
        if not self.plan.recheck:
            skipped |= stored - {notice.subject for notice in notices}
        marks = {
            Name("tweet", str(tweet_id)).tombstone_key: tweet_id for tweet_id in ids if str(tweet_id) not in skipped
        }
        banned = self.store.notices.bans_of(marks)
        return [tweet_id for mark, tweet_id in marks.items() if mark not in banned]

    def follow_all(self) -> list[Tally]:
        """Fetches every query or timeline. They share the cap, and the one that has waited longest goes first."""
        feeds = list(map(self._open_feed, self.plan.subjects))
        for done, feed in enumerate(sorted(feeds, key=lambda feed: feed.cursor.checked_at or "")):
            even_share = self.left // (len(feeds) - done)
            one_page = min(self.left, self.plan.endpoint.smallest_page)
            self._follow(feed, max(even_share, one_page))
        return [feed.tally for feed in feeds]

    def _open_feed(self, subject: str) -> _Feed:
        plan = self.plan
        name = f"@{subject}" if plan.endpoint is TIMELINE else subject
        # An open-ended query keeps one cursor, so that a --since that moves with the days pays only once.
        tally = self._open_source(name, plan.until and [plan.since, plan.until])
        return _Feed(subject, load_cursor(self.store, tally.source_id, name), tally)

    def _follow(self, feed: _Feed, budget: int) -> None:
        """Fetches up to `budget` posts of a feed: first what is new, then what earlier runs left."""
        endpoint = self.plan.endpoint
        cursor = feed.cursor
        reserved = self.left - budget  # for the other feeds
        cursor.begin_run(self.plan)
        if endpoint is TIMELINE and budget >= endpoint.smallest_page and not self._find_user(cursor, feed.subject):
            return
        self._give_up_unreachable(feed)
        for stretch in list(cursor.unfetched):
            self._fetch_stretch(feed, stretch, reserved)
        if cursor.unfetched:
            self.store.say(f"The cap is reached before the end of {cursor.query[:60]}. Run the command again to go on.")

    def _give_up_unreachable(self, feed: _Feed) -> None:
        """Records as gaps what X no longer reaches, and saves the cursor."""
        cursor = feed.cursor
        with self.store.transaction():
            if days := self.plan.endpoint.reach_days:
                self._record_gaps(cursor.query, cursor.give_up_before(days), "recent search reaches back 7 days")
            save_cursor(self.store, feed.tally.source_id, cursor)

    def _record_refusal(self, cursor: Cursor, answer: Json) -> None:
        """Records a gap since the last check, for a timeline that X will not give."""
        self._record_gaps(cursor.query, [(cursor.checked_at, now())], _problem(answer))

    def _find_user(self, cursor: Cursor, handle: str) -> bool:
        """Looks the account up, unless the cursor has it already. Returns whether it exists."""
        if cursor.user is not None:
            return True
        parameters = {"username": handle} if _HANDLE.fullmatch(handle) else None
        answer = self.client.call("get_user", parameters=lambda: parameters) or _INVALID_HANDLE
        if not answer.get("data"):
            self._record_refusal(cursor, answer)
            return False
        cursor.user = {"id": str(answer["data"]["id"]), "username": str(answer["data"]["username"])}
        return True

    def _bounds(self, cursor: Cursor, stretch: Stretch) -> dict[str, object]:
        """The request's parameters that bound a stretch.

        X refuses a mix of times and ids. Times serve until the first post gives us ids.
        """
        is_before_ids_held_times = self.plan.since and (stretch.since_id or 0) <= 1
        if (stretch.until_id or cursor.newest_id) and not is_before_ids_held_times:
            return {"since_id": stretch.since_id, "until_id": stretch.until_id}
        bounds: dict[str, object] = {}
        since = date_from_id((stretch.since_id or 0) + 1) or self.plan.since
        if since:
            bounds["start_time"] = datetime.fromisoformat(since)
        until = self._end_time(stretch)
        if until:
            latest = datetime.fromtimestamp(int(time.time()) - _YOUNGEST_END, UTC).replace(tzinfo=None)
            bounds["end_time"] = min(until, latest)
        return bounds

    def _end_time(self, stretch: Stretch) -> datetime | None:
        """Just after the oldest post that the stretch has given, or else the end of the plan's period."""
        oldest = self.store.tweets.with_value("tweet_id", [stretch.until_id or 0], "created_at")
        if oldest:
            return datetime.fromisoformat(oldest[-1].created_at) + timedelta(seconds=1)
        return datetime.fromisoformat(self.plan.until) if self.plan.until else None

    def _fetch_stretch(self, feed: _Feed, stretch: Stretch, reserved: int) -> None:
        """Fetches pages until the stretch ends, or only `reserved` posts of the cap are left."""
        endpoint = self.plan.endpoint
        cursor = feed.cursor
        subject = cursor.user["id"] if cursor.user else feed.subject
        # Tokens are used only within a run: a later one resumes from an id, which cannot go stale.
        position = self._bounds(cursor, stretch)

        def page_size() -> int:
            return min(self.left - reserved, endpoint.largest_page)

        def parameters() -> Json | None:
            nonlocal position
            if endpoint.reach_days and stretch.is_slipping_from_reach(endpoint.reach_days):
                self._give_up_unreachable(feed)
                position = self._bounds(cursor, stretch)
            if stretch not in cursor.unfetched:
                return None
            return position | self.fields | {"max_results": page_size()}

        empty_pages = 0
        while page_size() >= endpoint.smallest_page:
            page = self.client.call(endpoint.method, subject, parameters=parameters)
            if page is None:
                return
            if "meta" not in page and not page.get("data"):
                if endpoint is not TIMELINE:
                    raise CorpusError(f"X refused the request: {_problem(page)}")
                self._record_refusal(cursor, page)
                return
            token = page.get("meta", {}).get("next_token")
            self._store_with_cursor(feed, stretch, page, is_last_page=not token)
            if not token:
                return
            position[endpoint.token_parameter] = token
            empty_pages = 0 if page.get("data") else empty_pages + 1
            if empty_pages > _MOST_EMPTY_PAGES:
                raise CorpusError(f"X gave {empty_pages} empty pages running. Run the command again later.")

    def _store_with_cursor(self, feed: _Feed, stretch: Stretch, page: Json, is_last_page: bool) -> None:
        """Stores a page and moves the cursor past it, in one transaction."""
        cursor = feed.cursor
        reach = self.plan.endpoint.reach_posts
        if cursor.user:
            page.setdefault("includes", {"users": [cursor.user]})
        ids = [int(post["id"]) for post in page.get("data") or ()]
        with self.store.transaction():
            self._store_page(page, feed.tally)
            cursor.advance(stretch, ids, is_last_page)
            save_cursor(self.store, feed.tally.source_id, cursor)
            if is_last_page and reach and stretch.fetched > reach - _NEAR_REACH:
                period = date_from_id(stretch.since_id), date_from_id(stretch.until_id)
                self._record_gaps(cursor.query, [period], "a timeline reaches back 3,200 posts")


def _problem(answer: Json) -> str:
    """X's own words for why an answer holds no posts."""
    first = (answer.get("errors") or [answer])[0]
    return str(first.get("detail") or first.get("title") or "an answer without posts")[:200].rstrip(".")
