"""Collecting Russian posts from Bluesky's Jetstream v2, which is free and needs no login."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode, urlsplit

import msgspec
from websockets.exceptions import InvalidProxy, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Subprotocol

from corpus.errors import CorpusError, FatalError
from corpus.ingest.batches import Batch, make_batch
from corpus.ingest.loading import Loader
from corpus.ingest.tallies import Tally
from corpus.readers.dates import parse_date
from corpus.readers.maps import Conventions
from corpus.readers.platforms.bluesky import EVENT, POSTS
from corpus.readers.records import LARGEST_RECORD, Record, Reject, Skipped, Tweet
from corpus.runtime.digests import fingerprint
from corpus.runtime.progress import Advance
from corpus.russian.languages import looks_russian
from corpus.workspace import Workspace

URL = "wss://jetstream.us-east.bsky.network"

_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
_BATCH_EVENTS = 5000
_BATCH_SECONDS = 2
_COPY_SEARCH_SECONDS = 600  # between looks for the copies of deleted posts
_SILENT_SECONDS = 60  # the stream has dozens of posts a second, so this is a dead connection
_LONGEST_PAUSE = 60  # seconds
_FIRST_ATTEMPTS = 6  # to connect, before any event has come
_LATER_ATTEMPTS = 500  # about eight hours


class _Position(msgspec.Struct):
    """The last event that is stored. Without a `seq` the stream resumes from `time`, when the server witnessed it."""

    seq: int | None = None
    time: str | None = None
    is_too_old: bool = False  # for the server to replay, so a gap begins here

    def as_cursor(self) -> int | None:
        """The position as Jetstream takes it: the sequence number, or else the time in microseconds."""
        if self.seq is not None:
            return self.seq
        if not self.time:
            return None
        return int(datetime.fromisoformat(self.time).replace(tzinfo=UTC).timestamp()) * 10**6


class _DroppedError(Exception):
    """The server sent an error, or fell silent."""


class _RenumberedError(Exception):
    """The server's sequence numbers are no longer those that our cursor came from."""


def collect_bluesky(
    workspace: Workspace,
    url: str,
    collection: str,
    max_posts: int | None,
    minutes: float | None,
    sleep: Callable[[float], None] = time.sleep,
) -> Tally:
    """Stores Russian posts from the stream until a limit or Ctrl-C, resuming where the last run stopped."""
    address = urlsplit(url)
    if address.scheme not in ("ws", "wss") or not address.hostname:
        raise CorpusError(f"a Jetstream's address looks like {URL}")
    if (max_posts is not None and max_posts < 1) or (minutes is not None and minutes <= 0):
        raise CorpusError("--max-posts and --minutes must be above 0.")
    with workspace.track("Collecting", max_posts) as advance:
        stream = _Stream(workspace, f"{address.scheme}://{address.netloc}", collection, advance)
        stream.left = max_posts or math.inf
        stream.deadline = time.monotonic() + 60 * (minutes or math.inf)
        try:
            stream.follow(sleep)
        except FatalError:
            raise
        except (CorpusError, KeyboardInterrupt):
            stream.finish()
            raise
        stream.finish()
    return stream.tally


class _Stream:
    """One run over the stream. It ends when `left` posts have come, or at `deadline`."""

    def __init__(self, workspace: Workspace, server: str, collection: str, advance: Advance) -> None:
        self._store = workspace.store
        self._server = server
        self._advance = advance
        self._loader = Loader(self._store)
        self._conventions = Conventions()
        name = f"Bluesky: {urlsplit(server).hostname}"
        self.tally = self._loader.open(name, fingerprint(["jetstream", server]), EVENT.name, collection)
        state = self._store.sources.cursor(self.tally.source_id)
        self._position = msgspec.json.decode(state, type=_Position) if state else _Position()
        self._records: list[Record] = []
        self._gaps: list[tuple[str | None, str | None]] = []
        self._stored_at = time.monotonic()
        self._copies_sought_at = self._stored_at
        self._failures = 0
        self._attempts = _FIRST_ATTEMPTS
        self._has_new_connection = True  # no event has come through it yet
        self.left: float = math.inf
        self.deadline = math.inf

    @property
    def _is_done(self) -> bool:
        return self.left <= 0 or time.monotonic() >= self.deadline

    def follow(self, sleep: Callable[[float], None]) -> None:
        """Listens until a limit is reached, connecting again after each failure."""
        while not self._is_done:
            problem = self._listen_once()
            if problem is not None:
                self._store_batch()
                self._back_off(problem, sleep)
        if self._failures and self._attempts == _FIRST_ATTEMPTS:
            raise CorpusError("Jetstream could not be reached in the time given.")

    def _listen_once(self) -> str | None:
        """Listens through one connection. Returns what went wrong, if that calls for a pause."""
        try:
            with ExitStack() as stack:
                self._listen(self._connect(stack))
        except _RenumberedError:
            self._store.say(f"Jetstream has numbered its events anew. Resuming from {self._position.time}.")
            self._position.seq = None
        except InvalidStatus as refusal:
            return self._handle_refusal(refusal)
        except (OSError, WebSocketException, _DroppedError) as error:
            return str(error)[:200] or type(error).__name__
        return None

    def _handle_refusal(self, refusal: InvalidStatus) -> str | None:
        """Drops a cursor that is too old, or returns a passing problem. Raises where asking again would not help."""
        status = refusal.response.status_code
        body = bytes(refusal.response.body or b"").decode(errors="replace")
        if "CursorTooOld" in body and self._position.seq is not None:
            self._position.seq = None
            self._position.is_too_old = True
            return None
        if status < 500 and status not in (408, 429):
            raise CorpusError(f"Jetstream refused the request with {status}: {body[:200]}") from None
        return f"it answered {status}"

    def _back_off(self, problem: str, sleep: Callable[[float], None]) -> None:
        """Waits twice as long after each failure, and raises after too many."""
        self._failures += 1
        if self._failures >= self._attempts:
            raise CorpusError(
                f"Jetstream failed {self._failures} times running: {problem}. Run the command again to go on."
            )
        time_left = max(self.deadline - time.monotonic(), 0)
        pause = min(2.0 ** (self._failures - 1), _LONGEST_PAUSE, time_left)
        self._store.say(f"Jetstream: {problem}. Reconnecting in {pause:.0f} s.")
        sleep(pause)

    def _connect(self, stack: ExitStack) -> ClientConnection:
        """Opens a connection, through the system's proxy if there is one, that closes with the stack."""
        address = self._address()
        subprotocols = [Subprotocol("xrpc.v1.json")]
        self._has_new_connection = True
        try:
            return stack.enter_context(
                connect(address, subprotocols=subprotocols, max_size=LARGEST_RECORD, close_timeout=1)
            )
        except ImportError:
            raise CorpusError("your SOCKS proxy needs one more package. Run: pip install python-socks") from None
        except InvalidProxy as error:  # its own message repeats the address, with any password
            raise CorpusError(f"the proxy that your system names cannot be used: {error.msg}.") from None

    def _address(self) -> str:
        """The address that resumes the stream. It names no `kinds`, so account and sync events come with the posts.

        Asked for a time that it no longer has, the server starts from its oldest event.
        """
        query: dict[str, object] = {"collections": POSTS}
        if cursor := self._position.as_cursor():
            query["cursor"] = cursor
        return f"{self._server}{_PATH}?{urlencode(query)}"

    def _listen(self, socket: ClientConnection) -> None:
        """Reads frames until the run is done, storing them every few seconds."""
        heard_at = time.monotonic()
        while not self._is_done:
            try:
                self._read_frame(socket.recv(timeout=0.25, decode=False))
                heard_at = time.monotonic()
            except TimeoutError:
                if time.monotonic() - heard_at > _SILENT_SECONDS:
                    raise _DroppedError(f"nothing came for {_SILENT_SECONDS} s") from None
            if len(self._records) >= _BATCH_EVENTS or time.monotonic() - self._stored_at > _BATCH_SECONDS:
                self._store_batch()
                heard_at = time.monotonic()  # another writer may have kept us waiting

    def _read_frame(self, raw: Any) -> None:
        """Adds a frame's records to the batch, and moves the position past it."""
        position = self._position
        records: list[Record]
        try:
            frame = msgspec.json.decode(raw)
            if frame.get("$type") == "error" or "error" in frame:
                raise _DroppedError(str(frame.get("error") or frame.get("payload")))
            event = frame["payload"]
            position.is_too_old |= event.get("name") == "OutdatedCursor"
            if event.get("name") == "FutureCursor" and position.seq is not None:
                raise _RenumberedError
            seq = event.get("seq")
            if seq is None:
                return
            # A cursor in time is compared with `witnessedAt`. An operator may have changed `time`.
            moment = parse_date(event.get("witnessedAt") or event["time"])
            if self._is_repeat(seq, moment):
                return
            self._failures = 0
            self._attempts = _LATER_ATTEMPTS
            if position.is_too_old:
                self._gaps.append((position.time, moment))
            self._position = _Position(int(seq), moment)
            if _is_foreign(event):
                records = [Skipped("other_language")]
            else:
                records = list(EVENT.read(frame, seq, self._conventions))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            records = [Reject(position.seq or 0, "a frame is not a Jetstream event")]
        self.left -= sum(type(record) is Tweet for record in records)
        self._records += records

    def _is_repeat(self, seq: int, moment: str | None) -> bool:
        """Whether we have had this event. Raises _RenumberedError if a connection starts at the wrong one."""
        position = self._position
        is_first = self._has_new_connection
        self._has_new_connection = False
        if position.seq is None or seq > position.seq:
            return False
        # A cursor is inclusive, so a server that shares our numbers starts with the very event that we had last.
        if is_first and (seq, moment) != (position.seq, position.time):
            raise _RenumberedError
        return (moment or "") <= (position.time or "")

    def _store_batch(self) -> None:
        """Stores what has come with its cursor, holding the writer's lock no longer than that takes."""
        store = self._store
        batch = make_batch(self._records)
        if self._records:
            with store.transaction():
                self._drop_irrelevant_notices(batch)
                self._loader.load(batch, self.tally)
                for since, until in self._gaps:
                    store.sources.add_gap(self.tally.source, since, until, "Jetstream no longer replays this period")
                    store.say(f"Gap from {since} to {until}: Jetstream no longer replays it.")
                store.sources.save_cursor(self.tally.source_id, msgspec.json.encode(self._position).decode())
            self._advance(len(batch))
        self._records = []
        self._gaps = []
        self._stored_at = time.monotonic()
        if self._stored_at - self._copies_sought_at > _COPY_SEARCH_SECONDS:
            self._copies_sought_at = self._stored_at
            self._loader.finish()

    def _drop_irrelevant_notices(self, batch: Batch) -> None:
        """Keeps only the notices on posts and authors that we hold. Millions of posts are deleted that we never had."""
        notices = batch.notices
        held = {*batch.column("post_id"), *batch.column("account")}
        for kind, column in (("post", "post_id"), ("author", "account")):
            subjects = {notice.subject for notice in notices if notice.kind == kind and notice.subject}
            held.update(subject for (subject,) in self._store.tweets.with_value(column, subjects, column))
        batch.notices = [notice for notice in notices if notice.subject and notice.subject in held]
        batch.skipped["not_ours"] += len(notices) - len(batch.notices)

    def finish(self) -> None:
        self._store_batch()
        self._loader.finish()


def _is_foreign(event: dict[str, Any]) -> bool:
    """Whether an event is a post that is not in Russian, by its tags or, where it has none, by its text."""
    record = event.get("record")
    if event.get("collection") != POSTS or not record:
        return False
    if tags := record.get("langs"):
        return not any(tag.lower().partition("-")[0] == "ru" for tag in tags)
    return not looks_russian(record.get("text") or "")
