"""Asking a server that has OpenAI's chat API, from several threads that wait and stop together."""

import json
import os
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from corpus.errors import CorpusError, FatalError, missing_extra

if TYPE_CHECKING:
    from openai import APIStatusError

KEY_VARIABLE = "CORPUS_LLM_KEY"  # not OPENAI_API_KEY, which would go to whatever server is named
TOKEN_COUNTS = ("prompt_tokens", "completion_tokens")
_ATTEMPTS = 6
_FIRST_WAIT = 0.5  # seconds; it doubles with each attempt
_LONGEST_WAIT = 600
_TIMEOUT = 300
_PASSING_STATUSES = (408, 409, 429)  # and all from 500 on
_CONTENT_FILTERS = ("content_filter", "content_policy_violation")


class StoppedError(Exception):
    """The run has stopped, so the request was not sent."""


class _PassingError(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


def check_address(url: str) -> None:
    """Refuses what is no server's base. The address is not repeated, since it may hold a secret."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not url.isprintable() or " " in url:
        raise CorpusError("--llm takes the base of a server's API, such as http://localhost:8080/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise CorpusError(f"--llm takes an address without a password or a query. Put the key in {KEY_VARIABLE}.")


class Chat:
    """A connection to the server. It retries by itself, since the client would make only one thread wait."""

    def __init__(self, url: str, say: Callable[[str], None]) -> None:
        try:
            import openai
        except ImportError:
            raise missing_extra("labelling with an LLM", "llm") from None

        self.tokens = Counter[str]()
        self.replies = 0
        self._url = url
        self._say = say
        self._key = _key()
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._paused_until = 0.0
        self._takes_temperature = True
        self._client = openai.OpenAI(
            base_url=url,
            api_key=self._key or "none",  # the client insists on one, and a local server ignores it
            max_retries=0,
            timeout=openai.Timeout(_TIMEOUT, connect=10),
            http_client=openai.DefaultHttpxClient(follow_redirects=False),  # posts go only where the user said
        )

    def close(self) -> None:
        self._client.close()

    def stop(self) -> None:
        """Ends every wait, and lets no more requests out."""
        self._stopped.set()

    def without_key(self, text: str) -> str:
        """A short form of what the server said, which may quote the key."""
        if self._key:
            text = text.replace(self._key, "[key]")
        return " ".join(text.split())[:300]

    def ask(self, request: dict[str, Any]) -> str | None:
        """Returns the model's answer, or None if it declines to give one.

        A FatalError would meet any request. Another CorpusError may be this request's own.
        """
        for attempt in range(_ATTEMPTS):
            self._wait_for_turn()
            try:
                return self._answer_in(self._send(request))
            except _PassingError as error:
                cause = str(error)
                if error.retry_after is not None:
                    self._pause_all(error.retry_after)
                elif attempt < _ATTEMPTS - 1:
                    self._stopped.wait(_FIRST_WAIT * 2**attempt)
        raise FatalError(f"{self._url} failed {_ATTEMPTS} times in a row: {cause}")

    def _wait_for_turn(self) -> None:
        while not self._stopped.is_set():
            wait = self._paused_until - time.monotonic()
            if wait <= 0:
                return
            self._stopped.wait(wait)
        raise StoppedError

    def _pause_all(self, seconds: float) -> None:
        if seconds > _LONGEST_WAIT:
            raise FatalError(f"the server asks for a wait of {seconds / 60:,.0f} minutes. Run it again after that.")
        with self._lock:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def _send(self, request: dict[str, Any]) -> bytes | None:
        """Returns the body of the reply, or None if the server's content filter refuses the post."""
        import openai

        if not self._takes_temperature:
            request = {name: value for name, value in request.items() if name != "temperature"}
        headers: dict[str, Any] = dict.fromkeys(_headers_from_environment(), openai.omit)
        headers["Authorization"] = f"Bearer {self._client.api_key}"
        try:
            reply = self._client.chat.completions.with_raw_response.create(**request, extra_headers=headers)
        except openai.APIConnectionError as error:
            raise _PassingError(self.without_key(str(error.__cause__ or error))) from None
        except openai.APIStatusError as error:
            if error.code in _CONTENT_FILTERS:
                return None
            if error.param == "temperature" and "temperature" in request:
                self._takes_temperature = False
                self._say("The model takes no temperature, so its answers may differ from run to run.")
                return self._send(request)
            raise self._failure(error) from None
        return bytes(reply.content)

    def _failure(self, error: "APIStatusError") -> Exception:
        status = error.status_code
        if status in (401, 403):
            refused = "refused the key in" if self._key else "wants a key. Put it in"
            return FatalError(f"the server {refused} {KEY_VARIABLE} (HTTP {status}).")
        message = error.body.get("message") if isinstance(error.body, dict) else None
        cause = f"HTTP {status}: {self.without_key(str(message or error.message))}"
        if status == 402 or error.code == "insufficient_quota":
            return FatalError(f"the key's quota is used up. {cause}")
        if status in _PASSING_STATUSES or status >= 500:
            return _PassingError(cause, _retry_after(error.response.headers.get("retry-after", "")))
        if status in (404, 405) or status < 400:
            return FatalError(f"{cause}\nCheck --llm-model, and --llm, which usually ends in /v1.")
        return CorpusError(cause)

    def _answer_in(self, body: bytes | None) -> str | None:
        if body is None:
            return None
        try:
            completion = json.loads(body)
            self._count(completion.get("usage") or {})
            choice = completion["choices"][0]
            if choice.get("finish_reason") in _CONTENT_FILTERS or choice["message"].get("refusal"):
                return None
            return str(choice["message"].get("content") or "")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise FatalError(f"{self._url} did not answer as OpenAI's chat API does. Check --llm.") from None

    def _count(self, usage: dict[str, Any]) -> None:
        with self._lock:
            self.replies += 1
            self.tokens.update({name: int(usage.get(name) or 0) for name in TOKEN_COUNTS})


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not key.isascii() or not key.isprintable():
        raise CorpusError(f"{KEY_VARIABLE} holds characters that no key has.")
    return key


def _headers_from_environment() -> list[str]:
    """The headers that the client fills in from variables which were set for OpenAI, and for no other server."""
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    return ["OpenAI-Organization", "OpenAI-Project", *(name for name in custom if name.lower() != "authorization")]


def _retry_after(header: str) -> float | None:
    """The seconds that Retry-After asks for, as a number or as a date."""
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return None
