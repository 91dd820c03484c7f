"""A stand-in for a server with OpenAI's chat API."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict
    at: float

    @property
    def post(self):
        return json.loads(self.body["messages"][-1]["content"])["post"]


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return 200, {}, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 5}}


def failure(status, headers=None, message="no", **error):
    return status, headers or {}, {"error": {"message": message, **error}}


def by_keyword(request):
    label = "positive" if "отлично" in request.post else "negative" if "ужасно" in request.post else "neutral"
    return completion(json.dumps({"label": label}))


class FakeLlm(ThreadingHTTPServer):
    """`faults` holds replies by a request's number, from 1. A reply is status, headers and body; None hangs up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.faults = {}
        self.answer = by_keyword
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    @property
    def posts(self):
        return [request.post for request in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body, time.time())
        with server.lock:
            server.requests.append(request)
            number = len(server.requests)
        reply = server.faults[number] if number in server.faults else server.answer(request)
        if reply is None:
            return
        status, headers, content = reply
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
