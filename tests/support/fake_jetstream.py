"""A local server that behaves as Jetstream v2 is documented, faults included."""

import json
import threading
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

POSTS = "app.bsky.feed.post"
START = datetime(2026, 7, 4, 12, tzinfo=UTC)
_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"


def address(did, rkey):
    return f"at://did:plc:{did}/{POSTS}/{rkey}"


def _info(name):
    payload = {"$type": "network.bsky.jetstream.subscribeEvents#info", "name": name}
    return json.dumps({"$type": "message", "payload": payload})


class FakeJetstream:
    """An event a second from START. Each connection takes one of `faults`: a status, or (frames to send, last frame)."""

    def __init__(self):
        self.events, self.faults, self.cursors, self.floor = [], [], [], 1
        self.start, self.tells_of_future_cursors = START, True
        self._server = serve(self._stream, "127.0.0.1", 0, process_request=self._check, subprotocols=["xrpc.v1.json"])
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()

    def renumber(self, seconds_later):
        """Becomes a new archive, whose event number 1 comes a second after that moment."""
        self.events, self.start = [], START + timedelta(seconds=seconds_later)

    def add(self, kind, did, **fields):
        seq = len(self.events) + 1
        time = f"{self.start + timedelta(seconds=seq):%Y-%m-%dT%H:%M:%S.%fZ}"
        payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", "seq": seq, "did": f"did:plc:{did}"}
        payload |= {"time": time, "witnessedAt": time}
        self.events.append(json.dumps({"$type": "message", "payload": payload | fields}))

    def post(self, did, rkey, text, langs=("ru",), **more):
        record = {"$type": POSTS, "text": text, "createdAt": "2030-01-01T00:00:00Z", **more}
        record |= {"langs": list(langs)} if langs else {}
        self.add("commit", did, operation="create", collection=POSTS, rkey=rkey, rev="r", cid="c", record=record)

    def delete(self, did, rkey):
        self.add("commit", did, operation="delete", collection=POSTS, rkey=rkey, rev="r")

    def account(self, did, status=None):
        self.add("account", did, account={"did": f"did:plc:{did}", "active": not status, "status": status})

    def _check(self, connection, request):
        url = urlsplit(request.path)
        query = parse_qs(url.query)
        connection.cursor = cursor = int(query.get("cursor", [0])[0])
        self.cursors.append(cursor)
        connection.fault = self.faults.pop(0) if self.faults else None
        if isinstance(connection.fault, int):
            return connection.respond(connection.fault, '{"error": "Unavailable"}')
        connection.kinds = query.get("kinds")
        if url.path != _PATH or query.keys() - {"cursor", "collections", "kinds", "dids"}:
            return connection.respond(400, '{"error": "InvalidRequest"}')
        if 0 < cursor < self.floor:
            return connection.respond(400, f'{{"error": "CursorTooOld", "message": "the floor is {self.floor}"}}')
        return None

    def _stream(self, connection):
        first = connection.cursor or self.floor
        frames = []
        if first >= 10**15 and (first := first // 10**6 - int(self.start.timestamp())) < self.floor:
            first, frames = self.floor, [_info("OutdatedCursor")]
        elif len(self.events) + 1 < connection.cursor < 10**15:
            first = len(self.events)  # the newest event stands for the live tip
            frames = [_info("FutureCursor")] if self.tells_of_future_cursors else []
        for event in self.events[first - 1 :]:
            if not connection.kinds or json.loads(event)["payload"]["$type"].partition("#")[2] in connection.kinds:
                frames.append(event)
        count, last = connection.fault or (len(frames), None)
        try:
            for frame in frames[:count] + [last] * bool(last):
                connection.send(frame)
            if connection.fault:
                connection.close()
            connection.recv()
        except ConnectionClosed:
            pass
