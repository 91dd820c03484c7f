"""Slow analyses run in the background, and their results are kept until the database makes them stale."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from threading import Lock, Semaphore, Thread
from typing import Any, TypeVar

Value = TypeVar("Value")

_KEPT = 64
_AT_ONCE = 2
_PATIENCE = 0.25


class UnfinishedError(Exception):
    def __init__(self, what: str, seconds: float) -> None:
        self.what = what
        self.seconds = seconds


class Jobs:
    def __init__(self) -> None:
        self._lock = Lock()
        self._turns = Semaphore(_AT_ONCE)
        self._jobs: OrderedDict[Hashable, tuple[Future[Any], float]] = OrderedDict()

    def result(self, what: str, key: Hashable, work: Callable[[], Value]) -> Value:
        """Raises UnfinishedError if it takes more than a moment. A failure is told once, and not kept."""
        with self._lock:
            if (key := (what, key)) not in self._jobs:
                self._jobs[key] = Future(), time.monotonic()
                # A daemon, so that Ctrl-C does not wait for an audit.
                Thread(target=self._run, args=(self._jobs[key][0], work), daemon=True).start()
            self._jobs.move_to_end(key)
            future, started = self._jobs[key]
            for old in [old for old, (job, _) in self._jobs.items() if job.done()][:-_KEPT]:
                del self._jobs[old]
        try:
            failure = future.exception(_PATIENCE)
        except TimeoutError:
            raise UnfinishedError(what, time.monotonic() - started) from None
        if failure:
            with self._lock:
                self._jobs.pop(key, None)
        value: Value = future.result()
        return value

    def _run(self, future: Future[Any], work: Callable[[], Any]) -> None:
        with self._turns:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)
