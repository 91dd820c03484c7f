"""tweepy's client with what it lacks: a timeout, pacing, bounded retries and plain messages."""

import logging
import os
import re
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import requests
import tweepy

from corpus.errors import CorpusError
from corpus.readers.paths import Json, at, objects_at

TOKEN_VARIABLE = "X_BEARER_TOKEN"
URL_VARIABLE = "X_API_URL"

_TWEEPY_HOST = "https://api.twitter.com"
_ATTEMPTS = 6
_RATE_WINDOW = 15 * 60  # seconds
_RESUME = "What was fetched is stored: run the same command again to go on."


class _Session(requests.Session):
    """A session with our host and timeout, for which tweepy has no settings."""

    def __init__(self, url: str, timeout: float) -> None:
        super().__init__()
        self._url = url
        self._timeout = timeout
        self.trust_env = url.startswith("https:")  # a proxy must not see a token in the clear

    def request(self, method: Any, url: Any, *arguments: Any, **options: Any) -> requests.Response:
        options["auth"] = lambda request: request  # or requests would replace the token from ~/.netrc
        return super().request(method, self._url + url.removeprefix(_TWEEPY_HOST), timeout=self._timeout, **options)


class XClient:
    def __init__(
        self, say: Callable[[str], None], sleep: Callable[[float], None] = time.sleep, timeout: float = 30
    ) -> None:
        self._token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not self._token or not (self._token.isascii() and self._token.isprintable()):
            raise CorpusError(f"put your X app's bearer token in the environment variable {TOKEN_VARIABLE}.")
        url = os.environ.get(URL_VARIABLE, "https://api.x.com").rstrip("/")
        if not url.startswith("https://") and urlsplit(url).hostname not in ("127.0.0.1", "localhost", "::1"):
            raise CorpusError(f"{URL_VARIABLE} must begin with https://, or the token would travel in the clear.")
        logging.getLogger("tweepy.client").setLevel(logging.INFO)  # its debug log prints the token
        # Its own wait_on_rate_limit retries without pause when a 429 names no time.
        self._tweepy = tweepy.Client(self._token, return_type=requests.Response, wait_on_rate_limit=False)
        self._tweepy.session = _Session(url, timeout)
        self._say = say
        self._sleep = sleep
        self._not_before = 0.0

    def call(self, method: str, *arguments: object, parameters: Callable[[], Json | None]) -> Json | None:
        """Calls one of tweepy's methods, with waits and retries, and returns the body of the answer.

        `parameters` is asked after each wait, which may have moved their bounds. If it gives None, so does this.
        """
        for attempt in range(_ATTEMPTS):
            self._sleep(max(self._not_before - time.time(), 0))
            given = parameters()
            if given is None:
                return None
            try:
                response = getattr(self._tweepy, method)(*arguments, **given)
                body = response.json()
                if isinstance(body, dict) and not _is_internal_error(body):
                    self._pace(method, response)
                    return body
                problem = "its answer holds only an internal error, or is no JSON object"
                pause = 2.0**attempt
            except tweepy.HTTPException as error:
                problem, pause = self._pause_after(error, attempt)
            except requests.exceptions.InvalidSchema:  # our own address is sound, so it is the proxy's
                raise CorpusError("your SOCKS proxy needs one more package. Run: pip install pysocks") from None
            except requests.RequestException as error:
                problem = f"no usable answer ({type(error).__name__})"
                pause = 2.0**attempt
            self._not_before = time.time() + pause
            if attempt < _ATTEMPTS - 1:
                self._say(f"X: {problem}. Waiting {pause:.0f} s.")
        raise CorpusError(f"X failed {_ATTEMPTS} times running: {problem}. {_RESUME}")

    def _pace(self, method: str, response: requests.Response) -> None:
        """Sets when the next request may go, after one that succeeded."""
        pause = 1.0 if method == "search_all_tweets" else 0.0  # one a second, a limit that no header shows
        if response.headers.get("x-rate-limit-remaining") == "0":
            pause = _until_reset(response) or pause
        self._not_before = time.time() + pause

    def _pause_after(self, error: Any, attempt: int) -> tuple[str, float]:
        """Returns what went wrong, and the seconds to wait. Raises where waiting would not help."""
        status = error.response.status_code
        body = error.response.text
        detail = " ".join(str(error).replace(self._token, "[token]").split())[:300]
        if status == 402 or any(sign in body for sign in ("usage-capped", "UsageCapExceeded", "SpendCapReached")):
            raise CorpusError(f"your X credit or usage cap is exhausted ({detail}). {_RESUME}")
        if status == 401:
            raise CorpusError(f"X does not accept the token in {TOKEN_VARIABLE} ({detail}).")
        if status == 429:
            return "rate limit reached", _rate_limit_pause(error.response, attempt)
        if status >= 500:
            return detail, 2.0**attempt
        raise CorpusError(f"X refused the request: {detail}")


def _is_internal_error(body: Json) -> bool:
    """Whether a 200 holds nothing but X's own error. An error about a post or a user is an answer."""
    errors = objects_at(body, "errors")
    names_a_subject = any(at(error, "resource_type | resource_id | parameter | parameters | value") for error in errors)
    is_internal = any(re.search("internal|unavailable|over capacity", str(error), re.IGNORECASE) for error in errors)
    return is_internal and not names_a_subject and not body.get("data")


def _rate_limit_pause(response: requests.Response, attempt: int) -> float:
    """Seconds to wait after a 429: until the limit resets if it is used up, and else longer with each attempt."""
    is_used_up = response.headers.get("x-rate-limit-remaining", "0") == "0"
    until_reset = _until_reset(response) if is_used_up else None
    return until_reset or min(4.0 ** (attempt + 1), _RATE_WINDOW)


def _until_reset(response: requests.Response) -> float | None:
    """Seconds until the rate limit resets, or None if the response names no time to come."""
    reset = response.headers.get("x-rate-limit-reset", "")
    wait = int(reset) - time.time() if reset.isdecimal() else 0
    return min(wait, _RATE_WINDOW) + 1 if wait > 0 else None
