"""Runs pure functions over batches: on local cores, or on a Dask cluster."""

import atexit
import gc
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor, wait
from itertools import chain
from typing import Any, TypeVar

from corpus.errors import CorpusError, FatalError, missing_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_A_POOL = 4  # batches; fewer are done sooner than processes start
_MOST_ON_WINDOWS = 61  # ProcessPoolExecutor refuses more there
_LOST = "What was stored is intact: run the command again."


class Workers:
    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        if count is not None and count < 1:
            raise CorpusError("there must be at least one worker.")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._count = count or cores
        if sys.platform == "win32":
            self._count = min(self._count, _MOST_ON_WINDOWS)
        self._scheduler = scheduler
        self._executor: Executor | None = None
        self._client: Any = None
        self._failures: tuple[type[BaseException], ...] = (BrokenExecutor, CancelledError)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order, with few batches in flight. If `items` fails, what it gave is finished first."""
        failure: list[CorpusError] = []
        source = _until_failure(items, failure)
        first = [item for _, item in zip(range(_WORTH_A_POOL), source, strict=False)]
        if not self._scheduler and (self._count == 1 or (len(first) < _WORTH_A_POOL and not self._executor)):
            yield from map(function, chain(first, source))
        else:
            yield from self._in_parallel(function, chain(first, source))
        if failure:
            raise failure[0]

    def _in_parallel(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        self._executor = executor = self._executor or (self._connect() if self._scheduler else self._start())
        running: deque[Future[Result]] = deque()
        try:
            for item in items:
                running.append(executor.submit(function, item))
                if len(running) > 2 * self._count:
                    yield self._result(running.popleft())
            while running:
                yield self._result(running.popleft())
        except self._failures:
            self.close()
            raise FatalError(f"a worker or the scheduler died, perhaps for lack of memory. {_LOST}") from None

    def _result(self, future: Future[Result]) -> Result:
        """A worker that dies while it sends a result leaves the pool waiting for the rest, until the pipe closes."""
        pool: Any = self._executor
        while not self._client and not wait([future], timeout=1).done:
            processes = list((pool._processes or {}).values())
            if not all(process.is_alive() for process in processes):
                for process in processes:
                    process.terminate()
                pool._result_queue._writer.close()
                break
        return future.result()

    def _start(self) -> Executor:
        # Unlike fork, this shares no database connection; unlike spawn, it does not re-run the user's script.
        from loky.backend import get_context

        return ProcessPoolExecutor(self._count, get_context("loky"), _prepare_worker, (os.getpid(),))

    def _connect(self) -> Executor:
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
        self._executor = self._client = None


def _until_failure(items: Iterable[Item], failure: list[CorpusError]) -> Iterator[Item]:
    try:
        yield from items
    except CorpusError as error:
        failure.append(error)


def _prepare_worker(parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    gc.set_threshold(200_000)  # batches make many objects and no cycles
    atexit.register(os._exit, 0)  # freeing the caches one object at a time would keep the parent waiting
    if os.name == "posix":
        threading.Thread(target=leave_with_parent, daemon=True).start()
