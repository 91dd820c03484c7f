"""Slow analyses run in the background, and their results are kept until the database makes them stale."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass, field
from threading import Lock, Semaphore, Thread
from typing import Any

_KEPT = 64
_AT_ONCE = 2
_PATIENCE = 0.25


class UnfinishedError(Exception):
    def __init__(self, what: str, seconds: float) -> None:
        self.what = what
        self.seconds = seconds


@dataclass
class Job:
    """`stamp` and `version` are the database's when the job began, or None where they do not matter."""

    what: str
    stamp: Hashable
    version: Hashable
    future: Future[Any] = field(default_factory=Future)
    started: float = field(default_factory=time.monotonic)
    was_shown: bool = False

    def result(self, is_patient: bool) -> Any:
        """Unless `is_patient`, it raises UnfinishedError if the work takes more than a moment."""
        try:
            if self.future.exception(None if is_patient else _PATIENCE):
                self.was_shown = True
        except TimeoutError:
            raise UnfinishedError(self.what, time.monotonic() - self.started) from None
        return self.future.result()

    def serves(self, version: Hashable) -> bool:
        """An outdated result is shown once, or a page would never finish while others write. A failure is told once."""
        if not self.future.done() or not self.was_shown:
            return True
        return version == self.version and not self.future.exception()


class Jobs:
    def __init__(self) -> None:
        self._lock = Lock()
        self._turns = Semaphore(_AT_ONCE)
        self._jobs: OrderedDict[Hashable, Job] = OrderedDict()

    def job(self, wanted: Job, key: Hashable, work: Callable[[], Any]) -> Job:
        """Returns the kept job of this key, or starts the wanted one."""
        with self._lock:
            finished = [old for old, job in self._jobs.items() if job.future.done()]
            # What was read under another stamp may hold forgotten tweets.
            outdated = [old for old, job in self._jobs.items() if job.stamp and wanted.stamp not in (None, job.stamp)]
            for old in {*finished[:-_KEPT], *outdated}:
                del self._jobs[old]
            if key not in self._jobs or not self._jobs[key].serves(wanted.version):
                self._jobs[key] = wanted
                # A daemon, so that Ctrl-C does not wait for an audit.
                Thread(target=self._run, args=(wanted.future, work, wanted.stamp is not None), daemon=True).start()
            self._jobs.move_to_end(key)
            return self._jobs[key]

    def kept(self, key: Hashable) -> Job | None:
        with self._lock:
            return self._jobs.get(key)

    def _run(self, future: Future[Any], work: Callable[[], Any], takes_turns: bool) -> None:
        with self._turns if takes_turns else nullcontext():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)
