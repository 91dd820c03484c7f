"""A local server that behaves as X documents its API v2, faults included."""

import json
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from corpus.readers.dates import date_from_id, id_from_date

TOKEN = "AAAA-very-secret-token"
HANG, DROP = "hang", "drop"
_PAGE_SIZES = {"recent": (10, 100), "all": (10, 500), "tweets": (5, 100)}


def id_ago(**period):
    return id_from_date(f"{datetime.now(UTC) - timedelta(**period):%Y-%m-%d %H:%M:%S}")


class FakeX:
    """`faults` are answered first, one a request; None lets a request through. `billed` lists every post returned."""

    def __init__(self):
        self.posts, self.users = {}, {"news": "7"}
        self.faults, self.requests, self.billed, self.headers = [], [], [], {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def publish(self, count, **ago):
        first = id_ago(**ago) + len(self.posts)
        for tweet_id in range(first, first + count):
            created_at = date_from_id(tweet_id).replace(" ", "T") + ".000Z"
            self.posts[tweet_id] = {
                "id": str(tweet_id),
                "text": f"пост {tweet_id} 😊",
                "author_id": "7",
                "created_at": created_at,
            }
        return list(range(first, first + count))

    def _handler(self):
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                fake.requests.append((url.path, query := dict(parse_qsl(url.query))))
                answer = fake.faults.pop(0) if fake.faults else None
                if answer in (HANG, DROP):
                    time.sleep(0.6 * (answer == HANG))
                    return
                if self.headers["Authorization"] != f"Bearer {TOKEN}":
                    answer = 401, {"title": "Unauthorized", "detail": f"Unauthorized: {self.headers['Authorization']}"}
                status, body, *headers = answer or fake._answer(url.path, query)
                content = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **fake.headers, **dict(*headers)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *arguments):
                pass

        return Handler

    def _answer(self, path, query):
        last = path.rpartition("/")[2]
        if path.startswith("/2/users/by/username/"):
            found = {"data": {"id": self.users[last], "username": last}} if last in self.users else None
            return 200, found or {"errors": [{"detail": f"Could not find user with username: [{last}]."}]}
        if path == "/2/tweets":
            ids = list(map(int, query["ids"].split(",")))
            problem = {
                "type": "https://api.x.com/2/problems/resource-not-found",
                "parameter": "ids",
                "resource_type": "tweet",
            }
            errors = [problem | {"resource_id": str(one)} for one in ids if one not in self.posts]
            return (
                (400, {})
                if len(ids) > 100
                else (200, self._page([one for one in ids if one in self.posts], query) | {"errors": errors})
            )
        return self._search(last, query)

    def _search(self, kind, query):
        ids, times = (
            {name for name in names if name in query}
            for names in (("since_id", "until_id"), ("start_time", "end_time"))
        )
        size, (smallest, largest) = int(query.get("max_results", 10)), _PAGE_SIZES[kind]
        low = id_from_date(query["start_time"][:-1]) - 1 if "start_time" in query else int(query.get("since_id", 0))
        high = id_from_date(query["end_time"][:-1]) if "end_time" in query else int(query.get("until_id", 2**63))
        reach = id_ago(days=7) if kind == "recent" else 0
        if (ids and times) or not smallest <= size <= largest or 0 < low < reach:
            return 400, {"title": "Invalid Request", "detail": "One or more parameters to your request was invalid."}
        if "exclude" in query and kind != "tweets":
            return 400, {"title": "Invalid Request", "detail": "The query parameter [exclude] is not allowed."}
        low = low or (id_ago(days=30) if kind == "all" else reach)
        high = int(query.get("pagination_token" if kind == "tweets" else "next_token", high))
        newest = sorted(self.posts, reverse=True)[: 3200 if kind == "tweets" else None]
        matching = [one for one in newest if low < one < high]
        if kind == "tweets" and "retweets" in query.get("exclude", "").split(","):
            matching = [one for one in matching if not self.posts[one]["text"].startswith("RT @")]
        meta = {"result_count": len(matching[:size])} | (
            {"next_token": str(matching[size - 1])} if len(matching) > size else {}
        )
        return 200, self._page(matching[:size], query) | {"meta": meta}

    def _page(self, ids, query):
        self.billed += ids
        users = (
            {"includes": {"users": [{"id": "7", "username": "news"}]}}
            if "author_id" in query.get("expansions", "")
            else {}
        )
        return {"data": [self.posts[one] for one in ids], **users} if ids else {}
