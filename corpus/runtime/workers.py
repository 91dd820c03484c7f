"""Runs pure functions over batches: on local cores, or on a Dask cluster."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from corpus.errors import CorpusError, FatalError, missing_extra
from corpus.runtime.pool import LocalPool

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_A_POOL = 4  # batches; fewer are done sooner than processes start
_MOST_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more there
_ADVICE = "What was stored is intact: run the command again."


class Workers:
    """Processes that start when there is first enough work for them, and stay until `close`."""

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        if count is not None and count < 1:
            raise CorpusError("there must be at least one worker.")
        self._count = count or _usable_cores()
        if sys.platform == "win32":
            self._count = min(self._count, _MOST_ON_WINDOWS)
        self._scheduler = scheduler
        self._executor: Executor | None = None
        self._client: Any = None
        self._failures: tuple[type[BaseException], ...] = (BrokenExecutor, CancelledError)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Applies the function to each item and yields the results in order, with few items in flight.

        If `items` raises a CorpusError, what it gave until then is finished first.
        """
        failure: list[CorpusError] = []
        source = _until_failure(items, failure)
        first = list(islice(source, _WORTH_A_POOL))
        if self._works_alone(len(first)):
            yield from map(function, chain(first, source))
        else:
            yield from self._in_parallel(function, chain(first, source))
        if failure:
            raise failure[0]

    def start(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Hands out all the items at once, so that the caller can do something else before it takes the results."""
        source = iter(items)
        first = list(islice(source, _WORTH_A_POOL))
        if self._works_alone(len(first)):
            return map(function, [*first, *source])
        with self._explained():
            return self._results([self._started().submit(function, item) for item in chain(first, source)])

    def _works_alone(self, batches: int) -> bool:
        is_too_little = batches < _WORTH_A_POOL and not self._executor
        return not self._scheduler and (self._count == 1 or is_too_little)

    def _in_parallel(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        executor = self._started()
        running: deque[Future[Result]] = deque()
        with self._explained():
            for item in items:
                running.append(executor.submit(function, item))
                if len(running) > 2 * self._count:
                    yield self._result(running.popleft())
        yield from self._results(running)

    def _results(self, futures: Iterable[Future[Result]]) -> Iterator[Result]:
        with self._explained():
            yield from map(self._result, futures)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._failures:
            self.close()
            raise FatalError(f"a worker or the scheduler died, perhaps for lack of memory. {_ADVICE}") from None

    def _result(self, future: Future[Result]) -> Result:
        if isinstance(self._executor, LocalPool):
            self._executor.wait_for(future)
        return future.result()

    def _started(self) -> Executor:
        if self._executor is None:
            self._executor = self._connect() if self._scheduler else LocalPool(self._count)
        return self._executor

    def _connect(self) -> Executor:
        """Connects to the Dask scheduler, and returns its executor."""
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise missing_extra("--scheduler", "cluster") from None
        try:
            self._client = Client(self._scheduler, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
            self._client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError):
            self.close()
            raise FatalError(f"no Dask scheduler with workers answers at {self._scheduler}.") from None
        self._count = sum(self._client.nthreads().values())
        self._failures += (KilledWorker,)
        executor: Executor = self._client.get_executor(pure=False)
        return executor

    def close(self) -> None:
        if self._client:
            self._client.close()
        elif self._executor:
            self._executor.shutdown(cancel_futures=True)
        self._executor = None
        self._client = None


def _until_failure(items: Iterable[Item], failure: list[CorpusError]) -> Iterator[Item]:
    """Yields the items. A CorpusError ends them, and is appended to `failure`."""
    try:
        yield from items
    except CorpusError as error:
        failure.append(error)


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
