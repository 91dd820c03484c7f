"""A pool of local worker processes that neither hangs when one dies nor outlives its command.

It is the standard executor over loky's processes. Unlike fork, they share no database connection; unlike spawn, they
do not run the user's script again. loky's own executor hangs when a worker dies while it sends a result, and it
restarts, with a warning, any worker that grows by 300 MB.
"""

import atexit
import os
import signal
import threading
import time
from concurrent.futures import Future, ProcessPoolExecutor, wait
from typing import Any, cast

from corpus.runtime.process import load_arrow_without_pandas, prepare_for_batches

_SECONDS_BETWEEN_CHECKS = 1


class _RecordingContext:
    """loky's multiprocessing context, which remembers the processes and queues that an executor asks it for."""

    def __init__(self) -> None:
        from loky.backend import get_context

        self._context = get_context("loky")
        self.processes: list[Any] = []
        self.queues: list[Any] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def Process(self, *arguments: Any, **options: Any) -> Any:
        process = self._context.Process(*arguments, **options)
        self.processes.append(process)
        return process

    def SimpleQueue(self) -> Any:
        queue = self._context.SimpleQueue()
        self.queues.append(queue)
        return queue


class LocalPool(ProcessPoolExecutor):
    def __init__(self, count: int) -> None:
        self._recorded = _RecordingContext()
        super().__init__(count, cast(Any, self._recorded), _prepare_worker, (os.getpid(),))

    def wait_for(self, future: Future[Any]) -> None:
        """Waits until the future is done, or until a worker has died. The future then fails with BrokenExecutor."""
        while not _finishes_soon(future):
            if any(process.exitcode is not None for process in self._recorded.processes):
                self._break_off(future)
                return

    def _break_off(self, future: Future[Any]) -> None:
        """Ends the executor's wait for the rest of a result, which lasts while any process has the pipe open."""
        for process in self._recorded.processes:
            process.terminate()
        if not _finishes_soon(future):  # after any other death the executor notices by itself
            for queue in self._recorded.queues:
                queue.close()


def _finishes_soon(future: Future[Any]) -> bool:
    return bool(wait([future], timeout=_SECONDS_BETWEEN_CHECKS).done)


def _prepare_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    prepare_for_batches()
    load_arrow_without_pandas()
    atexit.register(os._exit, 0)  # freeing the caches one object at a time would keep the parent waiting
    if os.name == "posix":
        os.nice(5)  # all results wait for the one writer, so it must not wait for a core
        threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
