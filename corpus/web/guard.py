"""What every request must pass, and what every response carries."""

from collections.abc import Sequence
from secrets import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from corpus.runtime.digests import fingerprint
from corpus.web.rendering import refusal

LARGEST_BODY = 256 * 2**10
_LONGEST_QUERY = 32 * 2**10
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_OPEN = ("/static/", "/a/")  # a personal link has a secret of its own, which its page checks


class Guard:
    def __init__(self, app: ASGIApp, secret: str, origins: Sequence[str]) -> None:
        self._app = app
        self._secret = secret
        self._origins = origins
        self._hosts = {urlsplit(origin).netloc for origin in origins}
        self._cookie = f"corpus-{fingerprint(origins[0])[:8]}"  # browsers share cookies between ports

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._answer_instead(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_with_headers)

    def _is_secret(self, given: str | None) -> bool:
        return compare_digest((given or "").encode(errors="replace"), self._secret.encode())

    def _answer_instead(self, request: Request) -> Response | None:
        headers = request.headers
        if (host := headers.get("host", "").lower()) not in self._hosts:
            return PlainTextResponse("This is not the workbench's address. See --url of corpus serve.", 421)
        if len(request.scope["query_string"]) > _LONGEST_QUERY:
            return refusal(414, "The address is too long.")
        if request.method not in ("GET", "HEAD"):
            if headers.get("origin") not in self._origins:
                return refusal(403, "The request did not come from the workbench's own page.")
            length = headers.get("content-length", "")
            if "transfer-encoding" in headers or not length.isdigit() or int(length) > LARGEST_BODY:
                return refusal(413, f"A request must state its length, which is at most {LARGEST_BODY // 2**10} KB.")
        if request.scope["path"].startswith(_OPEN):
            return None
        if self._is_secret(request.query_params.get("key")):
            rest = request.url.remove_query_params("key")
            path = f"/{rest.path.lstrip('/')}"  # two slashes would lead to another host
            response = RedirectResponse(f"{path}?{rest.query}" if rest.query else path, 303)
            is_secure = f"https://{host}" in self._origins
            response.set_cookie(self._cookie, self._secret, httponly=True, samesite="lax", secure=is_secure)
            return response
        if not self._is_secret(request.cookies.get(self._cookie)):
            return refusal(403, "Open the link that corpus serve printed. It is new each time the workbench starts.")
        return None
