"""Fetching pages within a cap, each stored in one transaction with its cursor."""

import re
import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from corpus.collect.client import XClient
from corpus.collect.cursors import Cursor, Stretch, load_cursor, save_cursor
from corpus.collect.endpoints import LOOKUP, TIMELINE, Plan
from corpus.errors import CorpusError
from corpus.identity.posts import Name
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
    *("created_at", "author_id", "lang", "public_metrics", "referenced_tweets", "note_tweet"),
    *("conversation_id", "in_reply_to_user_id", "entities"),
]
_USER_FIELDS = ["username", "public_metrics"]
_MOST_EMPTY_PAGES = 200
_HANDLE = re.compile(r"[A-Za-z\d_]{1,15}")
_YOUNGEST_END = 15  # seconds; X refuses an end_time within 10 of now
_NEAR_REACH = 50  # deleted posts count towards a timeline's reach


def collect(workspace: Workspace, client: XClient, plan: Plan, collection: str) -> list[Tally]:
    # The lock is held throughout, or two runs at once would pay for the same posts.
    with workspace.store.writing(), workspace.track("Collecting", plan.max_posts) as advance:
        run = _Run(workspace.store, client, plan, collection, advance)
        try:
            return [run.hydrate()] if plan.endpoint is LOOKUP else run.follow_all()
        finally:
            run.loader.finish()


class _Run:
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

    def _source(self, name: str, *identity: object) -> Tally:
        key = fingerprint([self.plan.endpoint.method, name, *identity])
        return self.loader.open(f"X: {name}", key, "API v2", self.collection)

    def _store_page(self, page: Json, tally: Tally) -> None:
        records = [record for record in PAGE.read(page, 1, Conventions()) if record != Notice(None, "empty page")]
        # A post that X gives us is public, whatever was said of it before.
        given = [str(post.get("id")) for post in objects_at(page, "data")]
        lifted = [one for one in self.store.notices.on("post", given) if one.reason not in (*DELETIONS, "withheld")]
        records += [Notice(one.subject, one.reason, active=False) for one in lifted]
        self.loader.load(make_batch(records), tally)
        self.left -= len(page.get("data") or ())
        self.advance(len(page.get("data") or ()))

    def _record_gaps(self, query: str, periods: Iterable[tuple[str | None, str | None]], reason: str) -> None:
        for since, until in periods:
            self.store.sources.add_gap(query, since, until, storable(reason))
            self.store.say(f"Gap in {query[:60]}, from {since or 'the start'} to {until}: {reason}.")

    def hydrate(self) -> Tally:
        """Ids that are stored whole, deleted or forgotten are not paid for, unless they are to be checked again."""
        listed = list(dict.fromkeys(map(int, self.plan.subjects)))
        store = self.store
        tally = self._source("lookup by id", sorted(listed))
        wanted = []
        for ids in in_batches(listed):
            stored = store.tweets.with_value("tweet_id", ids, "id", "post_id", "truncated")
            whole = {row: post_id for row, post_id, truncated in stored if not truncated}
            store.sources.add_repeats(whole, tally.source_id)
            reasons = store.notices.on("post", list(map(str, ids)))
            done = set() if self.plan.recheck else set(whole.values()) - {one.subject for one in reasons}
            done.update(one.subject for one in reasons if one.reason in DELETIONS)
            marks = {Name("tweet", str(one)).mark: one for one in ids if str(one) not in done}
            banned = store.notices.bans_of(marks)
            wanted += [tweet_id for mark, tweet_id in marks.items() if mark not in banned]
        asked = 0
        while asked < len(wanted) and self.left > 0:
            ids = wanted[asked : (asked := asked + min(self.left, LOOKUP.largest_page))]
            self._store_page(self.client.call(LOOKUP.method, ids, parameters=lambda: self.fields) or {}, tally)
        if asked < len(wanted):
            store.say(f"The cap is reached, with {len(wanted) - asked:,} ids left. Run the command again to go on.")
        return tally

    def follow_all(self) -> list[Tally]:
        """The subjects share the cap, and the one that has waited longest goes first."""
        plan = self.plan
        followed = []
        for subject in plan.subjects:
            name = f"@{subject}" if plan.endpoint is TIMELINE else subject
            # An open-ended query keeps one cursor, so that a --since that moves with the days pays only once.
            tally = self._source(name, plan.until and [plan.since, plan.until])
            followed.append((subject, load_cursor(self.store, tally.source_id, name), tally))
        for done, (subject, cursor, tally) in enumerate(sorted(followed, key=lambda one: one[1].checked_at or "")):
            share = max(self.left // (len(followed) - done), min(self.left, plan.endpoint.smallest_page))
            self._follow(subject, cursor, tally, share)
        return [tally for _, _, tally in followed]

    def _follow(self, subject: str, cursor: Cursor, tally: Tally, budget: int) -> None:
        """A query or a timeline: first what is new, then what earlier runs left."""
        endpoint = self.plan.endpoint
        floor = self.left - budget
        name = cursor.query
        cursor.begin_run(self.plan)
        if endpoint is TIMELINE and budget >= endpoint.smallest_page and not self._find_user(cursor, subject):
            return
        self._give_up(cursor, tally)
        for stretch in list(cursor.unfetched):
            self._sweep(subject, cursor, stretch, tally, floor)
        if cursor.unfetched:
            self.store.say(f"The cap is reached before the end of {name[:60]}. Run the command again to go on.")

    def _give_up(self, cursor: Cursor, tally: Tally) -> None:
        with self.store.transaction():
            if days := self.plan.endpoint.reach_days:
                self._record_gaps(cursor.query, cursor.give_up_before(days), "recent search reaches back 7 days")
            save_cursor(self.store, tally.source_id, cursor)

    def _find_user(self, cursor: Cursor, handle: str) -> bool:
        if cursor.user is None:
            invalid: Json = {"title": "a handle on X has 1 to 15 Latin letters, digits and underscores"}
            answer = (
                self.client.call(
                    "get_user", parameters=lambda: {"username": handle} if _HANDLE.fullmatch(handle) else None
                )
                or invalid
            )
            if not answer.get("data"):
                self._record_gaps(cursor.query, [(cursor.checked_at, now())], _problem(answer))
                return False
            cursor.user = {"id": str(answer["data"]["id"]), "username": str(answer["data"]["username"])}
        return True

    def _bounds(self, cursor: Cursor, stretch: Stretch) -> dict[str, object]:
        """X refuses a mix of times and ids. Times serve until the first post gives us ids."""
        plan = self.plan
        is_before_ids_held_times = plan.since and (stretch.since_id or 0) <= 1
        if (stretch.until_id or cursor.newest_id) and not is_before_ids_held_times:
            return {"since_id": stretch.since_id, "until_id": stretch.until_id}
        since = date_from_id((stretch.since_id or 0) + 1) or plan.since
        until = plan.until and datetime.fromisoformat(plan.until)
        for (oldest,) in self.store.tweets.with_value("tweet_id", [stretch.until_id or 0], "created_at"):
            until = datetime.fromisoformat(oldest) + timedelta(seconds=1)
        latest = datetime.fromtimestamp(int(time.time()) - _YOUNGEST_END, UTC).replace(tzinfo=None)
        times = {"start_time": since and datetime.fromisoformat(since), "end_time": until and min(until, latest)}
        return {name: moment for name, moment in times.items() if moment}

    def _sweep(self, subject: str, cursor: Cursor, stretch: Stretch, tally: Tally, floor: int) -> None:
        endpoint = self.plan.endpoint
        # Tokens are used only within a run: a later one resumes from an id, which cannot go stale.
        parameters = self._bounds(cursor, stretch)
        empty_pages = 0

        def current() -> Json | None:
            if endpoint.reach_days and stretch.is_slipping_from_reach(endpoint.reach_days):
                self._give_up(cursor, tally)
                parameters.clear()
                parameters.update(self._bounds(cursor, stretch))
            return parameters | self.fields | {"max_results": size} if stretch in cursor.unfetched else None

        while (size := min(self.left - floor, endpoint.largest_page)) >= endpoint.smallest_page:
            page = self.client.call(endpoint.method, cursor.user["id"] if cursor.user else subject, parameters=current)
            if page is None:
                return
            if "meta" not in page and not page.get("data"):
                if endpoint is not TIMELINE:
                    raise CorpusError(f"X refused the request: {_problem(page)}")
                self._record_gaps(cursor.query, [(cursor.checked_at, now())], _problem(page))
                return
            if cursor.user:
                page.setdefault("includes", {"users": [cursor.user]})
            ids = [int(post["id"]) for post in page.get("data") or ()]
            parameters[endpoint.token_parameter] = token = page.get("meta", {}).get("next_token")
            with self.store.transaction():
                self._store_page(page, tally)
                cursor.advance(stretch, ids, is_last_page=not token)
                save_cursor(self.store, tally.source_id, cursor)
                if not token and endpoint.reach_posts and stretch.fetched > endpoint.reach_posts - _NEAR_REACH:
                    period = date_from_id(stretch.since_id), date_from_id(stretch.until_id)
                    self._record_gaps(cursor.query, [period], "a timeline reaches back 3,200 posts")
            empty_pages = 0 if ids else empty_pages + 1
            if not token:
                return
            if empty_pages > _MOST_EMPTY_PAGES:
                raise CorpusError(f"X gave {empty_pages} empty pages running. Run the command again later.")


def _problem(answer: Json) -> str:
    first = (answer.get("errors") or [answer])[0]
    return str(first.get("detail") or first.get("title") or "an answer without posts")[:200].rstrip(".")
